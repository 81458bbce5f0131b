package seal

import (
	"crypto/rand"
	"io"

	"github.com/minio/sio"
)

// A stream is encrypted in pieces, so that it need not fit in memory. It starts with the
// id of its key and a salt, from which it has a key of its own.
const (
	idLength   = 8
	saltLength = 16
)

func (k key) stream(salt []byte) sio.Config {
	return sio.Config{Key: mac(k.streams, salt), MinVersion: sio.Version20, CipherSuites: []byte{sio.AES_256_GCM}}
}

// EncryptStream writes the encrypted form of src to dst.
func (k *Keys) EncryptStream(dst io.Writer, src io.Reader) error {
	current, salt := k.all[0], make([]byte, saltLength)
	_, _ = rand.Read(salt) // It never fails.
	if _, err := dst.Write(append([]byte(current.id), salt...)); err != nil {
		return err
	}
	_, err := sio.Encrypt(dst, src, current.stream(salt))
	return err
}

// DecryptStream reverses [Keys.EncryptStream]. After an error, dst may hold a part.
func (k *Keys) DecryptStream(dst io.Writer, src io.Reader) error {
	header := make([]byte, idLength+saltLength)
	if _, err := io.ReadFull(src, header); err != nil {
		return ErrAltered
	}
	for _, key := range k.all {
		if key.id == string(header[:idLength]) {
			_, err := sio.Decrypt(dst, src, key.stream(header[idLength:]))
			return err
		}
	}
	return ErrKey
}
