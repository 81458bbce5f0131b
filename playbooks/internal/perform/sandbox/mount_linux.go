package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"syscall"
)

// mount arranges the process's own mount namespace.
func (p Policy) mount() error {
	// The machine's mounts still arrive here, and none made here gets out.
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_SLAVE, ""); err != nil {
		return failed("separating the mounts", err)
	}
	for _, path := range p.Hide {
		if err := cover(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return failed("hiding "+path, err)
		}
	}
	if err := p.narrowScratch(); err != nil {
		return failed("mounting the scratch folder", err)
	}
	if !p.ReadOnly {
		return nil
	}
	err := mountSetattr(atCurrentDir, "/", atRecursive, mountReadOnly, 0)
	for _, dir := range p.Writable {
		err = errors.Join(err, mountSetattr(atCurrentDir, dir, 0, 0, mountReadOnly))
	}
	if err != nil {
		return failed("making the mounts read-only", err)
	}
	if p.SharedMemory { // where this is refused, most programs do without
		_ = syscall.Mount("shm", SharedMemory, "tmpfs", syscall.MS_NOSUID|syscall.MS_NODEV, "mode=1777")
	}
	return nil
}

// cover lays an empty folder over a folder. Over a file it lays a device on a
// mount that forbids devices, which not even root can open; an empty file would
// pass for the real one.
func cover(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return syscall.Mount("hidden", path, "tmpfs", syscall.MS_RDONLY, "mode=0")
	}
	null, err := detach(os.DevNull, mountNoDevices|mountReadOnly)
	if err != nil {
		return err
	}
	return attach(null, path)
}

// narrowScratch replaces the scratch folder with one that has only this program's folders.
func (p Policy) narrowScratch() error {
	own := make(map[string]int)
	for _, dir := range slices.Concat(p.Readable, p.Writable) {
		var err error
		if slices.Contains(p.Writable, dir) {
			own[dir], err = detach(dir, 0)
		} else {
			own[dir], err = detach(dir, mountReadOnly)
		}
		if err != nil {
			return err
		}
	}
	if err := syscall.Mount("scratch", p.Scratch, "tmpfs", 0, "mode=700,size=64k"); err != nil {
		return err
	}
	for dir, mount := range own {
		if err := errors.Join(os.MkdirAll(dir, 0o700), attach(mount, dir)); err != nil {
			return err
		}
	}
	return nil
}

// detach returns a new mount of path, with the given attributes, that is not yet anywhere.
func detach(path string, attributes uint64) (mount int, err error) {
	mount, err = openTree(atCurrentDir, path, openTreeClone|syscall.O_CLOEXEC)
	if err != nil {
		return 0, err
	}
	return mount, mountSetattr(mount, "", atEmptyPath, attributes, 0)
}

func attach(mount int, path string) error {
	defer func() { _ = syscall.Close(mount) }()
	return moveMount(mount, atCurrentDir, path)
}
