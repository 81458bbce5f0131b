package machine

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"docket/playbooks/internal/effects"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// maxLosses is how often one effect is repeated or probed before a person must
// look. Without it, a step that takes docket down would do so for ever.
const maxLosses = 5

// next returns what a step's cursor stands for, and changes nothing. For a check
// that passes with no effect, that is the zero move.
func (a *advance) next(n *node) (move step.Move, err error) {
	switch n.Cursor.Stage {
	case run.StageCheckout, run.StagePush:
		move.Do = a.git(n)
	case run.StageCheck:
		move.Do, err = n.def.Checks[n.Cursor.Checks].Plan(a.call(n, nil))
	case run.StageStore:
		move.Do = n.storing()
	case run.StageDiff:
		move.Do = &run.Effect{Git: &run.Git{Op: run.Diff}}
	default:
		if move, err = n.def.Kind.Next(a.call(n, nil)); err == nil && move.Do != nil && n.Cursor.Lost {
			move.Do, err = a.recover(n, move)
		}
	}
	if err == nil && move.Do != nil && move.Do.Git != nil {
		move.Do.Git.Workspace, err = a.workspace(n)
	}
	return move, err
}

// recover returns what to do in place of a kind's effect that was interrupted.
func (a *advance) recover(n *node, move step.Move) (*run.Effect, error) {
	switch cmp.Or(move.Recover, n.def.Recover) {
	case step.Repeat:
		return move.Do, nil
	case step.Probe:
		if move.Recover == "" {
			var err error
			if move, err = n.def.Probe.Next(a.call(n, nil)); err != nil {
				return nil, err
			}
		}
		move.Do.Probe = true
		return move.Do, nil
	}
	return nil, &step.Failure{Reason: "nobody knows whether it did its work", Evidence: move.Doubt, Final: true}
}

// key names one effect of one attempt. It fits in the name of a Kubernetes Job.
func (a *advance) key(n *node, stage run.Stage, index int) string {
	name := fmt.Appendf(nil, "%q %q %q %d %s %d", a.run.ID, a.plan.Ref.Name, n.Path, n.Attempt, stage, index)
	if a.block() != nil && a.run.Rewinds > 0 { // their attempts count from 1 again
		name = fmt.Append(name, " rewind ", a.run.Rewinds)
	}
	sum := sha256.Sum256(append(name, n.roundsAround()...))
	return fmt.Sprintf("dk-%x", sum[:12])
}

// issue puts a step's effect in flight, if budget and gate allow.
func (a *advance) issue(n *node, move step.Move) progress {
	if a.calledOff() {
		return held
	}
	err := a.remember(n, move.Memo)
	a.tally(n, move)
	if _, spent := a.timeLeft(n); err == nil && !n.Cursor.Lost && !effects.Of(move.Do).Untimed {
		err = spent
	}
	var share run.Usage
	if err == nil {
		share, err = a.share(n, move)
	}
	if errors.Is(err, errReserved) {
		return stuck
	} else if err != nil {
		a.fail(n, err)
		return moved
	}
	key := a.key(n, n.Cursor.Stage, n.Cursor.Acts)
	if n.Cursor.Stage == run.StageCheck {
		key = a.key(n, run.StageCheck, n.Cursor.SentBack()*len(n.def.Checks)+n.Cursor.Checks)
	}
	// What finishes a step takes over the slot of the effect before it, so that
	// a host that is draining does not leave the step unchecked or unpushed.
	if finishing := n.heard && n.Cursor.Stage != run.StageAct && n.Cursor.Stage != run.StageCheckout; !finishing && a.scene.Gate != nil {
		if why := a.scene.Gate.Start(key); why != "" {
			a.run.Held = why
			return held
		}
	}
	if why := a.reserve(n, key, move, share); why != "" {
		a.run.Held = why
		return held
	}
	n.Effect, n.Cursor.Probing, n.Cursor.Watched = key, move.Do.Probe, a.watches(move.Do)
	a.issued = append(a.issued, key)
	return moved
}

// lasts reports whether the step's effect in flight outlives its host. A check or a
// probe does not: it is asked again, since its answer may have gone stale.
func (n *node) lasts() bool {
	return n.def.Runner != "" && n.def.Script && n.Cursor.Stage == run.StageAct && !n.Cursor.Probing
}

// runsOn reports whether only a person could have a move's effect made again.
func (n *node) runsOn(move step.Move) bool {
	return n.Cursor.Stage == run.StageAct && !n.Cursor.Lost && cmp.Or(move.Recover, n.def.Recover, step.Ask) == step.Ask
}

// label adds what every effect carries.
func (a *advance) label(n *node, e run.Effect) run.Effect {
	e.Key, e.Run, e.Number, e.Playbook, e.Step, e.Started = n.Effect, a.run.ID, a.run.Number, a.run.Playbook, n.Path, n.Cursor.Since
	e.Chain, e.Reopening = a.run.Onward(a.scene.Ticket.ID), run.Reopening{Before: a.run.Event.At, Tickets: a.run.Reopens}
	e.Allowance, e.Priced, e.Lasts, e.Watched = n.Cursor.Reserved, a.priced(n), n.lasts(), n.Cursor.Watched
	if n.Cursor.Stage == run.StageDiff {
		n.labelDiff(&e)
		return e
	}
	a.labelFiles(n, &e)
	if !n.isParent() && !n.def.Waits { // for those, timeout means something else
		e.Timeout = cmp.Or(n.def.Timeout, e.Timeout)
	}
	if left, _ := a.timeLeft(n); !effects.Of(&e).Untimed {
		e.Timeout, e.Within = min(cmp.Or(e.Timeout, left), left), min(e.Within, left)
	}
	return e
}

func (a *advance) workspace(n *node) (run.Workspace, error) {
	s := a.run.Source
	w := run.Workspace{Repo: s.Repo, Ref: s.Ref, Branch: s.Branch, Commit: s.Commit, Owner: s.Owner}
	if a.uncommitted(n) {
		w.After = a.key(n, run.StageAct, 0) // a repair goes on from the draft
	}
	if a.plan.Workspace == nil || a.plan.Workspace.Secret == "" {
		return w, nil
	}
	var err error
	w.Token, err = a.secret(a.plan.Workspace.Secret)
	return w, err
}

// uncommitted reports whether a step has changes that exist only on a disk.
func (a *advance) uncommitted(n *node) bool {
	acted := slices.Contains([]run.Stage{run.StageCheck, run.StagePush, run.StageDiff}, n.Cursor.Stage)
	return a.commits(n) && (acted || n.Cursor.Repaired)
}

// result hears how a step's effect ended.
func (a *advance) result(n *node, r run.Result) {
	a.settleUp(n, r)
	at, probed := n.Cursor, n.Cursor.Probing
	a.heard, n.heard = true, true
	n.Effect, n.Cursor.Lost, n.Cursor.Probing, n.Cursor.Doing = "", false, false, ""
	switch {
	case at.Stage == run.StageStore:
		a.stored(n, r)
	case at.Stage == run.StageDiff:
		a.diffed(n, r)
	case at.Conflicted && r.Outcome == run.NotDone: // The branch aside has been deleted.
		n.startOver()
	case faultOf(r) == run.FilesMissing:
		a.lacksFiles(n, at, r.FileFault)
	case probed && r.Outcome == run.NotDone: // so drive issues the effect itself
	case probed && r.Outcome != run.Done && n.def.Probe != nil:
		f := step.Failed(r)
		f.Reason, f.Detail = "its probe cannot tell whether it did its work", f.Error()
		a.interrupt(n, f)
	case r.Outcome != run.Done && r.Outcome != run.Errored:
		if a.uncommitted(n) { // the changes are gone, so the whole step is in doubt
			n.Cursor.Stage, n.Cursor.Acts, n.Cursor.Checks, n.Memo, n.Output = run.StageAct, 0, 0, nil, nil
			n.Cursor.Findings, n.Cursor.Repaired, n.Stored = "", false, run.Stored{}
			n.Cursor.Repairs, n.Cursor.Objected = 0, false
		}
		why := cmp.Or(r.Error, "its outcome was lost")
		if a.run.Confidential {
			why = "its outcome was lost"
		}
		a.lose(n, why)
	case len(r.Output) > run.MaxOutput && n.Cursor.Stage == run.StageAct && r.Outcome == run.Done:
		a.keep(n, r)
		a.fail(n, tooLarge("its output"))
	default:
		a.keep(n, r)
		if err := a.concludedWithFiles(n, r); err != nil {
			a.fail(n, err)
		}
	}
}

// concluded moves a step past an effect whose outcome is known.
func (a *advance) concluded(n *node, r run.Result) error {
	if noteIsOfLoss(n.Step) {
		n.Note, n.Cursor.Noted = "", false
	}
	switch n.Cursor.Stage {
	case run.StageAct:
		n.Cursor.Acts++
		a.hearClosure(n, r.Closure)
		move, err := n.def.Kind.Next(a.call(n, r))
		if err != nil {
			return err
		}
		if move.Do != nil || move.Wait != nil {
			n.Cursor.Losses = 0
		}
		a.apply(n, move)
	case run.StageCheck:
		n.Cursor.Checks++
		if err := n.def.Checks[n.Cursor.Checks-1].Judge(a.call(n, nil), r); !a.object(n, err) {
			return err
		}
	default:
		return a.committed(n, r)
	}
	return nil
}

// lose marks a step's effect as interrupted. What follows is up to next.
func (a *advance) lose(n *node, why string) {
	n.Effect, n.Cursor.Lost, n.Cursor.Probing, n.Cursor.Reserved, n.Cursor.Doing = "", true, false, run.Usage{}, ""
	if n.Note == "" || noteIsOfLoss(n.Step) { // who approved it matters more
		n.Note, n.Cursor.Noted = a.line("interrupted: "+why), true
	}
	if n.Cursor.Losses++; n.Cursor.Losses > maxLosses {
		a.interrupt(n, fmt.Errorf("that has happened %d times in a row", n.Cursor.Losses))
	}
}
