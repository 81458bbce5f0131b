package statebus

import (
	"context"
	"errors"
	"time"

	"docket/clickup"
	"docket/internal/retry"
)

// Page is the newest part of a ticket's comments.
type Page struct {
	Entries []Entry   // newest first
	Began   time.Time // when the read began; it may lack what was written within settle of that
	From    time.Time // it has every comment dated after this; zero if it has them all
}

// Read returns a ticket's comments back to since, and those older ones that
// came with them. It makes a request for every 25, and repeats none.
func (b *Bus) Read(ctx context.Context, ticket string, since time.Time) (Page, error) {
	return b.Reader(ticket).Until(ctx, since)
}

// Reader goes down a ticket's comments once, and keeps what it has when a request fails.
type Reader struct {
	bus    *Bus
	ticket string

	page   Page
	cursor clickup.Cursor
	seen   map[string]bool
	begun  bool // a request has been answered
}

// Reader returns a reader that starts with the newest comment.
func (b *Bus) Reader(ticket string) *Reader { return b.readerAt(ticket, clickup.Cursor{}) }

// readerAt returns a reader that starts below a comment.
func (b *Bus) readerAt(ticket string, cursor clickup.Cursor) *Reader {
	return &Reader{bus: b, ticket: ticket, cursor: cursor, seen: map[string]bool{}}
}

// Until is [Bus.Read]. Called again, it goes on from where it has got.
func (r *Reader) Until(ctx context.Context, since time.Time) (Page, error) {
	for !r.begun || !r.page.reaches(since) {
		if err := r.next(ctx); err != nil {
			return Page{}, err
		}
	}
	return r.page, nil
}

// reaches reports whether the page goes down to every comment of a date.
func (p Page) reaches(date time.Time) bool { return p.From.IsZero() || p.From.Before(date) }

// next makes one request.
func (r *Reader) next(ctx context.Context) error {
	b, before := r.bus, len(r.seen)
	if !r.begun {
		r.page.Began = b.opt.Client.Now()
	}
	comments, more, err := b.opt.Client.Comments(ctx, r.ticket, r.cursor)
	if err != nil {
		return err
	}
	for _, c := range comments {
		if r.seen[c.ID] {
			continue
		}
		e := b.decode(r.ticket, c)
		if b.links.spoilt(e) {
			b.links.stop()
		}
		e.above, e.read = r.cursor, r.page.Began
		r.seen[c.ID], r.cursor = true, c.Cursor()
		r.page.Entries = append(r.page.Entries, e)
	}
	if more && len(r.seen) == before {
		return errors.New("ClickUp keeps returning the same page of comments")
	}
	r.begun, r.page.From = true, time.Time{}
	if more {
		r.page.From = r.cursor.Date
	}
	return nil
}

// readBelow returns the comments that one request shows below another. It has none if
// ClickUp refuses that place, as it may once that comment is deleted.
func (b *Bus) readBelow(ctx context.Context, ticket string, above clickup.Cursor) ([]Entry, error) {
	r := b.readerAt(ticket, above)
	if err := r.next(ctx); Passing(err) || err != nil && ctx.Err() != nil {
		return nil, err
	}
	return r.page.Entries, nil
}

// Refresh brings a page with all of a ticket's comments up to date. It reads those that
// may be new, and again those that docket may have edited. It is not ok if one of these is
// not where it was, and the caller must then read them all.
func (b *Bus) Refresh(ctx context.Context, ticket string, old Page, edited func(Entry) bool) (_ Page, ok bool, _ error) {
	page, err := b.Read(ctx, ticket, old.Began.Add(-b.opt.Settle))
	if err != nil || page.From.IsZero() {
		return page, err == nil, err
	}
	top, again := byID(page.Entries), map[string]Entry{}
	for _, e := range old.Entries {
		if _, shown := top[e.ID]; shown || e.Date.After(page.From) {
			continue
		}
		if _, shown := again[e.ID]; !shown && edited(e) {
			entries, err := b.readBelow(ctx, ticket, e.above)
			again = byID(entries)
			if _, shown := again[e.ID]; !shown {
				return Page{}, false, err
			}
		}
		if now, shown := again[e.ID]; shown {
			e = now
		}
		page.Entries = append(page.Entries, e)
	}
	page.From = time.Time{}
	return page, true, nil
}

func byID(entries []Entry) map[string]Entry {
	index := make(map[string]Entry, len(entries))
	for _, e := range entries {
		index[e.ID] = e
	}
	return index
}

// Find looks for a comment dated since or later whose record matches. It waits
// out an outage.
func (b *Bus) Find(ctx context.Context, ticket string, since time.Time, match func(Record) bool) (Entry, bool, error) {
	page, err := retry.Get(ctx, retry.Background, LogPassing(b.opt.Log), func() (Page, error) {
		return b.Read(ctx, ticket, since)
	})
	for _, e := range page.Entries {
		if e.Record != nil && match(*e.Record) {
			return e, true, nil
		}
	}
	return Entry{}, false, err
}
