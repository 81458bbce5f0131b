package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// Landlock's rights. It restricts only those that a rule set says it handles.
const (
	read   = unix.LANDLOCK_ACCESS_FS_READ_FILE
	move   = unix.LANDLOCK_ACCESS_FS_REFER // between folders; denied unless handled and allowed
	change = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	write  = change | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO |
		unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

// harmless are the devices that a read-only program may write to.
var harmless = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/ptmx", "/dev/pts", "/dev/tty"}

// landlockABI returns the kernel's version of Landlock, or 0 for none. The first
// version counts as none, because under it no file can move between folders.
func landlockABI() int {
	if version, err := ll.LandlockGetABIVersion(); err == nil && version >= 2 {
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
		handled &^= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	fd, err := ll.LandlockCreateRuleset(&ll.RulesetAttr{HandledAccessFS: handled}, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()

	r := rules{fd, handled}
	err = errors.Join(r.allow(move, "/"), r.allow(read|write, p.Writable...), r.allow(read, p.Readable...), r.allow(change, harmless...))
	if hiding {
		err = errors.Join(err, r.allow(read, allBut("/", p.Hide)...))
	}
	if err != nil {
		return err
	}
	return ll.LandlockRestrictSelf(fd, 0)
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
		fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != nil {
			continue
		}
		err = ll.LandlockAddPathBeneathRule(r.fd, &ll.PathBeneathAttr{AllowedAccess: rights, ParentFd: fd}, 0)
		_ = unix.Close(fd)
		if err != nil && !errors.Is(err, unix.EBADFD) { // that is a kernel object, which needs no rule
			return &fs.PathError{Op: "allow", Path: path, Err: err}
		}
	}
	return nil
}

// allBut returns the fewest paths that take in all of path except the hidden ones.
func allBut(path string, hidden []string) []string {
	if slices.Contains(hidden, path) {
		return nil
	}
	below := func(h string) bool { return path == "/" || strings.HasPrefix(h, path+"/") }
	if !slices.ContainsFunc(hidden, below) {
		return []string{path}
	}
	var names []string
	entries, _ := os.ReadDir(path)
	for _, e := range entries {
		names = append(names, e.Name())
	}
	// A folder that cannot be listed, as /home sometimes, can still be passed through.
	for _, h := range hidden {
		next, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(h, path), "/"), "/")
		if below(h) && !slices.Contains(names, next) {
			names = append(names, next)
		}
	}
	var paths []string
	for _, name := range names {
		paths = append(paths, allBut(filepath.Join(path, name), hidden)...)
	}
	return paths
}
