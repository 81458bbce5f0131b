package sandbox

import (
	"syscall"
	"unsafe"
)

// This file has what package syscall lacks. A test holds each number to golang.org/x/sys/unix,
// which only tests may import here. On MIPS these calls have other numbers, and so it has
// no sandbox.
const (
	sysOpenTree             = 428
	sysMoveMount            = 429
	sysMountSetattr         = 442
	sysLandlockCreate       = 444
	sysLandlockAddRule      = 445
	sysLandlockRestrictSelf = 446

	openPath        = 0x200000
	atCurrentDir    = -100
	atEmptyPath     = 0x1000
	atRecursive     = 0x8000
	openTreeClone   = 1
	moveFromEmpty   = 4
	mountReadOnly   = 1
	mountNoDevices  = 4
	setNoNewPrivs   = 38
	capabilitiesV3  = 0x20080522
	landlockVersion = 1 // a flag that asks for it
	landlockBeneath = 1 // the type of a rule
)

const (
	capReadSearch = 2
	capModule     = 16
	capRawIO      = 17
	capPtrace     = 19
	capAdmin      = 21
	capMknod      = 27
	capPerfmon    = 38
	capBPF        = 39
	capCheckpoint = 40
)

// Landlock's rights on files.
const (
	_ = 1 << iota // to execute
	writeFile
	readFile
	_ // to read a folder
	removeDir
	removeFile
	makeChar
	makeDir
	makeRegular
	makeSocket
	makeFIFO
	makeBlock
	makeLink
	refer
	truncate
)

// call makes a system call. Its arguments may be pointers that are converted in the call.
//
//go:uintptrescapes
func call(number uintptr, args ...uintptr) (int, error) {
	var a [6]uintptr
	copy(a[:], args)
	result, _, errno := syscall.Syscall6(number, a[0], a[1], a[2], a[3], a[4], a[5])
	if errno != 0 {
		return 0, errno
	}
	return int(result), nil
}

func prctl(option, value uintptr) error {
	_, err := call(syscall.SYS_PRCTL, option, value)
	return err
}

type capabilitySet struct{ effective, permitted, inheritable uint32 }

// capabilities reads or writes those of the calling thread.
func capabilities(number uintptr, sets *[2]capabilitySet) error {
	header := struct{ version, pid uint32 }{version: capabilitiesV3}
	_, err := call(number, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(sets)))
	return err
}

func mountSetattr(dir int, path string, flags uintptr, set, unset uint64) error {
	attr := struct{ set, unset, propagation, users uint64 }{set: set, unset: unset}
	name, err := syscall.BytePtrFromString(path)
	if err == nil {
		_, err = call(sysMountSetattr, uintptr(dir), uintptr(unsafe.Pointer(name)), flags,
			uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr))
	}
	return err
}

func openTree(dir int, path string, flags uintptr) (mount int, _ error) {
	name, err := syscall.BytePtrFromString(path)
	if err != nil {
		return 0, err
	}
	return call(sysOpenTree, uintptr(dir), uintptr(unsafe.Pointer(name)), flags)
}

func moveMount(mount, dir int, path string) error {
	name, err := syscall.BytePtrFromString(path)
	if err == nil {
		_, err = call(sysMoveMount, uintptr(mount), uintptr(unsafe.Pointer(new(byte))),
			uintptr(dir), uintptr(unsafe.Pointer(name)), moveFromEmpty)
	}
	return err
}

func landlockCreate(handled uint64) (rules int, _ error) {
	return call(sysLandlockCreate, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled))
}

func landlockAllow(rules int, rights uint64, beneath int) error {
	rule := struct {
		rights  uint64
		beneath int32
	}{rights, int32(beneath)}
	_, err := call(sysLandlockAddRule, uintptr(rules), landlockBeneath, uintptr(unsafe.Pointer(&rule)))
	return err
}
