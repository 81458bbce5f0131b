package inbox

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"docket/daemon/internal/home"
	"docket/daemon/internal/watch"
	"docket/playbooks/run"
)

const (
	// A ticket is swept every few polls right after its run wrote, and ever less
	// often as that gets older.
	pollsPerSweep = 3
	agePerSweep   = 60
	slowestSweep  = 5 * time.Minute

	// Without spare quota, only one ticket is swept now and then.
	pollsPerBusySweep = 12

	// A question is most likely answered while it is fresh.
	fresh = 10 * time.Minute
)

// listening returns when a run on the ticket that takes commands last wrote.
func listening(e home.Entry) (latest time.Time, ok bool) {
	for _, l := range e.Runs {
		if !l.State.Ended() || l.State == run.Failed && !e.Superseded(l) {
			latest, ok = watch.Later(latest, l.Written), true
		}
	}
	return latest, ok
}

// sweeper chooses the tickets to read for threaded replies, which no poll may show.
type sweeper struct {
	poll  time.Duration
	swept map[string]time.Time // when each last was
}

// due returns the tickets to sweep in one round: the two with a fresh record that have
// waited longest, and in every third round one of the others.
func (s sweeper) due(listed map[string]home.Entry, now time.Time, round int, spare bool) (tickets []string) {
	type due struct {
		ticket string
		idle   time.Duration
	}
	var hot, cold []due
	for ticket, e := range listed {
		written, listens := listening(e)
		age := now.Sub(written)
		d := due{ticket, min(time.Since(s.swept[ticket]), age)}
		switch {
		case !listens || d.idle < max(pollsPerSweep*s.poll, min(age/agePerSweep, slowestSweep)):
		case age < fresh:
			hot = append(hot, d)
		case round%3 == 0:
			cold = append(cold, d)
		}
	}
	longest := func(n int, of []due) []due {
		slices.SortFunc(of, func(a, b due) int {
			return cmp.Or(cmp.Compare(b.idle, a.idle), cmp.Compare(a.ticket, b.ticket))
		})
		return of[:min(n, len(of))]
	}
	for _, d := range slices.Concat(longest(2, hot), longest(1, cold)) {
		if spare || len(tickets) == 0 {
			tickets, s.swept[d.ticket] = append(tickets, d.ticket), time.Now()
		}
	}
	if len(s.swept) > 2*len(listed) {
		maps.DeleteFunc(s.swept, func(ticket string, _ time.Time) bool { return len(listed[ticket].Runs) == 0 })
	}
	return tickets
}
