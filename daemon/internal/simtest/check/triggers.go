package check

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"docket/clickup/clickupsim"
)

type (
	change = clickupsim.Change
	moment = clickupsim.Moment
)

// causes checks that every run has a cause of its own, from after the first start.
func (a *audit) causes() {
	for _, c := range a.runs {
		r := c.first()
		p := a.playbook(r.Run.Playbook)
		switch event := r.Run.Event; {
		case r.Run.Disowned || p == nil || r.byAgent():
		case event.At.Before(a.booted.At):
			a.flag(NothingOld, r.Change.Moment, "%s is for an event from before the first start", r.Run)
		case event.Type == "command" || event.Type == "chat":
			a.commanded(c, p)
		case event.Type == "cron":
			for _, o := range a.siblings(c, a.runs) {
				if o.first().Run.Event.At.Equal(event.At) {
					a.flag(FiresOnce, r.Change.Moment, "%s and %s are for the same firing", o.first().Run, r.Run)
				}
			}
		default:
			if runs, events := len(a.siblings(c, c.ticket.runs))+1, a.events(c, p); runs > events {
				rule := FiresOnce
				if events == 0 {
					rule = NothingOld
				}
				a.flag(rule, r.Change.Moment, "%s is the %d. for %d %s events on %s", r.Run, runs, events, event.Type, c.ticket.id)
			}
		}
	}
}

// siblings returns the earlier runs of the same playbook and trigger type that
// docket cannot have forgotten.
func (a *audit) siblings(c *course, among []*course) []*course {
	r := c.first()
	return slices.DeleteFunc(slices.Clone(among), func(o *course) bool {
		f := o.first()
		return f.Change.Seq >= r.Change.Seq || f.Run.Playbook.Name != r.Run.Playbook.Name || f.Run.Event.Type != r.Run.Event.Type ||
			a.amnesia(o) <= r.Epoch
	})
}

// commanded checks that a run was started by someone who may, with its word.
func (a *audit) commanded(c *course, p *playbook) {
	r := c.first()
	commands := slices.DeleteFunc(slices.Clone(p.Triggers), func(t trigger) bool { return t.Type != r.Run.Event.Type })
	if len(commands) == 0 {
		commands = []trigger{{}}
	}
	if !slices.ContainsFunc(r.Answers, func(id string) bool {
		m := a.byID[id]
		return m != nil && slices.ContainsFunc(commands, func(t trigger) bool {
			return a.names(t.Allow, r, m) && m.said(func(word, arg string) bool {
				return t.takesBare(m) || word == "rerun" && r.Run.Rerun != nil ||
					t.Type != "" && word == cmp.Or(t.Word, p.Name) || word == "run" && strings.EqualFold(arg, p.Name)
			})
		})
	}) {
		a.flag(ActsOnce, r.Change.Moment, "%s answers no command that could start it", r.Run)
	}
}

// takesBare reports whether a message in a chat begins with the trigger's word, which needs no prefix.
func (t trigger) takesBare(m *message) bool {
	word, _ := parse("!" + m.text)
	return t.Bare && m.inChat && word == t.Word
}

// bare reports whether any playbook's trigger takes a message without a prefix.
func (a *audit) bare(m *message) bool {
	return slices.ContainsFunc(a.offers, func(p *playbook) bool {
		return slices.ContainsFunc(p.Triggers, func(t trigger) bool { return t.takesBare(m) })
	})
}

// events counts the changes, up to a run's first record, that could have caused it.
func (a *audit) events(c *course, p *playbook) int {
	r, n := c.first(), 0
	var was *clickupsim.Task
	for _, s := range c.ticket.states {
		if s.Seq < r.Change.Seq && !s.At.Before(a.booted.At) && slices.ContainsFunc(p.Triggers, func(t trigger) bool {
			return t.Type == r.Run.Event.Type && a.mayFire(t, was, s)
		}) {
			n++
		}
		was = s.Task
	}
	return n
}

// mayFire reports whether a change can be an event for a trigger.
func (a *audit) mayFire(t trigger, was *clickupsim.Task, s change) bool {
	if s.Kind == clickupsim.TaskEdited && s.Detail == StatusRenamed {
		// That a column is missed which has another name as its trigger starts is a stated limit.
		return t.Type == "moved" && s.Seq < a.serving.Seq && a.serving.At.Sub(s.At) < a.Settle
	}
	switch t.Type {
	case "created":
		return s.Kind == clickupsim.TaskCreated
	case "commented":
		// Whoever writes over a record has left a comment of their own.
		overwritten := s.Kind == clickupsim.CommentEdited && a.standing[s.Comment.ID] != nil && !strings.Contains(s.Comment.Text, sentinelPrefix)
		return (s.Kind == clickupsim.Commented || overwritten) && s.Request == 0
	case "moved":
		to, named := t.To.(string)
		moved := was == nil || was.Status != s.Task.Status || !a.watched(was) && a.watched(s.Task) ||
			!named && was.List != s.Task.List || a.mayPassForDrag(was, s)
		return moved && (!named || strings.EqualFold(to, s.Task.Status))
	}
	return s.Comment == nil
}

// unfiredDrags finds the tickets that were dragged to a trigger's column, stayed
// there, and have neither a run nor a reason.
func (a *audit) unfiredDrags() {
	for _, p := range a.steady() {
		for _, trig := range p.Triggers {
			column, ok := trig.column()
			for _, t := range a.tickets {
				if ok && t.id != a.home && !a.beyondReach(t) && strings.EqualFold(t.current().Status, column) {
					a.unfiredDrag(p, t)
				}
			}
		}
	}
}

func (a *audit) unfiredDrag(p *playbook, t *ticket) {
	column := t.current().Status
	var left, back change
	for i, s := range t.states[1:] {
		switch was := t.states[i].Task.Status; {
		case was == column && s.Task.Status != column:
			left = s
		case was != column && s.Task.Status == column:
			back = s
		}
	}
	if back.Kind != clickupsim.StatusSet || !a.serving.Happened() || !back.At.After(a.serving.At) || !a.watchedSince(t, back.Moment) ||
		left.Happened() && (!a.watchedSince(t, left.Moment) || !a.sawAway(t, left, back) || t.wasUnreachable) ||
		slices.ContainsFunc(t.states, func(s change) bool { return s.Seq >= back.Seq && a.mayPassForRename(s) }) {
		return
	}
	for _, c := range t.runs {
		if last := c.last(); last.Run.Playbook.Name == p.Name && (!last.Run.Ended() || last.Change.Seq > back.Seq) {
			return // it is this drag's run, or it was open at the time
		}
	}
	for _, r := range t.records {
		declined := r.Run == nil && r.Seen.Playbook == p.Name && r.Change.Seq > back.Seq
		if declined || back.Request > 0 && a.cutAny() || r.Topic == "cap" && back.At.Sub(r.Change.At) < time.Hour {
			return
		}
	}
	a.flag(FiresOnce, back.Moment, "%s was dragged to %q, and has neither a run of %s nor a reason", t.id, column, p.Name)
}

// steady returns one version of each playbook whose triggers were always on offer.
func (a *audit) steady() []*playbook {
	var all []*playbook
	for _, p := range a.offers {
		if !a.unsteady[p.Name] && !a.homeDamaged() && !slices.ContainsFunc(all, func(o *playbook) bool { return o.Name == p.Name }) {
			all = append(all, p)
		}
	}
	return all
}

// period returns the time between the firings of a schedule like "*/10 * * * *".
func (t trigger) period() (time.Duration, bool) {
	minutes, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(t.Schedule, "*/"), " * * * *"))
	return time.Duration(minutes) * time.Minute, t.Type == "cron" && err == nil && strings.HasPrefix(t.Schedule, "*/") && 60%minutes == 0
}

// cronTitle returns the playbook whose cron trigger makes tickets of that title.
func (a *audit) cronTitle(title string) *playbook {
	for _, p := range a.offers {
		if slices.ContainsFunc(p.Triggers, func(t trigger) bool {
			fixed, _, _ := strings.Cut(t.Title, "{{")
			return t.Type == "cron" && strings.HasPrefix(title, fixed)
		}) {
			return p
		}
	}
	return nil
}

// unfiredCron finds the schedules whose latest firing has neither a run nor a reason.
func (a *audit) unfiredCron() {
	for _, p := range a.steady() {
		for _, trig := range p.Triggers {
			period, ok := trig.period()
			if !ok {
				continue
			}
			due := a.now.Add(-time.Minute).Truncate(period)
			if a.serving.Happened() && due.After(a.serving.At) && !slices.ContainsFunc(a.runs, func(c *course) bool {
				last := c.last()
				away := trig.Ticket != "" && slices.Contains(a.unreachable, c.ticket.id)
				return last.Run.Playbook.Name == p.Name && (away || !last.Run.Ended() || !last.Change.At.Before(due))
			}) {
				a.flag(FiresOnce, moment{Seq: never, At: due}, "%s did not fire, and no run of it was open", p.Name)
			}
		}
	}
}
