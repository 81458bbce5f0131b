package sandbox

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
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
func Shield() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

// Prepare sets how to start the process that will call [Policy.Enter].
func (l Level) Prepare(attr *syscall.SysProcAttr) {
	if l.Mounts {
		attr.Cloneflags |= unix.CLONE_NEWNS
	}
	if l.Users {
		uid, gid := os.Geteuid(), os.Getegid()
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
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
		return fmt.Errorf("dropping capabilities: %w", err)
	}
	if p.SharedMemory {
		p.Writable = append(p.Writable, sharedMemory)
	}
	if p.Level.Landlock > 0 {
		if err := p.landlock(); err != nil {
			return fmt.Errorf("applying Landlock: %w", err)
		}
	}
	return nil
}

// bypasses are the capabilities with which root could lift a mount, or read
// memory or a file by another way.
const bypasses uint64 = 1<<unix.CAP_SYS_ADMIN | 1<<unix.CAP_SYS_PTRACE | 1<<unix.CAP_DAC_READ_SEARCH | 1<<unix.CAP_SYS_RAWIO |
	1<<unix.CAP_SYS_MODULE | 1<<unix.CAP_MKNOD | 1<<unix.CAP_BPF | 1<<unix.CAP_PERFMON | 1<<unix.CAP_CHECKPOINT_RESTORE

// dropRights gives up the bypasses, for good: no program can bring them back.
func dropRights() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	for i := range sets {
		drop := uint32(bypasses >> (32 * i))
		sets[i].Effective &^= drop
		sets[i].Permitted &^= drop
		sets[i].Inheritable &^= drop
	}
	if err := unix.Capset(&header, &sets[0]); err != nil {
		return err
	}
	return unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
}
