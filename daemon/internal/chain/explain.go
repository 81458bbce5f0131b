package chain

import (
	"slices"
	"strings"
	"time"

	"docket/clickup"
	"docket/daemon/internal/catalog"
	"docket/daemon/internal/home"
	"docket/playbooks/host"
	"docket/playbooks/run"
	"docket/statebus"
)

const (
	// recursWithin is how soon after its closing a recurring ticket is taken to come back.
	recursWithin = 30 * time.Second
	// reactsWithin is how long after a run's last record a bot is taken to react to it.
	reactsWithin = time.Minute
)

// OfCreation returns the chain that has led to a new ticket.
func (t *Tracker) OfCreation(task clickup.Task) run.Chain {
	if touch, ok := t.creation(task); ok {
		return touch.Chain
	}
	touch, ok := t.announced(likeness(task))
	if ok && !task.Due.IsZero() && task.Created.Sub(touch.At).Abs() < recursWithin {
		return touch.Chain
	}
	return t.ofSubtask(task)
}

// creation returns the touch of the effect that has created a ticket.
func (t *Tracker) creation(task clickup.Task) (home.Touch, bool) {
	// The settings are read first, since a touch moves from there to the entry.
	return last(slices.Concat(t.Home.Settings().Touches, t.Home.Entry(task.ID).Touches), creates(task))
}

func creates(task clickup.Task) func(home.Touch) bool {
	return func(o home.Touch) bool {
		return o.Marker != "" && (!o.Updated.IsZero() || strings.Contains(task.Description, o.Marker))
	}
}

// Keep copies the touch of the effect that has created a ticket to its entry, if a crash came
// before [Tracker.Changed] was saved. There it lasts for as long as the ticket's events wait.
func (t *Tracker) Keep(task clickup.Task) {
	touch, ok := last(t.Home.Settings().Touches, creates(task))
	same := func(o home.Touch) bool { return o.Effect == touch.Effect }
	if ok && !slices.ContainsFunc(t.Home.Entry(task.ID).Touches, same) {
		t.put(task.ID, touch)
	}
}

// ofSubtask explains a subtask that an automation, or a script with docket's token, has
// added while the run for its parent's creation was at work. It counts the ticket.
func (t *Tracker) ofSubtask(task clickup.Task) run.Chain {
	parent := t.Home.Entry(task.Parent)
	birth := parent.Birth
	l, listed := parent.Listing(birth.Run)
	atWork := l.State == run.Running || task.Created.Sub(l.Written) < reactsWithin
	if !listed || !t.mechanical(task.Creator) || !atWork || task.Created.Before(birth.Started.Add(-time.Second)) {
		return run.Chain{}
	}
	t.update(birth.Chain, func(c *home.Chain) { join(c, birth.Run, birth.Chain).Made++ })
	t.put(task.ID, home.Touch{Chain: birth.Chain, At: t.Now(), Marker: task.ID, Updated: task.Updated.UTC()})
	return birth.Chain
}

// OfComment returns the chain of the run that was open on a ticket when an automation, or
// a script with docket's token, wrote a comment there.
func (t *Tracker) OfComment(ticket string, c clickup.Comment, runs []*host.Run) run.Chain {
	for _, r := range slices.Backward(runs) {
		if t.mechanical(c.Author) && c.Date.After(r.Started) && (r.Open() || c.Date.Before(r.Ended)) {
			return r.Onward(ticket)
		}
	}
	return run.Chain{}
}

// mechanical reports whether a user may be a program that reacts to runs.
func (t *Tracker) mechanical(u clickup.User) bool {
	return u.ID == clickup.ClickBot || slices.Contains(t.Home.Bus.Term().Accounts, u.ID)
}

// OfChange returns the chain that has led to what a trigger sees in a look at a ticket.
func (t *Tracker) OfChange(task clickup.Task, trigger string, look statebus.Look) run.Chain {
	created, isNew := t.creation(task)
	touch, ok := last(t.Home.Entry(task.ID).Touches, func(o home.Touch) bool {
		mark, exposed := o.Marks[trigger]
		return exposed && (o.Updated.IsZero() || mark == look.Marks[trigger])
	})
	if !ok && isNew && created.Updated.IsZero() {
		return created.Chain
	}
	return touch.Chain
}

// OfMessage returns the chain that has led to a message with a reference.
func (t *Tracker) OfMessage(ref string) run.Chain {
	touch, _ := t.announced(ref)
	return touch.Chain
}

// Seen is called when the runs that a look at a ticket starts are recorded. It forgets
// the touches that the look has shown, so that a person who does the same starts afresh.
func (t *Tracker) Seen(ticket string, d catalog.Difference) {
	look := d.Look
	shown := func(touch home.Touch) bool {
		if touch.Updated.IsZero() { // Its effect has not seen what came of it.
			_, underWay := t.underWay.Load(touch.Effect)
			return !underWay && look.Read.After(touch.At) && slices.ContainsFunc(d.Changed, func(c catalog.Change) bool {
				_, exposed := touch.Marks[c.Key]
				return exposed
			})
		}
		for trigger, mark := range touch.Marks {
			if look.Marks[trigger] != mark { // Some changes leave date_updated alone.
				return look.Updated.After(touch.Updated)
			}
		}
		return !look.Updated.Before(touch.Updated)
	}
	if !slices.ContainsFunc(t.Home.Entry(ticket).Touches, shown) {
		return
	}
	t.Home.Update(ticket, func(e *home.Entry) {
		birth, born := last(e.Touches, func(o home.Touch) bool { return o.Marker != "" && shown(o) })
		e.Touches = home.Without(e.Touches, shown)
		if born && e.Created.IsZero() { // A created trigger may yet see the ticket, in another list.
			birth.Marks = nil
			e.Touches = append(e.Touches, birth)
		}
	})
}

// last returns the last touch that matches.
func last(touches []home.Touch, match func(home.Touch) bool) (home.Touch, bool) {
	for _, touch := range slices.Backward(touches) {
		if match(touch) {
			return touch, true
		}
	}
	return home.Touch{}, false
}
