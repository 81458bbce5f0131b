package check

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// block is onFailure or finally.
type block struct {
	Steps  []step
	Undoes *bool
}

// UnmarshalYAML allows for the short form, which is only the steps.
func (b *block) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.SequenceNode {
		return node.Decode(&b.Steps)
	}
	type long block
	return node.Decode((*long)(b))
}

func (b block) has(path string) bool {
	top, _, _ := strings.Cut(itemIndex.ReplaceAllString(path, ""), ".")
	return slices.ContainsFunc(b.Steps, func(s step) bool { return s.ID == top })
}

// undid reports whether a snapshot shows that the block has undone things.
func (b block) undid(r *Run) bool {
	return (b.Undoes == nil || *b.Undoes) &&
		slices.ContainsFunc(r.Steps, func(s Step) bool { return s.Attempt > 0 && b.has(s.Path) })
}

// cleansUp reports whether a step is one of those that run anew at each end of a run.
func (p *playbook) cleansUp(path string) bool {
	return p != nil && (p.OnFailure.has(path) || p.Finally.has(path))
}

// endings checks that a run goes through its finally steps, last and once for each end.
func (a *audit) endings() {
	for _, c := range a.runs {
		p := a.playbook(c.first().Run.Playbook)
		if p == nil {
			continue
		}
		for _, t := range a.transitions(c) {
			if t.from != nil && !t.from.Run.Disowned && !t.to.Run.Disowned && !a.fromHome(c, t) {
				a.ending(p, t)
			}
		}
		for _, call := range c.calls {
			r := c.at(call.Began)
			if r == nil || r.Epoch >= a.amnesia(c) || !p.Finally.has(call.Step) {
				continue
			}
			beside := func(o *Call) bool {
				return !p.Finally.has(o.Step) && o.runningAt(call.Began) && (o.Daemon == call.Daemon || !a.outlived(o))
			}
			if slices.ContainsFunc(c.calls, beside) || r.Run.Lock != "" && !r.Run.Locked {
				a.flag(EndsWell, call.Began, "%s began beside an earlier step, or without the run's lock", call)
			}
		}
	}
}

func (a *audit) ending(p *playbook, t transition) {
	from, to, at := t.from.Run, t.to.Run, t.to.Change.Moment
	retried := from.State == "failed" && t.on("retry", "skip") && from.Ending.State != "succeeded"
	switch {
	case retried && (p.OnFailure.undid(from) || p.Finally.undid(from)):
		a.flag(EndsWell, at, "%s went on after steps that undo things", to)
	case !retried && (to.Rewinds != from.Rewinds || from.Ending.State != "" && to.Ending.State != from.Ending.State):
		a.flag(EndsWell, at, "%s was to end as %s, and nobody has retried it", to, from.Ending.State)
	}
	if !to.Ended() || from.Ended() || len(p.Finally.Steps) == 0 {
		return
	}
	begun := slices.ContainsFunc(to.Steps, func(s Step) bool { return s.Attempt > 0 })
	stopped := (t.on("cancel") || a.replaced(a.run(to.ID), t)) && from.Ending.State != ""
	excused := to.State == "cancelled" && (stopped || !begun || from.Lock != "" && !from.Locked)
	for _, s := range p.Finally.Steps {
		switch status := to.Step(s.ID).Status; {
		case excused, status == "failed" && !s.ContinueOnError:
			return
		case status == "" || status == "pending":
			a.flag(EndsWell, at, "%s has ended without its finally step %s", to, s.ID)
		}
	}
}

// closedWatch is the one cancelWhen that the checker can evaluate.
const closedWatch = "ticket.closed"

// cancels reports whether a transition cancels its run, with or without finally steps.
func (t transition) cancels() bool {
	cancelled := func(r *Run) bool { return r.State == "cancelled" || r.Ending.State == "cancelled" }
	return cancelled(t.to.Run) && (t.from == nil || !cancelled(t.from.Run))
}

// calledOff reports whether a transition is one that cancelWhen calls for: it cancels the
// run, and the ticket has been closed by something other than that run.
func (a *audit) calledOff(c *course, t transition) bool {
	p := a.playbook(t.to.Run.Playbook)
	if p == nil || p.CancelWhen == "" || !t.cancels() {
		return false
	}
	closes := func(_ *course, _ Step, spec *step) bool { return spec != nil && spec.Ticket["close"] != nil }
	wasClosed := false
	for _, s := range c.ticket.states {
		closed := s.Task.StatusType == "closed"
		if closed && !wasClosed && s.Seq < t.to.Change.Seq && (s.Request == 0 || a.actor(a.request(s), closes) != c) {
			return true
		}
		wasClosed = closed
	}
	return p.CancelWhen != closedWatch
}

// unwatched finds the runs that go on although their cancelWhen has turned true.
func (a *audit) unwatched() {
	for _, c := range a.runs {
		r := c.last().Run
		if p := a.playbook(r.Playbook); p == nil || p.CancelWhen != closedWatch {
			continue
		}
		exempt := r.Ended() || r.Disowned || r.Failure != nil || r.Ending.State != "" || r.Watch.Holds
		if !exempt && !a.isOpen(c.ticket.id) && !a.beyondReach(c.ticket) && !a.lost(c) && !a.missed(c) && !a.homeDamaged() {
			a.flag(EndsWell, c.last().Change.Moment, "%s is still %s, and its ticket is closed", r, r.State)
		}
	}
}

// crowds checks that no more runs of a playbook have a step running than it allows.
// A run that looks is waiting, and does not count.
func (a *audit) crowds() {
	for _, call := range a.Calls {
		p := a.playbook(call.Playbook)
		if p == nil || p.Concurrency == 0 || a.isLook(call.Effect) {
			continue
		}
		working := map[string]bool{call.Run: true}
		for _, o := range a.Calls {
			if o.Playbook.Name == p.Name && o.runningAt(call.Began) && !a.isLook(o.Effect) && !a.superseded(o, call.Began) {
				working[o.Run] = true
			}
		}
		if len(working) > p.Concurrency {
			a.flag(TakesTurns, call.Began, "%s made it %d runs of %s at work", call, len(working), p.Name)
		}
	}
}
