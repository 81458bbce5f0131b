package statebus

import (
	"maps"
	"sync"
	"time"
)

const (
	// echoSlack is how far an edit's date may be from our idea of when it was made.
	echoSlack = 500 * time.Millisecond
	// postSlack is how far a ticket's date may be from that of the comment that has changed it.
	postSlack = 20 * time.Millisecond
	// echoMemory is how long a write is remembered, at least.
	echoMemory = 10 * time.Minute
)

// echoes remembers when each ticket was last written on.
type echoes struct {
	mu     sync.Mutex
	last   map[string]echo
	pruned time.Time
}

type echo struct{ posted, written time.Time }

// Echo reports whether a ticket's date_updated looks like that of our own last post
// or edit. It is a hint for what to read first: our write may hide a person's.
func (b *Bus) Echo(ticket string, updated time.Time) bool {
	b.echoes.mu.Lock()
	defer b.echoes.mu.Unlock()
	e := b.echoes.last[ticket]
	edited := !e.written.Equal(e.posted)
	return updated.Sub(e.posted).Abs() <= postSlack || edited && updated.Sub(e.written).Abs() <= echoSlack
}

// note remembers a write to the comment in slot that has just been acknowledged.
func (e *echoes) note(ticket string, slot Slot, now time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if now.Sub(e.pruned) > echoMemory {
		maps.DeleteFunc(e.last, func(_ string, old echo) bool { return old.written.Before(e.pruned) })
		e.pruned = now
	}
	e.last[ticket] = echo{slot.Date, now}
}
