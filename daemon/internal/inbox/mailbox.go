package inbox

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"docket/clickup"
	"docket/daemon/internal/home"
	"docket/daemon/internal/worker"
	"docket/internal/times"
)

// How long a worker with no run keeps what it has read, and what is costly to read.
const (
	keepIdle   = time.Hour
	keepCostly = 7 * 24 * time.Hour
)

// mailbox is the mail of one ticket. The inbox's mutex guards all but the worker, which
// belongs to the mailbox's goroutine.
type mailbox struct {
	ticket string
	worker *worker.Worker
	alarm  *time.Timer

	unread     *delivery
	interrupt  context.CancelFunc  // of the try under way; nil while there is no goroutine
	hurry      func(clickup.Class) // likewise; it lets the try's requests go first
	unreadOwed time.Time           // the last walk before the oldest unread mail
	owed       time.Time           // likewise, with the mail that the worker has yet to finish
	owedSince  time.Time
	expires    time.Time // when the worker may be dropped, if it has nothing to do

	hearing worker.Hearing // as of its last try
	quiet   time.Time      // since when its runs have asked nothing, or zero if one does
	stopped bool           // A run has stopped that was at work for long enough to be sent a !cancel.
}

// delivery is mail, and those who wait for the worker's try with it.
type delivery struct {
	mail     worker.Mail
	receipts []chan<- error // each is told once how it went
	turns    []*turn
}

// class returns how urgent the reads are: as the most urgent of the turns says.
func (d delivery) class() clickup.Class {
	if len(d.turns) == 0 {
		return clickup.Read
	}
	return slices.MinFunc(d.turns, func(a, b *turn) int { return a.class.Compare(b.class) }).class
}

// deliver puts mail that came after a walk into a ticket's mailbox, and starts its
// goroutine if it has none. The caller holds the mutex.
func (in *Inbox) deliver(ticket string, d delivery, walked time.Time) {
	if in.closed {
		return
	}
	b := in.boxes[ticket]
	if b == nil {
		b = &mailbox{ticket: ticket, worker: in.opt.NewWorker(ticket)}
		b.alarm = time.AfterFunc(time.Hour, func() { in.Send(ticket, worker.Mail{}) })
		b.alarm.Stop()
		in.boxes[ticket] = b
	}
	b.unread = cmp.Or(b.unread, &delivery{})
	b.unread.mail.Add(d.mail)
	b.unread.receipts = append(b.unread.receipts, d.receipts...)
	b.unread.turns = append(b.unread.turns, d.turns...)
	if b.owed.IsZero() {
		b.owedSince = time.Now()
	}
	b.unreadOwed, b.owed = times.Earlier(b.unreadOwed, walked), times.Earlier(b.owed, walked)
	if b.interrupt == nil {
		b.interrupt, b.hurry = func() {}, func(clickup.Class) {}
		in.wg.Go(func() { in.work(b) })
	}
	b.hurry(d.class()) // The worker cannot read while its record waits for quota.
}

// withHurry returns the context of a try, and what hurries it for mail of an urgent class.
func withHurry(ctx context.Context) (context.Context, func(clickup.Class)) {
	ctx, answer := clickup.WithHurry(ctx, clickup.Answer)
	ctx, recheck := clickup.WithHurry(ctx, clickup.Recheck)
	return ctx, func(class clickup.Class) {
		switch class {
		case clickup.Answer:
			answer()
		case clickup.Recheck:
			recheck()
		default:
		}
	}
}

// work has a worker deal with its mail until there is none.
func (in *Inbox) work(b *mailbox) {
	for ctx, d := in.collect(b); d != nil; ctx, d = in.collect(b) {
		err := b.worker.Work(ctx, d.mail, d.class())
		if in.term.Err() != nil {
			continue
		}
		for _, receipt := range d.receipts {
			receipt <- err
		}
		in.noteHearing(b, b.worker.Hearing())
		in.finish(b, b.worker.Progress(), err == nil || errors.Is(err, worker.ErrGone), d.turns)
	}
}

// collect takes the unread mail for a try. If there is none, the goroutine must end.
func (in *Inbox) collect(b *mailbox) (ctx context.Context, d *delivery) {
	in.mu.Lock()
	defer in.mu.Unlock()
	b.interrupt()
	if b.unread == nil || in.term.Err() != nil {
		b.interrupt, b.hurry = nil, nil
		return nil, nil
	}
	ctx, b.interrupt = context.WithCancel(in.term)
	ctx, b.hurry = withHurry(ctx)
	d, b.unread, b.unreadOwed = b.unread, nil, time.Time{}
	b.hurry(d.class())
	return ctx, d
}

// finish lets go of the watermark if all is done, sets the alarm, and ends the turns.
func (in *Inbox) finish(b *mailbox, p worker.Progress, done bool, turns []*turn) {
	in.mu.Lock()
	defer in.mu.Unlock()
	switch h := in.opt.Home; {
	case !done && b.hearing.Read.IsZero() && h.Entry(b.ticket).Open():
		// It may be out of reach. No walk has then shown what came while docket was down.
		in.lag(b.ticket, h.Watermark())
	case done && p.Behind:
		in.lag(b.ticket, b.owed)
	case done:
		recent := p.Done.After(h.Horizon(home.Entry{})) // or the next save would drop it again
		h.Update(b.ticket, func(e *home.Entry) {
			if !e.Owed.IsZero() {
				e.Owed = b.unreadOwed // What has come during a long try still lags behind.
			}
			if e.Open() && recent {
				e.Done = times.Later(e.Done, p.Done) // so a restart need not read a waiting ticket
			}
		})
	}
	if done {
		b.owed, b.owedSince = b.unreadOwed, time.Now()
	}
	// What the worker wrote has settled by then, so a new one reads the same.
	b.expires = time.Now().Add(max(keepIdle, 2*in.opt.Timing.Overlap))
	if p.Costly {
		b.expires = time.Now().Add(keepCostly)
	}
	b.alarm.Stop()
	if p.Next > 0 && !in.closed {
		b.alarm.Reset(p.Next)
	}
	if p.Hurry > 0 {
		time.AfterFunc(p.Hurry, func() { in.hurry(b) })
	}
	in.queue.end(turns)
}

// hurry lets the requests of the try under way, if there is one, go as answers.
func (in *Inbox) hurry(b *mailbox) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if b.hurry != nil {
		b.hurry(clickup.Answer)
	}
}

// lag gives a ticket a watermark of its own, unless it has one.
func (in *Inbox) lag(ticket string, watermark time.Time) {
	in.opt.Home.Update(ticket, func(e *home.Entry) { e.Owed = cmp.Or(e.Owed, watermark) })
}

// evict drops the workers that have long had nothing to do.
func (in *Inbox) evict() {
	in.mu.Lock()
	defer in.mu.Unlock()
	for ticket, b := range in.boxes {
		if b.interrupt != nil || !b.owed.IsZero() || time.Now().Before(b.expires) {
			continue
		}
		if e := in.opt.Home.Entry(ticket); len(e.Runs) == 0 && e.Owed.IsZero() {
			b.alarm.Stop()
			delete(in.boxes, ticket)
		}
	}
}
