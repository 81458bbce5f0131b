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
// be deaf for the rest of that minute.
//
// A request that waits can be hurried, when somebody turns out to be waiting for it.
package quota

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Class is the urgency of a request.
type Class int

// The classes, most urgent first.
const (
	Lease Class = iota
	Answer
	Write
	Read
	Poll
	Intake
	Sweep
	Scan
	classes
)

// String returns the class's name, which is a label of a metric.
func (c Class) String() string {
	return [classes]string{
		Lease: "lease", Answer: "answer", Write: "write", Read: "read", Poll: "poll", Intake: "intake", Sweep: "sweep", Scan: "scan",
	}[min(max(c, Lease), Scan)]
}

// rule is what a class leaves to others, and how long it lets them go first.
type rule struct {
	margin
	patience int // grants to higher classes
}

func (c Class) rule() rule {
	return [classes]rule{
		Lease:  {},
		Answer: {margin{2, 0}, 4}, // enough to renew a lease
		Write:  {margin{4, headStart}, 4},
		Read:   {margin{4, headStart}, 4},
		Poll:   {margin{4, headStart}, 6},
		Intake: {margin{5, headStart / 2}, 15},
		Sweep:  {margin{30, headStart}, 30},
		Scan:   {margin{40, headStart}, 40},
	}[c]
}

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
	class = min(max(class, Lease), Scan)
	turn := make(chan Permit, 1)
	s.update(func() { s.queues[class] = append(s.queues[class], turn) })

	for hurry, _ := ctx.Value(hurryKey{}).(<-chan struct{}); ; hurry = nil {
		select {
		case p := <-turn:
			return p, nil
		case <-hurry:
			s.update(func() {
				if class > Answer && s.leave(class, turn) {
					class, s.queues[Answer] = Answer, append(s.queues[Answer], turn)
				}
			})
		case <-ctx.Done():
			s.update(func() {
				if !s.leave(class, turn) {
					s.window.finish((<-turn).request, Report{}, time.Now())
				}
			})
			return Permit{}, ctx.Err()
		}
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

type hurryKey struct{}

// WithHurry returns a context whose requests go as answers once hurry has been called,
// also those that are waiting by then.
func WithHurry(ctx context.Context) (_ context.Context, hurry func()) {
	hurried := make(chan struct{})
	return context.WithValue(ctx, hurryKey{}, (<-chan struct{})(hurried)), sync.OnceFunc(func() { close(hurried) })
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
	return slices.ContainsFunc(s.queues[:Sweep], func(q []chan Permit) bool { return len(q) > 0 })
}

// update applies a change, then grants whatever can be granted.
func (s *Scheduler) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if class, m, waiting := s.next(); waiting && class < Sweep {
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
	for lower := class + 1; lower < classes; lower++ {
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
		for c := Scan; c > Lease; c-- {
			if len(s.queues[c]) > 0 && s.passed[c] >= c.rule().patience {
				if len(s.queues[Answer]) > 0 {
					return c, Answer.rule().margin, true
				}
				return c, Write.rule().margin, true
			}
		}
	}
	for c := range classes {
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
