package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"docket/clickup"
	"docket/daemon/internal/home"
	"docket/daemon/internal/watch"
)

// read reads the comments if there may be new ones. A changed ticket always may
// have, even if our own comment explains its date: that can hide another's.
func (w *worker) read(ctx context.Context) error {
	now, t := w.Client.Now(), &w.todo
	if deadline := w.deadline(); !deadline.IsZero() && !now.Before(deadline) {
		t.sweep, t.wake = true, true // an answer in a thread may have come in time
	}
	if t.reread {
		t.read, t.reread, w.inLine = t.read || !w.unsettled.IsZero(), false, false
	}
	for _, row := range t.rows {
		if !w.ledger.Current(row.Updated) {
			t.read, w.unsettled = true, watch.Later(w.unsettled, row.Updated)
		}
	}
	if !t.read && !t.sweep {
		if at, due := w.secondRead(); due && !now.Before(at) {
			w.inLine = true
			changed := w.unsettled // so that a comment which is listed late need not wait behind a backlog
			if w.Home.Entry(w.id).Open() || w.Home.Bus.Echo(w.id, changed) {
				changed = time.Time{}
			}
			w.enqueue(w.id, mail{reread: true}, changed)
		}
		return nil
	}

	entry, since := w.Home.Entry(w.id), now
	if !w.ledger.Begun() {
		since = w.Home.Horizon(entry)
	}
	if t.sweep {
		since = w.listeningSince(since)
	}
	var err error
	if ctx := clickup.WithClass(ctx, w.readClass()); t.sweep && w.ledger.Neglected() {
		err = w.ledger.ReadThreads(ctx)
	} else {
		err = w.ledger.Read(ctx, since)
	}
	if err != nil {
		return err
	}
	// The home is read at every renewal of the lease, which serves as its second read.
	if w.ledger.Current(w.unsettled) || w.isHome() {
		w.unsettled = time.Time{}
	}
	if w.ledger.Epoch() > w.Home.Bus.Term().Epoch {
		w.Depose(fmt.Errorf("%w: another docket has written on ticket %s", home.ErrDeposed, w.id))
		return errors.Join(home.ErrDeposed, ctx.Err())
	}
	if len(entry.Runs) > 0 || len(w.ledger.Runs()) > 0 {
		if err := w.load(ctx); err != nil {
			return err
		}
	}
	t.read, t.sweep = false, false
	return nil
}

// secondRead returns when the ticket is to get in line for another read, because
// the last one may have come too early to show a change.
func (w *worker) secondRead() (at time.Time, due bool) {
	return w.unsettled.Add(w.Config.ClickUp.Settle), !w.unsettled.IsZero() && !w.inLine
}

// readClass returns how urgent the read is: as the most urgent of its turns says.
func (w *worker) readClass() clickup.Class {
	if !w.todo.read && !w.todo.wake && w.Client.Spare() {
		return clickup.Sweep
	}
	if len(w.todo.turns) == 0 {
		return clickup.Read
	}
	return slices.MinFunc(w.todo.turns, func(a, b *turn) int { return cmp.Compare(a.class, b.class) }).class
}
