// Package spool holds data on disk that is too large to hold in memory.
//
// A spool has no name, so no step can open it, and a crash leaves nothing behind.
package spool

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// File is a spool. It must be closed.
type File struct {
	file *os.File
	size int64
}

// New returns an empty spool in the system's folder for temporary files.
func New() (*File, error) {
	file, err := os.CreateTemp("", "docket-spool-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary file (%w); set TMPDIR to a folder that docket may write to", err)
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &File{file: file}, nil
}

// Of returns a spool of what fill writes.
func Of(fill func(io.Writer) error) (*File, error) {
	f, err := New()
	if err != nil {
		return nil, err
	}
	if err := fill(f); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Write appends to the spool.
func (f *File) Write(p []byte) (int, error) { return f.WriteAt(p, f.size) }

// WriteAt implements [io.WriterAt].
func (f *File) WriteAt(p []byte, offset int64) (int, error) {
	n, err := f.file.WriteAt(p, offset)
	f.size = max(f.size, offset+int64(n))
	return n, err
}

// Reader returns a new reader of all that has been written so far.
func (f *File) Reader() *io.SectionReader { return io.NewSectionReader(f.file, 0, f.size) }

// Close frees the spool's space.
func (f *File) Close() { _ = f.file.Close() }
