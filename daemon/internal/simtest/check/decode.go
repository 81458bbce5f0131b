package check

import (
	"bytes"
	"compress/flate"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"
	"strings"

	"docket/clickup/clickupsim"
)

// This file follows docs/records.md, and shares no code with the product.

const sentinelPrefix = "docket:v1:"

// keyring opens what docket signs and encrypts.
type keyring struct {
	secrets  []string
	inflater io.ReadCloser
}

func hmacOf(key []byte, message string) []byte {
	m := hmac.New(sha256.New, key)
	m.Write([]byte(message))
	return m.Sum(nil)
}

func subkey(secret, use string) []byte { return hmacOf([]byte(secret), "docket "+use) }

// Unlinked returns a comment's text as it would be with its sentinel written out.
func Unlinked(c *clickupsim.Comment) string {
	var text strings.Builder
	for _, block := range c.Blocks {
		link, _ := block.Attributes["link"].(string)
		if _, rest, found := strings.Cut(link, "#docket:v"); found {
			block.Text = "docket:v" + rest
		}
		text.WriteString(block.Text)
	}
	return text.String()
}

// isProbe reports whether a comment is docket's test of a link, which is no record.
func isProbe(c *clickupsim.Comment) bool {
	return strings.HasPrefix(c.Text, "docket is testing whether a long link")
}

// cut splits a comment into its text for people and its last line.
func cut(comment string) (text, last string) {
	comment = strings.TrimSpace(comment)
	i := strings.LastIndexByte(comment, '\n')
	return comment[:max(i, 0)], comment[i+1:]
}

// verify returns the payload of a sentinel on a ticket.
func (k *keyring) verify(ticket, sentinel string) ([]byte, error) {
	rest, ok := strings.CutPrefix(sentinel, sentinelPrefix)
	parts := strings.Split(rest, ":")
	if !ok || len(parts) != 3 {
		return nil, errors.New("its last line is no sentinel")
	}
	for _, secret := range k.secrets {
		if parts[0] != hex.EncodeToString(subkey(secret, "id")[:4]) {
			continue
		}
		if parts[2] != hex.EncodeToString(hmacOf(subkey(secret, "sign"), "v1:"+ticket+":"+parts[1])) {
			return nil, errors.New("its signature is wrong")
		}
		packed, err := base64.StdEncoding.DecodeString(parts[1])
		if err != nil {
			return nil, err
		}
		return k.inflate(packed)
	}
	return nil, errors.New("its key is unknown")
}

func (k *keyring) decrypt(box []byte) ([]byte, error) {
	for _, secret := range k.secrets {
		block, err := aes.NewCipher(subkey(secret, "encrypt"))
		if err != nil {
			return nil, err
		}
		gcm, err := cipher.NewGCM(block)
		if err != nil {
			return nil, err
		}
		n := min(gcm.NonceSize(), len(box))
		if n < gcm.NonceSize() {
			break
		}
		if packed, err := gcm.Open(nil, box[:n], box[n:], nil); err == nil {
			return k.inflate(packed)
		}
	}
	return nil, errors.New("no key decrypts it")
}

func (k *keyring) inflate(packed []byte) ([]byte, error) {
	if k.inflater == nil {
		k.inflater = flate.NewReader(nil)
	}
	if err := k.inflater.(flate.Resetter).Reset(bytes.NewReader(packed), nil); err != nil {
		return nil, err
	}
	return io.ReadAll(k.inflater)
}
