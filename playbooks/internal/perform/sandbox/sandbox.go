// Package sandbox limits which files a program can read and write.
//
// It has two means, both from Linux. In a private mount namespace it covers the
// hidden files, and for a read-only program makes every mount read-only. With
// Landlock it bars writing, and the way through /proc into other processes.
//
// Landlock can hide files too, but it only knows rules that allow. To hide one
// file it must allow each of its neighbours, so a file made later beside it is
// unreadable as well. That is why it does the hiding only where mounts cannot.
//
// The system calls are go-landlock's. Its rule builder is not used, because it follows
// symbolic links: allowing a neighbour that links to a hidden file would lay that open.
package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Level is the means that are in use. The zero Level has none.
type Level struct {
	Mounts   bool // a mount namespace
	Users    bool // in a user namespace, which gives the right to make one
	Landlock int  // the version of its interface; 0 for none
}

// String names the level, and what it leaves open that the best one does not.
func (l Level) String() string {
	const alone = "Landlock alone (a step can read other runs' scratch files; one that writes can overwrite docket's config, " +
		"and cannot read back new files in the config's folder or directly in one above it"
	switch {
	case l.Mounts && l.Landlock > 0:
		return "mount namespace and Landlock"
	case l.Mounts && l.Users:
		return "mount namespace"
	case l.Mounts:
		return "mount namespace alone (a step can reach other steps, and some other processes of root, through /proc)"
	case l.Landlock == 2:
		return alone + "; on this kernel a read-only step can truncate files)"
	case l.Landlock > 0:
		return alone + ")"
	}
	return "none"
}

// Policy is what one program may do. All paths are absolute and free of links.
type Policy struct {
	Level Level
	Hide  []string // files and folders, from [Resolve]

	// Scratch is hidden too where there are mounts, but for the folders in it that
	// Readable and Writable list.
	Scratch            string
	Readable, Writable []string

	ReadOnly bool // nothing but Writable may be written to

	SharedMemory bool // and /dev/shm; see [Policy.AllowSharedMemory]
}

const sharedMemory = "/dev/shm"

// AllowSharedMemory lets a read-only program that starts in dir write to /dev/shm, where
// semaphores are kept. With mounts it gets one of its own, and with Landlock alone the
// machine's. It gets neither if docket has files there, which would be covered or laid open.
func (p *Policy) AllowSharedMemory(dir string) {
	there := func(path string) bool { return strings.HasPrefix(path+"/", sharedMemory+"/") }
	ours := append(Resolve([]string{dir, p.Scratch}), p.Hide...)
	exists := slices.Contains(Resolve([]string{sharedMemory}), sharedMemory)
	p.SharedMemory = p.ReadOnly && exists && !slices.ContainsFunc(ours, there)
}

// Resolve returns the files and folders that paths lead to now. It leaves out
// those that do not exist, and devices and pipes, which store nothing.
func Resolve(paths []string) []string {
	var found []string
	for _, path := range paths {
		path, err := filepath.Abs(path)
		if err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
		if err != nil {
			continue
		}
		if info, err := os.Stat(path); err == nil && (info.IsDir() || info.Mode().IsRegular()) {
			found = append(found, path)
		}
	}
	return found
}
