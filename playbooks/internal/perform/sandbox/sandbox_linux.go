package sandbox

import (
	"os"
	"syscall"
)

// Levels returns the levels that may work here, the best first. Only a trial
// shows whether one does.
func Levels() []Level {
	abi := landlockABI()
	var landlock []Level
	if abi > 0 {
		landlock = []Level{{Landlock: abi}}
	}
	mounts, users := Level{Mounts: true, Landlock: abi}, Level{Mounts: true, Users: true, Landlock: abi}
	if os.Geteuid() == 0 {
		// In a user namespace root could not install a package, so that comes last.
		return append(append([]Level{mounts}, landlock...), users)
	}
	return append([]Level{users}, landlock...)
}

// Shield keeps processes of the same user out of this one's memory and
// environment. Afterwards it cannot start one in a user namespace.
func Shield() error { return prctl(syscall.PR_SET_DUMPABLE, 0) }

// Prepare sets how to start the process that will call [Policy.Enter].
func (l Level) Prepare(attr *syscall.SysProcAttr) {
	if l.Mounts {
		attr.Cloneflags |= syscall.CLONE_NEWNS
	}
	if l.Users {
		uid, gid := os.Geteuid(), os.Getegid()
		attr.Cloneflags |= syscall.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{capAdmin}
	}
}

// Enter confines the calling thread, which must be locked, and all that it starts.
func (p Policy) Enter() error {
	// The process's other threads keep their rights, so no child may trace it.
	if err := Shield(); err != nil {
		return err
	}
	if p.Level.Mounts {
		if err := p.mount(); err != nil {
			return err
		}
	}
	if err := dropRights(); err != nil {
		return failed("dropping capabilities", err)
	}
	if p.SharedMemory {
		p.Writable = append(p.Writable, SharedMemory)
	}
	if p.Level.Landlock > 0 {
		if err := p.landlock(); err != nil {
			return failed("applying Landlock", err)
		}
	}
	return nil
}

// bypasses are the capabilities with which root could lift a mount, or read
// memory or a file by another way.
const bypasses uint64 = 1<<capAdmin | 1<<capPtrace | 1<<capReadSearch | 1<<capRawIO |
	1<<capModule | 1<<capMknod | 1<<capBPF | 1<<capPerfmon | 1<<capCheckpoint

// dropRights gives up the bypasses, for good: no program can bring them back.
func dropRights() error {
	var sets [2]capabilitySet
	if err := capabilities(syscall.SYS_CAPGET, &sets); err != nil {
		return err
	}
	for i := range sets {
		drop := uint32(bypasses >> (32 * i))
		sets[i].effective &^= drop
		sets[i].permitted &^= drop
		sets[i].inheritable &^= drop
	}
	if err := capabilities(syscall.SYS_CAPSET, &sets); err != nil {
		return err
	}
	return prctl(setNoNewPrivs, 1)
}

// failed says what was being done when err came.
func failed(doing string, err error) error { return os.NewSyscallError(doing, err) }
