package inbox

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"docket/daemon/internal/home"
	"docket/daemon/internal/worker"
	"docket/internal/sorting"
	"docket/internal/times"
	"docket/playbooks/run"
)

const (
	// A ticket is swept every few polls right after its run wrote, and ever less
	// often as that gets older.
	pollsPerSweep = 3
	agePerSweep   = 60
	slowestSweep  = 5 * time.Minute

	// Runs that ask nothing go unread for at most a third of the time that this has lasted.
	pollsPerQuietSweep = 5
	quietPerSweep      = 3

	// While a step runs, a !cancel in a thread waits for at most so many polls.
	pollsPerRunningSweep = 30

	// Without spare quota, only one ticket is swept now and then.
	pollsPerBusySweep = 12

	// A question is most likely answered while it is fresh.
	fresh = 10 * time.Minute
)

// listening returns when a run on the ticket that takes commands last wrote.
func listening(e home.Entry) (latest time.Time, ok bool) {
	for _, l := range e.Runs {
		if !l.State.Ended() || l.State == run.Failed && !e.Superseded(l) {
			latest, ok = times.Later(latest, l.Written), true
		}
	}
	return latest, ok
}

func running(l home.Listing) bool { return l.State == run.Running && !l.Idle }

// noteHearing takes what a try has shown of how its ticket is heard.
func (in *Inbox) noteHearing(b *mailbox, h worker.Hearing) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if h.Read.After(b.hearing.Read) && b.unread != nil {
		b.unread.turns = in.queue.endEchoes(b.unread.turns)
		in.queue.call(&in.queue.echoes)
	}
	now := in.opt.Client.Now()
	b.hearing, b.quiet = h, cmp.Or(b.quiet, now)
	if !h.Quiet {
		b.stopped = b.stopped || now.Sub(b.quiet) >= hiddenFor
		b.quiet = time.Time{}
	}
	if h.Replies != worker.RepliesUnknown {
		in.repliesShow = h.Replies == worker.RepliesShow
	}
}

// A listener is a ticket with a run that takes commands.
type listener struct {
	ticket  string
	written time.Time // by such a run, last
	read    time.Time // its newest comments, last
	quiet   time.Time // since when its runs have asked nothing, or zero if one does
	running bool      // a step of one of them is running
	polled  bool      // the poll shows all that its runs wait for
}

// listeners appends to all those of the listed tickets that may need a sweep.
func (in *Inbox) listeners(all []listener) []listener {
	in.mu.Lock()
	defer in.mu.Unlock()
	for ticket, e := range in.opt.Home.EachListed {
		written, listens := listening(e)
		if !listens || in.aside[ticket] {
			continue
		}
		l := listener{ticket: ticket, written: written, running: slices.ContainsFunc(e.Runs, running)}
		if b := in.boxes[ticket]; b != nil && !b.hearing.Fetches {
			l.read, l.quiet, l.polled = b.hearing.Read, b.quiet, in.repliesShow
		}
		all = append(all, l)
	}
	return all
}

// sweeper chooses the tickets to read for what no poll may show: threaded replies, and
// that a record or the ticket itself has been deleted.
type sweeper struct {
	poll  time.Duration
	swept map[string]time.Time // when each last was
}

// overdue reports whether a ticket needs a sweep, and for how long it has had none.
func (s sweeper) overdue(l listener, now time.Time) (idle time.Duration, due bool) {
	if l.quiet.IsZero() {
		age := now.Sub(l.written)
		// The first sweep is due a round early. The clock wavers, which must not cost a round.
		idle = min(age+s.poll, now.Add(s.poll/2).Sub(s.swept[l.ticket]))
		return idle, idle >= slowestSweep || !l.polled && idle >= s.shorten(l, max(pollsPerSweep*s.poll, age/agePerSweep))
	}
	// Any read shows the replies to the newest comments, so only older ones need a sweep.
	swept := times.Later(s.swept[l.ticket], l.quiet)
	idle = now.Sub(times.Later(swept, l.read))
	pause := max(pollsPerQuietSweep*s.poll, now.Sub(l.quiet)/quietPerSweep)
	return idle, now.Sub(swept) >= slowestSweep || !l.polled && idle >= s.shorten(l, pause)
}

// shorten returns the pause between two sweeps, which has a bound while a step runs.
func (s sweeper) shorten(l listener, pause time.Duration) time.Duration {
	if l.running {
		return min(pause, pollsPerRunningSweep*s.poll)
	}
	return pause
}

// due returns the tickets to sweep in one round: the two with a fresh record or a running
// step that have waited longest, and in every third round one of the others.
func (s sweeper) due(all []listener, now time.Time, round int, spare bool) (tickets []string) {
	type due struct {
		ticket string
		idle   time.Duration
	}
	var hot, cold []due
	for _, l := range all {
		switch idle, overdue := s.overdue(l, now); {
		case !overdue:
		case l.running || now.Sub(l.written) < fresh:
			hot = append(hot, due{l.ticket, idle})
		case round%3 == 0:
			cold = append(cold, due{l.ticket, idle})
		}
	}
	longest := func(n int, of []due) []due {
		sorting.Sort(of, func(a, b due) int {
			return cmp.Or(cmp.Compare(b.idle, a.idle), cmp.Compare(a.ticket, b.ticket))
		})
		return of[:min(n, len(of))]
	}
	for _, d := range slices.Concat(longest(2, hot), longest(1, cold)) {
		if spare || len(tickets) == 0 {
			tickets, s.swept[d.ticket] = append(tickets, d.ticket), now
		}
	}
	if len(s.swept) > 2*len(all) {
		kept := map[string]bool{}
		for _, l := range all {
			kept[l.ticket] = true
		}
		maps.DeleteFunc(s.swept, func(ticket string, _ time.Time) bool { return !kept[ticket] })
	}
	return tickets
}
