// Package child runs docket serve as a child of this process, for the demos.
package child

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// Daemon is a docket serve whose whole disk is one folder.
type Daemon struct {
	Dir    string
	Exited chan struct{} // is closed when it is gone, and its log is complete

	*os.Process
}

// Start runs this program's serve with config in dir, which it creates. Of this
// process's environment the daemon gets only PATH, and env outranks that.
func Start(dir string, config []byte, env []string, log io.Writer) (*Daemon, error) {
	self, err := os.Executable()
	d, tmp := &Daemon{Dir: dir, Exited: make(chan struct{})}, filepath.Join(dir, "tmp")
	if err = errors.Join(err, os.MkdirAll(tmp, 0o700), d.Configure(config)); err != nil {
		return nil, err
	}
	cmd := exec.Command(self, "serve")
	// The log goes through a pipe, so that if this process is killed, the daemon
	// ends with SIGPIPE as soon as it reports that ClickUp is gone.
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = dir, log, time.Second
	cmd.Env = slices.Concat([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + tmp}, env)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	d.Process = cmd.Process
	go func() {
		_ = cmd.Wait() // any exit is unexpected or our own doing, and the log says more
		close(d.Exited)
	}()
	return d, nil
}

// Configure replaces the daemon's docket.yaml, which it never sees half written.
func (d *Daemon) Configure(config []byte) error {
	path := filepath.Join(d.Dir, "docket.yaml")
	if err := os.WriteFile(path+".new", config, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// Kill sends SIGKILL and waits until the daemon is gone.
func (d *Daemon) Kill() {
	_ = d.Process.Kill() // it fails only if the daemon has exited
	<-d.Exited
}
