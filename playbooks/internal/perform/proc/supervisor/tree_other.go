//go:build !linux

package supervisor

import (
	"os"
	"syscall"
	"time"
)

// Self names the running binary.
func Self() (string, error) { return os.Executable() }

// adopt returns how to start the program. Only Linux lets a process adopt orphans.
func adopt() (*syscall.SysProcAttr, error) { return &syscall.SysProcAttr{Setpgid: true}, nil }

// awaitStrays returns when the program's process group is empty.
func awaitStrays(program int) {
	for syscall.Kill(-program, 0) == nil {
		time.Sleep(10 * time.Millisecond)
	}
}

func signalTree(program int, sig syscall.Signal) { _ = syscall.Kill(-program, sig) }
