package inbox

import (
	"slices"
	"sort"
	"time"

	"docket/clickup"
	"docket/daemon/internal/worker"
)

// A waiter is a ticket that waits to be read, with its mail. It may stand in
// several lines, and the first to reach it serves it.
type waiter struct {
	ticket string
	mail   worker.Mail
	owed   time.Time // the last walk before it was taken
	lines  []*line
	served bool
}

// A line orders the tickets that wait to be read, when more have changed than the
// quota allows. Turns go by turns to the one that has waited longest and to the one
// that somebody changed last. So what was just typed does not wait behind a bulk
// edit, and the bulk edit still gets done.
type line struct {
	class clickup.Class
	room  int // how many may have a turn at once, at 100 requests a minute

	longest []*waiter
	latest  []dated // by date
	flip    bool    // the next turn goes to the latest
	turns   map[*turn]bool
}

type dated struct {
	date   time.Time
	waiter *waiter
}

// A turn is a worker's leave to read. It lasts until the worker has tried.
type turn struct {
	line  *line
	class clickup.Class
}

// join puts p in the line, unless it is there. Changed is when somebody changed
// the ticket, or zero if there is no sign that anybody did.
func (l *line) join(p *waiter, changed time.Time) {
	if !slices.Contains(p.lines, l) {
		p.lines, l.longest = append(p.lines, l), append(l.longest, p)
	}
	if !changed.IsZero() {
		i := sort.Search(len(l.latest), func(i int) bool { return l.latest[i].date.After(changed) })
		l.latest = slices.Insert(l.latest, i, dated{changed, p})
	}
}

// next takes the waiter whose turn it is out of all lines, or returns nil.
func (l *line) next() *waiter {
	if l.empty() {
		return nil
	}
	p := l.longest[0]
	l.flip = !l.flip
	if l.flip && len(l.latest) > 0 {
		p = l.latest[len(l.latest)-1].waiter
	}
	p.served = true
	return p
}

// empty reports whether nobody waits, and drops the served waiters from the ends.
func (l *line) empty() bool {
	for len(l.longest) > 0 && l.longest[0].served {
		l.longest = l.longest[1:]
	}
	for len(l.latest) > 0 && l.latest[0].waiter.served {
		l.latest = l.latest[1:]
	}
	for len(l.latest) > 0 && l.latest[len(l.latest)-1].waiter.served {
		l.latest = l.latest[:len(l.latest)-1]
	}
	if len(l.longest) == 0 {
		l.longest, l.latest = nil, nil
	}
	return l.longest == nil
}
