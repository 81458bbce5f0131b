package machine

import (
	"errors"
	"time"

	"docket/playbooks/run"
)

// errStale is for a signal that concerns nothing in the run.
var errStale = errors.New("stale signal")

// hear applies a signal to the steps that it concerns.
func (a *advance) hear(sig run.Signal) error {
	if s, ok := sig.(Steer); ok {
		return a.steer(s)
	}
	if _, woken := sig.(run.Wake); woken && a.run.State == run.Escalated && !a.run.Disowned {
		if a.lookAtTicket(); a.calledOff() {
			return nil
		}
	}
	if a.halted() {
		return errStale
	}
	switch sig := sig.(type) {
	case run.Result:
		return a.hearResult(sig)
	case run.Results:
		return a.hearResults(sig)
	case run.Activity:
		return a.hearActivity(sig)
	case run.Replied:
		return a.hearReply(sig)
	case Look:
		return a.look(sig)
	case run.Resume:
		a.takeOver()
	case run.Wake:
		a.tell(run.ForTicket, sig)
		a.tell(run.ForClosed, sig) // Its blockers may have changed.
		a.passTime()
	case run.Closed:
		a.tell(run.ForClosed, sig)
	case run.AskAgain:
		if n := first(a.nodes(), (*node).asking); n != nil {
			n.Wait.Asked, n.Wait.Given, n.Wait.Notes = time.Time{}, nil, nil
			n.Note = "asked again, because the question on the ticket was changed"
		}
	}
	return nil
}

// performing returns the step that has the effect with this key in flight, or nil.
func (a *advance) performing(key string) *node {
	return first(a.nodes(), func(n *node) bool { return n.inFlight() && n.Effect == key })
}

func (a *advance) hearResult(r run.Result) error {
	n := a.performing(r.Key)
	if n == nil {
		return a.hearLook(r)
	}
	a.stopClocks(true)
	a.noteOwnEdit(n, r)
	a.result(n, a.redactResult(r))
	a.tell(run.ForTicket, run.Wake{}) // the step may have changed the ticket
	return nil
}

// hearResults hears results one after the other, before any step goes on.
func (a *advance) hearResults(results run.Results) error {
	stale := errStale
	for _, r := range results {
		if err := a.hear(r); err == nil {
			stale = nil
		} else if !errors.Is(err, errStale) {
			return err
		}
	}
	return stale
}

func (a *advance) hearActivity(doing run.Activity) error {
	n := a.performing(doing.Key)
	if n == nil {
		return errStale
	}
	if n.Cursor.Doing = a.line(doing.Note); !a.run.Confidential {
		n.Cursor.Doing = a.line(doing.Note + ": " + doing.Detail)
	}
	return nil
}

func (a *advance) hearReply(reply run.Replied) error {
	n := first(a.nodes(), func(n *node) bool { return n.waiting() && n.Wait.For == run.ForReply && n.Wait.Message == reply.To })
	if n == nil {
		return errStale
	}
	reply.Text = a.redact(reply.Text)
	a.pass(n, reply)
	return nil
}

// takeOver deals with the effects that an earlier host left in flight.
func (a *advance) takeOver() {
	a.stopClocks(false)
	underWay := func(n *node) bool { return a.scene.UnderWay != nil && a.scene.UnderWay(n.Effect) }
	a.noteRestart(every(a.nodes(), func(n *node) bool { return n.inFlight() && !underWay(n) }))
	for _, n := range every(a.nodes(), (*node).inFlight) {
		if n.lasts() || underWay(n) { // it keeps its share of the budget, and is not held back
			a.issued, a.rejoined = append(a.issued, n.Effect), append(a.rejoined, n.Effect)
		} else {
			a.lose(n, "docket stopped")
		}
	}
}
