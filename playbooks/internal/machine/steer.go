package machine

import (
	"errors"
	"slices"
	"strings"
	"time"

	"docket/internal/text"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Steer is a control word that counts: whoever sends it has checked the run's state,
// the person and the date.
type Steer struct {
	run.Steer
	Do Action
}

// Action is what a control word does to a run. Its error may be a [run.Refusal].
type Action func(*advance, run.Steer) error

func (a *advance) steer(s Steer) error {
	s.Command = a.redactCommand(s.Command)
	if s.At.After(a.now) { // so that what this word causes is never dated before it
		a.now = s.At.UTC().Round(0)
	}
	if s.By.IsHuman() { // A person's word starts a chain afresh.
		a.run.Chain = run.Chain{}
	}
	return s.Do(a, s.Steer)
}

func reasonFor(s run.Steer) string { return text.Head(s.Command.Text(), reasonLength) }

// End cancels the run.
func End(a *advance, s run.Steer) error {
	if a.run.Closing() && !a.run.Disowned && s.At.Before(a.run.Ending.At) {
		return run.Refusef("Run %d is already ending. To stop its finally steps too, reply %scancel again.",
			a.run.Number, s.Command.Prefix)
	}
	a.cancel(s.By, reasonFor(s))
	return nil
}

// Pause lets no further step start.
func Pause(a *advance, s run.Steer) error {
	a.run.State = run.Paused
	a.run.Halt = &run.Halt{At: a.now, By: s.By, Reason: reasonFor(s), Next: []string{"resume", "cancel"}}
	return nil
}

// Resume lets a paused run go on.
func Resume(a *advance, _ run.Steer) error {
	a.run.State, a.run.Halt = run.Running, nil
	return nil
}

// Retry runs the troubled steps again, and notes if there is another version by now.
func Retry(a *advance, s run.Steer) error {
	a.run.Newer = ""
	if s.Current.Digest != a.plan.Ref.Digest {
		a.run.Newer = s.Current.Version
	}
	a.reopen()
	for _, n := range every(a.nodes(), retryable) {
		a.keepAttempt(n, n.Trouble)
		n.reset()
	}
	return nil
}

// reopen takes a run out of its halt.
func (a *advance) reopen() {
	if a.run.State == run.Failed && a.run.Ending.State != run.Succeeded { // or a finally step failed it
		a.rewind()
	}
	a.run.State, a.run.Halt, a.run.Ended = run.Running, nil, never
	for n := range a.nodes() {
		if n.underWay() { // a parent that showed its child's status
			n.Status = run.StepPending
		}
	}
}

// Skip passes over the step that the run halted on, or over another
// troubled one that the command names.
func Skip(a *advance, s run.Steer) error {
	path := a.run.Halt.Step
	a.reopen()
	troubled := every(a.nodes(), retryable)
	var paths []string
	for _, n := range troubled {
		paths = append(paths, n.Path)
	}
	if args := s.Command.Args; len(args) > 0 {
		word := strings.ToLower(a.run.PathOf(args[0].Value))
		if isStep := first(a.nodes(), func(n *node) bool { return n.Path == word }) != nil; isStep || len(paths) > 1 {
			path = word
		}
	}
	i := slices.Index(paths, path)
	if i < 0 {
		var hints []string
		for _, other := range paths[:min(len(paths), 5)] {
			hints = append(hints, s.Command.Prefix+"skip "+other)
		}
		return run.Refusef("Run %d did not halt on %s. Reply %s.", a.run.Number, text.Head(path, noteLength), strict.Or(hints))
	}
	target := skipTarget(troubled[i])
	if target == nil {
		return run.Refusef("%s is not marked skippable. Reply %sretry to run it again.", troubled[i].name(), s.Command.Prefix)
	}
	a.skip(target, "skipped by "+s.By.String())
	return nil
}

// Approve counts an approval, and settles the open question with the last that it needs.
func Approve(a *advance, s run.Steer) error {
	return a.answer(s, func(n *node) bool {
		if a.askAnew(n, s.By) {
			return false
		}
		notes := make([]string, len(n.Wait.Given)) // An old record has none.
		copy(notes, n.Wait.Notes)
		n.Wait.Notes = slices.Concat(notes, []string{s.Command.Text()})
		n.Note, n.Wait.Given = "", append(slices.Clone(n.Wait.Given), s.By)
		if len(n.Wait.Given) < n.Wait.Count {
			return false
		}
		a.noteApproval(n)
		return true
	})
}

// noteApproval keeps who has approved a step. If the same people approve it again, only
// the date changes, so that the record does not grow with that.
func (a *advance) noteApproval(n *node) {
	same := func(old run.Approval) bool {
		return old.Step == n.Path && slices.EqualFunc(old.By, n.Wait.Given, func(p, q run.Person) bool { return p.ID == q.ID })
	}
	a.run.Approved = slices.DeleteFunc(slices.Clone(a.run.Approved), same)
	a.run.Approved = append(a.run.Approved, run.Approval{Step: n.Path, By: n.Wait.Given, At: a.now})
}

// Answer gives the open question its answer.
func Answer(a *advance, s run.Steer) error {
	return a.answer(s, func(n *node) bool { return !a.askAnew(n, s.By) })
}

// Reject turns the open question down, whatever it shows by now.
func Reject(a *advance, s run.Steer) error { return a.answer(s, func(*node) bool { return true }) }

// answer passes a word on to the step that asks, if it settles the question.
func (a *advance) answer(s run.Steer, settles func(*node) bool) error {
	n := first(a.nodes(), (*node).asking)
	if n == nil {
		return errors.New("the open question is not among the steps under way")
	}
	if !settles(n) {
		return nil
	}
	n.Note = ""
	move, err := n.def.Kind.Next(a.call(n, s))
	if _, refused := errors.AsType[run.Refusal](err); refused {
		return err
	} else if err != nil {
		a.fail(n, err)
	} else {
		a.apply(n, move)
	}
	return nil
}

// askAnew reports whether the question would no longer read as it was shown. If
// so, nobody has answered the one that matters, and it is put in its place.
func (a *advance) askAnew(n *node, by run.Person) bool {
	move, err := n.def.Kind.Next(a.call(n, nil))
	switch {
	case err != nil:
		a.fail(n, err)
	case move.Wait != nil && a.redact(move.Wait.Question) == n.Wait.Question &&
		slices.Equal(move.Wait.Files, n.Wait.Files) && a.showsQuestion():
		return false
	default:
		n.Cursor.Since = a.now
		n.Note = a.line("asked again, because what it shows changed before " + by.String() + " answered")
		a.pass(n, nil)
	}
	return true
}

// Cancel ends a run at once. The host stops the effects that were in flight.
func Cancel(r run.Run, by run.Person, reason string, now time.Time) run.Run {
	r = standStill(r, run.StepCancelled, now)
	r.State, r.Ended, r.Locked = run.Cancelled, r.Halt.At, false
	r.Halt.By, r.Halt.Reason = by, reason
	return r
}

// Disown escalates a run whose state cannot be trusted, so that it can only be cancelled.
func Disown(r run.Run, reason string, now time.Time) run.Run {
	r = standStill(r, run.StepInterrupted, now)
	r.State, r.Ended, r.Disowned = run.Escalated, never, true
	r.Halt.Reason, r.Halt.Next = reason, []string{"cancel"}
	return r
}

// standStill returns a copy of r in which nothing is in flight or waited for.
func standStill(r run.Run, status run.Status, now time.Time) run.Run {
	now = now.UTC().Round(0)
	r.Steps, r.Held, r.Halt = slices.Clone(r.Steps), "", &run.Halt{At: now}
	r.Spent.Since, r.Cleanup.Since, r.Ending.Spent.Since = never, never, never
	for i := range r.Steps {
		s := &r.Steps[i]
		if s.Status == run.StepRunning || s.Status == run.StepWaiting {
			s.Status, s.Ended, s.Note, r.Halt.Step = status, now, "", s.Path
		} else if inLine(s) {
			s.Note = ""
		}
		s.Effect, s.Wait, s.Cursor, s.Spent.Since = "", nil, run.Cursor{}, never
	}
	return r
}
