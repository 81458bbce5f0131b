package statebus

import (
	"context"
	"slices"
	"time"

	"docket/internal/retry"
	"docket/internal/times"
)

// This file is how a ledger reads from the newest comment down. skip.go has the reads
// that leave out a part of a long ticket.

const (
	// pageSize is how many comments a request shows.
	pageSize = 25
	// justNow is how old a read may be, and serve in place of a new one.
	justNow = 2 * time.Second
)

// coverage is how much of its ticket a ledger has read.
type coverage struct {
	whole   bool // everything since the install has been read
	joined  bool // everything since the bookmark has
	covered bool // all that is needed has: the whole, or that and the bookmark's pins

	began    time.Time // when the last read began
	newest   time.Time // the date of the newest comment in it
	oldest   time.Time // and of the last on its first page, if there were more
	reached  time.Time // it has shown every comment after this
	rereadAt time.Time // when the oldest threads are due to be read

	count     int       // the comments up to the date below, if covered is set
	settled   time.Time // the last read has shown every comment up to then
	unsettled int       // the comments after that

	bookmark   *Bookmark // as it was when the ledger was made
	unfinished *Reader   // a read that has failed after its first request
	search     *Reader   // likewise, in search of the run with this number:
	searched   int
}

// Read adds the comments dated since or later, and all that may be new since
// the last read, with the replies to them. It leaves out what a bookmark sums up.
func (l *Ledger) Read(ctx context.Context, since time.Time) error {
	if !l.Begun() && l.bookmark != nil {
		since = times.Later(since, l.bookmark.Through)
	}
	return l.read(ctx, times.Later(since, l.bus.term.Installed))
}

// ReadThreads reads every comment, also from before the install, for new replies to it.
func (l *Ledger) ReadThreads(ctx context.Context) error { return l.read(ctx, time.Time{}) }

// ReadAll reads the ticket's whole history, unless that has been done.
func (l *Ledger) ReadAll(ctx context.Context) error {
	if l.whole {
		return nil
	}
	return l.read(ctx, l.bus.term.Installed)
}

// StartFrom gives a ledger that has read nothing all of its ticket's comments, as somebody
// else has read them. Its first read then asks at most for newer ones.
func (l *Ledger) StartFrom(all Page) { l.unfinished = &Reader{page: all, begun: true} }

// read finishes the read that has failed, if one has. What that has is old by now, so a
// short one follows, unless it was handed over a moment ago.
func (l *Ledger) read(ctx context.Context, since time.Time) error {
	if l.Begun() && l.settled.Before(since) {
		since = times.Later(l.settled, l.bus.term.Installed)
	}
	if r := l.unfinished; r != nil {
		fresh := r.bus == nil && l.bus.opt.Client.Now().Sub(r.page.Began) < justNow
		if err := l.finish(ctx, r, since); err != nil || fresh {
			return err
		}
		since = l.settled
	}
	return l.finish(ctx, l.bus.Reader(l.ticket), since)
}

// finish takes a reader down to a date, and adds what it has. While that gets on, a
// request that fails is no failure of the ticket.
func (l *Ledger) finish(ctx context.Context, r *Reader, since time.Time) error {
	had := len(r.page.Entries)
	gettingOn := func(err error) bool {
		before := had
		had = len(r.page.Entries)
		return Passing(err) && had > before
	}
	page, err := r.Until(ctx, since)
	for err != nil && gettingOn(err) && retry.Sleep(ctx, retry.Delay(1)) == nil {
		page, err = r.Until(ctx, since)
	}
	if err == nil {
		err = l.addPage(ctx, page)
	}
	l.unfinished = nil
	if err != nil && r.begun {
		l.unfinished = r
	}
	return err
}

func (l *Ledger) addPage(ctx context.Context, page Page) error {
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
	l.noteCoverage(page)
	return nil
}

func (l *Ledger) noteCoverage(page Page) {
	first := !l.Begun()
	switch {
	case page.reaches(l.bus.term.Installed):
		first = first || !l.whole || page.From.IsZero()
		l.whole, l.covered, l.count, l.settled = true, true, 0, time.Time{}
	case !l.covered && !l.joined && l.bookmark != nil && page.reaches(l.bookmark.Through):
		l.joined, l.count, l.settled = true, l.bookmark.Comments, l.bookmark.Through
	}
	counted := l.settled
	l.began, l.settled, l.unsettled = page.Began, page.Began.Add(-l.bus.opt.Settle), 0
	for _, e := range page.Entries {
		if e.Date.After(l.settled) {
			l.unsettled++
		} else if e.Date.After(counted) {
			l.count++
		}
	}
	if first {
		l.postponeThreads()
	}
	l.oldest, l.reached = time.Time{}, page.From
	if n := len(page.Entries); n > 0 {
		l.newest = page.Entries[0].Date
		if n > pageSize || !page.From.IsZero() {
			l.oldest = page.Entries[min(n, pageSize)-1].Date
		}
	}
}

func (l *Ledger) postponeThreads() {
	l.rereadAt = l.began.Add(max(threadAge, time.Duration(l.count+l.unsettled)*pausePerComment))
}

// Neglected reports whether the oldest comments have not been read for so long that
// their threads are worth the requests.
func (l *Ledger) Neglected() bool { return l.covered && l.bus.opt.Client.Now().After(l.rereadAt) }

// Long reports whether the ledger holds a history that would take several requests to
// read again.
func (l *Ledger) Long() bool { return l.covered && l.count+l.unsettled > 2*pageSize }

// Begun reports whether anything has been read.
func (l *Ledger) Begun() bool { return !l.began.IsZero() }

// Current reports whether the last read must have shown every comment up to a
// change of the given date: it began settle later, or held that very comment.
func (l *Ledger) Current(updated time.Time) bool {
	return l.settled.After(updated) || !l.newest.Before(updated)
}
