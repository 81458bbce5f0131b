package machine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"docket/playbooks/internal/checks"
	"docket/playbooks/run"
)

// A Conflict is why a run cannot take over from another as it was asked to.
type Conflict struct {
	Why  string // a sentence
	From string // the step from which it could start,
	To   string // and what that does, to follow "To"

	step *node // the one in conflict, if there is one
}

func (c *Conflict) Error() string { return c.Why }

// takeover copies the results of an old run into a new one that has not begun.
type takeover struct {
	*advance
	old  *advance
	from string // the path of the first step to repeat, with or without indexes; empty repeats none

	ids        map[string]bool  // of the new plan's steps
	was        map[string]*node // the old run's steps, by [node.identity]
	taken      []*node          // those among them that the new run has
	unfinished map[*node]string // why a step must not just run again, unless its parent is taken whole
	edits      bool             // a step is to change the workspace before the one at hand
}

// TakeOver returns the queued run with the results of those steps of an old one that have
// finished, still hold, and come before from. Its error may be a [*Conflict] or a [run.Refusal].
func (d Draft) TakeOver(plan *Plan, old run.Run, from string) (run.Run, error) {
	if plan.Class.Above(d.a.plan.Class) {
		return run.Run{}, run.Refusef("Run %d is %s, and the current version has a lower classification, "+
			"so it cannot be given that run's values. Start the playbook anew.", old.Number, cmp.Or(plan.Class, run.Internal))
	}
	before, err := plan.load(d.a.scene, old)
	if err != nil {
		return run.Run{}, err
	}
	r, err := d.takeOver(before, from)
	if c, ok := errors.AsType[*Conflict](err); ok && c.step != nil {
		c.From = d.startFor(before, c.step)
	}
	return r, err
}

// startFor returns the narrowest from that repeats a step and meets no other conflict. The
// steps beside it may have one too, and then it is their group.
func (d Draft) startFor(old *advance, n *node) string {
	for at := range n.lineage() {
		for _, from := range []string{at.Path, withoutIndexes(at.Path)} {
			if _, err := d.takeOver(old, from); err == nil {
				return from
			}
		}
	}
	return n.Path
}

// takeOver leaves the draft as it is.
func (d Draft) takeOver(old *advance, from string) (_ run.Run, err error) {
	t := &takeover{advance: new(*d.a), old: old, was: map[string]*node{}, unfinished: map[*node]string{}}
	t.main = grow(t.plan.Steps, nil, 0)
	t.ids = map[string]bool{}
	for path := range pathsOf(t.plan.Steps, "") {
		t.ids[IDOf(path)] = true
	}
	for n := range walk(old.main) {
		t.was[n.identity()] = n
	}
	if t.from, err = t.resolve(from); err != nil {
		return run.Run{}, err
	}
	if err := t.lane(t.main, false); err != nil {
		return run.Run{}, err
	}
	if n := first(walk(t.main), func(n *node) bool { return t.unfinished[n] != "" && !n.firm() }); n != nil {
		return run.Run{}, &Conflict{Why: t.unfinished[n], To: "run it again", step: n}
	}
	if err := t.takeWorkspace(); err != nil {
		return run.Run{}, err
	}
	t.run.Steps = flatten(t.main)
	return t.run, nil
}

// lane takes steps over until it comes to from. Ahead says that from comes after the lane.
func (t *takeover) lane(steps []*node, ahead bool) error {
	from := slices.IndexFunc(steps, t.holdsFrom)
	for i, n := range steps {
		if t.isFrom(n) || from >= 0 && i > from {
			break
		}
		take := t.step
		if n.isParent() {
			take = t.group
		}
		if err := take(n, t.counterpart(n), ahead || i < from); err != nil {
			return err
		}
	}
	return nil
}

// step takes over the result of was, if it has one that holds for n.
func (t *takeover) step(n, was *node, ahead bool) error {
	switch {
	case was == nil || !n.def.lasting():
	case !t.old.hasResult(was):
		t.unfinished[n] = t.whyNotAgain(was, ahead)
	default:
		change, unless := t.judge(n, was)
		if change == "" {
			t.take(n, was, unless)
			return nil
		} else if was.acted() {
			why := fmt.Sprintf("%s writes, and has run in run %d. Since then, %s, so its result cannot be taken over.",
				was.Path, t.ranIn(was), change)
			return &Conflict{Why: why, To: "repeat it and the steps after it", step: n}
		}
	}
	t.edits = t.edits || t.commits(n)
	return nil
}

// lasting reports whether a step's result can hold in another run. That of an approval or a
// window does not, and neither does that of the steps which docket adds at the end.
func (s *Step) lasting() bool { return !s.Approves && !s.Window && s.Source != "" }

// whyNotAgain says why it would surprise people if a step that has no result ran again.
func (t *takeover) whyNotAgain(was *node, ahead bool) string {
	switch number := t.ranIn(was); {
	case !was.acted():
	case was.troubled() && was.Trouble.Resume.Stage == run.StageStore:
		return fmt.Sprintf("%s has done its work in run %d, and only its files are not stored. "+
			"A retry stores them.", was.Path, number)
	case was.Status == run.StepSucceeded:
		return fmt.Sprintf("%s writes, and its stop rule has applied in run %d, "+
			"so a new run cannot start after it.", was.Path, number)
	case ahead:
		return fmt.Sprintf("%s has not finished in run %d, so a new run cannot start after it.", was.Path, number)
	}
	return ""
}

// judge says why the result of was does not hold for n. If that cannot be known before the
// run comes to n, it returns the digest to compare then.
func (t *takeover) judge(n, was *node) (change, unless string) {
	if change := t.difference(n, was); change != "" {
		return change, ""
	}
	switch read := cmp.Or(was.Taken.If, t.old.stepsRead(was)); {
	case t.edits && t.checksOut(n) && !was.acted():
		return "the workspace has changed", ""
	case !t.knows(n):
		return "", read
	case read != t.stepsRead(n):
		return n.otherSteps(), ""
	}
	return "", ""
}

// knows reports whether all that n reads of other steps is settled.
func (t *takeover) knows(n *node) bool {
	open := func(id string) bool {
		other := t.find(n, id)
		return other == nil || !other.firm() || other.mayChange(n)
	}
	handed := n.caller() == nil || n.caller().Memo != nil || n.def.reads("input") == nil
	return handed && n.def.reads("index") == nil && !slices.ContainsFunc(n.def.Reads, open)
}

// take gives n the result of was. What that has cost stays with the old run.
func (t *takeover) take(n, was *node, unless string) {
	n.Step = run.Step{
		Path: n.Path, Status: was.Status, Started: was.Started, Ended: was.Ended, Note: was.Note,
		Output: was.Output, Stored: was.Stored, Basis: was.Basis, Simulated: was.Simulated, Rounds: n.Rounds,
		Taken: run.Taken{Run: t.ranIn(was), If: unless}, Items: was.Items,
	}
	t.taken = append(t.taken, was)
}

func (t *takeover) ranIn(was *node) int { return cmp.Or(was.Taken.Run, t.old.run.Number) }

// hasResult reports whether a step of a halted run has come to an end of its own, and has
// let the steps after it begin.
func (a *advance) hasResult(n *node) bool {
	switch {
	case n.Status == run.StepSucceeded && a.stoppedBy(n):
		return false
	case n.Taken.Run != 0 && !n.isParent():
		return true
	case !n.finished() || n.Described:
		return false
	case n.Status == run.StepSkipped:
		return n.Note != ""
	}
	return !n.Ended.IsZero() && (n.Status == run.StepSucceeded || n.Status == run.StepFailed && n.def.mayFail())
}

// stoppedBy reports whether a step's stop rule has ended the run early, or a used playbook.
func (a *advance) stoppedBy(n *node) bool {
	if n.caller() != nil {
		return slices.ContainsFunc(n.def.Stops, func(s checks.Stop) bool { return s.Apply(a.env(n)) != nil })
	}
	halt := cmp.Or(a.run.Ending.Halt, a.run.Halt)
	return len(n.def.Stops) > 0 && halt != nil && halt.Step == n.Path && n.Taken.Run == 0
}

// acted reports whether a step may have changed the world.
func (n *node) acted() bool { return !n.def.ReadOnly && !n.isParent() && !n.Started.IsZero() }

// firm reports whether a step has a result that is taken over for good.
func (n *node) firm() bool { return n.Taken.Run != 0 && n.Taken.If == "" && n.begun() }

// takeWorkspace lets the run go on from the commit that the steps which it has taken over
// have left. If none of them has seen the workspace, it starts from a new checkout.
func (t *takeover) takeWorkspace() error {
	from, to := t.old.run.Source, &t.run.Source
	if to.Repo == "" || from.Repo != to.Repo {
		return nil
	}
	to.Owner = cmp.Or(from.Owner, t.old.run.ID)
	saw := slices.IndexFunc(t.taken, func(n *node) bool { return t.old.checksOut(n) && !n.Started.IsZero() || n.pushedBefore() })
	if saw < 0 {
		return nil
	}
	pushers := every(walk(t.old.all()), func(n *node) bool {
		return n.pushedBefore() || t.old.commits(n) && (n.Basis.Commit != "" || n.Status == run.StepSucceeded)
	})
	slices.SortStableFunc(pushers, func(x, y *node) int { return x.since().Compare(y.since()) })
	to.Commit, to.Foreign = from.Commit, from.Foreign
	for _, n := range slices.Backward(pushers) {
		if slices.Contains(t.taken, n) {
			to.Branch = from.Branch
			break
		}
		if to.Commit = n.Basis.Commit; to.Commit == "" {
			return &Conflict{
				Why:  fmt.Sprintf("An earlier docket did not record the commit at which %s began in run %d.", n.Path, t.old.run.Number),
				From: t.taken[saw].Path, To: "start from a new checkout",
			}
		}
	}
	return nil
}
