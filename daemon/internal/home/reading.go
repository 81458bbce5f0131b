package home

import (
	"context"
	"time"

	"docket/statebus"
)

// read returns the home's comments back to since, waiting out an outage.
func (o Options) read(ctx context.Context, ticket string, since time.Time) (statebus.Page, error) {
	reader := o.Bus.Reader(ticket)
	return insist(ctx, o, ticket, func() (statebus.Page, error) { return reader.Until(ctx, since) })
}

// reread returns all of the home's comments as they are now, given an earlier read of them
// or the zero value. Most of a long home is publications, which docket never edits, so it
// asks only for what is new and for what may hold a lease or the checkpoint by now.
func (o Options) reread(ctx context.Context, ticket string, old statebus.Page) (statebus.Page, error) {
	if old.Began.IsZero() {
		return o.read(ctx, ticket, time.Time{})
	}
	ours, edited := map[string]bool{o.Account: true}, map[string]bool{}
	for _, s := range sheets(old.Entries) {
		ours[s.Author.ID], edited[s.ID] = true, s.Published == nil
	}
	mayChange := func(e statebus.Entry) bool {
		if e.Record == nil { // The holder may have written over what somebody has made of it.
			return e.Err != nil || ours[e.Author.ID]
		}
		return edited[e.ID] || e.Record.Topic != "" && len(e.Record.Answers) > 0
	}
	var ok bool
	page, err := insist(ctx, o, ticket, func() (page statebus.Page, err error) {
		page, ok, err = o.Bus.Refresh(ctx, ticket, old, mayChange)
		return page, err
	})
	if err != nil || ok {
		return page, err
	}
	return o.read(ctx, ticket, time.Time{})
}

// Ledger returns a new ledger of a ticket, which need not read what the home knows.
func (h *Home) Ledger(ticket string) *statebus.Ledger {
	ledger := h.Bus.Ledger(ticket)
	ledger.Resume(h.Entry(ticket).Bookmark)
	if ticket != h.Task.ID {
		return ledger
	}
	if page := h.comments.Swap(nil); page != nil {
		ledger.StartFrom(*page)
	}
	return ledger
}
