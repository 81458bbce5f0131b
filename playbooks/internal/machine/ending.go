package machine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"docket/playbooks/run"
)

// A run goes through up to three blocks of steps: its own, onFailure if one of those has
// failed, and finally. It is open, and keeps its lock, until the last of them is over.

// Block is steps that run after a run's own, on a budget of their own.
type Block struct {
	Key    string // what a playbook calls it
	Steps  []*Step
	Budget Budget
	Undoes bool // once one of its steps has run, the run cannot go on from where it failed
}

// AllSteps returns the steps of all three blocks, without their children.
func (p *Plan) AllSteps() []*Step { return slices.Concat(p.Steps, p.OnFailure.Steps, p.Finally.Steps) }

// block returns the block that the run has come to, or nil for its own steps.
func (a *advance) block() *Block {
	switch {
	case a.run.Ending.State != "":
		return &a.plan.Finally
	case a.run.Failure != nil:
		return &a.plan.OnFailure
	}
	return nil
}

// current returns the steps that the run is working through.
func (a *advance) current() []*node {
	switch a.block() {
	case &a.plan.Finally:
		return a.finally
	case &a.plan.OnFailure:
		return a.cleanup
	}
	return a.main
}

// all returns the steps of every block that the run has come to.
func (a *advance) all() []*node { return slices.Concat(a.main, a.cleanup, a.finally) }

// leave goes on from the current block. Unless all of its steps are done, state and halt
// say how it stopped.
func (a *advance) leave(state run.State, halt *run.Halt) {
	switch a.block() {
	case &a.plan.Finally:
		a.leaveFinally(state, halt)
	case &a.plan.OnFailure:
		a.finish(run.Failed, a.andThen(run.Failed, *a.run.Failure, state, halt))
	default:
		if state == run.Failed && len(a.plan.OnFailure.Steps) > 0 {
			a.run.Failure, a.cleanup, a.again = halt, grow(a.plan.OnFailure.Steps, nil, 0), true
		} else {
			a.finish(state, halt)
		}
	}
}

// finish ends the run, or has it end so after its finally steps.
func (a *advance) finish(state run.State, halt *run.Halt) {
	if len(a.plan.Finally.Steps) == 0 {
		a.end(state, halt)
		return
	}
	a.run.Ending = run.Ending{State: state, At: a.now, Halt: halt}
	a.finally, a.again = grow(a.plan.Finally.Steps, nil, 0), true
}

// leaveFinally ends the run. Trouble in a finally step spoils a success, and is only
// added to the reason for any other outcome.
func (a *advance) leaveFinally(state run.State, halt *run.Halt) {
	switch ending := a.run.Ending; {
	case ending.State != run.Succeeded:
		a.run.Ending.Halt = nil
		a.end(ending.State, a.andThen(ending.State, *ending.Halt, state, halt))
	case state != run.Succeeded:
		a.end(state, halt)
	default:
		a.end(run.Succeeded, ending.Halt)
	}
}

// andThen returns the halt that led to the current block, brought up to date with how
// that block has gone.
func (a *advance) andThen(outcome run.State, h run.Halt, state run.State, second *run.Halt) *run.Halt {
	h.At = a.now
	if a.undoneBy() != "" {
		h.Next = nil // what the failed step would go on from has been undone
	}
	if state == run.Succeeded {
		return &h
	}
	name := first(a.nodes(), func(n *node) bool { return n.Path == second.Step }).name()
	then := fmt.Sprintf("the %s step %s did not succeed", a.block().Key, name)
	if outcome == run.Failed {
		then += " either"
	}
	if h.Reason != "" {
		then = strings.TrimSuffix(h.Reason, ".") + ". Then " + then
	} else {
		then = "afterwards, " + then
	}
	h.Reason = then + ": " + cmp.Or(second.Reason, "it was rejected")
	h.Evidence = slices.Clone(h.Evidence)
	for _, e := range second.Evidence {
		e.Label, e.Log = e.Label+" of "+name, isLog(e)
		h.Evidence = append(h.Evidence, e)
	}
	h.Evidence = excerpts(h.Evidence)
	a.notify(&h)
	return &h
}

// end halts the run in a state in which only a person can move it.
func (a *advance) end(state run.State, halt *run.Halt) {
	a.run.State, a.run.Halt, a.run.Held, a.run.UndoneBy = state, halt, "", a.undoneBy()
	if state.Ended() {
		a.run.Ended, a.run.Locked = a.now, false
	}
}

func attempted(steps []*node) bool {
	return first(walk(steps), func(n *node) bool { return n.Attempt > 0 }) != nil
}

// undoneBy names the first block that undoes things and has run.
func (a *advance) undoneBy() string {
	switch {
	case a.plan.OnFailure.Undoes && attempted(a.cleanup):
		return a.plan.OnFailure.Key
	case a.plan.Finally.Undoes && attempted(a.finally):
		return a.plan.Finally.Key
	}
	return ""
}

// cancel stops the steps under way, and ends the run after its finally steps. Those are
// left out if the run has not begun, or lacks the lock under which they are to run. If
// they are what is under way, it ends at once.
func (a *advance) cancel(by run.Person, reason string) {
	atOnce := len(a.plan.Finally.Steps) == 0 || a.block() == &a.plan.Finally ||
		a.run.Lock != "" && !a.run.Locked || first(walk(a.main), (*node).touched) == nil
	if a.main != nil { // A disowned run has none.
		a.run.Steps = flatten(a.all())
	}
	if atOnce {
		if a.run.Disowned && len(a.plan.Finally.Steps) > 0 {
			reason = strings.TrimSpace(reason + " (its finally steps were left out, so clean up by hand)")
		}
		a.run.UndoneBy = cmp.Or(a.undoneBy(), a.run.UndoneBy)
		a.run, a.main = Cancel(a.run, by, reason, a.now), nil
		return
	}
	for _, n := range every(a.nodes(), func(n *node) bool { return n.inFlight() && n.lasts() }) {
		if move, err := a.next(n); err == nil && move.Do != nil {
			orphan := a.label(n, *move.Do)
			orphan.Rejoin = true
			a.orphans = append(a.orphans, orphan)
		}
	}
	a.run = standStill(a.run, run.StepCancelled, a.now)
	for i, n := range slices.Collect(walk(a.all())) {
		n.Step = a.run.Steps[i]
	}
	halt := a.run.Halt
	halt.By, halt.Reason = by, reason
	a.run.State, a.run.Halt = run.Running, nil
	a.finish(run.Cancelled, halt)
}

// touched reports whether the run has come to n, even if n is to be tried again.
func (n *node) touched() bool { return n.entered() || n.Attempt > 0 }

// rewind takes a failed run back to its own steps. The blocks after them have undone
// nothing, and run anew when the run next ends.
func (a *advance) rewind() {
	if attempted(a.cleanup) || attempted(a.finally) {
		a.run.Rewinds++
	}
	a.keepAttempts(a.cleanup, a.finally)
	a.run.Failure, a.run.Cleanup, a.run.Ending = nil, run.Spent{}, run.Ending{}
	a.cleanup, a.finally = nil, nil
}

// failure returns what has made the run fail, or nil.
func (a *advance) failure() *run.Halt {
	if a.run.Failure == nil && a.run.Ending.State == run.Failed {
		return a.run.Ending.Halt
	}
	return a.run.Failure
}
