package perform

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"docket/playbooks/internal/perform/proc"
	"docket/playbooks/internal/perform/sandbox"
	"docket/playbooks/internal/perform/scratch"
)

// errNoSandbox means that the machine lacks the means, and not that looking for them failed.
var errNoSandbox = errors.New("a read-only step can write, and any step can read docket's config")

// Sandbox returns the best level that works on this machine, or why none does.
func Sandbox() (sandbox.Level, error) {
	space, err := scratch.New()
	if err != nil {
		return sandbox.Level{}, err
	}
	defer func() { _ = space.Close() }()

	why := "only Linux has a sandbox"
	for _, level := range sandbox.Levels() {
		policy, err := trialPolicy(space, level)
		if err != nil {
			return sandbox.Level{}, err
		}
		switch err := proc.Run(context.Background(), proc.Program{Sandbox: policy}, proc.Streams{}); {
		case err == nil:
			return level, nil
		case passing(err):
			return sandbox.Level{}, err
		default:
			why = fmt.Sprintf("the sandbox needs Landlock (Linux 5.19) or user namespaces (Linux 5.12), and has neither here (%v)", err)
		}
	}
	return sandbox.Level{}, fmt.Errorf("%s, so %w", why, errNoSandbox)
}

// trialPolicy returns a policy that takes all of a level's means.
func trialPolicy(space *scratch.Space, level sandbox.Level) (sandbox.Policy, error) {
	dir, err := space.Run("trial")
	if err != nil {
		return sandbox.Policy{}, err
	}
	hidden := filepath.Join(dir, "hidden")
	return sandbox.Policy{Level: level, Hide: []string{hidden}, Scratch: filepath.Dir(dir), ReadOnly: true}, os.WriteFile(hidden, nil, 0o600)
}

// passing reports whether err comes from a busy machine, which is no reason to do
// without a sandbox from then on.
func passing(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	return errors.Is(err, proc.ErrLost) || errno.Temporary() || errno == syscall.ENOMEM
}

// confine returns a run's scratch folder, and the sandbox for its programs.
func (l *Local) confine(runID string) (runDir string, p sandbox.Policy, err error) {
	level := l.level.Load()
	if level == nil {
		best, err := Sandbox()
		if err != nil && !errors.Is(err, errNoSandbox) {
			return "", p, fmt.Errorf("cannot set up the sandbox: %w", err)
		}
		if !best.Users && best.Landlock == 0 {
			_ = sandbox.Shield() // nothing else keeps a step out of docket's memory
		}
		level = &best
		l.level.Store(level)
	}
	runDir, err = l.scratch.Run(runID)
	return runDir, sandbox.Policy{Level: *level, Hide: resolve(l.hide), Scratch: filepath.Dir(runDir)}, err
}
