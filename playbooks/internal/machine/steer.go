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

// steer carries out a person's control word, or returns a [run.Refusal].
func (a *advance) steer(s run.Steer) error {
	s.Command = a.redactCommand(s.Command)
	if err := refusal(a.run, s); err != nil {
		return err
	}
	if s.At.After(a.now) { // so that what this word causes is never dated before it
		a.now = s.At.UTC().Round(0)
	}
	why := text.Head(s.Command.Text(), reasonLength)
	switch s.Command.Word {
	case "cancel":
		a.run, a.main = Cancel(a.run, s.By, why, a.now), nil
	case "pause":
		a.run.State, a.run.Halt = run.Paused, &run.Halt{At: a.now, By: s.By, Reason: why, Next: []string{"resume", "cancel"}}
	case "resume":
		a.run.State, a.run.Halt = run.Running, nil
	case "retry":
		a.reopen()
		for _, n := range every(a.nodes(), retryable) {
			n.reset()
		}
	case "skip":
		return a.steerSkip(s)
	default:
		return a.answer(s)
	}
	return nil
}

// reopen takes a run out of its halt.
func (a *advance) reopen() {
	if a.run.State == run.Failed { // none of its onFailure steps ran, or it could not go on
		a.run.Failure, a.cleanup = nil, nil
	}
	a.run.State, a.run.Halt, a.run.Ended = run.Running, nil, never
	for n := range a.nodes() {
		if n.underWay() { // a parent that showed its child's status
			n.Status = run.StepPending
		}
	}
}

// steerSkip passes over the step that the run halted on, or over another
// troubled one that the command names.
func (a *advance) steerSkip(s run.Steer) error {
	path := a.run.Halt.Step
	a.reopen()
	troubled := every(a.nodes(), retryable)
	var paths []string
	for _, n := range troubled {
		paths = append(paths, n.Path)
	}
	if args := s.Command.Args; len(args) > 0 {
		word := strings.ToLower(args[0].Value)
		if isStep := first(a.nodes(), func(n *node) bool { return n.Path == word }) != nil; isStep || len(paths) > 1 {
			path = word
		}
	}
	i := slices.Index(paths, path)
	if i < 0 {
		return refusef("Run %d did not halt on %s. Reply %sskip %s.", a.run.Number, text.Head(path, noteLength), s.Command.Prefix, strict.Or(paths[:min(len(paths), 5)]))
	}
	target := skipTarget(troubled[i])
	if target == nil {
		return refusef("%s is not marked skippable. Reply %sretry to run it again.", path, s.Command.Prefix)
	}
	a.skip(target, "skipped by "+s.By.String())
	return nil
}

// answer hears approve, reject or answer for the open question.
func (a *advance) answer(s run.Steer) error {
	n := first(a.nodes(), (*node).asking)
	if n == nil {
		return errors.New("the open question is not among the steps under way")
	}
	if s.Command.Word != "reject" && a.askAnew(n, s.By) {
		return nil
	}
	if n.Note = ""; s.Command.Word == "approve" {
		s.By.Groups = nil
		if n.Wait.Given = append(slices.Clone(n.Wait.Given), s.By); len(n.Wait.Given) < n.Wait.Count {
			return nil
		}
	}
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
	case move.Wait != nil && a.redact(move.Wait.Question) == n.Wait.Question:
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
	r.Spent.Since, r.Cleanup.Since = never, never
	for i := range r.Steps {
		s := &r.Steps[i]
		if s.Status == run.StepRunning || s.Status == run.StepWaiting {
			s.Status, s.Ended, s.Note, r.Halt.Step = status, now, "", s.Path
		} else if s.Note == noteInTurn {
			s.Note = ""
		}
		s.Effect, s.Wait, s.Cursor, s.Spent.Since = "", nil, run.Cursor{}, never
	}
	return r
}
