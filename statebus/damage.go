package statebus

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"docket/clickup"
	"docket/internal/sorting"
	"docket/internal/times"
	"docket/statebus/internal/seal"
)

// trace is what is remembered of a comment of ours that held a good record.
type trace struct {
	run      string
	date     time.Time
	altered  bool // its text has been seen to differ from what was written
	gone     bool // it is deleted, or its record is spoilt
	unread   bool // we wrote it, and no read has shown it yet
	unlinked bool // its record was in a link that has come back changed

	seen   time.Time // when the last read that has shown it began
	card   *whole    // until it is folded
	folded time.Time // when its card was folded, or first seen to be

	// These are for a bookmark.
	above    clickup.Cursor // the comment before it, in the last read that has shown one
	answered time.Time      // when it was last written with answers
	topic    bool           // it is a notice on one
}

// Damage is a comment under docket's account whose record does not verify. It
// may have been the newest record of any run that started before it.
type Damage struct {
	Comment  string
	Date     time.Time
	Err      error
	Headline string // the comment's first line

	above clickup.Cursor
}

func (l *Ledger) noteRecord(e Entry) {
	t := l.records[e.ID]
	if t == nil {
		t = &trace{date: e.Date}
		put(&l.records, e.ID, t)
	}
	t.run, t.seen = cmp.Or(e.Record.runID(), t.run), times.Later(t.seen, e.read)
	t.altered, t.unread = t.altered || e.Altered, false
	t.above, t.topic = cmp.Or(e.above, t.above), e.Record.Topic != ""
	if len(e.Record.Answers) > 0 {
		t.answered = times.Later(t.answered, e.Record.At)
	}
}

func (l *Ledger) noteDamage(e Entry) {
	if t := l.records[e.ID]; t != nil {
		t.unlinked = t.unlinked || l.bus.links.spoilt(e)
		if t.unread && !t.gone && !t.unlinked {
			// It never came back whole, so ClickUp may have cut it off.
			l.bus.shrink(length(e.Body))
		}
		t.gone = true
	}
	headline, _, _ := strings.Cut(e.Body.String(), "\n")
	put(&l.damaged, e.ID, Damage{
		Comment: e.ID, Date: e.Date, Err: cmp.Or(e.Err, seal.ErrAltered), Headline: strings.Clone(headline), above: e.above,
	})
}

// noteMissing marks the records that page should have shown and did not.
func (l *Ledger) noteMissing(page Page) {
	shown := map[string]bool{}
	for _, e := range page.Entries {
		shown[e.ID] = true
	}
	settled := page.Began.Add(-l.bus.opt.Settle)
	for id, t := range l.records {
		if !shown[id] && t.date.After(page.From) && t.date.Before(settled) {
			t.gone = true
		}
	}
}

// Damaged returns the unverifiable records, oldest first.
func (l *Ledger) Damaged() []Damage {
	return sorting.Sorted(maps.Values(l.damaged), func(a, b Damage) int {
		return cmp.Or(a.Date.Compare(b.Date), cmp.Compare(a.Comment, b.Comment))
	})
}

// Doubts returns the unverifiable records that may be newer than s. Saving the run
// with their comments as answers declares that they are not.
func (l *Ledger) Doubts(s Snapshot) []Damage {
	return slices.DeleteFunc(l.Damaged(), func(d Damage) bool {
		return d.Date.Before(s.Run.Started) || slices.Contains(s.Answers, d.Comment)
	})
}

// Intact reports whether no record has been seen to be spoilt, nor the newest of a run deleted.
func (l *Ledger) Intact(run string) bool {
	return len(l.damaged) == 0 && (l.runs[run] == nil || !l.gone(l.runs[run].Comment))
}

// Gone reports whether the comment that s was read from no longer holds it.
func (l *Ledger) Gone(s Snapshot) bool { return l.gone(s.Comment) }

func (l *Ledger) gone(comment string) bool {
	t := l.records[comment]
	return t != nil && t.gone
}

// Unlinked reports whether s was written as a link, which has come back changed.
func (l *Ledger) Unlinked(s Snapshot) bool {
	t := l.records[s.Comment]
	return t != nil && t.unlinked
}

// ReadCards makes sure of [Ledger.Altered] for a word that was typed at a date. No poll need
// show an edit, and the read that has found the word may not have come down to the cards.
func (l *Ledger) ReadCards(ctx context.Context, run string, since, typed time.Time) error {
	for _, t := range l.records {
		if t.run == run && !t.date.Before(since) && !t.date.After(l.reached) && t.seen.Before(typed) {
			return l.Sweep(ctx, since)
		}
	}
	return nil
}

// Altered reports whether any comment that showed a run since the given date
// has been edited or deleted, so that people may have read something else.
// The date is that of one of them, which may have lost its record before it was read.
func (l *Ledger) Altered(run string, since time.Time) bool {
	found := false
	for _, t := range l.records {
		if t.run != run {
			continue
		}
		if !t.date.Before(since) && (t.altered || t.gone) {
			return true
		}
		found = found || t.date.Sub(since).Abs() < time.Second
	}
	return !found
}
