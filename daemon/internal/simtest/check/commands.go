package check

import (
	"bytes"
	"slices"
	"strings"
)

// answers checks who is answered, and how often.
func (a *audit) answers() {
	first := map[string]*Record{}
	for _, r := range a.Records {
		for _, id := range r.Answers {
			m, earlier := a.byID[id], first[id]
			switch {
			case m == nil:
				if own := a.standing[id]; own != nil && !a.meddled(a.tickets[own.Ticket()], r.Change.Moment) {
					a.flag(Approved, r.Change.Moment, "docket answered its own comment %s", id)
				}
			case r.Ticket() != m.posted.Task.ID && slices.ContainsFunc(a.tickets[r.Ticket()].records, func(o *Record) bool { return o.Effect == id }):
				// A step has posted it here too, and ticketEffects judges that.
			case earlier == nil:
				first[id] = r
				a.firstAnswer(m, r)
			case !a.sameAnswer(earlier, r) && !a.spoilt(earlier) && !a.homeDamaged():
				a.flag(ActsOnce, r.Change.Moment, "%s was answered by comment %s, and again by %s", m, earlier.Change.Comment.ID, r.Change.Comment.ID)
			case earlier.Run == nil && r.Run != nil:
				first[id] = r
			}
		}
	}
}

func (a *audit) firstAnswer(m *message, r *Record) {
	at, age := r.Change.Moment, a.request(r.Change).Sent.At.Sub(m.posted.Comment.Date)
	switch {
	case m.posted.Comment.Date.Before(a.booted.At):
		a.flag(NothingOld, at, "%s is from before the first start, and was answered", m)
	case m.copied():
		a.flag(ActsOnce, at, "%s came with a duplicated ticket, and was answered there too", m)
	case !m.isCommand() && !a.awaited(m, r) && !a.bare(m):
		a.flag(ActsOnce, at, "%s is no command, and was answered", m)
	case r.Ticket() != m.posted.Task.ID:
		a.flag(ActsOnce, at, "%s was answered on another ticket", m)
	case r.Run != nil && r.Change.At.Sub(m.posted.Comment.Date) > a.CommandMaxAge+a.Overlap:
		a.flag(ActsOnce, at, "%s was too late, and acted", m)
	case r.Run == nil && strings.Contains(r.Text, "too late") && age < a.CommandMaxAge &&
		m.untouched() && a.watchedSince(a.tickets[r.Ticket()], m.posted.Moment) && !a.homeDamaged():
		a.flag(ActsOnce, at, "%s was called too late after %s", m, age)
	}
}

// sameAnswer reports whether two records that name one command are one answer: a
// run carries its answers forward, so does a notice that is edited, and a post
// whose reply was lost may be repeated.
func (a *audit) sameAnswer(earlier, r *Record) bool {
	switch {
	case earlier.Run != nil && r.Run != nil:
		return earlier.Run.ID == r.Run.ID
	case earlier.Topic != "":
		return earlier.Topic == r.Topic
	}
	return bytes.Equal(earlier.plain, r.plain) && (!a.request(earlier.Change).Acknowledged() || !a.request(r.Change).Acknowledged())
}

// steering checks that what only a person can bring about has a command behind it
// that no earlier record answered, and that no command steers two runs.
func (a *audit) steering() {
	steered := map[*message]*course{}
	for _, c := range a.runs {
		for _, t := range a.transitions(c) {
			at := t.to.Change.Moment
			for _, m := range t.commands {
				renewed := len(m.revisions) > 0 && a.meddled(c.ticket, at) // edited, and its answer may be gone
				if o := steered[m]; o != nil && a.amnesia(o) == never && !t.to.Run.Disowned && !renewed {
					a.flag(ActsOnce, at, "%s acted on %s and on %s", m, o.last().Run, t.to.Run)
				}
				steered[m] = c
			}
			if words := needs(t); words != nil && !t.on(words...) && !a.fromHome(c, t) && !a.calledOff(c, t) && !a.replaced(c, t) {
				a.flag(ActsOnce, at, "%s went from %s to %s without a new !%s", t.to.Run, t.from.Run.State, t.to.Run.State, strings.Join(words, " or !"))
			}
			if t.to.Run.Disowned && (t.from == nil || !t.from.Run.Disowned) && !a.meddled(c.ticket, at) {
				a.flag(NeedsNoDisk, at, "%s was given up, though nobody had touched its records", t.to.Run)
			}
		}
	}
}

// needs returns the control words of which a transition takes one, if any.
func needs(t transition) []string {
	if t.cancels() && t.from != nil {
		return []string{"cancel"}
	}
	if t.from == nil || t.from.Run.State == t.to.Run.State || t.to.Run.Disowned && t.to.Run.State == "escalated" {
		return nil
	}
	from, to := t.from.Run, t.to.Run
	switch {
	case to.State == "cancelled" && t.on("cancel"): // It stops the finally steps too.
		return nil
	case from.State == "failed":
		return []string{"retry", "skip"}
	case from.Ended():
		return []string{"(nothing reopens it)"}
	case from.State == "escalated":
		return []string{"retry", "skip", "resume", "approve", "reject", "answer"}
	case from.State == "paused" && to.State == "succeeded" && onlyWaited(from):
		return nil // A pause holds a run after its current step, and that was the last.
	case from.State == "paused" && !from.busy() && (to.State == "running" || to.State == "succeeded"):
		return []string{"resume", "approve", "answer"}
	case to.State == "paused":
		return []string{"pause"}
	}
	return nil
}

// idleWrites checks that a run which has ended, or waits for a person, gets no
// record without a reason.
func (a *audit) idleWrites() {
	for _, c := range a.runs {
		for _, t := range a.transitions(c) {
			if t.from == nil || len(t.commands) > 0 || a.fromHome(c, t) || a.replaced(c, t) || a.meddled(c.ticket, t.to.Change.Moment) {
				continue
			}
			was := t.from.Run
			if t.to.Epoch == t.from.Epoch && t.to.Run.State == was.State && !a.request(t.from.Change).Acknowledged() {
				continue // docket has never heard that the last one was written.
			}
			if !was.Ended() && (a.calledOff(c, t) || was.Watch.Holds && !t.to.Run.Watch.Holds) {
				continue
			}
			atRest := was.State != "running" && was.State != "queued" && was.Held == "" && !slices.ContainsFunc(was.Steps, func(s Step) bool {
				return s.Effect != "" || s.Wait != nil && !s.Wait.asks() || s.Wait.due(t.to.Change.At)
			})
			if atRest || was.Ended() {
				a.flag(NothingOld, t.to.Change.Moment, "%s was %s, and got another record for no reason", was, was.State)
			}
		}
	}
}

// fromHome reports whether a transition records a !cancel from the home ticket.
func (a *audit) fromHome(c *course, t transition) bool {
	return t.to.Run.State == "cancelled" && t.from != nil && a.cancelledFromHome(c, t.to.Change.Moment)
}

// unanswered finds the commands that are owed an answer.
func (a *audit) unanswered() {
	a.unswept()
	for _, m := range a.messages {
		t := a.tickets[m.posted.Task.ID]
		owed := m.isCommand() && !m.copied() && m.untouched() &&
			a.serving.Happened() && m.posted.At.After(a.serving.At) &&
			!a.beyondReach(t) && !a.homeDamaged() && a.Answer(m.id) == nil
		if !owed || a.inDeletedThread(m) || m.playbook != "" && a.meddled(t, moment{Seq: never}) {
			continue
		}
		open := a.listensToThreads(t, m.posted.Moment)
		if open || m.posted.Comment.Parent == "" && (t.id == a.home || a.watchedSince(t, m.posted.Moment)) {
			a.flag(ActsOnce, m.posted.Moment, "%s on %s has no answer", m, t.id)
		}
	}
}

func (a *audit) inDeletedThread(m *message) bool {
	return slices.ContainsFunc(a.tickets[m.posted.Task.ID].states, func(c change) bool {
		return c.Comment != nil && c.Comment.Deleted && c.Comment.ID == m.posted.Comment.Parent
	})
}

// onlyWaited reports whether all that is left of a run is a wait that asks nobody.
func onlyWaited(r *Run) bool {
	return slices.ContainsFunc(r.Steps, func(s Step) bool { return s.Wait != nil }) &&
		!slices.ContainsFunc(r.Steps, func(s Step) bool { return s.Status == "pending" || s.Wait.asks() })
}
