package check

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// unfinished finds the runs that have not ended, and do not wait for a person.
func (a *audit) unfinished() {
	for _, c := range a.runs {
		last := c.last()
		if a.beyondReach(c.ticket) || a.lost(c) || a.missed(c) || a.homeDamaged() || a.atRest(c) {
			continue
		}
		if last.Run.Event.Type == "cron" && a.now.Sub(c.first().Change.At) < 2*time.Minute {
			continue // a schedule never stops making work
		}
		rule := Finishes
		if len(a.termsAfter(last.Epoch)) > 0 {
			rule = NeedsNoDisk
		}
		a.flag(rule, last.Change.Moment, "%s on %s has been %s since then", last.Run, c.ticket.id, last.Run.State)
	}
}

// unreported finds the runs with a step in flight on a ticket that is out of reach, of
// which the home ticket says nothing.
func (a *audit) unreported() {
	for _, c := range a.runs {
		last := c.last()
		if !slices.Contains(a.unreachable, c.ticket.id) || !last.Run.busy() || a.homeDamaged() || len(c.ticket.tampered) > 0 {
			continue
		}
		home := a.tickets[a.home].records
		listed := slices.ContainsFunc(home, func(page *Record) bool { return a.covers(page, last) })
		told := slices.ContainsFunc(home, func(r *Record) bool {
			return r.Topic != "" && strings.Contains(r.Text, c.ticket.id)
		})
		if listed && !told {
			a.flag(Finishes, last.Change.Moment, "%s on %s cannot go on, and nobody is told", last.Run, c.ticket.id)
		}
	}
}

// atRest reports whether a run has ended, or only a person or the clock can move it.
func (a *audit) atRest(c *course) bool {
	r := c.last().Run
	switch {
	case r.Ended():
		return true
	case r.busy():
		return false
	case r.State == "escalated" || r.State == "paused":
		return true
	case r.Held != "" && r.Lock != "" && !r.Locked && a.stranded(r.Lock):
		return true
	case r.Held != "" && a.behindHalted(c):
		return true
	case r.Held != "":
		return a.paused() || r.Lock != "" && !r.Locked && slices.ContainsFunc(a.runs, func(o *course) bool {
			holder := o.last().Run
			return holder.Lock == r.Lock && holder.Locked && !holder.Ended() && !o.ticket.current().Deleted
		})
	}
	waits := slices.DeleteFunc(slices.Clone(r.Steps), func(s Step) bool { return s.Wait == nil })
	return len(waits) > 0 && !slices.ContainsFunc(waits, func(s Step) bool {
		if s.Wait.looks() { // It goes on by itself, unless no step may start.
			return !a.paused()
		}
		return s.Wait.due(a.now) || s.Wait.For == "closed" && !slices.ContainsFunc(s.Wait.Tickets, a.isOpen) ||
			s.Wait.Question == fmt.Sprintf("waiting until the ticket's status is “%s”", c.ticket.current().Status)
	})
}

func (a *audit) isOpen(ticket string) bool {
	t := a.tickets[ticket]
	return t == nil || t.current().StatusType != "closed"
}

// paused reports whether the last word on the home ticket was !pause. Words of the same
// millisecond have no order but that of their answers.
func (a *audit) paused() bool {
	var last *message
	for _, m := range a.messages {
		r := a.Answer(m.id)
		if m.posted.Task.ID != a.home || !m.says("pause", "resume") || !a.allowed(m.author(), nil) ||
			r == nil || r.Change.At.Sub(m.posted.At) > a.CommandMaxAge {
			continue
		}
		tied := last != nil && m.posted.Comment.Date.Equal(last.posted.Comment.Date)
		if !tied || r.Change.Seq > a.Answer(last.id).Change.Seq {
			last = m
		}
	}
	return last != nil && last.says("pause")
}

// behindHalted reports whether an earlier run of the same playbook is escalated on the ticket,
// as when its record was deleted after the next had started.
func (a *audit) behindHalted(c *course) bool {
	r := c.last().Run
	return slices.ContainsFunc(c.ticket.runs, func(o *course) bool {
		earlier := o.last().Run
		return earlier.Playbook.Name == r.Playbook.Name && earlier.Number < r.Number && earlier.State == "escalated"
	})
}
