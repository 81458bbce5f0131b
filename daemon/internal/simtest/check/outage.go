package check

import (
	"slices"
	"strings"

	"docket/clickup/clickupsim"
)

// orphan returns the key of the effect that a notice is about, if it is by a daemon which
// has lost that step's run. It is the one write that needs no lease.
func (r *Record) orphan() string {
	if key, is := strings.CutPrefix(r.Topic, "orphan "); is && r.Run == nil && len(r.Answers) == 0 {
		return key
	}
	return ""
}

// runsOn reports whether a call is one that only a person could have repeated.
func (a *audit) runsOn(call *Call) bool {
	c := a.run(call.Run)
	if c == nil || call.Probe || a.isLook(call.Effect) {
		return false
	}
	spec := a.playbook(call.Playbook).step(call.Step)
	acts := slices.ContainsFunc(c.records, func(r *Record) bool {
		s := r.Run.Step(call.Step)
		return s.Effect == call.Key && s.Cursor.Stage == "act"
	})
	return acts && spec != nil && spec.policy() == ask && (spec.Model == nil || !call.Harmless)
}

// lapse returns when a call's daemon first lost its lease after the call had begun, if it has.
func (a *audit) lapse(call *Call) moment {
	for _, line := range a.logged {
		if line.Conn == call.Daemon && line.Seq > call.Began.Seq && strings.Contains(line.Detail, "starting over") {
			return line.Moment
		}
	}
	return moment{}
}

// outlived reports whether a call was still running when its daemon lost the lease.
func (a *audit) outlived(call *Call) bool {
	lapse := a.lapse(call)
	return lapse.Happened() && call.runningAt(lapse)
}

// superseded reports whether another daemon had claimed the lease since a call began. That
// daemon cannot know of the call, and may give its lock and its place to another run.
func (a *audit) superseded(call *Call, by moment) bool {
	return a.lapse(call).Happened() && slices.ContainsFunc(a.Records, func(r *Record) bool {
		return r.Home != nil && r.Home.Lease != nil && r.Change.Conn != call.Daemon &&
			call.Began.Seq < r.Change.Seq && r.Change.Seq < by.Seq
	})
}

// carried returns when a call's daemon lost the lease, if its run then had it in flight, and
// the first record that has it so no more. That may be nil.
func (a *audit) carried(call *Call) (lapse moment, next *Record) {
	c := a.run(call.Run)
	lapse = a.lapse(call)
	if c == nil || !lapse.Happened() || c.at(lapse) == nil || !c.at(lapse).Run.inFlight(call.Key) {
		return moment{}, nil
	}
	for _, r := range c.records {
		if r.Compare(c.at(lapse).Rank) > 0 && !r.Run.inFlight(call.Key) {
			return lapse, r
		}
	}
	return lapse, nil
}

// outages checks what becomes of the steps of a daemon that loses its lease.
func (a *audit) outages() {
	for _, call := range a.Calls {
		if !a.lapse(call).Happened() {
			continue
		}
		if !a.runsOn(call) {
			if a.outlived(call) {
				a.flag(OneDaemon, a.lapse(call), "%s went on without the lease, though a successor may repeat it", call)
			}
			continue
		}
		a.stopsWhenCancelled(call)
		lapse, next := a.carried(call)
		switch {
		case !lapse.Happened():
		case call.Outcome == Killed && call.Ended.At.Equal(lapse.At):
			a.flag(RunsOn, lapse, "%s was stopped for the loss of the lease", call)
		case next == nil || next.Change.Conn != call.Daemon || call.Outcome == Killed || call.Outcome == Unsure:
		case next.Run.Step(call.Step).doubted() && !a.superseded(call, next.Change.Moment) &&
			!a.meddled(a.run(call.Run).ticket, next.Change.Moment):
			a.flag(RunsOn, next.Change.Moment, "%s counts as interrupted, though nobody else has claimed the lease", call)
		}
	}
	for _, r := range a.Records {
		if r.orphan() != "" && !slices.ContainsFunc(a.Calls, r.tellsTruthOf) {
			a.flag(RunsOn, r.Change.Moment, "no step of %s has done what its notice says: %s", r.Change.Conn, r.Text)
		}
	}
}

// doubted reports whether a record says that nobody knows what a step has done.
func (s Step) doubted() bool { return s.Status == "interrupted" && s.Trouble.Resume.Stage != "store" }

// tellsTruthOf reports whether a notice is about a call, and has its outcome right if it names one.
func (r *Record) tellsTruthOf(call *Call) bool {
	claims := func(outcome string) bool {
		first, _, _ := strings.Cut(r.Text, "\n")
		return strings.Contains(first, " "+outcome+" on ")
	}
	return call.Key == r.orphan() && call.Daemon == r.Change.Conn &&
		(!claims("succeeded") || call.Outcome == Done) && (!claims("failed") || call.Outcome == Failed)
}

// stopsWhenCancelled checks that a step without a lease ends soon after its daemon has read
// that its run is cancelled.
func (a *audit) stopsWhenCancelled(call *Call) {
	last := a.run(call.Run).last()
	if !a.outlived(call) || last.Run.State != "cancelled" || last.Change.Kind != clickupsim.Commented || a.spoilt(last) {
		return
	}
	if slices.ContainsFunc(a.requests, func(q clickupsim.Request) bool {
		return q.Conn == call.Daemon && q.Acknowledged() && slices.Contains(q.Listed, last.Change.Comment.ID) &&
			call.Ended.At.Sub(q.Answered.At) > killTime
	}) {
		a.flag(RunsOn, call.Ended, "%s went on long after its daemon had read of the cancellation", call)
	}
}

// lostResults finds the steps that have ended without the lease, and of whose result the ticket
// has neither a record nor a notice.
func (a *audit) lostResults() {
	for _, call := range a.Calls {
		if call.Outcome != Done && call.Outcome != Failed || !a.runsOn(call) {
			continue
		}
		lapse, next := a.carried(call)
		t := a.run(call.Run).ticket
		if !lapse.Happened() || a.wasStopped(call.Daemon) || a.beyondReach(t) || t.wasUnreachable || a.meddled(t, moment{Seq: never}) {
			continue
		}
		recorded := next != nil && next.Change.Conn == call.Daemon &&
			!next.Run.Step(call.Step).doubted() && next.Run.Step(call.Step).Status != "cancelled"
		reported := slices.ContainsFunc(t.records, func(r *Record) bool {
			return r.orphan() == call.Key && !strings.Contains(r.Text, "still running")
		})
		if !recorded && !reported {
			a.flag(RunsOn, call.Ended, "%s has ended, and its ticket does not say how", call)
		}
	}
}

// wasStopped reports whether a daemon has crashed, or was asked to drain and has exited.
func (a *audit) wasStopped(daemon string) bool {
	said := func(log []clickupsim.Change, is func(string) bool) bool {
		return slices.ContainsFunc(log, func(c clickupsim.Change) bool { return c.Conn == daemon && is(c.Detail) })
	}
	return said(a.logged, func(text string) bool { return text == "crashed" }) ||
		said(a.changes, func(text string) bool { return text == "asked to drain" }) &&
			said(a.logged, func(text string) bool { return strings.HasPrefix(text, "with the error") })
}
