package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"docket/daemon/internal/catalog"
	"docket/daemon/internal/home"
	"docket/daemon/internal/watch"
	"docket/internal/text"
	"docket/playbooks"
	"docket/playbooks/run"
	"docket/statebus"
)

// maxCommentText is how much of a comment its event holds, in bytes.
const maxCommentText = 16 << 10

func causeOf(t catalog.Trigger, id string, e run.Event) cause {
	return cause{Cause: playbooks.Cause{ID: id, Trigger: t.Trigger, Event: e}, playbook: t.Playbook}
}

// since returns the date before which nothing on the ticket fires t.
func (w *worker) since(t catalog.Trigger, entry home.Entry) time.Time {
	return watch.Later(catalog.Since(w.Home.Settings(), t, w.task), w.Home.Horizon(entry))
}

// onCreated fires the created triggers, if the ticket is new.
func (w *worker) onCreated(ctx context.Context) error {
	entry := w.Home.Entry(w.id)
	if len(w.todo.rows) == 0 || !entry.Created.IsZero() || w.isHome() {
		return nil
	}
	triggers := slices.DeleteFunc(w.Catalog.Current().On(w.task, run.OnCreated), func(t catalog.Trigger) bool {
		return w.task.Created.Before(w.since(t, entry))
	})
	for _, t := range triggers {
		e := run.Event{Type: run.OnCreated, At: w.task.Created.UTC(), By: w.People.Person(w.task.Creator)}
		if err := unlessBusy(w.fire(ctx, causeOf(t, w.runID(t.Name(), "created"), e), e.At)); err != nil {
			return err
		}
	}
	if len(triggers) > 0 {
		w.Home.Update(w.id, func(e *home.Entry) { e.Created = w.task.Created })
	}
	return nil
}

// onComment fires the commented triggers. It reports false if the comment has to
// wait until a run of one of them has finished.
func (w *worker) onComment(ctx context.Context, m statebus.Message) (heard bool, err error) {
	if m.Reply || m.Edited || m.Playbook != "" || !m.Date.After(w.heard) || w.isHome() {
		return true, nil
	}
	entry := w.Home.Entry(w.id)
	triggers := slices.DeleteFunc(w.Catalog.Current().On(w.task, run.OnCommented), func(t catalog.Trigger) bool {
		return m.Date.Before(w.since(t, entry))
	})
	if len(triggers) == 0 {
		return true, nil
	}
	author, err := w.People.Author(ctx, m.Author, m.Date)
	if err != nil {
		return false, err
	}
	e := run.Event{Type: run.OnCommented, At: m.Date.UTC(), By: author, Text: text.Bytes.Head(m.Body.String(), maxCommentText)}
	heard = true
	for _, t := range triggers {
		err := w.fire(ctx, causeOf(t, w.runID(t.Name(), "commented", m.ID), e), m.Date)
		if errors.Is(err, errBusy) {
			heard = false
		} else if err != nil {
			return false, err
		}
	}
	if heard && w.ledger.Inbox()[0].ID == m.ID {
		w.Home.Update(w.id, func(e *home.Entry) { e.Heard = watch.Later(e.Heard, m.Date) })
	}
	return heard, nil
}

// fire starts the run for an event that happened after the given date. If a record
// from after that does not verify, it may have been this very run.
func (w *worker) fire(ctx context.Context, c cause, after time.Time) error {
	if err := w.load(ctx); err != nil {
		return err
	}
	if err := w.mend(ctx); err != nil || w.dealtWith(c.ID) {
		return err
	}
	if w.suspect.IsZero() || w.suspect.Before(after) {
		return w.trigger(ctx, c)
	}
	name := c.playbook.Ref().Name
	return w.say(ctx, statebus.Record{Answers: []string{c.ID}, Seen: c.occasion.Seen}, fmt.Sprintf(
		"Not started: this ticket was %s, which starts %s, but a record here does not verify, so it may have run already. If it should run, type %srun %[2]s.",
		c.Event.Type, name, w.prefix()))
}

// difference is how a row differs from what docket knew.
type difference struct {
	look    statebus.Look // the row, through every trigger
	changed []change
}

type change struct {
	catalog.Trigger
	event run.Event
	fires bool
	known time.Time // when the ticket was last known to be otherwise
}

// compare holds a row against the checkpoint and, where they are newer, against the
// records of a ledger: after a crash, a run may be recorded and its cause not.
func (p *Pool) compare(row watch.Row, entry home.Entry, ledger *statebus.Ledger) difference {
	d := difference{look: statebus.Look{Updated: row.Updated.UTC(), Read: watch.Later(row.Read, row.Updated).UTC().Truncate(time.Millisecond)}}
	if row.ID == p.Home.Task.ID || row.Updated.Before(entry.Primed) {
		return d
	}
	settings, horizon := p.Home.Settings(), p.Home.Horizon(entry)
	for _, t := range p.Catalog.Current().Triggers {
		if !t.Marks() {
			continue
		}
		was, since := entry.Look, watch.Later(catalog.Since(settings, t, row.Task), horizon)
		stored := was.Marks[t.Key]
		if ledger != nil {
			if seen := ledger.Seen(t.Name()); seen.Compare(was) > 0 && !seen.Read.Before(since) {
				was = seen
			}
		}
		before, marked := was.Marks[t.Key]
		if !marked {
			before = t.Presume(row.Task, since, was.Read.IsZero() && !row.Created.Before(since))
		}
		mark := t.Mark(row.Task)
		if mark != "" {
			if d.look.Marks == nil {
				d.look.Marks = map[string]string{}
			}
			d.look.Marks[t.Key] = mark
		}
		if row.Updated.Before(was.Updated) || mark != before && !p.surelyAfter(row, was) {
			return difference{}
		}
		if mark != before || mark != stored && (stored != "" || !watch.Fades(mark) || !row.Closed.Before(since)) {
			event, fires := t.Event(before, row, since)
			if event.At.Before(since) {
				event.At = d.look.Read // the change has left date_updated alone
			}
			d.changed = append(d.changed, change{t, event, fires, watch.Later(was.Read, since)})
		}
	}
	return d
}

// surelyAfter reports whether a row that is not older than a look shows a later
// state. Some changes leave date_updated alone, so with equal dates only a row
// that was read long after the look is sure not to come from a lagging index.
func (p *Pool) surelyAfter(row watch.Row, look statebus.Look) bool {
	return row.Updated.After(look.Updated) || row.Read.Sub(look.Read) > p.Config.ClickUp.Overlap
}

// onChanges fires the moved and updated triggers. A change enters the checkpoint
// only when the runs that it starts are recorded.
func (w *worker) onChanges(ctx context.Context) error {
	for len(w.todo.rows) > 0 {
		row := w.todo.rows[0]
		d := w.compare(row, w.Home.Entry(w.id), w.ledger)
		var fired []string
		for _, c := range d.changed {
			if !c.fires || slices.Contains(fired, c.Name()) {
				continue
			}
			fired = append(fired, c.Name())
			if err := w.onChange(ctx, c, d.look); err != nil {
				return err
			}
		}
		if len(d.changed) > 0 {
			w.Home.Update(w.id, func(e *home.Entry) {
				e.Look.Updated, e.Look.Read = d.look.Updated, d.look.Read
				for _, c := range d.changed {
					e.Mark(c.Key, d.look.Marks[c.Key])
				}
			})
		}
		w.todo.rows = w.todo.rows[1:]
	}
	return nil
}

// onChange starts the run for a change. Its cause is the playbook's previous
// sighting on the ticket, which every docket reads alike.
func (w *worker) onChange(ctx context.Context, c change, look statebus.Look) error {
	if err := w.load(ctx); err != nil {
		return err
	}
	id := w.runID(c.Name(), "changed", strconv.FormatInt(w.ledger.Seen(c.Name()).Read.UnixMilli(), 10))
	for w.dealtWith(id) {
		id = w.runID(id) // the record of that sighting was deleted
	}
	c.event.At = c.event.At.UTC()
	why := causeOf(c.Trigger, id, c.event)
	look.Marks = maps.Clone(look.Marks)
	for _, t := range w.Catalog.Current().Triggers {
		if t.Name() != c.Name() {
			delete(look.Marks, t.Key) // the marks of all playbooks may not fit into a record
		}
	}
	why.occasion.Seen = &statebus.Sighting{Playbook: c.Name(), Look: look}
	return unlessBusy(w.fire(ctx, why, c.known))
}

// Firing is a firing of a cron trigger.
type Firing struct {
	Trigger catalog.Trigger
	At      time.Time
}

// Fire starts the run of a firing on a ticket, unless it has one, and returns when
// that is recorded or turned down.
func (p *Pool) Fire(ctx context.Context, ticket string, f Firing) error {
	return p.await(ctx, ticket, mail{firings: []Firing{f}})
}

func (w *worker) onFirings(ctx context.Context) error {
	for _, f := range w.todo.firings {
		if err := w.know(ctx, w.now()); err != nil {
			return err
		}
		id := w.runID(f.Trigger.Key, strconv.FormatInt(f.At.UnixMilli(), 10))
		if err := unlessBusy(w.fire(ctx, causeOf(f.Trigger, id, run.Event{Type: run.OnCron, At: f.At.UTC()}), f.At)); err != nil {
			return err
		}
	}
	return nil
}
