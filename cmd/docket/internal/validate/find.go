package validate

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// ownConfig returns the docket.yaml beside or above all of some playbooks, or "" if they
// have none or different ones.
func ownConfig(paths []string) (found string) {
	for i, path := range paths {
		own := nearestConfig(path)
		if i > 0 && absolute(own) != absolute(found) {
			return ""
		}
		found = own
	}
	return found
}

// nearestConfig climbs no further than the root of a repository. A config can name
// programs, so it also stops below a shared folder such as /tmp.
func nearestConfig(path string) string {
	dir := path
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		dir = filepath.Dir(path)
	}
	for {
		above, file := filepath.Join(dir, ".."), filepath.Join(dir, "docket.yaml")
		switch info, err := os.Stat(dir); {
		case err != nil || info.Mode()&fs.ModeSticky != 0:
			return ""
		case isConfig(file):
			return file
		case exists(filepath.Join(dir, ".git")) || absolute(above) == absolute(dir):
			return ""
		}
		dir = above
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
