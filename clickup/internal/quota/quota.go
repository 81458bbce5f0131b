// Package quota spends a rate limit that others may share.
//
// Every request asks a [Scheduler] for a [Permit] and reports what the reply's
// headers said. From those reports the scheduler keeps a cautious count of the
// requests that are left. It does not know whether the window is fixed or
// slides, so when the announced reset has passed it assumes no more than that
// one request will be accepted, and learns the rest from the reply.
//
// Classes are served in order. Each leaves a share of the window to the classes
// above it, so that a background scan cannot spend what a write will need a
// second later. A class that has been passed over often enough goes next.
//
// A backlog is paced: it may get only a little ahead of an even rate through the
// window. Otherwise it would spend a minute's quota in seconds, and docket would
// be deaf for the rest of that minute. Only the lease and answers are not paced,
// so nothing that docket itself causes in bulk may go as an answer.
//
// A request that waits can be hurried, when somebody turns out to be waiting for it.
package quota

import (
	"context"
	"slices"
	"sync"
	"time"
)

// maxInFlight bounds the open requests of all classes but Lease.
const maxInFlight = 64

// Scheduler hands out permits. Its zero value is ready to use, and it runs
// nothing in the background while nobody waits.
type Scheduler struct {
	mu     sync.Mutex
	window window
	queues [classes][]chan Permit
	passed [classes]int // grants to higher classes since this one was last served
	timer  *time.Timer
}

// Permit allows one request. Its holder must call [Permit.Done] once.
type Permit struct {
	scheduler *Scheduler
	request   request
}

// Acquire waits until a request of that class may be sent, or ctx ends.
func (s *Scheduler) Acquire(ctx context.Context, class Class) (Permit, error) {
	if err := ctx.Err(); err != nil {
		return Permit{}, err
	}
	class = class.known()
	turn := make(chan Permit, 1)
	higher := order[:class.rank()]
	s.update(func() { s.queues[class] = append(s.queues[class], turn) })
	for _, to := range higher {
		defer OnHurry(ctx, to, func() {
			s.update(func() {
				if to.Compare(class) < 0 && s.leave(class, turn) {
					class, s.queues[to] = to, append(s.queues[to], turn)
				}
			})
		})()
	}
	select {
	case p := <-turn:
		return p, nil
	case <-ctx.Done():
		s.update(func() {
			if !s.leave(class, turn) {
				s.window.finish((<-turn).request, Report{}, time.Now())
			}
		})
		return Permit{}, ctx.Err()
	}
}

// leave takes a request out of its queue, and reports whether it was still waiting.
func (s *Scheduler) leave(class Class, turn chan Permit) bool {
	i := slices.Index(s.queues[class], turn)
	if i >= 0 {
		s.queues[class] = slices.Delete(s.queues[class], i, i+1)
	}
	return i >= 0
}

// Done ends the request. A request that got no reply passes the zero Report.
func (p Permit) Done(r Report) {
	s := p.scheduler
	s.update(func() { s.window.finish(p.request, r, time.Now()) })
}

// TakeHalf keeps the scheduler to half of the limit in any minute, however much is left.
func (s *Scheduler) TakeHalf() { s.update(func() { s.window.half = true }) }

// Limit returns the size of the window.
func (s *Scheduler) Limit() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.window.size()
}

// Spare reports whether nothing waits and a good share of the window is left.
func (s *Scheduler) Spare() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.waiting() && s.window.admits(Sweep.rule().margin, time.Now())
}

// Busy reports whether requests are waiting that are more than background work.
func (s *Scheduler) Busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(order[:Sweep.rank()], func(c Class) bool { return len(s.queues[c]) > 0 })
}

// update applies a change, then grants whatever can be granted.
func (s *Scheduler) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if class, m, waiting := s.next(); waiting && class.Compare(Sweep) < 0 {
		s.window.forfeit(m, now)
	}
	change()
	for s.grantOne(now) {
	}
	if s.timer != nil {
		s.timer.Stop()
	}
	_, m, waiting := s.next()
	if !waiting {
		return
	}
	if at, ok := s.window.nextChange(m, now); ok {
		s.timer = time.AfterFunc(at.Sub(now), func() { s.update(func() {}) })
	}
}

func (s *Scheduler) grantOne(now time.Time) bool {
	class, m, ok := s.next()
	if !ok || !s.window.admits(m, now) || class != Lease && s.window.inFlight() >= maxInFlight {
		return false
	}
	s.queues[class][0] <- Permit{s, s.window.start(m.reserve, now)}
	s.queues[class], s.passed[class] = s.queues[class][1:], 0
	for _, lower := range order[class.rank()+1:] {
		if len(s.queues[lower]) > 0 {
			s.passed[lower]++
		}
	}
	return true
}

// next returns the class whose turn it is, and what it must leave.
// Lease always goes first: its requests are few, and all else depends on them.
func (s *Scheduler) next() (class Class, m margin, ok bool) {
	if len(s.queues[Lease]) == 0 {
		for _, c := range slices.Backward(order[1:]) {
			if len(s.queues[c]) > 0 && s.passed[c] >= c.rule().patience {
				if len(s.queues[Answer]) > 0 {
					return c, Answer.rule().margin, true
				}
				return c, Write.rule().margin, true
			}
		}
	}
	for _, c := range order {
		if len(s.queues[c]) > 0 {
			return c, c.rule().margin, true
		}
	}
	return 0, margin{}, false
}

func (s *Scheduler) waiting() bool {
	_, _, ok := s.next()
	return ok
}
