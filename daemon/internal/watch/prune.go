package watch

import (
	"context"
	"errors"
	"maps"
	"time"

	"docket/clickup"
	"docket/internal/retry"
)

const (
	// rememberFor is how long the poller keeps its glimpse of a ticket that no read shows.
	rememberFor = 7 * 24 * time.Hour
	// checksPerHour is how many marked tickets are asked for, to see whether they still exist.
	checksPerHour = 3
)

// Marks is where the marks of tickets are kept.
type Marks interface {
	// Marked returns the tickets that have marks, in no fixed order.
	Marked() []string
	// Unmark forgets the marks of a ticket.
	Unmark(ticket string)
}

// Prune forgets tickets that are gone, once an hour until ctx ends. No query lists a
// deleted ticket, so it asks for a few of the marked ones that no read has shown lately.
func (p *Poller) Prune(ctx context.Context, marks Marks) {
	ctx = clickup.WithClass(ctx, clickup.Scan)
	for retry.Sleep(ctx, time.Hour) == nil {
		unseen := p.unseen(marks.Marked())
		for _, id := range unseen[:min(len(unseen), checksPerHour)] {
			if _, err := p.Client.Task(ctx, id); errors.Is(err, clickup.ErrDeleted) {
				marks.Unmark(id)
			}
		}
	}
}

// unseen drops old glimpses, as a restart would, and returns those tickets that have none.
func (p *Poller) unseen(tickets []string) (unseen []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	oldest := p.Client.Now().Add(-rememberFor).UnixMilli()
	maps.DeleteFunc(p.last, func(_ key, g glimpse) bool { return g.read < oldest })
	for _, id := range tickets {
		if _, seen := p.last[keyOf(id)]; !seen {
			unseen = append(unseen, id)
		}
	}
	return unseen
}
