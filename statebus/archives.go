package statebus

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"sync"
	"time"

	"docket/clickup"
	"docket/internal/retry"
	"docket/internal/spool"
	"docket/playbooks/run"
	"docket/statebus/internal/seal"
)

// Archives stores the files and logs of steps in one ticket's attachments. It never holds
// one in memory, and is safe for concurrent use.
type Archives struct {
	bus    *Bus
	ticket string
	policy retry.Policy // It has a bound, since a gateway may never let a large file through.
	known  *sync.Map    // The clickup.Attachment of a run.Archive, to download it without a request.
}

// Archives returns the archives of a ticket.
func (b *Bus) Archives(ticket string) *Archives {
	return &Archives{bus: b, ticket: ticket, policy: retry.Within(5 * time.Minute), known: new(sync.Map)}
}

// Hurried returns the same archives for a caller that somebody waits for.
func (s *Archives) Hurried() *Archives {
	hurried := *s
	hurried.policy = retry.Tries(5)
	return &hurried
}

func nameOf(a run.Archive) string { return Blob{SHA256: a.SHA256}.Name() }

// sealed returns a spool of the encrypted bytes that fill writes, and the archive that they are.
func sealed(fill func(io.Writer) error) (*spool.File, run.Archive, error) {
	sum := sha256.New()
	box, err := spool.Of(func(w io.Writer) error { return fill(io.MultiWriter(w, sum)) })
	if err != nil {
		return nil, run.Archive{}, err
	}
	return box, run.Archive{SHA256: hex.EncodeToString(sum.Sum(nil)), Size: box.Reader().Size()}, nil
}

// Put encrypts content and attaches it. A crash or a lost reply leaves at worst a spare copy.
func (s *Archives) Put(ctx context.Context, content io.Reader) (run.Archive, error) {
	box, archive, err := sealed(func(w io.Writer) error { return s.bus.keys.EncryptStream(w, content) })
	if err != nil {
		return run.Archive{}, err
	}
	defer box.Close()
	attachment, err := s.upload(ctx, nameOf(archive), box.Reader())
	if err != nil {
		return run.Archive{}, err
	}
	s.known.Store(archive, attachment)
	return archive, nil
}

// Publish attaches content as it is, and returns the address at which anyone can read it.
func (s *Archives) Publish(ctx context.Context, name string, content *io.SectionReader) (string, error) {
	attachment, err := s.upload(ctx, name, content)
	return attachment.URL, err
}

func (s *Archives) upload(ctx context.Context, name string, content *io.SectionReader) (clickup.Attachment, error) {
	a, err := retry.Get(ctx, s.policy, LogPassing(s.bus.opt.Log), func() (clickup.Attachment, error) {
		return s.bus.opt.Client.Upload(ctx, s.ticket, name, content)
	})
	if errors.Is(err, clickup.ErrStorage) {
		return a, clickup.ErrStorage
	}
	return a, err
}

// Get writes the content of an archive to w, once it has been verified.
func (s *Archives) Get(ctx context.Context, archive run.Archive, w io.Writer) error {
	passing := func(err error) bool {
		return Passing(err) || errors.Is(err, errNotListedYet) || errors.Is(err, clickup.ErrExpired)
	}
	box, err := retry.Get(ctx, s.policy, passing, func() (*spool.File, error) {
		return s.fetch(ctx, archive)
	})
	if err != nil {
		return err
	}
	defer box.Close()
	err = s.bus.keys.DecryptStream(w, box.Reader())
	if errors.Is(err, seal.ErrKey) {
		return lostError{archive, "is encrypted with another key; put that under previousKeys"}
	}
	return err
}

// relist gives steps the lists of their files that their record has left out.
func (s *Archives) relist(ctx context.Context, steps []run.Step) error {
	for i := range steps {
		stored := &steps[i].Stored
		if stored.Files != nil || stored.FilesIn == (run.Archive{}) {
			continue
		}
		content, err := spool.Of(func(w io.Writer) error { return s.Hurried().Get(ctx, stored.FilesIn, w) })
		if err != nil {
			return err
		}
		entries, err := zip.NewReader(content.Reader(), content.Reader().Size())
		var list []byte
		if err == nil {
			list, err = fs.ReadFile(entries, run.FileListEntry)
		}
		content.Close()
		if err != nil {
			return errors.Join(ErrLost, err)
		}
		stored.Files = bytes.TrimSpace(list)
	}
	return nil
}

// lostError is an [ErrLost] with its cause and its fix.
type lostError struct {
	archive run.Archive
	why     string
}

func (e lostError) Error() string      { return "the attachment " + nameOf(e.archive) + " " + e.why }
func (lostError) Is(target error) bool { return target == ErrLost }

var (
	errNotListedYet = errors.New("the ticket does not list the attachment yet")
	errOtherContent = errors.New("other content")
)

// fetch tries the address that it knows, which may have expired, and then every
// attachment of the archive's name, as anyone can add one.
func (s *Archives) fetch(ctx context.Context, archive run.Archive) (*spool.File, error) {
	remembered, _ := s.known.Load(archive)
	last, known := remembered.(clickup.Attachment)
	if known {
		if box, err := s.download(ctx, archive, last); err == nil {
			return box, nil
		}
	}
	client, name := s.bus.opt.Client, nameOf(archive)
	var failure error = lostError{archive, "was deleted from the ticket; attach it again, or start a new run from the step that made it"}
	if known && client.Now().Sub(last.Date) < s.bus.opt.Settle {
		failure = errNotListedYet
	}
	task, err := client.Task(ctx, s.ticket)
	if err != nil {
		return nil, err
	}
	for _, a := range task.Attachments {
		if a.Name != name {
			continue
		}
		switch box, err := s.download(ctx, archive, a); {
		case err == nil:
			s.known.Store(archive, a)
			return box, nil
		case Passing(failure), errors.Is(err, clickup.ErrNotFound):
		case errors.Is(err, errOtherContent), errors.Is(err, clickup.ErrTooLarge):
			failure = lostError{archive, "was altered; attach the original again under that name, or start a new run from the step that made it"}
		default:
			failure = err
		}
	}
	return nil, failure
}

func (s *Archives) download(ctx context.Context, want run.Archive, a clickup.Attachment) (*spool.File, error) {
	box, got, err := sealed(func(w io.Writer) error { return s.bus.opt.Client.DownloadTo(ctx, w, a, want.Size) })
	if err == nil && got != want {
		box.Close()
		return nil, errOtherContent
	}
	return box, err
}
