package worker

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/daemon/internal/home"
	"docket/daemon/internal/watch"
	"docket/internal/retry"
	"docket/statebus"
)

// worker owns one ticket.
type worker struct {
	*Pool
	id    string
	log   *zap.Logger
	alarm *time.Timer

	// The pool's mutex guards these.
	inbox     mail
	unread    bool      // the inbox holds something
	busy      bool      // a goroutine is reading it
	inboxOwed time.Time // the last walk before the oldest mail in the inbox
	owed      time.Time // likewise, with the mail that is being dealt with
	owedSince time.Time
	used      time.Time // when it last went idle

	// The rest belongs to that goroutine.
	todo      mail
	task      clickup.Task // the latest seen; its ID is empty until then
	ledger    *statebus.Ledger
	runs      []*live   // nil until the whole history is read
	suspect   time.Time // the newest record that did not verify when it was
	heard     time.Time // the last comment that a predecessor's triggers dealt with
	lastRow   time.Time // the date of the newest row that has come
	unsettled time.Time // a change whose comments a read may not have shown yet
	inLine    bool      // for the second read that this calls for
	trouble   trouble
	hush      hush
}

func newWorker(p *Pool, ticket string) *worker {
	w := &worker{Pool: p, id: ticket, log: p.Log.With(zap.String("ticket", ticket)), ledger: p.Home.Bus.Ledger(ticket)}
	w.heard = p.Home.Entry(ticket).Heard
	w.alarm = time.AfterFunc(time.Hour, func() { p.send(ticket, mail{}) })
	w.alarm.Stop()
	return w
}

// work deals with mail until there is none.
func (w *worker) work(ctx context.Context) {
	for w.collect(ctx) {
		turns := w.todo.turns
		err := w.try(ctx)
		if ctx.Err() != nil {
			continue
		}
		if err != nil {
			err = w.fail(err)
		} else {
			w.trouble.failures = 0
		}
		for _, receipt := range w.todo.receipts {
			receipt <- err
		}
		w.todo.receipts, w.todo.firings, w.todo.remarks, w.todo.queries, w.todo.turns = nil, nil, nil, nil, nil
		w.settleUp(err == nil, turns)
	}
}

// collect moves the inbox to todo. If it is empty, the worker goes idle.
func (w *worker) collect(ctx context.Context) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.unread || ctx.Err() != nil {
		w.busy, w.used = false, time.Now()
		return false
	}
	w.todo.add(w.inbox)
	w.inbox, w.unread, w.inboxOwed = mail{}, false, time.Time{}
	return true
}

// settleUp lets go of the watermark if all is done, sets the alarm, and ends its turns.
func (w *worker) settleUp(done bool, turns []*turn) {
	next := w.nextAlarm()
	w.mu.Lock()
	defer w.mu.Unlock()
	if done {
		if len(w.ledger.Inbox()) > 0 {
			w.lag(w.owed) // a comment waits for a run to end
		} else {
			recent := w.lastRow.After(w.Home.Horizon(home.Entry{})) // or the next save would drop it again
			w.Home.Update(w.id, func(e *home.Entry) {
				if e.Owed = (time.Time{}); e.Open() && w.unsettled.IsZero() && recent {
					e.Done = watch.Later(e.Done, w.lastRow) // so a restart need not read a waiting ticket
				}
			})
		}
		w.owed, w.owedSince = w.inboxOwed, time.Now()
	}
	if w.alarm.Stop(); next > 0 && !w.closed {
		w.alarm.Reset(next)
	}
	w.endTurns(turns)
}

// lag gives the ticket a watermark of its own, unless it has one.
func (w *worker) lag(watermark time.Time) {
	w.Home.Update(w.id, func(e *home.Entry) {
		if e.Owed.IsZero() {
			e.Owed = watermark
		}
	})
}

// nextAlarm returns how soon the worker has something to do without mail, or 0.
func (w *worker) nextAlarm() time.Duration {
	if w.trouble.failures > 0 {
		return retry.Delay(w.trouble.failures)
	}
	next := w.deadline()
	if reread, ok := w.secondRead(); ok {
		next = earlier(next, reread)
	}
	if next.IsZero() {
		return 0
	}
	return max(next.Sub(w.Client.Now()), w.Config.ClickUp.Poll/10)
}

// deadline returns the first deadline of the ticket's runs, read or not.
func (w *worker) deadline() time.Time {
	var first time.Time
	for _, l := range w.Home.Entry(w.id).Runs {
		if !l.Deadline.IsZero() {
			first = earlier(first, l.Deadline)
		}
	}
	return first
}

// try deals with todo, and takes each part out of it when that is done. Whatever
// is on one ticket, it cannot take the daemon down.
func (w *worker) try(ctx context.Context) (err error) {
	defer func() {
		if p := recover(); p != nil {
			w.log.Error("panic", zap.ByteString("stack", debug.Stack()))
			err = fmt.Errorf("a bug in docket: %v", p)
		}
	}()
	for _, stage := range []func(context.Context) error{
		w.takeRows, w.takeResults, w.takeActivities, w.read, w.mend, w.onCreated, w.hear, w.onChanges, w.onFirings, w.onRemarks, w.wakeRuns, w.hear, w.onQueries,
	} {
		if w.ledger.Future() {
			return errFuture
		}
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return nil
}

// takeRows brings the worker's view of the ticket up to date.
func (w *worker) takeRows(ctx context.Context) error {
	for _, row := range w.todo.rows {
		if w.lastRow = watch.Later(w.lastRow, row.Updated); !row.Updated.Before(w.task.Updated) {
			w.task, w.todo.wake = row.Task, true
		}
	}
	if w.todo.refetch {
		if err := w.fetch(ctx); err != nil {
			return err
		}
		w.todo.refetch = false
		w.todo.rows = append(w.todo.rows, w.row(w.task))
	}
	return nil
}

func (w *worker) fetch(ctx context.Context) error {
	t, err := w.Client.Task(ctx, w.id)
	if err == nil && !t.Updated.Before(w.task.Updated) {
		w.task = t
	}
	return err
}

// know makes sure that the worker has seen the ticket, as of the given date if
// ClickUp will show that.
func (w *worker) know(ctx context.Context, date time.Time) error {
	if w.task.ID != "" && !w.task.Updated.Before(date) {
		return nil
	}
	return w.fetch(ctx)
}
