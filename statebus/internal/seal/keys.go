// Package seal signs and encrypts what docket stores on tickets.
//
// A payload becomes a sentinel: one line of ASCII that survives a rich-text
// editor, and that verifies only with the key and on the ticket it was made
// for. Data that must not be readable is encrypted first. The first key of a
// [Keys] writes; all of them read.
package seal

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
)

// The reasons why something does not open.
var (
	ErrVersion = errors.New("it was written by a newer docket")
	ErrKey     = errors.New("it was signed with a key that is neither key nor in previousKeys")
	ErrAltered = errors.New("it was edited, forged or copied from another ticket")
	ErrSize    = errors.New("it is larger than any that docket writes")
)

// Keys is the current key and those before it.
type Keys struct {
	all     []key
	keyless bool
}

type key struct {
	id          string
	sign, nonce []byte
	streams     []byte
	aead        cipher.AEAD
}

// NewKeys returns keys that write with current and also read with previous.
func NewKeys(current string, previous ...string) *Keys {
	k := &Keys{all: []key{derive(current)}}
	for _, p := range previous {
		k.all = append(k.all, derive(p))
	}
	return k
}

// derive gives each use of a secret its own key.
func derive(secret string) key {
	sub := func(use string) []byte { return mac([]byte(secret), []byte("docket "+use)) }
	block, err := aes.NewCipher(sub("encrypt"))
	if err != nil {
		panic(err) // the key has 32 bytes
	}
	aead, err := cipher.NewGCM(block)
	if err != nil {
		panic(err) // the cipher is AES
	}
	return key{id: hex.EncodeToString(sub("id")[:4]), sign: sub("sign"), nonce: sub("nonce"), streams: sub("stream"), aead: aead}
}

func mac(key, message []byte) []byte {
	h := hmac.New(sha256.New, key)
	h.Write(message)
	return h.Sum(nil)
}

// Encrypt compresses and encrypts data. The nonce derives from the data, so
// equal data gives an equal result, and an upload that is repeated after a
// crash has the name of the first.
func (k *Keys) Encrypt(data []byte) []byte {
	cur, packed := k.all[0], Deflate(data)
	nonce := mac(cur.nonce, packed)[:cur.aead.NonceSize()]
	return append(nonce, cur.aead.Seal(nil, nonce, packed, nil)...)
}

// Decrypt reverses Encrypt, for data of at most limit bytes.
func (k *Keys) Decrypt(box []byte, limit int) ([]byte, error) {
	for _, key := range k.all {
		n := key.aead.NonceSize()
		if len(box) < n {
			return nil, ErrAltered
		}
		if packed, err := key.aead.Open(nil, box[:n], box[n:], nil); err == nil {
			return Inflate(packed, limit)
		}
	}
	return nil, ErrKey
}
