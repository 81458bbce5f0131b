package perform

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"docket/playbooks/internal/effects"
	"docket/playbooks/internal/perform/proc"
	"docket/playbooks/internal/perform/workspace"
	"docket/playbooks/run"
)

// checkout returns a run's checkout, and where that lives.
func (l *Local) checkout(runID string) (*workspace.Checkout, workspace.Place, error) {
	runDir, policy, err := l.confine(runID)
	if err != nil {
		return nil, workspace.Place{}, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.checkouts[runID] == nil {
		l.checkouts[runID] = workspace.New()
	}
	place := workspace.Place{Dir: filepath.Join(runDir, "git"), Sandbox: policy, Committer: l.means.Services.Committer}
	return l.checkouts[runID], place, nil
}

// gitConfig returns what a script's git reads in place of /etc/gitconfig: that file, and
// a name to commit under. There, unlike in a variable, it yields to any that a script sets.
func gitConfig(configured run.Committer) []byte {
	user := func(c run.Committer) string {
		return "[user]\nname = \"" + c.Name + "\"\nemail = \"" + c.Email + "\"\n"
	}
	config := user(workspace.DefaultCommitter) + "[include]\npath = /etc/gitconfig\n"
	if configured != (run.Committer{}) {
		config += user(configured)
	}
	return []byte(config)
}

// moveIn makes a script's program start in the run's checkout.
func (l *Local) moveIn(ctx context.Context, e run.Effect, p *proc.Program) error {
	c, place, err := l.checkout(e.Run)
	if err != nil {
		return err
	}
	p.Dir, err = c.Enter(ctx, place, *e.Script.Workspace, e.Key, e.Script.ReadOnly)
	if e.Script.ReadOnly {
		p.Sandbox.Readable = append(p.Sandbox.Readable, p.Dir)
	} else {
		p.Sandbox.Writable = append(p.Sandbox.Writable, p.Dir)
	}
	return err
}

// Git performs an operation on a workspace. Each is safe to repeat, so that is also its probe.
func (l driver) Git(ctx context.Context, e run.Effect) run.Result {
	c, place, err := l.checkout(e.Run)
	if err != nil {
		return effects.Failure(err)
	}
	g, out := *e.Git, run.GitOutput{}
	g.Workspace.Owner = cmp.Or(g.Workspace.Owner, e.Run)
	switch g.Op {
	case run.Checkout:
		out, err = c.Resolve(ctx, place, g)
	case run.Follow:
		out.Commit, err = c.Follow(ctx, place, g)
	case run.Changes:
		out.Paths, err = c.Changes(ctx, place, g.Workspace)
	case run.Push:
		out, err = c.Push(ctx, place, g)
		if g.Again && errors.Is(err, workspace.ErrLost) {
			return run.Result{Outcome: run.NotDone}
		}
	case run.Diff:
		return diff(ctx, e, c, place)
	default:
		err = fmt.Errorf("%q is not an operation on a workspace", e.Git.Op)
	}
	if err != nil {
		return workspaceFailure(err)
	}
	output, _ := json.Marshal(out) // strings always encode
	if len(output) > run.MaxOutput {
		return effects.Failure(fmt.Errorf("the step changed %d files, too many to check; list what is generated in .gitignore", len(out.Paths)))
	}
	return run.Result{Output: output}
}

func workspaceFailure(err error) run.Result {
	result := effects.Failure(err)
	if errors.Is(err, workspace.ErrLost) {
		result.Outcome = run.Uncertain
	}
	if git, ok := errors.AsType[*workspace.GitError](err); ok {
		result.Log = git.Log
	}
	return result
}
