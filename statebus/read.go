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
	page := Page{Began: b.opt.Client.Now()}
	seen := map[string]bool{}
	for cursor := (clickup.Cursor{}); ; {
		comments, more, err := b.opt.Client.Comments(ctx, ticket, cursor)
		if err != nil {
			return Page{}, err
		}
		before := len(seen)
		for _, c := range comments {
			if !seen[c.ID] {
				seen[c.ID] = true
				e := b.decode(ticket, c)
				if b.links.spoilt(e) {
					b.links.stop()
				}
				page.Entries = append(page.Entries, e)
			}
		}
		if !more {
			return page, nil
		}
		if len(seen) == before {
			return Page{}, errors.New("ClickUp keeps returning the same page of comments")
		}
		cursor = comments[len(comments)-1].Cursor()
		if cursor.Date.Before(since) {
			page.From = cursor.Date
			return page, nil
		}
	}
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
