// Package proc runs a program so that nothing it starts outlives it, or docket.
//
// Between docket and each program stands a supervisor: docket's own binary,
// started again in a session of its own, where signals from docket's terminal do
// not reach. It reads its orders from a pipe and then keeps reading. A further
// byte asks it to stop the program gently. The end of the pipe means that docket
// is dead, however that came about, and it kills the program at once.
//
// On Linux the supervisor adopts every orphan below it, so it also finds those
// that left by setsid or a double fork. Elsewhere it has only the process group.
package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"docket/playbooks/internal/perform/proc/supervisor"
	"docket/playbooks/internal/perform/sandbox"
)

// ErrLost means that the supervisor died, so nobody saw how the program ended.
var ErrLost = errors.New("the process that watched over the step was killed")

// Program is what to run.
type Program = supervisor.Program

// Streams connects a program. Stdout and Stderr are written to concurrently.
type Streams struct {
	Stdin          []byte
	Pipe           *os.File // if set, the program reads this and not Stdin
	Stdout, Stderr io.Writer
}

// ExitError says how a program ended, unless that was with status 0.
type ExitError struct {
	Code   int // -1 after a signal
	Signal syscall.Signal
}

func (e *ExitError) Error() string {
	if e.Code < 0 {
		return fmt.Sprintf("ended by signal %d (%v)", int(e.Signal), e.Signal)
	}
	return fmt.Sprintf("exit status %d", e.Code)
}

// Run runs p and returns when it and all of its descendants are gone. The error
// is an [*ExitError], [ErrLost], the cause of ctx, or why p could not start.
func Run(ctx context.Context, p Program, s Streams) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	cmd, orders, reports, err := startSupervisor(p.Sandbox.Level, s)
	if err != nil {
		return fmt.Errorf("cannot start a process: %w", err)
	}
	defer closeAll(orders, reports)

	// These writes fail only if the supervisor is gone, which its reports show.
	_ = supervisor.Send(orders, &p)
	defer context.AfterFunc(ctx, func() { _, _ = orders.Write([]byte{0}) })()

	last := lastReport(reports)
	if !last.Over && last.PID > 0 {
		_ = syscall.Kill(-last.PID, syscall.SIGKILL)
	}
	_ = cmd.Wait()

	switch {
	case !last.Over:
		return ErrLost
	case last.Fault != "":
		return errors.New(last.Fault)
	case last.Stopped:
		return context.Cause(ctx)
	case last.Status.Signaled():
		return &ExitError{Code: -1, Signal: last.Status.Signal()}
	case last.Status.ExitStatus() != 0:
		return &ExitError{Code: last.Status.ExitStatus()}
	}
	return nil
}

func startSupervisor(level sandbox.Level, s Streams) (cmd *exec.Cmd, orders, reports *os.File, err error) {
	binary, err := supervisor.Self()
	if err != nil {
		return nil, nil, nil, err
	}
	theirOrders, orders, err := os.Pipe()
	if err != nil {
		return nil, nil, nil, err
	}
	reports, theirReports, err := os.Pipe()
	if err != nil {
		closeAll(theirOrders, orders)
		return nil, nil, nil, err
	}
	defer closeAll(theirOrders, theirReports)

	cmd = &exec.Cmd{
		Path:        binary,
		Args:        []string{supervisor.Name, supervisor.Flag},
		Env:         []string{"GOMAXPROCS=1"},
		Dir:         "/",
		Stdin:       bytes.NewReader(s.Stdin),
		Stdout:      s.Stdout,
		Stderr:      s.Stderr,
		ExtraFiles:  []*os.File{theirOrders, theirReports},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
		// Something out of the supervisor's reach may still hold the streams.
		WaitDelay: 5 * time.Second,
	}
	if s.Pipe != nil {
		cmd.Stdin = s.Pipe
	}
	level.Prepare(cmd.SysProcAttr)
	if err := cmd.Start(); err != nil {
		closeAll(orders, reports)
		return nil, nil, nil, err
	}
	return cmd, orders, reports, nil
}

func lastReport(r io.Reader) (last supervisor.Report) {
	for err := error(nil); err == nil && !last.Over; {
		err = supervisor.Receive(r, &last)
	}
	return last
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
