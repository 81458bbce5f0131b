// Package watch finds out what has changed.
//
// ClickUp has no history, so a change is the difference between a ticket as it
// is and as docket knew it. A [Poller] delivers tickets as they are. A [Lens]
// reduces a ticket to the little that one trigger cares about, its mark, and
// tells whether the step from one mark to the next is an event. Marks are all
// that the checkpoint has to hold.
package watch

import (
	"context"
	"hash/maphash"
	"sync"
	"time"
	"unique"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/internal/retry"
	"docket/internal/times"
	"docket/statebus"
)

const (
	// ticksPerWalk is how many polls pass between two walks over the overlap.
	ticksPerWalk = 20
	// ticksPerScan is how many pass between two pages of the scan.
	ticksPerScan = 40
	// pageSize is how many tickets ClickUp lists for one request.
	pageSize = 100
	// busyShare is what the tick takes of the quota while other requests wait, in per cent.
	busyShare = 6
	// pagesPerGlance is how many pages a tick that is behind reads between two of the newest.
	pagesPerGlance = 12
)

// Row is a ticket as one read showed it.
type Row struct {
	clickup.Task
	Read  time.Time // when the read ended
	Fresh bool      // no row with this date_updated has been delivered before
	Was   string    // its status in the row before, if there was one

	// These are hints for what to read first, and never a reason not to read.
	Bare   bool // its date has moved since the row before, and nothing else has
	Likely bool // a comment is its likeliest cause
	Echo   bool // its date looks like that of our own write; the sink sets it
}

// Sink takes what a poller finds. Its methods must not block.
type Sink interface {
	// Offer takes a row, and reports whether the ticket is of interest.
	Offer(Row) bool
	// Walked says that every change that ClickUp's index held at the given time
	// has been offered.
	Walked(time.Time)
}

// Poller reads changed tickets. It asks for those of the whole workspace, and
// leaves the choice to its sink: that finds tickets that are only shared into a
// watched list, and follows those that leave one, at the same cost.
type Poller struct {
	Client                *clickup.Client
	Log                   *zap.Logger
	Sink                  Sink
	Polled                func() // called after each page of a tick
	Poll, Settle, Overlap time.Duration

	mu   sync.Mutex
	last map[key]glimpse
}

// key stands for a ticket's id, in a quarter of the memory.
type key uint64

var keySeed = maphash.MakeSeed()

func keyOf(ticket string) key { return key(maphash.String(keySeed, ticket)) }

// glimpse is the little that the poller remembers of a ticket's last row.
type glimpse struct {
	updated, read int64 // in milliseconds since 1970
	status        unique.Handle[string]
	traits        trait // their sum
}

// Tick reads the latest changes at every poll, until ctx ends. That is one request,
// unless more than a page of tickets has changed.
func (p *Poller) Tick(ctx context.Context) {
	ctx = clickup.WithClass(ctx, clickup.Poll)
	lag := max(p.Settle, time.Second)
	// The first page reaches back over the start-up, which waits Settle, so that what was
	// typed meanwhile need not wait for a long first walk. Further pages are the walk's.
	first := p.Client.Now().Add(-lag)
	cursor := first.Add(-2 * p.Settle)
	p.repeat(ctx, p.Poll, p.busyPoll, func() error {
		for n, more := 1, true; more; n++ {
			if n%pagesPerGlance == 0 { // What was just typed does not wait for a bulk edit's pages.
				if _, err := p.page(ctx, clickup.Query{Since: cursor, Latest: true}, false); err != nil {
					return err
				}
			}
			began := p.Client.Now()
			page, err := p.page(ctx, clickup.Query{Since: cursor}, n == 1 && p.Client.Busy())
			if err != nil {
				return err
			}
			next := began.Add(-lag)
			if more = !page.Last && len(page.Tasks) > 0; more {
				// If the whole page has one date, the rest of it is left to the walk.
				next = times.Later(page.Next, times.Later(first, cursor.Add(time.Millisecond)))
			}
			cursor = times.Later(cursor, next)
		}
		return nil
	})
}

// page reads and offers one page of a tick.
func (p *Poller) page(ctx context.Context, q clickup.Query, urgent bool) (clickup.Page, error) {
	ctx, hurry := clickup.WithHurry(ctx, clickup.Answer)
	if urgent {
		hurry()
	}
	page, err := p.Client.Tasks(ctx, q)
	if err == nil {
		p.offer(page.Tasks)
		p.Polled()
	}
	return page, err
}

// busyPoll returns the time between two ticks while other requests wait. Finding more work
// is no use then, but a !cancel is, so such a tick is rare and goes first.
func (p *Poller) busyPoll() time.Duration {
	return max(2*p.Poll, time.Minute*100/time.Duration(busyShare*p.Client.Limit()))
}

// Walk reads all changes since the watermark, and from then on the overlap about
// once a minute, until ctx ends. That finds what the index listed late.
func (p *Poller) Walk(ctx context.Context, watermark time.Time) {
	class := clickup.Read // The first walk finds what was typed for open runs while docket was down.
	period := ticksPerWalk * p.Poll
	p.repeat(ctx, period, func() time.Duration { return 2 * period }, func() error {
		began := p.Client.Now()
		q := clickup.Query{Since: watermark.Add(-p.Overlap), Odd: p.odd}
		q.Again = retry.Background.Again(ctx, statebus.LogPassing(p.Log))
		var page []clickup.Task
		for t, err := range p.Client.Walk(clickup.WithClass(ctx, class), q) {
			if err != nil {
				p.offer(page)
				return err
			}
			if page = append(page, t); len(page) == pageSize {
				p.offer(page)
				page = nil
			}
		}
		p.offer(page)
		class = clickup.Intake
		watermark = times.Later(watermark, began)
		p.Sink.Walked(watermark)
		return nil
	})
}

// Scan goes slowly through the open tickets of some lists, over and over, until
// ctx ends. That finds the changes that leave date_updated alone.
func (p *Poller) Scan(ctx context.Context, lists func() []clickup.List) {
	ctx = clickup.WithClass(ctx, clickup.Scan)
	pause := ticksPerScan * p.Poll
	p.repeat(ctx, p.Poll, p.busyPoll, func() error {
		for _, list := range lists() {
			if err := retry.Sleep(ctx, pause); err != nil {
				return err
			}
			n := 0
			q := clickup.Query{Lists: []string{list.ID}, Shared: true, Open: true}
			q.Again = retry.Background.Again(ctx, statebus.LogPassing(p.Log))
			for t, err := range p.Client.Walk(ctx, q) {
				if err != nil {
					p.Log.Warn("scan failed", zap.String("list", list.ID), zap.Error(err))
					break
				}
				p.offer([]clickup.Task{t})
				if n++; n%pageSize == 0 && retry.Sleep(ctx, pause) != nil {
					return ctx.Err()
				}
			}
		}
		return nil
	})
}

// repeat calls f once in every period, or in the longer one while the quota is short, and
// sooner or later than that as it fails.
func (p *Poller) repeat(ctx context.Context, period time.Duration, longer func() time.Duration, f func() error) {
	for failures := 0; ctx.Err() == nil; {
		next := time.Now().Add(period)
		if p.Client.Busy() {
			next = time.Now().Add(longer())
		}
		if err := f(); err == nil {
			failures = 0
		} else if ctx.Err() == nil {
			failures++
			p.Log.Warn("poll failed", zap.Error(err))
			next = time.Now().Add(max(p.Poll, retry.Delay(failures)))
		}
		_ = retry.Sleep(ctx, time.Until(next)) // the loop looks at ctx
	}
}

func (p *Poller) odd(err error) { p.Log.Warn("skipped a ticket that cannot be read", zap.Error(err)) }

// offer hands the sink some tickets that ClickUp has listed together.
func (p *Poller) offer(page []clickup.Task) {
	p.mu.Lock()
	defer p.mu.Unlock()
	read := p.Client.Now()
	var rows []Row
	var traits [][]trait
	for _, t := range page {
		last, known := p.last[keyOf(t.ID)]
		if t.Updated.UnixMilli() < last.updated {
			continue
		}
		row, shown := Row{Task: t, Read: read, Fresh: t.Updated.UnixMilli() > last.updated}, traitsOf(t)
		if known {
			row.Was, row.Bare = last.status.Value(), row.Fresh && sum(shown) == last.traits
		}
		rows, traits = append(rows, row), append(traits, shown)
	}
	guessComments(rows, traits)
	if p.last == nil {
		p.last = map[key]glimpse{}
	}
	for i, row := range rows {
		if p.Sink.Offer(row) {
			p.last[keyOf(row.ID)] = glimpse{row.Updated.UnixMilli(), read.UnixMilli(), unique.Make(row.Status.Name), sum(traits[i])}
		}
	}
}
