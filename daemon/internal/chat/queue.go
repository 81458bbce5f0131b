package chat

import (
	"context"
	"slices"
	"sync"
	"time"
)

// maxQueued is how many of a chat's commands may wait for one ticket, or for one list.
const maxQueued = 10

// queues keeps a chat's unanswered commands in order. A queue has the name of the ticket that
// its commands are for, or of the list that they need one in. It is safe for concurrent use.
type queues struct {
	changed *sync.Cond // its lock guards all
	all     []*queued  // in the order of their messages
}

type queued struct {
	command *command
	queue   string
	since   time.Time // when its queue last moved on, or else when it joined
}

// of returns one queue. The caller holds the lock.
func (q *queues) of(name string) []*queued {
	return slices.DeleteFunc(slices.Clone(q.all), func(e *queued) bool { return e.queue != name })
}

// any reports whether a test holds for a command and the name of its queue.
func (q *queues) any(test func(*command, string) bool) bool {
	q.changed.L.Lock()
	defer q.changed.L.Unlock()
	return slices.ContainsFunc(q.all, func(e *queued) bool { return test(e.command, e.queue) })
}

// join adds a command to a queue, and returns how many are ahead of it. If the queue is full,
// it waits for room, and returns nil once the queue has stood still for too long.
func (q *queues) join(ctx context.Context, c *command, name string) (_ *queued, ahead int) {
	var line []*queued
	var deadline time.Time
	announce(q.changed, func() {
		if line = q.of(name); len(line) > 0 {
			deadline = line[0].since.Add(longestWait)
		}
	})
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if len(line) >= maxQueued && waitFor(ctx, q.changed, func() bool { return len(q.of(name)) < maxQueued }) != nil {
		return nil, len(line)
	}
	e := &queued{c, name, time.Now()}
	announce(q.changed, func() { q.all = append(q.all, e) })
	return e, len(line)
}

// awaitTurn returns when the earlier commands in the same queue are answered.
func (q *queues) awaitTurn(ctx context.Context, e *queued) error {
	return waitFor(ctx, q.changed, func() bool { return q.of(e.queue)[0] == e })
}

// move puts a command into another queue, or with "" into none.
func (q *queues) move(e *queued, to string) {
	announce(q.changed, func() {
		if e.queue != to {
			for _, other := range q.of(e.queue) {
				other.since = time.Now()
			}
		}
		e.queue = to
		q.all = slices.DeleteFunc(q.all, func(e *queued) bool { return e.queue == "" })
	})
}
