package seal

import (
	"bytes"
	"compress/flate"
	"io"
	"sync"
)

// A compressor weighs about a megabyte, and every record needs one.
var compressors = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.DefaultCompression) // fails only on a bad level
	return w
}}

// bulk is the size from which data is compressed for speed. So much is mostly bound for an
// attachment, where a few more bytes do not matter.
const bulk = 100 << 10

// Deflate compresses data.
func Deflate(data []byte) []byte {
	var out bytes.Buffer
	var w *flate.Writer
	if len(data) > bulk {
		w, _ = flate.NewWriter(&out, flate.BestSpeed) // fails only on a bad level
	} else {
		w = compressors.Get().(*flate.Writer)
		defer compressors.Put(w)
		w.Reset(&out)
	}
	_, _ = w.Write(data) // a bytes.Buffer takes everything
	_ = w.Close()
	return out.Bytes()
}

// Outgrows reports whether data compresses to more than n bytes. It reads no further than
// it takes to know.
func Outgrows(data io.Reader, n int) bool {
	var out bytes.Buffer
	w := compressors.Get().(*flate.Writer)
	defer compressors.Put(w)
	w.Reset(&out)
	for err := error(nil); err == nil && out.Len() <= n; {
		_, err = io.CopyN(w, data, int64(n))
		_ = w.Flush() // a bytes.Buffer takes everything
	}
	return out.Len() > n
}

// A decompressor weighs 40 KB, and every read of a ticket opens all its records.
var decompressors = sync.Pool{New: func() any { return flate.NewReader(nil) }}

// Inflate undoes [Deflate], for content of at most limit bytes.
func Inflate(packed []byte, limit int) ([]byte, error) {
	r := decompressors.Get().(io.Reader)
	defer decompressors.Put(r)
	_ = r.(flate.Resetter).Reset(bytes.NewReader(packed), nil) // it never fails
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	switch {
	case err != nil:
		return nil, ErrAltered
	case len(data) > limit:
		return nil, ErrSize
	}
	return data, nil
}
