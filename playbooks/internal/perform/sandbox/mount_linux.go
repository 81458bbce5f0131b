package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// mount arranges the process's own mount namespace.
func (p Policy) mount() error {
	// The machine's mounts still arrive here, and none made here gets out.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("separating the mounts: %w", err)
	}
	for _, path := range p.Hide {
		if err := cover(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("hiding %s: %w", path, err)
		}
	}
	if err := p.narrowScratch(); err != nil {
		return fmt.Errorf("mounting the scratch folder: %w", err)
	}
	if !p.ReadOnly {
		return nil
	}
	err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	for _, dir := range p.Writable {
		err = errors.Join(err, unix.MountSetattr(unix.AT_FDCWD, dir, 0, &unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY}))
	}
	if err != nil {
		return fmt.Errorf("making the mounts read-only: %w", err)
	}
	if p.SharedMemory { // where this is refused, most programs do without
		_ = unix.Mount("shm", sharedMemory, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=1777")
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
		return unix.Mount("hidden", path, "tmpfs", unix.MS_RDONLY, "mode=0")
	}
	null, err := detach(os.DevNull, unix.MOUNT_ATTR_NODEV|unix.MOUNT_ATTR_RDONLY)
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
			own[dir], err = detach(dir, unix.MOUNT_ATTR_RDONLY)
		}
		if err != nil {
			return err
		}
	}
	if err := unix.Mount("scratch", p.Scratch, "tmpfs", 0, "mode=700,size=64k"); err != nil {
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
	mount, err = unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
	if err != nil {
		return 0, err
	}
	return mount, unix.MountSetattr(mount, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: attributes})
}

func attach(mount int, path string) error {
	defer func() { _ = unix.Close(mount) }()
	return unix.MoveMount(mount, "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH)
}
