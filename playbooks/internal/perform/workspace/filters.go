package workspace

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"
)

// A filter is a program that a developer's git runs on a file before it stores that.
// docket's git has none. Most only tidy, but without these the wrong thing would be pushed.
type filter struct{ name, stored string } // how what it stores begins

const lfsPointer = "version https://git-lfs.github.com/spec/v1\n"

// filterFor returns the filter that .gitattributes calls so, if it is one of those.
func filterFor(attribute string) (f filter, essential bool) {
	switch {
	case attribute == "lfs":
		return filter{"Git LFS", lfsPointer}, true
	case strings.HasPrefix(attribute, "git-crypt"):
		return filter{"git-crypt", "\x00GITCRYPT"}, true
	case attribute == "crypt":
		return filter{"transcrypt", "U2FsdGVk"}, true
	}
	return filter{}, false
}

// checkFilters refuses a change that would have to pass a filter, and takes back one that
// is only the download of an LFS file. It returns the paths of the changes that stand.
func (s *session) checkFilters(ctx context.Context, tree *os.Root, changes []change) ([]string, error) {
	attributes, err := s.filterAttributes(ctx, changes)
	if err != nil {
		return nil, err
	}
	paths, pointers := []string{}, []string{}
	for _, c := range changes {
		f, essential := filterFor(attributes[c.path])
		isFile := strings.HasPrefix(c.newMode, "100")
		switch {
		case !essential, !isFile, c.oldBlob == c.newBlob, isStored(tree, c.path, f):
		case f.stored == lfsPointer && pointerBlob(tree, c.path) == c.oldBlob:
			pointers = append(pointers, c.newMode+" "+c.oldBlob+"\t"+c.path)
			if c.newMode == c.oldMode {
				continue
			}
		default:
			return nil, fmt.Errorf(".gitattributes gives %s to %s, which docket does not run, so it would be pushed "+
				"as a plain file; leave it unchanged, or list it in .gitignore if it is new", c.path, f.name)
		}
		paths = append(paths, c.path)
	}
	return paths, s.updateIndex(ctx, s.repo, pointers, "--index-info")
}

// filterAttributes returns the filter attribute of each changed path.
func (s *session) filterAttributes(ctx context.Context, changes []change) (map[string]string, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	var paths []string
	for _, c := range changes {
		paths = append(paths, c.path)
	}
	listing, err := s.git(ctx, s.treeEnv(s.repo), join(paths), "check-attr", "-z", "--stdin", "filter")
	attributes := map[string]string{}
	for f := strings.Split(listing, "\x00"); len(f) >= 3; f = f[3:] { // path, attribute, value
		attributes[f[0]] = f[2]
	}
	return attributes, err
}

// isStored reports whether a file is empty, or already in the form that its filter stores.
func isStored(tree *os.Root, path string, f filter) bool {
	file, err := tree.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, int64(len(f.stored))))
	return err == nil && (len(start) == 0 || bytes.Equal(start, []byte(f.stored)))
}

// pointerBlob returns git's id for the LFS pointer to a file, or "" if that cannot be read.
func pointerBlob(tree *os.Root, path string) string {
	file, err := tree.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	content := sha256.New()
	size, err := io.Copy(content, file)
	if err != nil {
		return ""
	}
	pointer := fmt.Sprintf("%soid sha256:%x\nsize %d\n", lfsPointer, content.Sum(nil), size)
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(pointer), pointer)))
}
