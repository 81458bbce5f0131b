package worker

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"docket/clickup"
	"docket/daemon/internal/catalog"
	"docket/daemon/internal/history"
	"docket/daemon/internal/home"
	"docket/internal/text"
	"docket/internal/times"
	"docket/playbooks/host"
	"docket/playbooks/run"
	"docket/statebus"
)

// maxCommentText is how much of a comment its event holds, in bytes.
const maxCommentText = 16 << 10

// armed returns the triggers of a type that were watching the ticket at a date.
func (w *Worker) armed(kind run.EventType, at time.Time) []catalog.Trigger {
	if w.isHome() || at.Before(w.horizon()) {
		return nil
	}
	return slices.DeleteFunc(w.env.Catalog.Current().On(w.ticket.Task, kind), func(t catalog.Trigger) bool {
		return at.Before(catalog.Since(w.env.Home.Settings(), t, w.ticket.Task))
	})
}

// onCreated fires the created triggers, if the ticket is new.
func (w *Worker) onCreated(ctx context.Context) error {
	if len(w.todo.Rows) == 0 || !w.env.Home.Entry(w.id).Created.IsZero() {
		return nil
	}
	created := w.ticket.Created
	triggers := w.armed(run.OnCreated, created)
	if len(triggers) == 0 {
		return nil
	}
	w.chain = w.env.Chains.OfCreation(w.ticket.Task)
	for _, t := range triggers {
		if t.Unpublished {
			w.unpublished.keep(w.todo.Rows)
		}
		if t.Unpublished || slices.Contains(w.unpublished.created, t.Key) {
			continue
		}
		e := w.event(run.Event{Type: run.OnCreated, At: created.UTC(), By: w.env.People.Person(w.ticket.Creator)})
		e.RunID = w.host.RunID(t.Name(), "created")
		if err := w.fire(ctx, t, e, created, nil); !dealtWith(err) {
			return err
		}
	}
	if !w.unpublished.waits {
		w.env.Home.Update(w.id, func(e *home.Entry) { e.Created = created })
		return nil
	}
	w.unpublished.created = nil
	for _, t := range triggers {
		if !t.Unpublished {
			w.unpublished.created = append(w.unpublished.created, t.Key)
		}
	}
	return nil
}

func (w *Worker) event(e run.Event) host.Event {
	return host.Event{Event: e, Lists: w.env.Scope.Lists(w.ticket.Task)}
}

// dealtWith reports whether an event that cannot wait needs no other try.
func dealtWith(err error) bool {
	return err == nil || errors.Is(err, host.ErrNotMatched) || errors.Is(err, host.ErrBusy)
}

// onComment fires the commented triggers. The error is [host.ErrBusy] if the comment
// has to wait until a run of one of them has finished, or its playbook is published.
func (w *Worker) onComment(ctx context.Context, m statebus.Message) (busy error) {
	triggers := w.armed(run.OnCommented, m.Date)
	if m.Reply || m.Edited || m.Playbook != "" || !m.Date.After(w.heard) || len(triggers) == 0 {
		return nil
	}
	author, err := w.author(ctx, m)
	if err != nil {
		return err
	}
	e := w.event(run.Event{
		Type: run.OnCommented, At: m.Date.UTC(), By: author, Text: text.Bytes.Head(m.Body.Words(), maxCommentText),
	})
	w.chain = w.env.Chains.OfComment(w.id, m.Comment, w.host.Runs())
	for _, t := range triggers {
		if t.Unpublished {
			w.unpublished.waits, busy = true, host.ErrBusy
			continue
		}
		e.RunID = w.host.RunID(t.Name(), "commented", m.ID)
		switch err := w.fire(ctx, t, e, m.Date, nil); {
		case errors.Is(err, host.ErrBusy):
			busy = err
		case !dealtWith(err):
			return err
		}
	}
	if busy == nil && w.history.Ledger.Inbox()[0].ID == m.ID {
		w.env.Home.Update(w.id, func(e *home.Entry) { e.Heard = times.Later(e.Heard, m.Date) })
	}
	return busy
}

// onChanges fires the triggers that compare looks. A change enters the checkpoint
// only when the runs that it starts are recorded.
func (w *Worker) onChanges(ctx context.Context) error {
	for ; len(w.todo.Rows) > 0; w.todo.Rows = w.todo.Rows[1:] {
		usable, err := w.env.Catalog.Recognize(ctx, w.todo.Rows[0])
		if err != nil {
			return err
		}
		if !usable {
			continue
		}
		d := w.env.Catalog.Compare(w.todo.Rows[0], w.env.Home.Entry(w.id), w.history.Ledger)
		if len(d.Changed) == 0 {
			w.env.Chains.Seen(w.id, d)
			continue
		}
		unpublished := func(c catalog.Change) bool { return c.Fires && c.Unpublished }
		waits := slices.ContainsFunc(d.Changed, unpublished)
		if waits {
			w.unpublished.keep(w.todo.Rows)
			d.Changed = slices.DeleteFunc(d.Changed, unpublished)
		}
		taken := map[string]bool{} // by playbook, since a change starts one run of each
		for _, c := range d.Changed {
			if !c.Fires || taken[c.Name()] {
				continue
			}
			w.chain = w.env.Chains.OfChange(w.todo.Rows[0].Task, c.Key, d.Look)
			err := w.onChange(ctx, c, d.Look)
			if !dealtWith(err) {
				return err
			}
			taken[c.Name()] = !errors.Is(err, host.ErrNotMatched)
		}
		w.env.Home.Update(w.id, func(e *home.Entry) {
			if !waits { // Or else this row would no longer count as news.
				e.Look.Updated, e.Look.Read = d.Look.Updated, d.Look.Read
			}
			for _, c := range d.Changed {
				e.Mark(c.Key, d.Look.Marks[c.Key])
			}
		})
		if !waits { // The run that is still to come continues the same chain.
			w.env.Chains.Seen(w.id, d)
		}
	}
	return nil
}

// onChange starts the run for a change. Its cause is the look at the ticket that the
// playbook last dealt with, which every docket reads alike.
func (w *Worker) onChange(ctx context.Context, c catalog.Change, look statebus.Look) error {
	if err := w.load(ctx); err != nil {
		return err
	}
	e, last := c.Event, w.history.Ledger.Seen(c.Name())
	e.At, e.RunID = e.At.UTC(), w.host.RunID(c.Name(), "changed", millis(last.Read))
	for w.started(e.RunID) {
		e.RunID = w.host.RunID(e.RunID) // the record of that look was deleted
	}
	look.Marks = maps.Clone(look.Marks)
	for _, t := range w.env.Catalog.Current().Triggers {
		if t.Name() != c.Name() {
			delete(look.Marks, t.Key) // the marks of all playbooks may not fit into a record
		}
	}
	return w.fire(ctx, c.Trigger, e, c.Known, &statebus.Sighting{Playbook: c.Name(), Look: look})
}

func millis(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) }

func (w *Worker) onFirings(ctx context.Context) error {
	for _, f := range w.todo.Firings {
		if err := w.ticket.know(ctx, w.env.now()); err != nil {
			return err
		}
		e := w.event(run.Event{Type: run.OnCron, At: f.At.UTC()})
		e.RunID, w.chain = w.host.RunID(f.Trigger.Key, millis(f.At)), run.Chain{}
		if err := w.fire(ctx, f.Trigger, e, f.At, nil); !dealtWith(err) {
			return err
		}
	}
	return nil
}

// started reports whether the cause with this id has its run, or was turned down.
func (w *Worker) started(id string) bool {
	return w.host.Run(id) != nil || w.history.Ledger.Answered(id)
}

// fire hands the host an event that a trigger has seen happen after a date. If a record
// from after that date does not verify, it may have been this very run.
func (w *Worker) fire(
	ctx context.Context, t catalog.Trigger, e host.Event, after time.Time, seen *statebus.Sighting,
) error {
	err := w.prepare(ctx)
	if err == nil && seen == nil { // Or else the last look has told that the change is new.
		err = w.recallAnswer(ctx, e.RunID, after)
	}
	if err != nil || w.started(e.RunID) {
		return err
	}
	if err := w.recallRuns(ctx, e); err != nil {
		return err
	}
	if suspect := w.history.Suspect(); suspect.IsZero() || suspect.Before(after) {
		e.Offers, w.history.Cause = []host.Offer{t.Offer()}, &history.Cause{Occasion: statebus.Occasion{Seen: seen}}
		_, err = w.host.Handle(ctx, e)
	} else {
		err = run.Refusef("Not started: this ticket was %s, which starts %s, but a record here does not verify, "+
			"so it may have run already. If it should run, type %srun %[2]s.", e.Type, t.Name(), w.env.prefix())
	}
	if refusal, ok := errors.AsType[run.Refusal](err); ok {
		declined := statebus.Record{Answers: []string{e.RunID}, Seen: seen}
		return w.notices.post(ctx, statebus.Draft{Text: clickup.Text("⚠ " + string(refusal)), Record: declined})
	}
	if errors.Is(err, host.ErrCapped) {
		return w.notices.capped(ctx, nil)
	}
	return err
}
