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
// The package is part of the supervisor, which must start before most of the binary is
// initialised. So it imports no library, and makes its own system calls. With only the
// system calls of go-landlock imported, Go initialises 91 packages before the supervisor
// instead of 28, and each start of one takes 4.6 ms of processor time instead of 3.3. That
// library's rule builder would not serve in any case, because it follows symbolic links:
// to allow a neighbour that links to a hidden file would lay that file open.
package sandbox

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
	Hide  []string // files and folders

	// Scratch is hidden too where there are mounts, but for the folders in it that
	// Readable and Writable list.
	Scratch            string
	Readable, Writable []string

	ReadOnly bool // nothing but Writable may be written to

	SharedMemory bool // and /dev/shm
}

// SharedMemory is the folder in which semaphores are kept.
const SharedMemory = "/dev/shm"
