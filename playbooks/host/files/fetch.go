package files

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"docket/internal/spool"
	"docket/playbooks/internal/archive"
	"docket/playbooks/run"
)

// fetched is the archives that one reader has needed so far. Each is fetched once.
type fetched struct {
	ctx    context.Context
	store  Store
	opened map[run.Archive]*archive.Reader
	spools []*spool.File
}

func (k Keeper) open(ctx context.Context) *fetched {
	return &fetched{ctx: ctx, store: k.Store, opened: map[run.Archive]*archive.Reader{}}
}

func (f *fetched) archive(a run.Archive) (*archive.Reader, error) {
	if r := f.opened[a]; r != nil {
		return r, nil
	}
	content, err := spool.Of(func(w io.Writer) error { return f.store.Get(f.ctx, a, w) })
	if err != nil {
		return nil, err
	}
	f.spools = append(f.spools, content)
	f.opened[a], err = archive.Open(content.Reader())
	return f.opened[a], err
}

func (f *fetched) holding(ref run.FileRef) (*archive.Reader, error) {
	r, err := f.archive(ref.In)
	if err != nil {
		return nil, fmt.Errorf("the files of %s cannot be fetched: %w", ref.Step, err)
	}
	return r, nil
}

func (f *fetched) fetch(refs []run.FileRef) *run.FileFault {
	for _, ref := range refs {
		if _, err := f.holding(ref); err != nil {
			return &run.FileFault{Kind: run.FilesMissing, Reason: err.Error(), Step: ref.Step}
		}
	}
	return nil
}

func (f *fetched) file(ref run.FileRef) (fs.File, error) {
	r, err := f.holding(ref)
	if err != nil {
		return nil, err
	}
	return r.Open(ref.Entry)
}

func (f *fetched) close() {
	for _, s := range f.spools {
		s.Close()
	}
}

// Copy writes the content of a stored file.
func (k Keeper) Copy(ctx context.Context, w io.Writer, ref run.FileRef) error {
	stored := k.open(ctx)
	defer stored.close()
	file, err := stored.file(ref)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}

// Save writes stored files into a folder, which it makes if need be. It overwrites none.
func (k Keeper) Save(ctx context.Context, refs []run.FileRef, dir string) error {
	for _, ref := range refs {
		path := filepath.Join(dir, ref.Name)
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s exists already; remove it, or name another folder", path)
		}
	}
	stored := k.open(ctx)
	defer stored.close()
	if err := stored.fetch(refs); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, ref := range refs {
		file, err := stored.file(ref)
		if err == nil {
			err = archive.Save(root, ref.Name, file, 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
