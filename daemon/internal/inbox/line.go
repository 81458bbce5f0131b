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
// that somebody changed last, and every other turn to one that most likely has a new
// comment. So what was just typed does not wait behind a bulk edit, and the bulk edit
// still gets done.
type line struct {
	class clickup.Class
	room  int // how many may have a turn at once, at 100 requests a minute

	longest        []*waiter
	latest, likely byDate
	flip           bool // the next turn of the other two goes to the longest
	guessed        bool // the last turn went to a likely one
	turns          map[*turn]bool
}

// byDate is waiters in the order of their changes.
type byDate []dated

type dated struct {
	date   time.Time
	waiter *waiter
}

func (s *byDate) add(p *waiter, date time.Time) {
	i := sort.Search(len(*s), func(i int) bool { return (*s)[i].date.After(date) })
	*s = slices.Insert(*s, i, dated{date, p})
}

// trim drops the served waiters from both ends.
func (s byDate) trim() byDate {
	for len(s) > 0 && s[0].waiter.served {
		s = s[1:]
	}
	for len(s) > 0 && s[len(s)-1].waiter.served {
		s = s[:len(s)-1]
	}
	return s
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
	if changed.IsZero() {
		return
	}
	l.latest.add(p, changed)
	if p.mail.Likely {
		l.likely.add(p, changed)
	}
}

// next takes the waiter whose turn it is out of all lines, or returns nil.
func (l *line) next() *waiter {
	if l.empty() {
		return nil
	}
	p := l.longest[0]
	l.guessed = !l.guessed && len(l.likely) > 0
	switch {
	case l.guessed:
		p = l.likely[len(l.likely)-1].waiter
	case !l.flip && len(l.latest) > 0:
		p, l.flip = l.latest[len(l.latest)-1].waiter, true
	default:
		l.flip = false
	}
	p.served = true
	return p
}

// empty reports whether nobody waits, and drops the served waiters from the ends.
func (l *line) empty() bool {
	for len(l.longest) > 0 && l.longest[0].served {
		l.longest = l.longest[1:]
	}
	l.latest, l.likely = l.latest.trim(), l.likely.trim()
	if len(l.longest) == 0 {
		l.longest, l.latest, l.likely = nil, nil, nil
	}
	return l.longest == nil
}
