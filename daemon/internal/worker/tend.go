package worker

import (
	"cmp"
	"context"
	"slices"
	"time"

	"docket/daemon/internal/home"
	"docket/daemon/internal/watch"
	"docket/internal/retry"
	"docket/playbooks/run"
)

const (
	// A ticket is swept every few polls right after its run wrote, and ever less
	// often as that gets older.
	pollsPerSweep = 3
	agePerSweep   = 60
	slowestSweep  = 5 * time.Minute

	pollsPerBusySweep = 12

	// A question is most likely answered while it is fresh.
	fresh = 10 * time.Minute

	// How long a worker with no run keeps what it has read, and what is long to read.
	keepIdle = time.Hour
	keepLong = 7 * 24 * time.Hour
)

// Tend does the pool's chores, once in every poll, until ctx ends: it opens the
// locks once all that happened while docket was down is known, sweeps tickets for
// threaded replies, and lets go of idle workers.
func (p *Pool) Tend(ctx context.Context) {
	swept := map[string]time.Time{}
	caughtUp, start := false, p.Home.Watermark()
	for round := 0; retry.Sleep(ctx, p.Config.ClickUp.Poll) == nil; round++ {
		p.readStrays(ctx)
		if !caughtUp && p.Recorded().After(start) {
			caughtUp = true
			if !p.Home.Settings().Grants {
				p.Home.Set(func(s *home.Settings) { s.Grants = true })
				p.desk.Open()
			}
			close(p.caughtUp)
		}
		select {
		case <-p.Home.Spoken():
			p.send(p.Home.Task.ID, mail{read: true})
		default:
		}
		p.unblock()
		p.sweep(swept, round)
		if round%100 == 99 {
			p.evict(swept)
		}
	}
}

// CaughtUp is closed once all that happened while docket was down is known.
func (p *Pool) CaughtUp() <-chan struct{} { return p.caughtUp }

// listening returns when a run on the ticket that takes commands last wrote.
func listening(e home.Entry) (latest time.Time, ok bool) {
	for _, l := range e.Runs {
		superseded := slices.ContainsFunc(e.Runs, func(o home.Listing) bool { return o.Playbook == l.Playbook && o.Number > l.Number })
		if !l.State.Ended() || l.State == run.Failed && !superseded {
			latest, ok = watch.Later(latest, l.Written), true
		}
	}
	return latest, ok
}

// sweep has some tickets read for threaded replies. Without spare quota it is only
// one now and then.
func (p *Pool) sweep(swept map[string]time.Time, round int) {
	spare := p.Client.Spare()
	if !spare && round%pollsPerBusySweep != 0 {
		return
	}
	for _, ticket := range p.dueSweeps(swept, round) {
		swept[ticket] = time.Now()
		if p.enqueue(ticket, mail{sweep: true}, time.Time{}); !spare {
			return
		}
	}
}

// dueSweeps returns the tickets to sweep in one round: the two with a fresh record
// that have waited longest, and in every third round one of the others.
func (p *Pool) dueSweeps(swept map[string]time.Time, round int) []string {
	type due struct {
		ticket string
		idle   time.Duration
	}
	var hot, cold []due
	now := p.Client.Now()
	for ticket, e := range p.Home.Listed() {
		written, listens := listening(e)
		age := now.Sub(written)
		d := due{ticket, min(time.Since(swept[ticket]), age)}
		switch {
		case !listens || d.idle < max(pollsPerSweep*p.Config.ClickUp.Poll, min(age/agePerSweep, slowestSweep)):
		case age < fresh:
			hot = append(hot, d)
		case round%3 == 0:
			cold = append(cold, d)
		}
	}
	longest := func(n int, of []due) (tickets []string) {
		slices.SortFunc(of, func(a, b due) int { return cmp.Or(cmp.Compare(b.idle, a.idle), cmp.Compare(a.ticket, b.ticket)) })
		for _, d := range of[:min(n, len(of))] {
			tickets = append(tickets, d.ticket)
		}
		return tickets
	}
	return append(longest(2, hot), longest(1, cold)...)
}

// evict drops the workers that have long had nothing to do. What they wrote has
// settled by then, so a new one reads the same.
func (p *Pool) evict(swept map[string]time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for id, w := range p.workers {
		if w.busy || !w.owed.IsZero() {
			continue
		}
		e, keep := p.Home.Entry(id), max(keepIdle, 2*p.Config.ClickUp.Overlap)
		if w.ledger.Long() {
			keep = keepLong
		}
		if len(e.Runs) == 0 && e.Owed.IsZero() && time.Since(w.used) > keep {
			w.alarm.Stop()
			delete(p.workers, id)
			delete(swept, id)
		}
	}
}
