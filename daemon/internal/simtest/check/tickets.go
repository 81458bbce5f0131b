package check

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"docket/clickup/clickupsim"
)

// ticketEffects checks the effects that no performer sees: docket's own changes
// to tickets.
func (a *audit) ticketEffects() {
	posted := map[string]*Record{}
	for _, r := range a.Records {
		if r.Effect == "" || r.Copy != nil {
			continue
		}
		c := a.actor(a.request(r.Change), func(_ *course, s Step, _ *step) bool { return s.Effect == r.Effect })
		switch first := posted[r.Effect]; {
		case c == nil:
			a.flag(WriteFirst, r.Change.Moment, "comment %s is a step's, and no record says that the step has begun", r.Change.Comment.ID)
		case first != nil && !a.meddled(a.tickets[r.Ticket()], r.Change.Moment) && r.Epoch < a.amnesia(c):
			a.flag(NoGuess, r.Change.Moment, "a step posted comment %s, and again as %s", first.Change.Comment.ID, r.Change.Comment.ID)
		}
		posted[r.Effect] = r
	}
	for _, change := range a.changes {
		if change.Request == 0 || change.Task == nil || change.Comment != nil || a.upkeep(change) || a.forMessage(change) {
			continue
		}
		if a.actor(a.request(change), func(c *course, _ Step, spec *step) bool {
			attaches := spec != nil && spec.Approval != nil && spec.Approval.Attach != nil && change.Kind == clickupsim.Attached
			return spec == nil || attaches || spec.Ticket != nil && (c.ticket.id == a.request(change).Task || spec.Ticket["id"] != nil || spec.Ticket["create"] != nil)
		}) == nil {
			a.flag(WriteFirst, change.Moment, "docket changed a ticket (%s), and no record says that such a step has begun", change)
		}
	}
}

// actor returns a run that had a matching step in flight when a request was sent.
func (a *audit) actor(q clickupsim.Request, match func(*course, Step, *step) bool) *course {
	for _, c := range a.runs {
		// The record that drops a step can land before the daemon hears that it has.
		for _, r := range []*Record{c.at(q.Sent), a.acknowledged(c, q.Sent)} {
			if r != nil && slices.ContainsFunc(r.Run.Steps, func(s Step) bool {
				return s.Effect != "" && match(c, s, a.playbook(r.Run.Playbook).step(s.Path))
			}) {
				return c
			}
		}
	}
	return nil
}

// acknowledged returns the highest-ranked record whose write was answered before a moment's instant.
func (a *audit) acknowledged(c *course, by clickupsim.Moment) *Record {
	for _, r := range slices.Backward(c.records) {
		if q := a.request(r.Change); q.Acknowledged() && q.Answered.At.Before(by.At) {
			return r
		}
	}
	return nil
}

// upkeep reports whether a change is docket's own business, and no step's.
func (a *audit) upkeep(c clickupsim.Change) bool {
	switch {
	case slices.Contains(a.tickets[c.Task.ID].states[0].Task.Tags, "docket-home"):
		return true
	case c.Kind == clickupsim.Untagged:
		return c.Detail == "docket-home" && c.Task.ID != a.home
	case c.Kind == clickupsim.Attached:
		return strings.HasPrefix(c.Detail, "docket-") || a.askedFor(c)
	}
	return c.Kind == clickupsim.TaskCreated && a.cronTitle(c.Detail) != nil
}

// duplicates checks that a step makes its ticket or its attachment once. In the
// playbooks under test, no two runs give the same name to one, unless the later has
// taken over the files of the earlier.
func (a *audit) duplicates() {
	made := map[[2]string]change{}
	for _, c := range a.changes {
		if c.Request == 0 || c.Kind != clickupsim.TaskCreated && c.Kind != clickupsim.Attached || a.upkeep(c) || fromMessage(c) {
			continue
		}
		what := [2]string{c.Detail}
		if c.Kind == clickupsim.Attached {
			what[1] = c.Task.ID
		}
		first, again := made[what]
		if made[what] = c; !again || first.Kind == clickupsim.TaskCreated && a.hidden(first.Task.ID) || a.meddled(a.tickets[c.Task.ID], c.Moment) {
			continue
		}
		if !slices.ContainsFunc(a.runs, func(r *course) bool {
			began := r.first().Change.Seq
			rerun := c.Kind == clickupsim.Attached && r.ticket.id == c.Task.ID && first.Seq < began && began < c.Seq
			return rerun || a.amnesia(r) != never || a.retriedBetween(r, first.Moment, c.Moment)
		}) {
			a.flag(NoGuess, c.Moment, "docket %s %q a second time", c.Kind, c.Detail)
		}
	}
}

// hidden reports whether a ticket has ever been where no query finds it.
func (a *audit) hidden(ticket string) bool {
	return slices.ContainsFunc(a.tickets[ticket].states, func(c change) bool { return c.Task.Deleted || c.Task.Archived })
}

// ticketResults checks that no write counts as done which ClickUp did not apply: each
// change that a step asks for has shown on its ticket while the step was under way.
func (a *audit) ticketResults() {
	for _, c := range a.runs {
		began := map[string]moment{}
		for _, t := range a.transitions(c) {
			for _, s := range t.to.Run.Steps {
				spec := a.playbook(t.to.Run.Playbook).step(s.Path)
				if spec == nil || spec.Ticket == nil || spec.Ticket["id"] != nil || s.Described || t.to.Run.Disowned {
					continue
				}
				if s.Effect != "" && !began[s.Path].Happened() {
					began[s.Path] = t.to.Change.Moment
				}
				if s.Status != "succeeded" || t.from != nil && t.from.Run.Step(s.Path).Status == s.Status {
					continue
				}
				states := c.ticket.during(began[s.Path].At.Add(-a.Settle), t.to.Change.Moment)
				closed := slices.ContainsFunc(states, func(state change) bool { return state.Task.StatusType == "closed" })
				for op, arg := range spec.Ticket {
					if (op == "status" || op == "close") && closed && strings.Contains(s.Note, "stays closed") {
						continue
					}
					if !slices.ContainsFunc(states, func(state change) bool { return a.shows(state, op, arg) }) {
						a.flag(NoGuess, t.to.Change.Moment, "%s of %s is recorded as succeeded, and its %s never showed", s.Path, t.to.Run, op)
					}
				}
			}
		}
	}
}

// during returns the states that a ticket was in, from a time up to a moment.
func (t *ticket) during(from time.Time, to moment) []change {
	var states []change
	for _, s := range t.states {
		if s.Seq < to.Seq {
			if s.At.Before(from) {
				states = states[:0]
			}
			states = append(states, s)
		}
	}
	return states
}

// shows reports whether a state of a ticket is what an operation leads to. Any state
// will do for one that changes nothing there, or whose argument is computed.
func (a *audit) shows(state change, op string, arg any) bool {
	t, text := state.Task, strings.Trim(fmt.Sprint(arg), "[]")
	switch {
	case op == "comment":
		return state.Request > 0 && state.Kind == clickupsim.Commented && strings.HasPrefix(state.Comment.Text, text[:strings.Index(text+"{{", "{{")])
	case op == "attach":
		return state.Request > 0 && state.Kind == clickupsim.Attached && !a.upkeep(state)
	case op == "assign":
		return len(t.Assignees) > 0
	case op == "link" || op == "blockedBy":
		return slices.ContainsFunc(t.Relations, func(r clickupsim.Relation) bool { return r.Waits == (op == "blockedBy") })
	case op == "check": // The playbooks under test tick off all that they see.
		return len(t.Checklists) == 0 || t.Checklists[0].Items[0].Resolved || state.Request == 0
	case op == "unassign":
		return len(t.Assignees) == 0 || state.Kind == clickupsim.Assigned
	case strings.Contains(text, "{{"):
	case op == "title":
		return t.Name == text
	case op == "description":
		return t.Description == text
	case op == "priority":
		return t.Priority == 1+slices.Index([]string{"urgent", "high", "normal", "low"}, text)
	case op == "due":
		return strings.HasPrefix(text, t.Due.Format(time.DateOnly))
	case op == "status":
		return strings.EqualFold(t.Status, text)
	case op == "close":
		return t.StatusType == strings.Replace(text, "true", "closed", 1)
	case op == "move":
		return t.List == text || a.ListNames[t.List] == text
	case op == "tag" || op == "untag":
		return slices.Contains(t.Tags, text) == (op == "tag")
	case op == "field":
		fields, _ := arg.(map[string]any)
		for name, value := range fields {
			if t.Fields[name] != value {
				return false
			}
		}
	}
	return true
}
