package statebus

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"docket/clickup"
	"docket/internal/retry"
)

// maxBlob is the size of the largest attachment, before compression.
const maxBlob = 64 << 20

// ErrLost means that an attachment which a record names cannot be had.
var ErrLost = errors.New("an attachment that it needs is deleted, altered or encrypted with an unknown key")

// Name returns the name of the attachment.
func (b Blob) Name() string { return "docket-" + b.SHA256 + ".bin" }

func blobOf(box []byte) Blob {
	sum := sha256.Sum256(box)
	return Blob{SHA256: hex.EncodeToString(sum[:]), Size: len(box)}
}

// Attach stores data on a ticket, encrypted, since the address of an attachment
// may be public. A crash or a lost reply leaves at worst a spare copy.
func (b *Bus) Attach(ctx context.Context, ticket string, data []byte) (Blob, error) {
	box := b.keys.Encrypt(data)
	blob := blobOf(box)
	_, err := retry.Get(ctx, retry.Background, LogPassing(b.opt.Log), func() (clickup.Attachment, error) {
		return b.opt.Client.Attach(ctx, ticket, blob.Name(), box)
	})
	return blob, err
}

// Fetch returns the content of each blob. It reads the ticket first, since the
// addresses of attachments expire.
func (b *Bus) Fetch(ctx context.Context, ticket string, blobs ...Blob) (map[Blob][]byte, error) {
	task, err := b.opt.Client.Task(ctx, ticket)
	if err != nil {
		return nil, err
	}
	content := map[Blob][]byte{}
	for _, blob := range blobs {
		if content[blob] != nil {
			continue
		}
		if content[blob], err = b.download(ctx, task.Attachments, blob); err != nil {
			return nil, err
		}
	}
	return content, nil
}

// download tries every attachment of the blob's name, as anyone can add one.
func (b *Bus) download(ctx context.Context, attachments []clickup.Attachment, blob Blob) ([]byte, error) {
	failure := ErrLost
	for _, a := range attachments {
		if a.Name != blob.Name() {
			continue
		}
		box, err := b.opt.Client.Download(ctx, a, int64(blob.Size))
		switch {
		case err == nil && blobOf(box) == blob:
			data, err := b.keys.Decrypt(box, maxBlob)
			if err != nil {
				return nil, ErrLost
			}
			return data, nil
		case clickup.Transient(err):
			failure = fmt.Errorf("downloading %s: %w", a.Name, err)
		case err != nil && !errors.Is(err, clickup.ErrTooLarge):
			// Not wrapped: a 404 from there says nothing about the ticket.
			failure = fmt.Errorf("downloading %s: %s", a.Name, err.Error())
		}
	}
	return nil, failure
}
