package memory

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/url"
	"sync"

	"docket/playbooks/host/files"
	"docket/playbooks/run"
)

// Files returns the keeper that a driver puts around the effects that it performs.
func (h *Host) Files() files.Keeper {
	return files.Keeper{Store: &h.store, Pending: &h.pending, Limit: h.options.MaxFileBytes, Redact: h.options.Redact}
}

// store is a [files.Store] in memory.
type store struct {
	archives sync.Map // the content of each run.Archive
	publish  func(name string, content io.Reader) (string, error)
}

func (s *store) Put(_ context.Context, content io.Reader) (run.Archive, error) {
	data, err := io.ReadAll(content)
	a := run.Archive{SHA256: fmt.Sprintf("%x", sha256.Sum256(data)), Size: int64(len(data))}
	s.archives.Store(a, data)
	return a, err
}

func (s *store) Get(_ context.Context, a run.Archive, w io.Writer) error {
	data, ok := s.archives.Load(a)
	if !ok {
		return errors.New("the ticket in memory has no such archive")
	}
	_, err := io.Copy(w, bytes.NewReader(data.([]byte)))
	return err
}

func (s *store) Publish(_ context.Context, name string, content *io.SectionReader) (string, error) {
	if s.publish == nil {
		return "https://tickets.example/files/" + url.PathEscape(name), nil
	}
	return s.publish(name, content)
}
