package chain

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"docket/clickup"
	"docket/daemon/internal/catalog"
	"docket/daemon/internal/home"

	"docket/internal/retry"
	"docket/playbooks/host"
	"docket/playbooks/run"
	"docket/statebus"
)

// Editing is called before an effect changes a ticket. If that may fire a trigger, it
// returns once a successor would know of it.
func (t *Tracker) Editing(ctx context.Context, e run.Effect, task clickup.Task) error {
	touch := home.Touch{Effect: e.Key, Chain: e.Chain, At: t.Now(), Marks: t.exposed(e.Ticket, task)}
	// A recurring ticket can come back as a new one, which starts this playbook again.
	recurs := e.Ticket.Status+e.Ticket.Close != "" && !task.Due.IsZero() &&
		len(t.Catalog.Current().On(task, run.OnCreated)) > 0
	if len(touch.Marks) == 0 && !recurs {
		return nil
	}
	if recurs {
		t.announce(home.Touch{Effect: e.Key + " again", Chain: e.Chain, At: touch.At, Marker: likeness(task)})
	}
	if len(touch.Marks) > 0 {
		t.underWay.Store(e.Key, true)
		t.put(task.ID, touch)
	}
	return t.save(ctx)
}

// Creating is the same for an effect that creates a ticket with a marker in a list.
// It refuses one that a loop would have too many.
func (t *Tracker) Creating(ctx context.Context, e run.Effect, marker, list string) error {
	// A ticket that is moved while it is new counts as created in its next list too.
	task, books := clickup.Task{List: clickup.List{ID: list}}, t.Catalog.Current()
	onCreated := func(tr catalog.Trigger) bool { return tr.Trigger.Type == run.OnCreated }
	watched := slices.ContainsFunc(books.Triggers, onCreated) || len(books.On(task, run.OnMoved, run.OnUpdated)) > 0
	if e.Chain.IsZero() || !watched {
		return nil
	}
	return t.Sending(ctx, e, marker)
}

// Sending is the same for an effect that gives this docket a task in a chat, under a
// reference. That counts as a ticket, since it is likely to get one.
func (t *Tracker) Sending(ctx context.Context, e run.Effect, ref string) error {
	// A chat creates tickets outside any run, and those were counted as messages.
	if _, again := t.announced(ref); !again && e.Playbook.Name != "" {
		if err := t.countTicket(e.Run, e.Chain); err != nil {
			return err
		}
	}
	t.announce(home.Touch{Effect: e.Key, Chain: e.Chain, At: t.Now(), Marker: ref})
	return t.save(ctx)
}

// Changed is shown the ticket as an effect has left it. From then on the effect's touch
// explains only what it has really led to.
func (t *Tracker) Changed(e run.Effect, task clickup.Task) {
	same := func(o home.Touch) bool { return o.Effect == e.Key }
	touches := slices.Concat(t.Home.Entry(task.ID).Touches, t.Home.Settings().Touches)
	i := slices.IndexFunc(touches, same)
	if i < 0 {
		return
	}
	touch, marks := touches[i], map[string]string{}
	for _, tr := range t.Catalog.Current().Triggers {
		_, exposed := touch.Marks[tr.Key]
		if mark := tr.Mark(task); exposed || touch.Marker != "" && mark != "" {
			marks[tr.Key] = mark
		}
	}
	touch.Marks, touch.Updated, touch.At = marks, task.Updated.UTC(), t.Now()
	t.put(task.ID, touch)
	if touch.Marker != "" { // The settings are saved after the entries, so one of the two has it.
		t.Home.Set(func(s *home.Settings) { s.Touches = home.Without(s.Touches, same) })
	}
}

// Ended is called when an effect is over, however it went.
func (t *Tracker) Ended(e run.Effect) { t.underWay.Delete(e.Key) }

// exposed returns an empty mark for each trigger that an operation on a ticket may fire.
func (t *Tracker) exposed(op *run.TicketOp, task clickup.Task) map[string]string {
	marks := map[string]string{}
	for _, tr := range t.Catalog.Current().Triggers {
		if tr.Trigger.Compares() && (op.Move != "" || len(tr.Lists(task)) > 0 && mayFire(tr, op, task)) {
			marks[tr.Key] = ""
		}
	}
	return marks
}

// mayFire errs on the side of yes, which costs only a save of the checkpoint.
func mayFire(tr catalog.Trigger, op *run.TicketOp, task clickup.Task) bool {
	t := tr.Trigger
	if t.Type == run.OnUpdated {
		tags := slices.ContainsFunc(op.Tag, func(tag string) bool { return clickup.Fold(tag) == clickup.Fold(t.Tag) })
		return tags || len(t.Fields) > 0 && op.Status+op.Close == ""
	}
	if op.Status == "" {
		return op.Close != ""
	}
	// A recurring ticket can end up in another status than it is given.
	return len(t.To) == 0 || !task.Due.IsZero() || slices.ContainsFunc(t.To, func(c host.Column) bool {
		return c.Type != "" || clickup.Fold(c.Name) == clickup.Fold(op.Status)
	})
}

// likeness is what the occurrences of a recurring ticket have in common.
func likeness(task clickup.Task) string {
	sum := sha256.Sum256([]byte(task.List.ID + "\n" + task.Name))
	return fmt.Sprintf("like%x", sum[:6])
}

// put adds a touch to a ticket's entry, in place of an earlier one of its effect.
func (t *Tracker) put(ticket string, touch home.Touch) {
	same := func(o home.Touch) bool { return o.Effect == touch.Effect }
	t.Home.Update(ticket, func(e *home.Entry) { e.Touches = append(home.Without(e.Touches, same), touch) })
}

// announce adds a touch for something that has no id yet.
func (t *Tracker) announce(touch home.Touch) {
	same := func(o home.Touch) bool { return o.Marker == touch.Marker }
	t.Home.Set(func(s *home.Settings) { s.Touches = append(home.Without(s.Touches, same), touch) })
}

func (t *Tracker) announced(marker string) (home.Touch, bool) {
	return last(t.Home.Settings().Touches, func(o home.Touch) bool { return o.Marker == marker })
}

// save waits out an outage, as the effect that calls it would.
func (t *Tracker) save(ctx context.Context) error {
	_, err := retry.Get(ctx, retry.Background, statebus.Passing, func() (struct{}, error) {
		return struct{}{}, t.Home.Save(ctx, time.Time{})
	})
	if err != nil {
		return fmt.Errorf("docket cannot note on its home ticket that this may start other runs: %w", err)
	}
	return nil
}
