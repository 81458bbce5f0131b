// Package worker answers a ticket's commands and advances its runs.
//
// A [Pool] has one worker for each ticket that is in use. Whatever concerns a
// ticket becomes mail for its worker: a changed row, the result of an effect, a
// deadline, a sweep. One goroutine at a time reads that mail, and it alone
// touches the ticket's records. Effects run beside it, so a !cancel is heard
// during a step. A worker with no mail has no goroutine.
//
// A worker writes first and acts second. It forgets a piece of mail only when
// all that follows from it is on the ticket, and until then it holds the
// watermark back, so that a successor would find the same work.
package worker

import (
	"context"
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
	"docket/daemon/internal/people"
	"docket/daemon/internal/scope"
	"docket/daemon/internal/watch"
	"docket/internal/retry"
	"docket/playbooks/run"
	"docket/statebus"
)

// Env is what workers work with during one term.
type Env struct {
	Config  *config.Config
	Log     *zap.Logger
	Client  *clickup.Client
	Home    *home.Home
	Catalog *catalog.Catalog
	Scope   *scope.Scope
	People  *people.Directory
	Redact  func(string) string
	Monitor *metrics.Monitor

	Performer run.Performer // for all effects but those on tickets and chats
	Chats     Chats         // nil without Teams
	Forget    func(run string)
	Depose    func(error) // ends the term
}

// Pool is the workers of one term. It is safe for concurrent use.
type Pool struct {
	Env
	Purse *admit.Purse
	term  context.Context //nolint:containedctx // mail arrives from timers and callbacks, which have none
	desk  *admit.Desk
	wg    sync.WaitGroup

	caughtUp chan struct{}

	mu      sync.Mutex
	workers map[string]*worker
	queue   queue
	awaited map[string]map[string]bool // by ticket, the tickets that wait for it to close
	walked  time.Time
	strays  strays
	closed  bool
}

// NewPool returns a pool that works until ctx ends.
func NewPool(ctx context.Context, env Env) *Pool {
	p := &Pool{Env: env, term: ctx, workers: map[string]*worker{}, awaited: map[string]map[string]bool{}, walked: env.Home.Watermark()}
	p.queue, p.caughtUp = newQueue(), make(chan struct{})
	wake := func(ticket string) { p.send(ticket, mail{wake: true}) }
	p.desk = admit.New(env.Config.MaxSteps, env.Home.Link, wake)
	p.Purse = admit.NewPurse(admit.Cap{
		Tokens: env.Config.MaxTokensPerDay, Cost: run.Dollars(env.Config.MaxCostUsdPerDay),
		Now: func() time.Time { return env.Client.Now().In(env.Config.Timezone) },
	}, env.Home.Settings().Spend, admit.PurseHooks{
		Wake: wake, Notify: env.Home.Notify, Record: func(s admit.Spend) { env.Home.Set(func(to *home.Settings) { to.Spend = s }) },
	})
	p.strays.since = p.walked
	return p
}

// Start takes up what the checkpoint lists: running tickets at once, and waiting
// ones at their deadlines. The home comes first, since it may hold a !pause.
func (p *Pool) Start(ctx context.Context) error {
	p.desk.Pause(p.Home.Settings().Paused)
	listed := p.Home.Listed()
	for ticket, e := range listed {
		for _, l := range e.Runs {
			p.desk.Update(admit.Claimant{Run: l.ID, Number: l.Number, Ticket: ticket}, admit.Standing{Lock: l.Lock})
		}
	}
	if _, err := retry.Get(ctx, retry.Background, statebus.LogPassing(p.Log), func() (struct{}, error) {
		return struct{}{}, p.await(ctx, p.Home.Task.ID, mail{read: true})
	}); err != nil {
		return err
	}
	for ticket, e := range listed {
		busy := slices.ContainsFunc(e.Runs, func(l home.Listing) bool { return !l.State.Ended() && !l.Idle })
		p.send(ticket, mail{read: busy || !e.Owed.IsZero(), refetch: !e.Owed.IsZero()})
	}
	if p.Home.Settings().Grants {
		p.wg.Go(func() { p.openLocks(p.term, listed) })
	}
	return nil
}

// pollsToLineUp is how long locks wait after a start for the runs that were queued.
const pollsToLineUp = 5

// openLocks lets locks be granted once the queued runs stand in their lines again, so
// that the oldest is served first. It does not wait long for that.
func (p *Pool) openLocks(ctx context.Context, listed map[string]home.Entry) {
	ctx, cancel := context.WithTimeout(ctx, pollsToLineUp*p.Config.ClickUp.Poll)
	defer cancel()
	for ticket, e := range listed {
		if slices.ContainsFunc(e.Runs, func(l home.Listing) bool { return l.State == run.Queued }) {
			_ = p.await(ctx, ticket, mail{}) // a ticket that cannot be read loses its place
		}
	}
	p.desk.Open()
}

// Offer hands a row to its ticket's worker, if there is anything to do about it.
func (p *Pool) Offer(row watch.Row) bool {
	if row.Status.Type == clickup.StatusClosed {
		p.tellWaiters(row.ID)
	}
	entry := p.Home.Entry(row.ID)
	if row.ID != p.Home.Task.ID && len(entry.Runs) == 0 && len(p.Scope.Of(row.Task)) == 0 {
		p.noteStray(row)
		return false
	}
	recent := !row.Updated.Before(p.Home.Horizon(entry)) && !row.Updated.Before(p.Home.Bus.Term().Installed)
	switch unread := row.Fresh && recent && row.Updated.After(entry.Done); {
	case unread && !p.Home.Bus.Echo(row.ID, row.Updated):
		p.enqueue(row.ID, mail{rows: []watch.Row{row}}, row.Updated)
	case unread || len(p.compare(row, entry, nil).changed) > 0:
		p.enqueue(row.ID, mail{rows: []watch.Row{row}}, time.Time{})
	}
	return true
}

// Walked notes that every change before t has been offered.
func (p *Pool) Walked(t time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.walked = t
}

// Recorded returns the start of the last walk whose findings are all on their
// tickets. A ticket that is stuck gets a watermark of its own instead, so that it
// does not hold back the others'.
func (p *Pool) Recorded() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	mark := p.walked
	for _, at := range p.queue.places {
		mark = earlier(mark, at.owed)
	}
	if len(p.strays.unread) > 0 {
		mark = p.strays.since
	}
	for _, w := range p.workers {
		switch {
		case w.owed.IsZero():
		case time.Since(w.owedSince) > p.Config.ClickUp.Overlap/2:
			w.lag(w.owed)
		case w.owed.Before(mark):
			mark = w.owed
		}
	}
	return mark
}

// Drain lets no more steps start. The channel is closed once the results of the
// running ones are recorded.
func (p *Pool) Drain() <-chan struct{} { return p.desk.Drain() }

// Wait returns when all workers and their effects have ended, after the pool's
// context has.
func (p *Pool) Wait() {
	p.mu.Lock()
	p.closed = true
	for _, w := range p.workers {
		w.alarm.Stop()
	}
	p.mu.Unlock()
	p.wg.Wait()
}

// send delivers mail to a ticket's worker, and starts that if it is idle.
func (p *Pool) send(ticket string, m mail) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.deliver(ticket, m, p.walked)
}

// deliver is send for mail that came after a given walk. The caller holds the mutex.
func (p *Pool) deliver(ticket string, m mail, walked time.Time) {
	if p.closed {
		return
	}
	w := p.workers[ticket]
	if w == nil {
		w = newWorker(p, ticket)
		p.workers[ticket] = w
	}
	if w.owed.IsZero() {
		w.owedSince = time.Now()
	}
	w.inbox.add(m)
	w.unread, w.inboxOwed, w.owed = true, earlier(w.inboxOwed, walked), earlier(w.owed, walked)
	if !w.busy {
		w.busy = true
		p.wg.Go(func() { w.work(p.term) })
	}
}

// await sends mail, and waits until the worker has tried to deal with it.
func (p *Pool) await(ctx context.Context, ticket string, m mail) error {
	done := make(chan error, 1)
	m.receipts = append(m.receipts, done)
	p.send(ticket, m)
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// earlier returns the earlier of two times, or b if a is zero.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || b.Before(a) {
		return b
	}
	return a
}
