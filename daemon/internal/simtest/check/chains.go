package check

import (
	"slices"
	"strings"

	"docket/clickup/clickupsim"
)

// chains checks that a run knows whether other runs have led to it, that no chain is
// deeper than it may be, and that a cut is said once.
func (a *audit) chains() {
	for _, c := range a.runs {
		r := c.first()
		if r.Run.Disowned || r.Seq > 1 {
			continue
		}
		led := len(r.Run.Chain.Playbooks)
		switch byStep, byPerson := a.ledTo(c); {
		case led >= a.MaxChainDepth:
			a.flag(ChainsEnd, r.Change.Moment, "%s comes after %d runs in a row", r.Run, led)
		case byStep && led == 0 && !a.homeDamaged() && !c.ticket.wasUnreachable:
			a.flag(ChainsEnd, r.Change.Moment, "%s was caused by a step, and begins a chain of its own", r.Run)
		case byPerson && led > 0:
			a.flag(ChainsEnd, r.Change.Moment, "%s was caused by a person, and continues a chain", r.Run)
		}
	}
	var cuts []string // the tickets that have a notice
	for _, r := range a.Records {
		if strings.Contains(r.Text, "cut the chain") && !slices.Contains(cuts, r.Ticket()) {
			if cuts = append(cuts, r.Ticket()); len(cuts) > a.chainsBegun() && !a.homeDamaged() {
				a.flag(ChainsEnd, r.Change.Moment, "more cuts are announced than there are chains")
			}
		}
	}
}

// chainsBegun counts the chains that have more than one run.
func (a *audit) chainsBegun() int {
	heads := map[string]bool{}
	for _, c := range a.runs {
		heads[c.first().Run.Chain.Head] = true
	}
	return max(len(heads)-1, 1)
}

// ledTo says who has caused a run, where the log leaves no doubt.
func (a *audit) ledTo(c *course) (byStep, byPerson bool) {
	r := c.first()
	p, event := a.playbook(r.Run.Playbook), r.Run.Event
	if event.Type == "command" || event.Type == "commented" {
		byStep = strings.HasPrefix(event.By.ID, "playbook:")
		mechanical := event.Type == "commented" && (event.By.ID == "-1" || a.isAccount(event.By.ID))
		return byStep, !byStep && !mechanical
	}
	if p == nil || a.unsteady[p.Name] || !a.watchedSince(c.ticket, moment{}) {
		return false, false
	}
	var was *clickupsim.Task
	steps, others := 0, 0
	for _, s := range c.ticket.states {
		fires := func(t trigger) bool { return t.Type == event.Type && a.mayFire(t, was, s) }
		switch {
		case s.Seq > r.Change.Seq || !slices.ContainsFunc(p.Triggers, fires):
		case s.Request > 0 && a.request(s).Task == s.Task.ID && !a.upkeep(s) && !fromMessage(s):
			steps++
		default:
			others++
		}
		was = s.Task
	}
	// An automation's subtask, or a recurring ticket's next occurrence, may be a run's doing.
	first := c.ticket.states[0].Task
	plain := first.Parent == "" && first.Recurs == "" && c.ticket.states[0].Request == 0
	written := slices.ContainsFunc(a.requests, func(q clickupsim.Request) bool {
		return q.Task == first.ID && q.Write() && q.Op != clickupsim.OpPost && q.Op != clickupsim.OpEdit
	})
	// A step that is stopped just before it sets a status has said that it would.
	begun := slices.ContainsFunc(c.ticket.records, func(o *Record) bool {
		return o.Run != nil && o.Change.Seq < r.Change.Seq && slices.ContainsFunc(o.Run.Steps, func(s Step) bool {
			spec := a.playbook(o.Run.Playbook).step(s.Path)
			return s.Effect != "" && spec != nil && (spec.Ticket["status"] != nil || spec.Ticket["close"] != nil)
		})
	})
	return steps > 0 && others == 0, plain && !written && !begun && !a.meddled(c.ticket, r.Change.Moment)
}

// isAccount reports whether docket has written as a user.
func (a *audit) isAccount(user string) bool {
	return slices.ContainsFunc(a.Records, func(r *Record) bool { return r.Change.Comment.Author == user })
}

// reopenings checks that no step gives a status to a ticket that somebody closed during
// its run, well before the step began, unless the run was waiting for a ticket then.
func (a *audit) reopenings() {
	for _, t := range a.tickets {
		var closed change
		for _, s := range t.states {
			switch {
			case s.Kind != clickupsim.StatusSet && s.Task.StatusType == "closed":
			case s.Task.StatusType == "closed":
				closed = s
			case s.Kind == clickupsim.StatusSet && s.Request > 0 && closed.Happened() && closed.Request == 0:
				if a.actor(a.request(s), func(c *course, step Step, spec *step) bool {
					sets := spec == nil || spec.Ticket["status"] != nil || spec.Ticket["close"] != nil
					return sets && a.mayReopen(c, step, closed)
				}) == nil {
					a.flag(StaysClosed, s.Moment, "docket has reopened %s, which somebody had closed during the run", t.id)
				}
				fallthrough
			default:
				closed = change{}
			}
		}
	}
}

// mayReopen reports whether a step has an excuse to undo a closing.
func (a *audit) mayReopen(c *course, s Step, closed change) bool {
	before := c.at(moment{Seq: closed.Seq})
	if before == nil || s.Started.Before(closed.At.Add(a.Settle)) {
		return true
	}
	return slices.ContainsFunc(before.Run.Steps, func(o Step) bool {
		return o.Wait != nil && (o.Wait.For == "ticket" || slices.Contains(o.Wait.Tickets, closed.Task.ID))
	})
}

// cuts reports whether a record turns a run down for its chain, which no person's command has.
func (r *Record) cuts() bool {
	return strings.Contains(r.Text, "cut the chain") || strings.Contains(r.Text, "the reason that docket has given")
}

// cutAny reports whether docket has said that it has cut a chain.
func (a *audit) cutAny() bool {
	return slices.ContainsFunc(a.Records, func(r *Record) bool { return strings.Contains(r.Text, "cut the chain") })
}
