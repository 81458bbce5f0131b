package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"syscall"
)

// Landlock's rights. It restricts only those that a rule set says it handles.
const (
	read   = readFile
	move   = refer // between folders; denied unless handled and allowed
	change = writeFile | truncate
	write  = change | removeDir | removeFile |
		makeDir | makeRegular | makeLink | makeSocket | makeFIFO | makeChar | makeBlock
)

// harmless are the devices that a read-only program may write to.
var harmless = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/ptmx", "/dev/pts", "/dev/tty"}

// landlockABI returns the kernel's version of Landlock, or 0 for none. The first
// version counts as none, because under it no file can move between folders.
func landlockABI() int {
	if version, err := call(sysLandlockCreate, 0, 0, landlockVersion); err == nil && version >= 2 {
		return version
	}
	return 0
}

// landlock restricts the calling thread. Even where the rules forbid no file,
// it can no longer look into a process outside them.
func (p Policy) landlock() error {
	hiding := !p.Level.Mounts && len(p.Hide) > 0
	var handled uint64 = move
	if hiding {
		handled |= read
	}
	if p.ReadOnly {
		handled |= write
	}
	if p.Level.Landlock < 3 {
		handled &^= truncate
	}
	fd, err := landlockCreate(handled)
	if err != nil {
		return err
	}
	defer func() { _ = syscall.Close(fd) }()

	r := rules{fd, handled}
	err = errors.Join(r.allow(move, "/"), r.allow(read|write, p.Writable...), r.allow(read, p.Readable...), r.allow(change, harmless...))
	if hiding {
		err = errors.Join(err, r.allow(read, allBut("/", p.Hide)...))
	}
	if err != nil {
		return err
	}
	_, err = call(sysLandlockRestrictSelf, uintptr(fd))
	return err
}

type rules struct {
	fd      int
	handled uint64
}

// allow grants rights on files, and on all that is below folders. A path that
// cannot be opened stays forbidden.
func (r rules) allow(rights uint64, paths ...string) error {
	if rights &= r.handled; rights == 0 {
		return nil
	}
	for _, path := range paths {
		fd, err := syscall.Open(path, openPath|syscall.O_NOFOLLOW|syscall.O_CLOEXEC, 0)
		if err != nil {
			continue
		}
		err = landlockAllow(r.fd, rights, fd)
		_ = syscall.Close(fd)
		if err != nil && !errors.Is(err, syscall.EBADFD) { // that is a kernel object, which needs no rule
			return &fs.PathError{Op: "allow", Path: path, Err: err}
		}
	}
	return nil
}

// allBut returns the fewest paths that take in all of dir except the hidden ones.
func allBut(dir string, hidden []string) []string {
	if slices.Contains(hidden, dir) {
		return nil
	}
	// A folder that cannot be listed, as /home sometimes, can still be passed through.
	var children []string
	for _, h := range hidden {
		for at := h; at != path.Dir(at); at = path.Dir(at) {
			if path.Dir(at) == dir {
				children = append(children, at)
			}
		}
	}
	if children == nil {
		return []string{dir}
	}
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		children = append(children, path.Join(dir, e.Name()))
	}
	slices.Sort(children)
	var paths []string
	for _, child := range slices.Compact(children) {
		paths = append(paths, allBut(child, hidden)...)
	}
	return paths
}
