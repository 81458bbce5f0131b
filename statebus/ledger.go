package statebus

import (
	"errors"
	"slices"
	"time"
)

// Ledger is what one ticket's comments add up to. Reads only ever add to it, so
// a stale one takes nothing back. One goroutine owns it.
//
// There is one for every ticket with an open run, so each map is made when it is first needed.
type Ledger struct {
	bus    *Bus
	ticket string

	runs    map[string]*held     // the highest-ranked record of each run
	causes  map[string]cause     // by the id of a message, or of what else a record answers
	seen    map[string]Look      // the latest sighting of each playbook
	topics  map[string]time.Time // when each topic was last raised
	records map[string]*trace    // by comment id
	damaged map[string]Damage    // likewise
	future  bool                 // a newer docket has written here
	epoch   int                  // the highest seen

	inbox   map[string]Message
	threads map[string]thread
	replies []string // the last threaded ones that have an answer

	coverage

	writers map[string]*runWriter // by run
	uploads uploads
	packs   map[string]packs // by run, while it is open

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
func (b *Bus) Ledger(ticket string) *Ledger { return &Ledger{bus: b, ticket: ticket} }

// put sets a key of a map that may be nil.
func put[M ~map[K]V, K comparable, V any](m *M, key K, value V) {
	if *m == nil {
		*m = M{}
	}
	(*m)[key] = value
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
		l.noteAnswered(id)
	}
	if s := rec.Seen; s != nil && s.Compare(l.seen[s.Playbook]) > 0 {
		put(&l.seen, s.Playbook, s.Look)
	}
	if rec.Topic != "" && e.Date.After(l.topics[rec.Topic]) {
		put(&l.topics, rec.Topic, e.Date)
	}
	switch best, known := l.runs[rec.runID()]; {
	case rec.Run != nil && (!known || rec.Compare(best.Rank) > 0):
		l.keep(Snapshot{rec, e.ID, e.Date})
	case rec.Folded != nil && (!known || rec.Compare(best.Rank) >= 0):
		l.keep(rec.Folded.snapshot(e)) // It proves that a copy of its rank is outranked too.
	}
	if ours {
		l.noteRecord(e)
		l.noteCard(e)
		if rec.Order != nil {
			l.receive(order(e))
		}
	}
}

// Answered reports whether a record names the command or cause with this id.
func (l *Ledger) Answered(id string) bool { return l.causes[id].answered }

// Seen returns the latest look at the ticket that a playbook has dealt with.
func (l *Ledger) Seen(playbook string) Look { return l.seen[playbook] }

// Raised returns when a notice on the topic was last posted, or zero.
func (l *Ledger) Raised(topic string) time.Time { return l.topics[topic] }

// Epoch returns the highest lease under which a record here was written.
func (l *Ledger) Epoch() int { return l.epoch }

// Future reports whether docket's account has written a record here in a
// format that this version does not know.
func (l *Ledger) Future() bool { return l.future }
