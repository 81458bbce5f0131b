package statebus

import (
	"context"
	"slices"
	"time"

	"docket/internal/times"
)

// This file has the reads that leave out a part of a long ticket. Each falls back on reading
// all of it when something is not where it was, so none decides what a record's loss means.

// ReadLatest reads what it takes to know the ticket's current runs, unless that has been
// done. Without a bookmark, that is its whole history.
func (l *Ledger) ReadLatest(ctx context.Context) error {
	if l.whole || l.bookmark == nil {
		return l.ReadAll(ctx)
	}
	if !l.covered {
		if err := l.readPinned(ctx); err != nil {
			return err
		}
	}
	if !l.covered || l.revived() {
		return l.ReadAll(ctx)
	}
	return nil
}

// readPinned reads down to the bookmark and then its pins. If they are all there, the ledger
// is covered.
func (l *Ledger) readPinned(ctx context.Context) error {
	b := l.bookmark
	if !l.joined {
		if err := l.read(ctx, times.Later(b.Through, l.bus.term.Installed)); err != nil || l.whole {
			return err
		}
	}
	unread := slices.DeleteFunc(slices.Clone(b.Pins), func(p Pin) bool { return l.knows(p.Comment) })
	if _, err := l.readPins(ctx, unread); err != nil {
		return err
	}
	l.covered = !slices.ContainsFunc(b.Pins, func(p Pin) bool { return !l.holds(p) })
	l.postponeThreads()
	return nil
}

func (l *Ledger) knows(comment string) bool {
	_, damaged := l.damaged[comment]
	return damaged || l.records[comment] != nil
}

// holds reports whether a pinned comment has been read, and is no less than it was.
func (l *Ledger) holds(p Pin) bool {
	if p.Rank == (Rank{}) {
		return l.knows(p.Comment)
	}
	t := l.records[p.Comment]
	return t != nil && l.runs[t.run] != nil && l.runs[t.run].Compare(p.Rank) >= 0
}

// revived reports whether a run looks open that the bookmark knew to have ended. A post that
// has landed late does that, while the run's last record is among those that were left out.
func (l *Ledger) revived() bool {
	for _, h := range l.runs {
		pinned := func(p Pin) bool { return l.records[p.Comment] != nil && l.records[p.Comment].run == h.id }
		if !h.state.Ended() && h.number <= l.bookmark.Number && !slices.ContainsFunc(l.bookmark.Pins, pinned) {
			return true
		}
	}
	return false
}

// readPins adds pinned comments, and the replies to them and to those that come with them.
// It returns the pins that were not in their places.
func (l *Ledger) readPins(ctx context.Context, pins []Pin) (missed []Pin, _ error) {
	var shown map[string]Entry
	for _, p := range pins {
		if _, ok := shown[p.Comment]; !ok && p.Below != (Place{}) {
			began := l.bus.opt.Client.Now()
			entries, err := l.bus.readBelow(ctx, l.ticket, p.Below.cursor())
			if err == nil {
				err = l.readThreads(ctx, Page{Entries: entries, Began: began})
			}
			if err != nil {
				return nil, err
			}
			shown = byID(entries)
		}
		if e, ok := shown[p.Comment]; ok {
			l.add(e)
		} else {
			missed = append(missed, p)
		}
	}
	return missed, nil
}

// Sweep is [Ledger.Read] for the threads of the runs that have started since a date. On a
// long ticket, it reads only the newest comments and those around the cards of such runs.
func (l *Ledger) Sweep(ctx context.Context, since time.Time) error {
	if !l.covered || l.count <= longTicket || !since.Before(l.oldest) {
		return l.Read(ctx, since)
	}
	if err := l.Read(ctx, l.settled); err != nil {
		return err
	}
	missed, err := l.readPins(ctx, slices.DeleteFunc(l.pins(), func(p Pin) bool {
		t := l.records[p.Comment]
		return t == nil || t.gone || t.date.Before(since) || t.date.After(l.reached) ||
			l.runs[t.run] == nil || !l.runs[t.run].takesCommands()
	}))
	if len(missed) > 0 {
		return l.Read(ctx, l.records[missed[len(missed)-1].Comment].date)
	}
	return err
}

// Skipped returns the date up to which comments may have been left out, and the number of
// the last run that may be among them. Both are zero if none were.
func (l *Ledger) Skipped() (through time.Time, number int) {
	if l.whole || l.bookmark == nil {
		return time.Time{}, 0
	}
	return l.bookmark.Through, l.bookmark.Number
}

// ReadAnswer makes sure of [Ledger.Answered] for a command or other cause of a date. The
// answer to one from before the bookmark can be anywhere.
func (l *Ledger) ReadAnswer(ctx context.Context, id string, date time.Time) error {
	// The margin is for a date by a chat's clock.
	if through, _ := l.Skipped(); l.Answered(id) || date.After(through.Add(l.bus.opt.Settle)) || through.IsZero() {
		return nil
	}
	return l.ReadAll(ctx)
}

// ReadRun adds a run that was left out. Such a run has ended, and a later one of its playbook
// is known, so it can never go on. After it, the ledger has that run or has read everything.
func (l *Ledger) ReadRun(ctx context.Context, number int) error {
	if slices.ContainsFunc(l.byNumber(), func(h *held) bool { return h.number == number }) {
		return nil
	}
	places := l.knownPlaces()
	i := slices.IndexFunc(places, func(s Signpost) bool { return s.Number > number })
	if i < 0 {
		return l.ReadAll(ctx)
	}
	if l.search == nil || l.searched != number {
		l.search, l.searched = l.bus.readerAt(l.ticket, places[i].cursor()), number
	}
	r := l.search
	of := func(e Entry) bool { return e.Record != nil && e.Record.runNumber() == number }
	for !slices.ContainsFunc(r.page.Entries, of) && (!r.begun || !r.page.reaches(l.bus.term.Installed)) {
		if err := r.next(ctx); Passing(err) || err != nil && ctx.Err() != nil {
			return err
		} else if err != nil {
			break
		}
	}
	l.search = nil
	met, found := map[string]bool{}, false
	for _, e := range r.page.Entries {
		if e.Record == nil || met[e.Record.runID()] || e.Date.Before(l.bus.term.Installed) {
			continue
		}
		met[e.Record.runID()] = true
		if last := e.Record.Run; last != nil && last.State.Ended() && l.runs[last.ID] == nil {
			l.add(e)
			found = found || of(e)
		}
	}
	if !found {
		return l.ReadAll(ctx)
	}
	return nil
}

// runNumber returns the number of the run that the record is of, folded or not, or 0.
func (r Record) runNumber() int {
	switch {
	case r.Run != nil:
		return r.Run.Number
	case r.Folded != nil:
		return r.Folded.Number
	}
	return 0
}
