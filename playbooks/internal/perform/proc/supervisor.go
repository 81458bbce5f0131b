package proc

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const (
	linger   = 200 * time.Millisecond // for a helper such as tee to finish after the program
	grace    = 3 * time.Second        // between SIGTERM and SIGKILL
	patience = 10 * time.Second       // with a process that SIGKILL does not end
)

// Reexec returns at once unless this process was started as a supervisor. Then
// it does that job and exits.
func Reexec() {
	if len(os.Args) != 2 || os.Args[0] != supervisorName || os.Args[1] != supervisorFlag {
		return
	}
	// A sandbox, and the signal that a child gets when its parent dies, are tied
	// to the thread that starts the child.
	runtime.LockOSThread()
	// Only docket decides when a step stops. Caught signals, unlike ignored ones,
	// are back at their defaults in the program.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)

	orders, reports := bufio.NewReader(inherit(3)), gob.NewEncoder(inherit(4))
	last := supervise(orders, reports)
	last.Over = true
	_ = reports.Encode(last)
	syscall.Exit(0) // os.Exit would run the hooks of a race or coverage build
}

func inherit(fd int) *os.File {
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "pipe")
}

func supervise(orders *bufio.Reader, reports *gob.Encoder) report {
	var p Program
	if err := gob.NewDecoder(orders).Decode(&p); err != nil {
		return report{Fault: err.Error()}
	}
	if err := p.Sandbox.Enter(); err != nil {
		return report{Fault: "cannot set up the sandbox: " + err.Error()}
	}
	if len(p.Argv) == 0 {
		return report{}
	}
	pid, err := start(p)
	if err != nil {
		return report{Fault: err.Error()}
	}
	_ = reports.Encode(report{PID: pid})

	stop, orphaned := listen(orders)
	ended, empty := reap(pid)
	var last report
	select {
	case last.Status = <-ended:
		await(linger, empty, orphaned)
	case <-stop:
		last.Stopped = true
	case <-orphaned:
	}
	if !closed(empty) && !closed(orphaned) {
		signalTree(pid, syscall.SIGTERM)
		signalTree(pid, syscall.SIGCONT) // a suspended process could not act on it
		await(grace, empty, orphaned)
	}
	// Killing races with forking, so it is repeated until nothing is left.
	for begun := time.Now(); !closed(empty) && time.Since(begun) < patience; {
		signalTree(pid, syscall.SIGKILL)
		await(10*time.Millisecond, empty, nil)
	}
	return last
}

// start starts p in a process group of its own, so that its "kill 0" spares the supervisor.
func start(p Program) (pid int, err error) {
	attr, err := adopt()
	if err != nil {
		return 0, fmt.Errorf("cannot watch over the step's processes: %w", err)
	}
	if err := os.Chdir(p.Dir); err != nil {
		return 0, fmt.Errorf("cannot enter the folder %s: %w", p.Dir, errors.Unwrap(err))
	}
	path, err := lookPath(p)
	if err == nil {
		pid, err = syscall.ForkExec(path, p.Argv, &syscall.ProcAttr{Env: p.Env, Files: []uintptr{0, 1, 2}, Sys: attr})
	}
	if err != nil {
		return 0, fmt.Errorf("cannot run %s: %s", p.Argv[0], explain(path, err))
	}
	return pid, nil
}

func lookPath(p Program) (string, error) {
	for _, v := range p.Env {
		if dirs, ok := strings.CutPrefix(v, "PATH="); ok {
			_ = os.Setenv("PATH", strings.TrimSuffix(dirs+":"+p.Path, ":"))
		}
	}
	path, err := exec.LookPath(p.Argv[0])
	if errors.Is(err, exec.ErrDot) {
		return path, nil // the playbook's own PATH asks for that
	}
	return path, err
}

// explain words the failure to start a program, which was found if path is set.
func explain(path string, err error) string {
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "it is not on the PATH; install it, or give its path"
	case errors.Is(err, fs.ErrNotExist) && path == "":
		return "there is no such file; if the playbook lists files, it must be among them"
	case errors.Is(err, fs.ErrNotExist):
		return "the interpreter on its #! line is missing, or the file has Windows line endings"
	case errors.Is(err, fs.ErrPermission):
		return "permission denied; make it executable with chmod +x, and see that its folder is not mounted noexec"
	case errors.Is(err, syscall.ENOEXEC):
		return "it is not a program for this machine; a script needs a first line such as #!/bin/sh"
	case errors.Is(err, syscall.E2BIG):
		return "its arguments or environment are too large; pass large values on stdin, with input.from"
	}
	return err.Error()
}

// listen closes stop when docket asks for that, and orphaned when docket is gone.
func listen(orders *bufio.Reader) (stop, orphaned chan struct{}) {
	stop, orphaned = make(chan struct{}), make(chan struct{})
	go func() {
		defer close(orphaned)
		if _, err := orders.ReadByte(); err == nil {
			close(stop)
			_, _ = orders.ReadByte()
		}
	}()
	return stop, orphaned
}

// reap collects children as they die. It sends the program's status on ended,
// and closes empty when no descendant is left.
func reap(program int) (ended chan syscall.WaitStatus, empty chan struct{}) {
	ended, empty = make(chan syscall.WaitStatus, 1), make(chan struct{})
	go func() {
		defer close(empty)
		for unseen := program; ; {
			var status syscall.WaitStatus
			pid, err := syscall.Wait4(-1, &status, 0, nil)
			if err != nil && !errors.Is(err, syscall.EINTR) {
				break
			}
			if pid == unseen {
				ended <- status
				unseen = 0 // its number may be given to another
			}
		}
		awaitStrays(program)
	}()
	return ended, empty
}

// await returns when a or b is closed, or after d.
func await(d time.Duration, a, b <-chan struct{}) {
	select {
	case <-a:
	case <-b:
	case <-time.After(d):
	}
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
