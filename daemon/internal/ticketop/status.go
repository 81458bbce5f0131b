package ticketop

import (
	"context"
	"errors"
	"slices"
	"time"

	"docket/clickup"
	"docket/playbooks/run"
)

// Dues remembers across a crash when a ticket was due before an effect closed it.
type Dues interface {
	SaveDue(ctx context.Context, ticket string, e run.Effect, due time.Time) error
	SavedDue(ticket string, e run.Effect) time.Time
}

func (o *operation) setStatus(ctx context.Context, name string) (action, error) {
	l, err := o.list(ctx, o.task.List.ID)
	if err != nil {
		return nil, err
	}
	status, ok := l.Status(name)
	if !ok {
		return nil, noSuchStatus(l, name)
	}
	named := func(s clickup.Status) bool { return clickup.Fold(s.Name) == clickup.Fold(status.Name) }
	return transition{o, l, status, named}, nil
}

func (o *operation) close(ctx context.Context, kind clickup.StatusType) (action, error) {
	l, err := o.list(ctx, o.task.List.ID)
	if err != nil {
		return nil, err
	}
	status, ok := l.StatusOfType(kind)
	if !ok {
		return nil, doubtf("the list %q has no status of type %s; its statuses are %s",
			l.Name, kind, quoted(statusNames(l)))
	}
	return transition{o, l, status, func(s clickup.Status) bool { return s.Type == kind }}, nil
}

// transition gives a ticket a status of what is thought to be its list.
type transition struct {
	*operation
	in    clickup.List
	to    clickup.Status
	meant func(clickup.Status) bool
}

func (t transition) do(ctx context.Context) error {
	if t.keepsClosed() && t.doubts < settled { // A stale read may lack the run's own reopening.
		return doubtf("the ticket is closed")
	} else if t.kept {
		return nil
	}
	// The API does not say which tickets recur, but those have a due date.
	finishes := t.to.Type == clickup.StatusClosed || t.to.Type == clickup.StatusDone
	if finishes && !t.task.Due.IsZero() {
		if err := t.Dues.SaveDue(ctx, t.task.ID, t.effect, t.task.Due); err != nil {
			return err
		}
	}
	if err := t.Chains.Editing(ctx, t.effect, t.task); err != nil {
		return err
	}
	if err := t.ensure(ctx, func() error { return t.write(ctx) }, t.lookFor(ctx, t)); err != nil {
		return err
	}
	t.changed()
	return nil
}

// write checks the reply, since the ticket may be in another list by now, where the same
// name means something else. In the same list, another status means that ClickUp has
// taken this one and moved on, as it does with a recurring ticket.
func (t transition) write(ctx context.Context) error {
	task, err := t.Client.SetStatus(ctx, t.task.ID, t.to.Name)
	taken := clickup.Fold(task.Status.Name) == clickup.Fold(t.to.Name)
	switch {
	case errors.Is(err, clickup.ErrStatus):
		return doubtf("ClickUp refuses the status %q for a ticket in %q, whose statuses are %s",
			t.to.Name, t.in.Name, quoted(statusNames(t.in)))
	case err != nil:
		return err
	case taken && !t.meant(task.Status):
		return doubtf("the ticket is now in %q, a status of type %s in the list %q",
			task.Status.Name, task.Status.Type, task.List.Name)
	}
	t.replied(task)
	return nil
}

// done relies on a fresh read. A recurring ticket that was closed is due later than it was.
func (t transition) done(context.Context) (bool, error) {
	due := t.Dues.SavedDue(t.task.ID, t.effect)
	return t.meant(t.task.Status) || t.keepsClosed() || !due.IsZero() && t.task.Due.After(due), nil
}

// keepsClosed reports whether the ticket must be left alone, since it was closed during
// the run and that is neither the run's doing nor what it waited for.
func (t transition) keepsClosed() bool {
	task, may := t.task, t.effect.Reopening
	expected := slices.ContainsFunc(may.Tickets, func(name string) bool {
		id, err := clickup.TaskID(name)
		return err == nil && (id == task.ID || id == task.CustomID)
	})
	t.kept = task.Status.Type == clickup.StatusClosed && t.to.Type != clickup.StatusClosed &&
		task.Closed.After(may.Before) && !expected
	return t.kept
}
