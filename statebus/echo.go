package statebus

import (
	"maps"
	"slices"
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

// echo is the date of the comment last written, and the times of the latest edits, last first.
// A slow poll shows an earlier one than the last.
type echo struct {
	posted, written time.Time
	edits           [4]int64 // in milliseconds since 1970
}

// Echo reports whether a ticket's date_updated looks like that of one of our own last posts
// or edits. It is a hint for what to read first: our write may hide a person's.
func (b *Bus) Echo(ticket string, updated time.Time) bool {
	b.echoes.mu.Lock()
	defer b.echoes.mu.Unlock()
	e := b.echoes.last[ticket]
	near := func(edit int64) bool { return updated.Sub(time.UnixMilli(edit)).Abs() <= echoSlack }
	return updated.Sub(e.posted).Abs() <= postSlack || slices.ContainsFunc(e.edits[:], near)
}

// Written returns when we last wrote a comment on a ticket. It may be zero if that was long ago.
func (b *Bus) Written(ticket string) time.Time {
	b.echoes.mu.Lock()
	defer b.echoes.mu.Unlock()
	return b.echoes.last[ticket].written
}

// note remembers a write to the comment in slot that has just been acknowledged. For a post,
// now is its date.
func (e *echoes) note(ticket string, slot Slot, now time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if now.Sub(e.pruned) > echoMemory {
		maps.DeleteFunc(e.last, func(_ string, old echo) bool { return old.written.Before(e.pruned) })
		e.pruned = now
	}
	edits := e.last[ticket].edits
	if !now.Equal(slot.Date) {
		copy(edits[1:], edits[:])
		edits[0] = now.UnixMilli()
	}
	e.last[ticket] = echo{slot.Date, now, edits}
}
