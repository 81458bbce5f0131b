package format

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"docket/internal/sorting"
	"docket/playbooks/run"
)

// The limits on what is published with a playbook.
const (
	maxFiles     = 500
	maxFilesSize = 8 << 20
)

// ReadFile reads at most one byte more than limit, so that the caller can tell
// a file that is too large without holding it.
func ReadFile(fsys fs.FS, name string, limit int) ([]byte, error) {
	f, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, int64(limit)+1))
}

// files reads what the playbook's patterns match, in the order of their paths.
func (b *builder) files(folder fs.FS) []run.File {
	c := collection{folder: folder, files: map[string]run.File{}}
	for _, pattern := range b.Files {
		if err := c.add(pattern.Value); err != nil {
			b.faults.Errorf(pattern.Pos, "%v", err)
		}
	}
	return c.sorted()
}

type collection struct {
	folder fs.FS
	files  map[string]run.File
	size   int
}

func (c *collection) sorted() []run.File {
	return sorting.Sorted(maps.Values(c.files), func(x, y run.File) int { return strings.Compare(x.Path, y.Path) })
}

func (c *collection) add(written string) error {
	pattern := path.Clean(written)
	if !fs.ValidPath(pattern) || !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf("%q is not a pattern inside the playbook's folder; write one such as scripts/*.sh", written)
	}
	if info, err := fs.Stat(c.folder, pattern); err == nil && info.IsDir() {
		pattern = path.Join(pattern, "**")
	}
	matched := false
	err := doublestar.GlobWalk(c.folder, pattern, func(name string, _ fs.DirEntry) error {
		info, err := fs.Stat(c.folder, name)
		if err != nil || !info.Mode().IsRegular() || hidden(name) && !hidden(pattern) {
			return err
		}
		matched = true
		return c.read(name, info.Mode())
	}, doublestar.WithFailOnIOErrors(), doublestar.WithNoFollow())
	if err == nil && !matched {
		return fmt.Errorf("no file matches %q; patterns start in the playbook's own folder", written)
	}
	return err
}

func hidden(name string) bool { return strings.Contains("/"+name, "/.") }

func (c *collection) read(name string, mode fs.FileMode) error {
	if _, known := c.files[name]; known {
		return nil
	}
	if base := path.Base(name); base == ".env" || base == "docket.yaml" {
		return fmt.Errorf("this would publish %s and hand it to every script; narrow the pattern", name)
	}
	data, err := ReadFile(c.folder, name, maxFilesSize-c.size)
	if err != nil {
		return err
	}
	if c.size+len(data) > maxFilesSize || len(c.files) == maxFiles {
		return fmt.Errorf("a playbook can publish %d files of %d MiB together; keep larger things in a workspace", maxFiles, maxFilesSize>>20)
	}
	c.size += len(data)
	// A script runs wherever it was checked out or embedded, even if that gave
	// it Windows line ends or took its mode away.
	text := bytes.TrimPrefix(data, []byte("\ufeff"))
	script := bytes.HasPrefix(text, []byte("#!")) || path.Ext(name) == ".sh"
	if script {
		data = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	c.files[name] = run.File{Path: name, Executable: script || mode&0o111 != 0, Data: data}
	return nil
}
