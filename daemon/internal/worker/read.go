package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"docket/clickup"
	"docket/daemon/internal/home"
	"docket/internal/times"
	"docket/playbooks/host"
	"docket/playbooks/run"
)

// ticket is the latest that a worker has seen of its ticket, which at first is nothing.
type ticket struct {
	clickup.Task
	id     string
	client *clickup.Client
	asked  time.Time // when it was asked for by itself; zero if it is a row of the poll, which may lag
}

// see takes a look at the ticket, and reports whether it is not older than the last.
func (t *ticket) see(task clickup.Task) bool {
	if task.Updated.Before(t.Updated) {
		return false
	}
	t.Task, t.asked = task, time.Time{}
	return true
}

func (t *ticket) fetch(ctx context.Context) error {
	asked := t.client.Now()
	task, err := t.client.Task(ctx, t.id)
	if err == nil && t.see(task) {
		t.asked = asked
	}
	return err
}

// know makes sure that the ticket has been seen, as of a date if ClickUp will show that.
func (t *ticket) know(ctx context.Context, date time.Time) error {
	if t.ID != "" && !t.Updated.Before(date) {
		return nil
	}
	return t.fetch(ctx)
}

// read reads the comments if there may be new ones. A changed ticket always may
// have, even if our own comment explains its date: that can hide another's.
func (w *Worker) read(ctx context.Context, class clickup.Class) error {
	now, todo, ledger := w.env.Client.Now(), &w.todo, w.history.Ledger
	if deadline := w.deadline(); !deadline.IsZero() && !now.Before(deadline) {
		todo.Sweep, todo.Wake = true, true // an answer in a thread may have come in time
	}
	deep := todo.Sweep || todo.reread // A change that no comment explains may be a reply far up.
	if todo.reread {
		todo.Read, todo.reread, w.rereading = todo.Read || !w.unsettled.IsZero(), false, false
	}
	for _, row := range todo.Rows {
		w.noteChange(row)
	}
	if w.mayHaveHidden(now) {
		todo.Read, class = true, slices.MinFunc([]clickup.Class{class, clickup.Recheck}, clickup.Class.Compare)
	}
	if !todo.Read && !todo.Sweep {
		w.queueSecondRead(now)
		return nil
	}
	if class == clickup.Recheck {
		w.awaitListing(ctx)
	}
	if !todo.Read && !todo.Wake && w.env.Client.Spare() {
		class = clickup.Sweep
	}
	if err := w.readComments(clickup.WithClass(ctx, class), now, deep); err != nil {
		return err
	}
	w.noteRead()
	// The home is read at every renewal of the lease, which serves as its second read.
	if ledger.Current(w.unsettled) || w.isHome() {
		w.unsettled = time.Time{}
	}
	if ledger.Epoch() > w.env.Home.Bus.Term().Epoch {
		w.env.Depose(fmt.Errorf("%w: another docket has written on ticket %s", home.ErrDeposed, w.id))
		return errors.Join(home.ErrDeposed, ctx.Err())
	}
	if len(w.env.Home.Entry(w.id).Runs) > 0 || ledger.HasRuns() {
		if err := w.load(ctx); err != nil {
			return err
		}
	}
	if todo.Sweep && (slices.ContainsFunc(w.host.Runs(), fetches) || w.mayMissRename(now)) {
		if err := w.ticket.fetch(clickup.WithClass(ctx, class)); err != nil {
			return err
		}
		todo.Wake = true
	}
	todo.Read, todo.Sweep = false, false
	return nil
}

// namesLast is how long a wait goes by the names that its ticket had when it was last seen.
const namesLast = 10 * time.Minute

// mayMissRename reports whether a run waits for the ticket, and that has not been seen for
// long. No row shows that its status has got the name that the run waits for.
func (w *Worker) mayMissRename(now time.Time) bool {
	if now.Sub(times.Later(w.ticket.asked, w.ticket.Updated)) < namesLast {
		return false
	}
	for _, r := range w.host.Runs() {
		for _, wait := range r.Waits() {
			if wait.For == run.ForTicket {
				return true
			}
		}
	}
	return false
}

// readComments reads back to what is dealt with, and if deep to the start of every
// run whose threads may hold words for it.
func (w *Worker) readComments(ctx context.Context, since time.Time, deep bool) error {
	ledger := w.history.Ledger
	if w.todo.Sweep && ledger.Neglected() {
		return ledger.ReadThreads(ctx)
	}
	if !ledger.Begun() {
		since = w.horizon()
	}
	for _, r := range w.host.Runs() {
		if deep && !r.Event.At.IsZero() && w.host.Steerable(r) {
			since = times.Earlier(since, r.Event.At)
		}
	}
	return ledger.Sweep(ctx, since)
}

// horizon returns the date before which everything on the ticket has been dealt with.
func (w *Worker) horizon() time.Time { return w.env.Home.Horizon(w.env.Home.Entry(w.id)) }

// load takes up every run that the ticket has a newer record of than the host.
func (w *Worker) load(ctx context.Context) error {
	return w.history.Read(ctx, func(r *host.Run) {
		w.effects.abandon(r.ID)
		w.host.Adopt(r)
		w.todo.Wake = true
	}, w.world.Update)
}

// prepare readies the host for an input that may start or steer a run.
func (w *Worker) prepare(ctx context.Context) error {
	if err := w.load(ctx); err != nil {
		return err
	}
	return w.repair(ctx)
}
