package simtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"docket/clickup/clickupsim"
	"docket/daemon"
	"docket/daemon/config"
	"docket/daemon/internal/catalog"
	"docket/daemon/internal/simtest/check"
)

// Options say how one daemon starts.
type Options struct {
	Host    string // "alpha" if empty
	Standby bool

	// It crashes in place of sending its request with this number, from 1, or when
	// ClickUp has served that request and not yet replied.
	CrashBefore, CrashAfter int

	// Adjust, if set, has the last word on what the daemon is given.
	Adjust func(*daemon.Options)
}

// Daemon is one docket process. It shares nothing with any other but ClickUp, the
// config and the playbook folder.
type Daemon struct {
	Name string // its label in the log
	Conn *clickupsim.Conn

	w        *World
	kill     context.CancelFunc
	drain    chan struct{}
	draining bool
	updates  chan config.Update
	exited   chan struct{}
	err      error // set before exited is closed

	dead, serving, isolated atomic.Bool

	mu  sync.Mutex
	log []string
}

// Serve starts a daemon on the usual host, and waits until it serves.
func (w *World) Serve() *Daemon {
	w.T.Helper()
	d := w.Start(Options{})
	d.AwaitServing()
	return d
}

// Start starts a daemon, and returns at once.
func (w *World) Start(o Options) *Daemon {
	w.learnConfig()
	pid, host := len(w.daemons)+1, cmp.Or(o.Host, "alpha")
	ctx, kill := context.WithCancel(catalog.WithTestTime(context.Background(), w.TestTime))
	d := &Daemon{Name: fmt.Sprintf("%s/%d", host, pid), w: w, kill: kill, drain: make(chan struct{}), exited: make(chan struct{})}
	d.updates = make(chan config.Update, 1)
	d.Conn = w.Sim.Connect(clickupsim.Link{
		Label: d.Name, Latency: 40 * time.Millisecond, Jitter: 120 * time.Millisecond,
		CutBefore: o.CrashBefore, CutAfter: o.CrashAfter,
		OnCut: func() {
			if !d.isolated.Load() {
				d.die("crashed")
			}
		},
	})
	w.daemons = append(w.daemons, d)
	w.processes.Store(pid, d)

	cfg := w.Config
	services := &services{config: &cfg}
	options := daemon.Options{
		Config: &cfg, Log: d.logger(), Version: "test", Standby: o.Standby, Drain: d.drain, Updates: d.updates,
		Transport: d.Conn, Performer: performer{w.Steps, d.Name, services}, Playbooks: &w.folder,
		Process: &daemon.Process{Host: host, PID: pid, Alive: w.alive},
	}
	w.tenant.connect(d, &options)
	if o.Adjust != nil {
		o.Adjust(&options)
	}
	d.note(check.Started, "")
	go func() {
		defer close(d.exited)
		defer services.close()
		d.err = daemon.Run(ctx, options)
		d.die(fmt.Sprint("with the error ", d.err))
	}()
	return d
}

// Daemons returns all that have been started.
func (w *World) Daemons() []*Daemon { return slices.Clone(w.daemons) }

func (w *World) alive(pid int) bool {
	d, ok := w.processes.Load(pid)
	return ok && d.(*Daemon).Running()
}

func (d *Daemon) note(kind check.NoteKind, text string) {
	d.w.Sim.Note(d.Name, check.Note{Kind: kind, Text: text}.String())
}

func (d *Daemon) die(how string) {
	if !d.dead.Swap(true) {
		d.note(check.Exited, how)
	}
	d.kill()
}

// Crash is kill -9. The connection goes first, so no clean-up reaches ClickUp,
// though requests on their way still land. Its steps die with it.
func (d *Daemon) Crash() {
	if d.Running() {
		d.isolated.Store(false)
		d.Conn.Cut()
		d.die("crashed")
		synctest.Wait()
	}
}

// Drain is SIGTERM. It returns at once.
func (d *Daemon) Drain() {
	if !d.draining {
		d.w.Sim.Note(d.Name, "asked to drain")
		d.draining = true
		close(d.drain)
	}
}

// Reload has the daemon read its config again, and find the world's, or else a fault.
func (d *Daemon) Reload(fault error) {
	d.w.learnConfig()
	d.w.Sim.Note(d.Name, "its config is read again")
	select {
	case d.updates <- config.Update{Config: new(d.w.Config), Err: fault}:
	default:
	}
}

// Isolate cuts the daemon off from ClickUp. It and its steps live on.
func (d *Daemon) Isolate() {
	d.isolated.Store(true)
	d.Conn.Cut()
}

// Reconnect ends an isolation.
func (d *Daemon) Reconnect() {
	if d.isolated.Swap(false) && d.Running() {
		d.Conn.Restore()
	}
}

// Running reports whether the process exists.
func (d *Daemon) Running() bool { return !d.dead.Load() }

// Serving reports whether it has said that it serves, and not yet that it stopped.
func (d *Daemon) Serving() bool { return d.Running() && d.serving.Load() }

// AwaitServing waits until the daemon has the lease and polls.
func (d *Daemon) AwaitServing() {
	d.w.T.Helper()
	d.w.Until(d.Name+" to serve", func() bool { return d.Serving() || !d.Running() })
	if !d.Running() {
		d.w.T.Fatalf("%s did not serve: %v", d.Name, d.Wait())
	}
}

// Wait waits until the daemon has exited, and returns its error.
func (d *Daemon) Wait() error {
	d.w.T.Helper()
	select {
	case <-d.exited:
	case <-time.After(patience):
		d.w.T.Fatalf("waited %s for %s to exit", patience, d.Name)
	}
	return d.err
}

// Logged reports whether a line of the daemon's log holds a text.
func (d *Daemon) Logged(text string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.ContainsFunc(d.log, func(line string) bool { return strings.Contains(line, text) })
}

func (d *Daemon) logger() *zap.Logger {
	format := zapcore.EncoderConfig{LevelKey: "level", MessageKey: "message", ConsoleSeparator: " ",
		EncodeLevel: zapcore.LowercaseLevelEncoder, EncodeDuration: zapcore.StringDurationEncoder, EncodeTime: zapcore.ISO8601TimeEncoder}
	return zap.New(zapcore.NewCore(zapcore.NewConsoleEncoder(format), zapcore.AddSync(logWriter{d}), zapcore.DebugLevel))
}

// logWriter puts a daemon's log into the simulator's.
type logWriter struct{ *Daemon }

func (d logWriter) Write(p []byte) (int, error) {
	if !d.Running() {
		return len(p), nil
	}
	line := strings.TrimSpace(string(p))
	d.mu.Lock()
	d.log = append(d.log, line)
	d.mu.Unlock()
	d.note(check.Logged, line)
	switch {
	case strings.HasPrefix(line, "info serving"):
		d.serving.Store(true)
		d.note(check.Serving, "")
	case strings.Contains(line, "starting over"):
		d.serving.Store(false)
	}
	return len(p), nil
}
