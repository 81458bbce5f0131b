package kube

import (
	"bytes"
	"compress/gzip"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"

	"docket/internal/text"
)

// A pod's log is copied to wherever the cluster sends logs, and a step's output can
// hold secrets. So a pod says all that matters in lines of this form:
//
//	docket-job:v1:<kind>:<base64 of AES-GCM of gzip>
const (
	linePrefix   = "docket-job:v1:"
	receiptKind  = "receipt"
	activityKind = "activity"

	maxMessage = 64 << 20 // when inflated
)

// key seals the lines of one Job.
type key [sha256.Size]byte

// receiptKey derives a Job's key, so that the next daemon has it too.
func receiptKey(secret, job, nonce string) key {
	h := hmac.New(sha256.New, []byte(secret))
	h.Write([]byte("docket job " + job + " " + nonce))
	return key(h.Sum(nil))
}

func (k key) aead() cipher.AEAD {
	block, _ := aes.NewCipher(k[:])                // the key has 32 bytes
	aead, _ := cipher.NewGCMWithRandomNonce(block) // the cipher is AES
	return aead
}

// wrap returns what a Job's Secrets hold.
func wrap(k key, parcel []byte) []byte { return append(k[:], deflate(parcel)...) }

func unwrap(data []byte) (k key, parcel []byte, err error) {
	if len(data) < len(k) {
		return k, nil, errors.New("it is empty")
	}
	parcel, err = inflate(data[len(k):], 1<<30)
	return key(data), parcel, err
}

func seal(k key, kind string, message []byte) string {
	return fmt.Sprintf("%s%s:%s\n", linePrefix, kind, base64.StdEncoding.EncodeToString(k.aead().Seal(nil, nil, deflate(message), []byte(kind))))
}

// unseal returns the last message of a kind that k has sealed in log, or nil.
func unseal(k key, kind string, log []byte) (message []byte) {
	for line := range bytes.Lines(log) {
		_, text, ok := bytes.Cut(line, []byte(linePrefix+kind+":"))
		if !ok {
			continue
		}
		box, _ := base64.StdEncoding.AppendDecode(nil, text) // if it is cut short, it does not open
		if packed, err := k.aead().Open(nil, nil, box, []byte(kind)); err == nil {
			message, _ = inflate(packed, maxMessage)
		}
	}
	return message
}

// plain returns the end of what is not sealed in a log.
func plain(log []byte) string {
	const most = 2000
	var rest strings.Builder
	for line := range bytes.Lines(log) {
		if !bytes.Contains(line, []byte(linePrefix)) {
			rest.Write(line)
		}
	}
	return text.Bytes.Tail(rest.String(), most)
}

func deflate(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(data) // a buffer does not fail
	_ = w.Close()
	return out.Bytes()
}

func inflate(data []byte, limit int64) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	out, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, err
	} else if int64(len(out)) > limit {
		return nil, errors.New("it is too large")
	}
	return out, nil
}
