package chat

import (
	"context"
	"sync"
	"time"
)

// deadlines is how far a chat has been heard, and which tickets wait for more. Its dates
// are on the local clock. It is safe for concurrent use.
type deadlines struct {
	wake  func(ticket string)
	added chan struct{}

	mu      sync.Mutex
	heard   time.Time
	awaited map[string]time.Time // by ticket, a deadline after heard
}

// await reports whether a deadline has yet to be reached, and if so notes it.
func (d *deadlines) await(ticket string, deadline time.Time) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.heard.Before(deadline) {
		return false
	}
	if known, ok := d.awaited[ticket]; !ok || deadline.Before(known) {
		d.awaited[ticket] = deadline
	}
	select {
	case d.added <- struct{}{}:
	default:
	}
	return true
}

// sleep waits for the next poll, which may be a day away, or only until lag after a deadline.
func (d *deadlines) sleep(ctx context.Context, next time.Time, lag time.Duration) {
	for ctx.Err() == nil && time.Now().Before(next) {
		d.mu.Lock()
		for _, deadline := range d.awaited {
			if deadline.Add(lag).Before(next) {
				next = deadline.Add(lag)
			}
		}
		d.mu.Unlock()
		select {
		case <-ctx.Done():
		case <-d.added:
		case <-time.After(time.Until(next)):
		}
	}
}

// reach notes that all before t is heard, and wakes the tickets that waited for it.
func (d *deadlines) reach(t time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.heard = t
	for ticket, deadline := range d.awaited {
		if !t.Before(deadline) {
			d.wake(ticket)
			delete(d.awaited, ticket)
		}
	}
}
