package machine

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// A run shares its branch with people. A step first takes up what they have pushed, in the
// stage checkout, so that the record names the commit which it works on. What they push while
// it works is for the stage push to keep.

// needsCheckout reports whether a step must look at the remote before it starts.
func (a *advance) needsCheckout(n *node) bool {
	switch {
	case !a.checksOut(n):
		return false
	case a.run.Source.Commit == "":
		return true
	case a.upToDate, a.block() != nil: // Tidying up must not depend on the remote.
		return false
	}
	inCheckout := func(o *node) bool {
		return o != n && o.underWay() && a.checksOut(o) && o.Cursor.Stage != run.StageBackoff
	}
	pushed := func(o *node) bool { return o.Basis.Commit != "" }
	hasBranch := a.commits(n) || a.plan.Workspace.Continue || first(a.nodes(), pushed) != nil
	return hasBranch && first(a.nodes(), inCheckout) == nil && first(a.nodes(), approvedCommit) == nil
}

// approvedCommit reports whether n is an approval that was given for run.commit. The steps
// after it get that commit, and not whatever has been pushed since.
func approvedCommit(n *node) bool {
	isCommit := func(p eval.Path) bool { return slices.Equal(p, eval.Path{"run", "commit"}) }
	return n.def.Approves && n.Status == run.StepSucceeded && slices.ContainsFunc(n.def.Paths, isCommit)
}

// git returns the effect of the stage checkout or push.
func (a *advance) git(n *node) *run.Effect {
	// A branch that is named for the run has nothing on it that was not meant for the run.
	g := &run.Git{Op: run.Follow, Continue: a.plan.Workspace.Continue || a.plan.Workspace.Branch == nil}
	if !g.Continue {
		g.Foreign = a.run.Source.Foreign
	}
	if n.Cursor.Stage == run.StagePush {
		g.Op, g.Author, g.Again = run.Push, a.run.Source.Author, n.Cursor.Conflicted
		g.Message, _ = a.message(n) // The step's note tells of the error.
	} else if a.run.Source.Commit == "" {
		g.Op = run.Checkout
	}
	return &run.Effect{Git: g}
}

// committed records the commit that a checkout or a push ended at.
func (a *advance) committed(n *node, r run.Result) error {
	var git run.GitOutput
	if r.Outcome != run.Done || json.Unmarshal(r.Output, &git) != nil || git.Commit+git.Aside == "" {
		f := step.Failed(r)
		f.Reason, f.Detail = fmt.Sprintf("the %s of the workspace failed", n.Cursor.Stage), r.Error
		return f
	}
	source := &a.run.Source
	switch {
	case n.Cursor.Stage == run.StageCheckout:
		if source.Commit == "" {
			source.Foreign = git.Foreign
		}
		source.Commit, n.Cursor.Stage, a.upToDate = git.Commit, run.StageAct, true
	case git.Aside != "" && n.Cursor.Conflicted:
		n.startOver()
	case git.Aside != "":
		a.conflict(n, git)
	default:
		a.pushed(n, git)
	}
	return nil
}

// pushed ends a step whose changes, if it had any, are on the run's branch.
func (a *advance) pushed(n *node, git run.GitOutput) {
	source := &a.run.Source
	if n.Basis.Commit == "" {
		n.Basis.Commit = source.Commit
	}
	_, unworded := a.message(n)
	a.upToDate, source.Commit = source.Commit != git.Commit, git.Commit
	if a.upToDate && n.Note == "" && !a.run.Confidential {
		n.Note = a.line(fmt.Sprintf("pushed %.7s to %s", git.Commit, source.Branch))
		if git.Joined {
			n.Note = a.line(n.Note + ", with what others pushed meanwhile")
		}
	}
	a.succeed(n)
	if a.upToDate && unworded != nil && n.finished() {
		n.Note = a.line(strings.Trim("workspace.message is left out: "+failure(unworded).Reason+" · "+n.Note, " ·"))
	}
}

// conflict hands a step to a person whose work is on a branch aside. A retry pushes again,
// and so finds out whether they have merged that.
func (a *advance) conflict(n *node, git run.GitOutput) {
	branch, aside := a.run.Source.Branch, "the branch "+git.Aside
	if named := a.plan.Workspace.Branch; a.run.Confidential && named != nil && !named.Constant() {
		branch, aside = "the run's branch", "the branch that ends in "+strings.TrimPrefix(git.Aside, branch)
	}
	at := n.Cursor
	at.Conflicted = true
	a.standBy(n, run.StepFailed, at, "its changes conflict with commits that others have pushed, and are kept on "+aside)
	n.Trouble.Fix = "To keep them, first merge that branch into " + branch + ". Otherwise the step runs again, on top of those commits."
	if len(git.Paths) > 0 && !a.run.Confidential {
		n.Trouble.Evidence = []run.Evidence{{Label: "in conflict", Text: a.line(strings.Join(git.Paths, ", "))}}
	}
}

// startOver gives up a step's work that nobody has merged, so that another attempt begins.
func (n *node) startOver() {
	n.Cursor, n.Memo = run.Cursor{}, nil
	n.reset()
}
