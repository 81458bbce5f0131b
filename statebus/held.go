package statebus

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"time"

	"docket/playbooks/run"
	"docket/statebus/internal/seal"
)

// held is a snapshot as a ledger keeps it. A run takes many times the memory of its record,
// and the host has it already, so only the facts that every read needs are at hand.
type held struct {
	Rank
	Comment string
	Date    time.Time

	record *Record // nil once it is stowed
	stowed []byte

	id, playbook string
	number       int
	state        run.State
	folded       bool // its run's state is lost
	preview      bool // it may be the preview of a rerun
	invites      bool // its card may ask for a reply

	asking bool      // it may have an open question,
	asked  time.Time // which no card from before this shows
}

func hold(s Snapshot) *held {
	r := s.Run
	h := &held{
		Rank: s.Rank, Comment: s.Comment, Date: s.Date, record: &s.Record,
		id: r.ID, playbook: r.Playbook.Name, number: r.Number, state: r.State,
		folded: s.Folded != nil, preview: s.preview(), invites: s.invites(),
	}
	if q := r.Question(); s.outlined() {
		h.asking = !r.State.Ended()
	} else if q != nil {
		h.asking, h.asked = true, cmp.Or(q.Asked, s.Date)
	}
	if r.State != run.Running { // Or else the next record is about to take its place.
		h.stow()
	}
	return h
}

// stow replaces the record by its compressed JSON.
func (h *held) stow() {
	if h.record == nil {
		return
	}
	data, err := marshal(*h.record)
	if err != nil {
		panic(err) // It has been read from JSON, or written as that.
	}
	h.record, h.stowed = nil, slices.Clone(seal.Deflate(data))
}

// keep makes s the newest record of its run. The last one stays with its card until that is folded.
func (l *Ledger) keep(s Snapshot) {
	if last := l.runs[s.Run.ID]; last != nil && last.Comment != s.Comment {
		last.stow()
	}
	put(&l.runs, s.Run.ID, hold(s))
}

func (h *held) snapshot() Snapshot {
	s := Snapshot{Comment: h.Comment, Date: h.Date}
	if h.record != nil {
		s.Record = *h.record
		return s
	}
	data, err := seal.Inflate(h.stowed, math.MaxInt32)
	if err := cmp.Or(err, json.Unmarshal(data, &s.Record)); err != nil {
		panic(err) // Only stow has written it.
	}
	return s
}

// stillAsks reports whether a card of the given date may show the run's open question.
func (h *held) stillAsks(date time.Time) bool {
	return h.asking && date.After(h.asked.Add(-time.Millisecond))
}

// outlined reports whether all of the run is in an attachment.
func (s Snapshot) outlined() bool {
	_, spilled := s.Spilled[wholeRun]
	return spilled
}

// Abridged reports whether steps of the run may be in attachments, and not only values.
func (s Snapshot) Abridged() bool { return s.outlined() || s.Packed != nil }

// invites reports whether the run's card may ask for a reply.
func (s Snapshot) invites() bool {
	return s.Run.Halt != nil || s.Run.Question() != nil || s.outlined() && s.Run.State != run.Running
}

// preview reports whether the run may be the preview of a rerun. An outline does not say.
func (s Snapshot) preview() bool {
	return s.Run.Rerun != nil && s.Run.Rerun.Preview || s.Run.DryRun && s.outlined()
}

func (l *Ledger) byNumber() []*held {
	return slices.SortedFunc(maps.Values(l.runs), func(a, b *held) int {
		return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.id, b.id))
	})
}

// Runs returns the newest record of every run, in the order of their numbers.
func (l *Ledger) Runs() []Snapshot { return l.Select(func(string, Rank) bool { return true }) }

// Select is [Ledger.Runs] for some runs, and costs nothing for the others.
func (l *Ledger) Select(wanted func(run string, newest Rank) bool) (runs []Snapshot) {
	for _, h := range l.byNumber() {
		if wanted(h.id, h.Rank) {
			runs = append(runs, h.snapshot())
		}
	}
	return runs
}

// Run returns the newest record of one run.
func (l *Ledger) Run(id string) (Snapshot, bool) {
	if h := l.runs[id]; h != nil {
		return h.snapshot(), true
	}
	return Snapshot{}, false
}

// Rank returns the rank of a run's newest record, if it has one.
func (l *Ledger) Rank(id string) (Rank, bool) {
	if h := l.runs[id]; h != nil {
		return h.Rank, true
	}
	return Rank{}, false
}

// HasRuns reports whether a record of any run has been read.
func (l *Ledger) HasRuns() bool { return len(l.runs) > 0 }

// Posted reports whether the newest record of some run is in a comment of this date.
func (l *Ledger) Posted(date time.Time) bool {
	for _, h := range l.runs {
		if h.Date.Equal(date) {
			return true
		}
	}
	return false
}
