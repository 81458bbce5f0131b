package statebus

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"
)

// Ledger is what one ticket's comments add up to. Reads only ever add to it, so
// a stale one takes nothing back. One goroutine owns it.
type Ledger struct {
	bus    *Bus
	ticket string

	runs     map[string]Snapshot // the highest-ranked record of each run
	answered map[string]bool
	seen     map[string]Look      // the latest sighting of each playbook
	topics   map[string]time.Time // when each topic was last raised
	records  map[string]*trace    // by comment id
	damaged  map[string]Damage    // likewise
	future   bool                 // a newer docket has written here
	epoch    int                  // the highest seen

	inbox   map[string]Message
	heard   map[string]string // the fingerprint of each message taken from the inbox
	threads map[string]thread

	whole    bool      // everything since the install has been read
	rereadAt time.Time // when the oldest threads are due to be read
	began    time.Time // when the last read began
	newest   time.Time // the date of the newest comment in it

	desks   map[string]desk // by run
	uploads uploads
	packs   map[string]packs // by run, while it is open

	cards    map[string]*whole   // by comment id
	outcomes map[question]string // of the questions that are closed
}

// Snapshot is a record that holds a run, and the comment that it is in. Large
// parts of the run may be missing; [Ledger.Load] returns all of it. If Folded is
// set, the run's state is lost, and Run holds no more than its name.
type Snapshot struct {
	Record
	Comment string
	Date    time.Time
}

// Ledger returns the ledger of a ticket, with nothing read yet.
func (b *Bus) Ledger(ticket string) *Ledger {
	return &Ledger{
		bus: b, ticket: ticket,
		runs: map[string]Snapshot{}, answered: map[string]bool{}, seen: map[string]Look{},
		topics: map[string]time.Time{}, records: map[string]*trace{}, damaged: map[string]Damage{},
		inbox: map[string]Message{}, heard: map[string]string{}, threads: map[string]thread{},
		desks: map[string]desk{}, uploads: uploads{}, cards: map[string]*whole{}, outcomes: map[question]string{},
		packs: map[string]packs{},
	}
}

// Read adds the comments dated since or later, and all that may be new since
// the last read, with the replies to them.
func (l *Ledger) Read(ctx context.Context, since time.Time) error {
	if unsettled := l.began.Add(-l.bus.opt.Settle); !l.began.IsZero() && unsettled.Before(since) {
		since = unsettled
	}
	if since.Before(l.bus.term.Installed) {
		since = l.bus.term.Installed
	}
	return l.read(ctx, since)
}

// ReadThreads reads every comment, also from before the install, for new replies to it.
func (l *Ledger) ReadThreads(ctx context.Context) error { return l.read(ctx, time.Time{}) }

func (l *Ledger) read(ctx context.Context, since time.Time) error {
	page, err := l.bus.Read(ctx, l.ticket, since)
	if err != nil {
		return err
	}
	l.noteMissing(page)
	for _, e := range slices.Backward(page.Entries) {
		if !e.Date.Before(l.bus.term.Installed) {
			l.add(e)
		}
	}
	l.noteOutranked(page)
	if err := l.readThreads(ctx, page); err != nil {
		return err
	}
	l.began = page.Began
	l.whole = l.whole || page.From.IsZero() || page.From.Before(l.bus.term.Installed)
	if page.From.IsZero() || l.rereadAt.IsZero() {
		l.rereadAt = page.Began.Add(max(threadAge, time.Duration(len(page.Entries))*pausePerComment))
	}
	if len(page.Entries) > 0 {
		l.newest = page.Entries[0].Date
	}
	return nil
}

// ReadAll reads the ticket's whole history, unless that has been done.
func (l *Ledger) ReadAll(ctx context.Context) error {
	if l.whole {
		return nil
	}
	return l.Read(ctx, time.Time{})
}

// Neglected reports whether the oldest comments have not been read for so long that
// their threads are worth the requests.
func (l *Ledger) Neglected() bool { return l.whole && l.bus.opt.Client.Now().After(l.rereadAt) }

// Long reports whether the ledger holds a whole history that would take several
// requests to read again.
func (l *Ledger) Long() bool { return l.whole && len(l.heard)+len(l.records) > 50 }

// Begun reports whether anything has been read.
func (l *Ledger) Begun() bool { return !l.began.IsZero() }

// Current reports whether the last read must have shown every comment up to a
// change of the given date: it began settle later, or held that very comment.
func (l *Ledger) Current(updated time.Time) bool {
	return l.began.Add(-l.bus.opt.Settle).After(updated) || !l.newest.Before(updated)
}

func (l *Ledger) add(e Entry) {
	ours := slices.Contains(l.bus.term.Accounts, e.Author.ID)
	switch {
	case e.Record != nil:
		l.addRecord(e, ours || e.Author.ID == "")
	case l.records[e.ID] != nil || e.Err != nil && ours:
		l.future = l.future || errors.Is(e.Err, ErrVersion) && l.records[e.ID] == nil
		l.noteDamage(e)
	case e.Spoken():
		l.receive(Message{Comment: e.Comment})
	}
}

// addRecord adds a record that verifies. Anyone may have copied it within the
// ticket, which does no harm, but only the text of ours is what docket showed.
func (l *Ledger) addRecord(e Entry, ours bool) {
	rec := *e.Record
	l.epoch = max(l.epoch, rec.Epoch)
	for _, id := range rec.Answers {
		l.answered[id] = true
	}
	if s := rec.Seen; s != nil && s.Compare(l.seen[s.Playbook]) > 0 {
		l.seen[s.Playbook] = s.Look
	}
	if rec.Topic != "" && e.Date.After(l.topics[rec.Topic]) {
		l.topics[rec.Topic] = e.Date
	}
	switch best, known := l.runs[rec.runID()]; {
	case rec.Run != nil && (!known || rec.Compare(best.Rank) > 0):
		l.runs[rec.Run.ID] = Snapshot{rec, e.ID, e.Date}
	case rec.Folded != nil && (!known || rec.Compare(best.Rank) >= 0):
		l.runs[rec.Folded.Run] = rec.Folded.snapshot(e) // It proves that a copy of its rank is outranked too.
	}
	if ours {
		l.noteRecord(e)
		l.noteCard(e)
		if rec.Order != nil {
			l.receive(order(e))
		}
	}
}

// Runs returns the newest record of every run, in the order of their numbers.
func (l *Ledger) Runs() []Snapshot {
	return slices.SortedFunc(maps.Values(l.runs), func(a, b Snapshot) int {
		return cmp.Or(cmp.Compare(a.Run.Number, b.Run.Number), cmp.Compare(a.Run.ID, b.Run.ID))
	})
}

// Run returns the newest record of one run.
func (l *Ledger) Run(id string) (Snapshot, bool) {
	s, ok := l.runs[id]
	return s, ok
}

// Answered reports whether a record names the command or cause with this id.
func (l *Ledger) Answered(id string) bool { return l.answered[id] }

// Seen returns the latest look at the ticket that a playbook has dealt with.
func (l *Ledger) Seen(playbook string) Look { return l.seen[playbook] }

// Raised returns when a notice on the topic was last posted, or zero.
func (l *Ledger) Raised(topic string) time.Time { return l.topics[topic] }

// Epoch returns the highest lease under which a record here was written.
func (l *Ledger) Epoch() int { return l.epoch }

// Future reports whether docket's account has written a record here in a
// format that this version does not know.
func (l *Ledger) Future() bool { return l.future }
