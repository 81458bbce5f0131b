// Package supervisor is the process that stands between docket and each program that it
// runs; package proc has the other side.
//
// It is docket's own binary, and to initialise all of that costs thirty times as much as
// a short script. So the supervisor does its job in this package's init, and exits. Go
// initialises packages in the order of their paths, each once its imports are ready, so
// this one comes early for as long as it and package sandbox import next to nothing. Even
// strings and fmt would bring half of the binary before it. A test holds them to that.
package supervisor

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

const (
	linger   = 200 * time.Millisecond // for a helper such as tee to finish after the program
	grace    = 3 * time.Second        // between SIGTERM and SIGKILL
	patience = 10 * time.Second       // with a process that SIGKILL does not end
)

// Name and Flag are the command line of a supervisor.
const (
	Name = "docket-supervisor"
	Flag = "--supervise-step"
)

func init() { //nolint:gochecknoinits // It must come before the other packages do.
	if len(os.Args) != 2 || os.Args[0] != Name || os.Args[1] != Flag {
		return
	}
	// A sandbox, and the signal that a child gets when its parent dies, are tied
	// to the thread that starts the child.
	runtime.LockOSThread()
	// Only docket decides when a step stops. Caught signals, unlike ignored ones,
	// are back at their defaults in the program.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)

	orders, reports := inherit(3), inherit(4)
	last := supervise(orders, reports)
	last.Over = true
	_ = Send(reports, &last)
	syscall.Exit(0) // os.Exit would run the hooks of a race or coverage build
}

func inherit(fd int) *os.File {
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "pipe")
}

func supervise(orders io.Reader, reports io.Writer) Report {
	var p Program
	if err := Receive(orders, &p); err != nil {
		return Report{Fault: err.Error()}
	}
	if err := p.Sandbox.Enter(); err != nil {
		return Report{Fault: "cannot set up the sandbox: " + err.Error()}
	}
	if len(p.Argv) == 0 {
		return Report{}
	}
	pid, fault := start(p)
	if fault != "" {
		return Report{Fault: fault}
	}
	_ = Send(reports, &Report{PID: pid})

	stop, orphaned := listen(orders)
	ended, empty := reap(pid)
	var last Report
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

// listen closes stop when docket asks for that, and orphaned when docket is gone.
func listen(orders io.Reader) (stop, orphaned chan struct{}) {
	stop, orphaned = make(chan struct{}), make(chan struct{})
	go func() {
		defer close(orphaned)
		order := make([]byte, 1)
		if _, err := orders.Read(order); err == nil {
			close(stop)
			_, _ = orders.Read(order)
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
