package chat

import (
	"context"
	"slices"
	"sync"
	"time"

	"docket/daemon/internal/home"
	"docket/internal/times"
	"docket/teams"
)

const (
	// cursorStep is how far a quiet chat's cursor moves before it is worth saving.
	cursorStep = 5 * time.Minute
	// maxOpen is how many routes may stay open for long, in all chats. They must fit
	// into the comment that holds the root of the checkpoint.
	maxOpen = 30
)

// cursor is how far a chat has been heard, and the routes of its commands. The checkpoint gets
// both at once, so it has every open route that the cursor has passed. It is safe for concurrent use.
type cursor struct {
	id   string // the chat's
	home interface {
		Settings() home.Settings
		Set(func(*home.Settings))
		Save(context.Context, time.Time) error
	}

	mu sync.Mutex
	at home.Cursor
}

// pass moves the cursor forward, forgets the routes that have served, and returns where it is.
func (cur *cursor) pass(to time.Time) time.Time {
	cur.mu.Lock()
	defer cur.mu.Unlock()
	was := cur.at
	to = times.Later(was.Heard, to.Truncate(time.Millisecond))
	cur.at.Heard = to
	served := func(r home.Route) bool { return !r.Open && r.At.Before(to) }
	cur.at.Routes = slices.DeleteFunc(slices.Clone(was.Routes), served)
	if len(cur.at.Routes) < len(was.Routes) || !to.Truncate(cursorStep).Equal(was.Heard.Truncate(cursorStep)) {
		cur.store()
	}
	return to
}

func (cur *cursor) store() { cur.home.Set(func(s *home.Settings) { s.Chats[cur.id] = cur.at }) }

// find returns the index of a message's route, or -1. The caller holds the mutex.
func (cur *cursor) find(m teams.Message) int {
	return slices.IndexFunc(cur.at.Routes, func(r home.Route) bool {
		return r.Message == m.ID && r.At.Equal(m.Created)
	})
}

// routed returns the ticket that a message has been found to be for, or "".
func (cur *cursor) routed(m teams.Message) string {
	cur.mu.Lock()
	defer cur.mu.Unlock()
	if i := cur.find(m); i >= 0 {
		return cur.at.Routes[i].Ticket
	}
	return ""
}

// route notes a command's ticket, as far as that is known, and whether it is owed an answer.
func (cur *cursor) route(c *command, open bool) {
	cur.mu.Lock()
	defer cur.mu.Unlock()
	r := home.Route{Message: c.message.ID, Root: c.message.Root, At: c.message.Created, Ticket: c.ticket, Open: open}
	cur.at.Routes = slices.Clone(cur.at.Routes)
	if i := cur.find(c.message); i >= 0 {
		cur.at.Routes[i] = r
	} else {
		cur.at.Routes = append(cur.at.Routes, r)
	}
	cur.store()
}

// commit saves the route of a command whose ticket is known. After a crash it goes to the
// same ticket, whose records say whether it has acted, whatever has changed in between.
func (cur *cursor) commit(ctx context.Context, c *command) error {
	cur.route(c, true)
	return cur.home.Save(ctx, time.Time{})
}

// crowded reports whether too many routes are open.
func (cur *cursor) crowded() bool {
	open := 0
	for _, at := range cur.home.Settings().Chats {
		open += len(at.Open())
	}
	return open > maxOpen
}
