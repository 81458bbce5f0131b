// Package inbox decides which ticket is read when.
//
// The poll, the sweeps, schedules, chats and effects all send mail to an [Inbox]. It
// keeps a mailbox and a worker for each ticket that is in use, and runs one goroutine
// for a mailbox while that has mail. Mail that costs a read first waits in a queue for
// its turn. Until a worker has dealt with its mail, the inbox holds the watermark
// back, so that a successor would find the same work.
//
// Nothing here waits on one ticket. One that is stuck gets a watermark of its own, and
// one that keeps failing is set aside and only tried now and then.
package inbox

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/daemon/config"
	"docket/daemon/internal/admit"
	"docket/daemon/internal/catalog"
	"docket/daemon/internal/home"
	"docket/daemon/internal/metrics"
	"docket/daemon/internal/scope"
	"docket/daemon/internal/watch"
	"docket/daemon/internal/worker"
	"docket/internal/times"
)

// Options is what an inbox works with during one term.
type Options struct {
	Timing  config.ClickUp
	Log     *zap.Logger
	Client  *clickup.Client
	Home    *home.Home
	Catalog *catalog.Catalog
	Scope   *scope.Scope
	Slots   *admit.Slots
	Monitor *metrics.Monitor

	NewWorker func(ticket string) *worker.Worker
}

// Inbox is the mail of all tickets during one term. It is safe for concurrent use.
type Inbox struct {
	opt    Options
	term   context.Context // mail arrives from timers and callbacks, which have none
	wg     sync.WaitGroup
	strays *strays

	mu        sync.Mutex
	boxes     map[string]*mailbox
	queue     *queue
	following map[string][]string // by ticket, the tickets whose closing it wants mail of
	aside     map[string]bool
	walked    time.Time
	closed    bool

	repliesShow bool // The poll has shown the last threaded reply that could tell.
}

// New returns an inbox that works until ctx ends.
func New(ctx context.Context, o Options) *Inbox {
	in := &Inbox{
		opt: o, term: ctx, walked: o.Home.Watermark(), strays: newStrays(o.Home, o.Log),
		boxes: map[string]*mailbox{}, following: map[string][]string{}, aside: map[string]bool{},
	}
	in.queue = newQueue(o.Client.Limit, o.Slots.Free, func(w *waiter, t *turn) {
		in.deliver(w.ticket, delivery{mail: w.mail, turns: []*turn{t}}, w.owed)
	})
	return in
}

// Offer hands a row to its ticket's worker, if there is anything to do about it.
func (in *Inbox) Offer(row watch.Row) bool {
	if row.Status.Type == clickup.StatusClosed {
		in.tellFollowers(row.ID)
	}
	h := in.opt.Home
	entry := h.Entry(row.ID)
	if row.ID != h.Task.ID && len(entry.Runs) == 0 && len(in.opt.Scope.Of(row.Task)) == 0 {
		in.strays.note(row, in.LastWalk())
		return false
	}
	recent := !row.Updated.Before(h.Horizon(entry)) && !row.Updated.Before(h.Bus.Term().Installed)
	unread := row.Fresh && recent && row.Updated.After(entry.Done)
	row.Echo = unread && h.Bus.Echo(row.ID, row.Updated)
	switch {
	case unread && !row.Echo:
		in.Enqueue(row.ID, worker.Mail{Rows: []watch.Row{row}, Likely: row.Likely}, row.Updated)
	case unread && row.Bare && row.ID == h.Task.ID && h.RenewedAt(row.Updated):
		// The renewal has read what came before it, and the next will read the rest.
	case unread && row.Bare && entry.AtWork():
		in.holdEcho(row)
	case unread && in.takeLastEcho(row):
	case unread || len(in.opt.Catalog.Compare(row, entry, nil).Changed) > 0:
		in.Enqueue(row.ID, worker.Mail{Rows: []watch.Row{row}}, time.Time{})
	}
	return true
}

// hiddenFor is how long our own writes may hide a comment for a run at work, at most.
const hiddenFor = 10 * time.Second

// holdEcho has the echo of a run at work read as late as a comment that it hides allows.
// The run will write again, and one read serves for all the writes before it.
func (in *Inbox) holdEcho(row watch.Row) {
	poll, m := in.opt.Timing.Poll, worker.Mail{Rows: []watch.Row{row}}
	in.mu.Lock()
	defer in.mu.Unlock()
	var typed time.Time // No comment from before then can be hidden.
	if b := in.boxes[row.ID]; b != nil {
		typed = b.hearing.Read
	}
	if typed.After(row.Updated) {
		in.deliver(row.ID, delivery{mail: m}, in.walked) // It costs no read.
		return
	}
	if !in.opt.Client.Busy() {
		typed = times.Later(typed, row.Read.Add(-poll))
	}
	w := in.queue.hold(row.ID, m, in.walked)
	time.AfterFunc(typed.Add(min(hiddenFor, 4*poll)).Sub(row.Read), func() {
		open := in.opt.Home.Entry(row.ID).Open()
		in.mu.Lock()
		defer in.mu.Unlock()
		in.queue.release(w, open)
	})
}

// takeLastEcho has a ticket read soon, if the write that ended its run's work may hide a
// !cancel, and reports whether it did. After a short run, that is not worth the request.
func (in *Inbox) takeLastEcho(row watch.Row) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	b := in.boxes[row.ID]
	if b == nil || !b.stopped {
		return false
	}
	b.stopped = false
	in.queue.release(in.queue.hold(row.ID, worker.Mail{Rows: []watch.Row{row}}, in.walked), true)
	return true
}

// Walked notes that every change before t has been offered.
func (in *Inbox) Walked(t time.Time) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.walked = t
}

// LastWalk returns the latest time that [Inbox.Walked] was given.
func (in *Inbox) LastWalk() time.Time {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.walked
}

// Enqueue sends mail when the ticket's turn to be read has come, which is at once unless
// there is a backlog. Changed is when somebody changed the ticket, or zero if there is
// no sign that anybody did.
func (in *Inbox) Enqueue(ticket string, m worker.Mail, changed time.Time) {
	open := in.opt.Home.Entry(ticket).Open() || ticket == in.opt.Home.Task.ID
	in.mu.Lock()
	defer in.mu.Unlock()
	in.queue.join(ticket, m, in.walked, open, changed)
}

// Send delivers mail to a ticket's worker at once.
func (in *Inbox) Send(ticket string, m worker.Mail) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.deliver(ticket, delivery{mail: m}, in.walked)
}

// Wake lets a ticket's runs look again.
func (in *Inbox) Wake(ticket string) { in.Send(ticket, worker.Mail{Wake: true}) }

// Follow says which tickets' closing a ticket wants mail of, in place of any before.
func (in *Inbox) Follow(ticket string, others []string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.following[ticket] = others
	if len(others) == 0 {
		delete(in.following, ticket)
	}
}

func (in *Inbox) tellFollowers(closed string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for ticket, others := range in.following {
		if slices.Contains(others, closed) {
			in.deliver(ticket, delivery{mail: worker.Mail{Closed: []string{closed}}}, in.walked)
		}
	}
}

// SetAside says whether a ticket keeps failing, and returns how many do.
func (in *Inbox) SetAside(ticket string, aside bool) int {
	in.opt.Slots.SetAside(ticket, aside)
	in.mu.Lock()
	defer in.mu.Unlock()
	in.aside[ticket] = true
	if !aside {
		delete(in.aside, ticket)
	}
	in.opt.Monitor.SetAside(len(in.aside))
	return len(in.aside)
}

// Aside returns the tickets that are set aside.
func (in *Inbox) Aside() map[string]bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return maps.Clone(in.aside)
}

// Recorded returns the start of the last walk whose findings are all on their
// tickets. A ticket that is stuck gets a watermark of its own instead, so that it
// does not hold back the others'.
func (in *Inbox) Recorded() time.Time {
	in.mu.Lock()
	defer in.mu.Unlock()
	mark := in.strays.hold(in.walked)
	for _, w := range in.queue.waiters {
		mark = times.Earlier(mark, w.owed)
	}
	for ticket, b := range in.boxes {
		switch {
		case b.owed.IsZero():
		case time.Since(b.owedSince) > in.opt.Timing.Overlap/2:
			in.lag(ticket, b.owed)
		default:
			mark = times.Earlier(mark, b.owed)
		}
	}
	return mark
}

// Wait returns when all workers and their effects have ended, after the inbox's
// context has.
func (in *Inbox) Wait() {
	in.mu.Lock()
	in.closed = true
	for _, b := range in.boxes {
		b.alarm.Stop()
	}
	in.mu.Unlock()
	in.wg.Wait()
	for _, b := range in.boxes {
		b.worker.Wait()
	}
}
