package statebus

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"time"

	"docket/clickup"
	"docket/internal/sorting"
	"docket/playbooks/run"
)

const (
	// longTicket is how many comments a ticket must have for reads to leave some out.
	longTicket = 100
	// bookmarkEvery is how many new comments are worth a new bookmark.
	bookmarkEvery = 20
	// measureEvery is after how many comments, on average, a ticket without one is read whole.
	measureEvery = 16

	latestPinned = 3  // the runs that !status shows
	maxPins      = 40 // a ticket that needs more gets no new bookmark
	maxSignposts = 32
	maxReplies   = 20

	// topicAge is how long the notice on a topic matters.
	topicAge = time.Hour
)

// Bookmark sums up the older comments of a long ticket, all of which are dealt with, so that
// a later ledger need not read them. It holds no run's state, only where that is, and stays
// good however the ticket grows. This is a stored format.
type Bookmark struct {
	Through  time.Time `json:"through"`          // it sums up the comments until then
	Comments int       `json:"comments"`         // how many those are
	Number   int       `json:"number,omitempty"` // of the last run

	Pins      []Pin           `json:"pins,omitempty"` // newest first
	Signposts []Signpost      `json:"signposts,omitempty"`
	Seen      map[string]Look `json:"seen,omitempty"`    // by playbook
	Replies   []string        `json:"replies,omitempty"` // the last threaded ones that have an answer
}

// Place is the comment below which a read starts.
type Place struct {
	ID   string `json:"id"`
	Date int64  `json:"date"` // in milliseconds
}

func placeOf(c clickup.Cursor) Place {
	if c.ID == "" {
		return Place{}
	}
	return Place{c.ID, c.Date.UnixMilli()}
}

func (p Place) cursor() clickup.Cursor { return clickup.Cursor{ID: p.ID, Date: time.UnixMilli(p.Date)} }

// Pin is a comment that a ledger needs, however far down it is.
type Pin struct {
	Comment string `json:"comment"`
	Below   Place  `json:"below,omitzero"` // zero if no read has shown a comment above it
	Rank           // the least that its record has, if that is the newest of a run
}

// Signpost says that runs of lower numbers are found below a place.
type Signpost struct {
	Number int `json:"number"`
	Place
}

// Resume gives a ledger that has read nothing the bookmark of its ticket, which may be nil.
func (l *Ledger) Resume(b *Bookmark) {
	if b == nil {
		return
	}
	l.bookmark, l.seen, l.replies = b, maps.Clone(b.Seen), slices.Clone(b.Replies)
	for _, id := range b.Replies {
		l.noteAnswered(id)
	}
}

// Bookmark returns the ticket's bookmark, given the last. That is a new one if the ticket has
// grown enough. Whatever follows from the comments that were heard must be on the ticket.
func (l *Ledger) Bookmark(last *Bookmark) *Bookmark {
	grown := last == nil || max(l.count-last.Comments, last.Comments-l.count) >= bookmarkEvery
	if !l.covered || len(l.inbox) > 0 || l.count <= longTicket || !grown {
		return last
	}
	b := &Bookmark{
		Through: l.settled.UTC().Truncate(time.Millisecond), Comments: l.count,
		Pins: l.pins(), Seen: maps.Clone(l.seen), Replies: slices.Clone(l.replies),
	}
	for _, h := range l.runs {
		b.Number = max(b.Number, h.number)
	}
	b.Signposts = l.signposts(b.Number)
	if len(b.Pins) > maxPins {
		return last
	}
	return b
}

// Crowded reports whether so many comments came just before the last read that the next
// would take several requests, and no bookmark can sum them up before that.
func (l *Ledger) Crowded() bool {
	return l.covered && l.unsettled >= bookmarkEvery && l.count+l.unsettled > longTicket
}

// Outgrown reports whether the ticket may be due for a new bookmark, which takes
// [Ledger.ReadLatest]. Without one, only reading it all tells how long it is, so that is
// done for one in so many of the comments since a date, and with spare quota.
func (l *Ledger) Outgrown(since time.Time) bool {
	switch {
	case l.covered || l.oldest.IsZero():
		return false
	case l.bookmark != nil:
		return l.oldest.After(l.bookmark.Through)
	}
	drawn := crc32.ChecksumIEEE(fmt.Append(nil, l.ticket, l.newest.UnixMilli()))%measureEvery == 0
	return drawn && l.newest.After(since) && l.bus.opt.Client.Spare()
}

// current returns the runs that a command can mean without giving a number: those that have
// not ended, the last of each playbook, and the last few.
func (l *Ledger) current() map[string]*held {
	current, followed, previewed := map[string]*held{}, map[string]bool{}, map[string]bool{}
	all := l.byNumber()
	for i, h := range slices.Backward(all) {
		last := !followed[h.playbook] && (!h.preview || !previewed[h.playbook])
		if last || !h.state.Ended() || i >= len(all)-latestPinned {
			current[h.id] = h
		}
		if h.preview {
			previewed[h.playbook] = true
		} else {
			followed[h.playbook] = true
		}
	}
	return current
}

// pins returns the comments that a ledger cannot do without.
func (l *Ledger) pins() []Pin {
	pins, dates := map[string]Pin{}, map[string]time.Time{}
	pin := func(id string, date time.Time, above clickup.Cursor) {
		pins[id], dates[id] = Pin{Comment: id, Below: placeOf(above)}, date
	}
	for _, d := range l.damaged {
		pin(d.Comment, d.Date, d.above)
	}
	current, first := l.current(), map[string]string{}
	for id, t := range l.records {
		// An edit answers a command that stands above it, and may be heard again.
		answers := t.answered.After(l.settled) && !t.date.After(l.settled)
		h := current[t.run]
		switch {
		case t.gone:
			continue
		case answers, t.topic && t.date.After(l.settled.Add(-topicAge)), h != nil && h.stillAsks(t.date):
			pin(id, t.date, t.above)
		}
		if o := l.records[first[t.run]]; h != nil && !h.state.Ended() && (o == nil || t.date.Before(o.date)) {
			first[t.run] = id // People reply under it, and under the command before it.
		}
	}
	for _, id := range first {
		pin(id, l.records[id].date, l.records[id].above)
	}
	for _, h := range current {
		pins[h.Comment], dates[h.Comment] = Pin{h.Comment, l.placeAbove(h), h.Rank}, h.Date
	}
	return sorting.Sorted(maps.Values(pins), func(a, b Pin) int {
		return cmp.Or(dates[b.Comment].Compare(dates[a.Comment]), cmp.Compare(b.Comment, a.Comment))
	})
}

// placeAbove returns the place from which a read shows a record first, if that is known.
func (l *Ledger) placeAbove(h *held) Place {
	if t := l.records[h.Comment]; t != nil {
		return placeOf(t.above)
	}
	return Place{} // It is somebody's copy.
}

// signposts returns those of every so many runs, in the order of their numbers.
func (l *Ledger) signposts(last int) []Signpost {
	stride := 16
	for last/stride > maxSignposts {
		stride *= 2
	}
	all := slices.DeleteFunc(l.knownPlaces(), func(s Signpost) bool { return s.Number%stride != 0 })
	return slices.CompactFunc(all, func(a, b Signpost) bool { return a.Number == b.Number })
}

// knownPlaces returns a signpost for each run that has been read, and those of the bookmark.
func (l *Ledger) knownPlaces() (all []Signpost) {
	if l.bookmark != nil {
		all = slices.Clone(l.bookmark.Signposts)
	}
	for _, h := range l.runs {
		all = append(all, Signpost{h.number, Place{h.Comment, h.Date.UnixMilli()}})
	}
	sorting.Sort(all, func(a, b Signpost) int { return a.Number - b.Number })
	return all
}

// takesCommands reports whether a word in one of a run's threads may move it.
func (h *held) takesCommands() bool { return !h.state.Ended() || h.state == run.Failed }
