// Package admit decides which steps may start: it keeps the locks, the slots for
// concurrent steps, the places of playbooks with a concurrency, and the switches that
// hold everything.
//
// All of it lives in memory. What counts after a restart is in the checkpoint,
// which lists a run with its lock before the run acts under it. New [Slots]
// grant no lock until they have been told of those runs.
//
// Locks and slots both go to the run that started first. That is fair, and
// under load it finishes runs before it begins more.
package admit

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"
)

// front is how many of the runs that wait for a lock name its holder. Their cards
// are rewritten at each handover, which for a whole long line would eat the quota.
const front = 5

// Claimant is a run, as far as queues and cards need to know it.
type Claimant struct {
	Run     string
	Number  int
	Ticket  string
	Started time.Time
	Turn
}

// Slots hands out the slots for steps, and the locks. It is safe for concurrent use.
type Slots struct {
	link func(ticket string) string
	wake func(ticket string)

	mu      sync.Mutex
	size    int
	holders map[string][]Claimant // by lock; more than one only while a listing is out of date
	holds   map[string]string     // the lock of each run that has one
	lines   map[string][]Claimant // by lock, or under slot; oldest run first
	waiting map[string]waiter     // by run
	running map[string]int        // effects, by run
	busy    int                   // their sum
	away    map[string]int        // how many of them a drain need not wait for
	aside   map[string]bool       // the tickets whose runs keep no place in a line
	places  places
	open    bool
	paused  bool
	drained chan struct{} // not nil once draining

	tickets    map[string]string // of the runs in running
	live       map[string]int    // by run, the effects that are being performed
	performing int               // their sum
}

type waiter struct {
	Claimant
	lock string // or slot
}

// slot names the line for a slot. No lock has an empty name.
const slot = ""

// NewSlots returns n slots, and no lock granted. It calls wake, which must not block,
// for a ticket whose run should ask again, and link for a ticket's address.
func NewSlots(n int, link func(ticket string) string, wake func(ticket string)) *Slots {
	return &Slots{
		size: n, link: link, wake: wake,
		holders: map[string][]Claimant{}, holds: map[string]string{}, running: map[string]int{}, away: map[string]int{},
		lines: map[string][]Claimant{}, waiting: map[string]waiter{}, aside: map[string]bool{},
		places: newPlaces(), tickets: map[string]string{}, live: map[string]int{},
	}
}

// stopped returns why no step may start, or "".
func (s *Slots) stopped() string {
	switch {
	case s.drained != nil:
		return "docket is restarting"
	case s.paused:
		return "docket is paused"
	}
	return ""
}

// enqueue puts w in its line, and returns those before it.
func (s *Slots) enqueue(w waiter) (ahead []Claimant) {
	s.dequeue(w.Run)
	i := s.position(w)
	if !s.aside[w.Ticket] {
		s.waiting[w.Run], s.lines[w.lock] = w, slices.Insert(s.lines[w.lock], i, w.Claimant)
	}
	return s.lines[w.lock][:i]
}

// dequeue takes a run out of its line, and reports whether it stood in one.
func (s *Slots) dequeue(id string) bool {
	w, ok := s.waiting[id]
	if !ok {
		return false
	}
	i := s.position(w)
	s.lines[w.lock] = slices.Delete(s.lines[w.lock], i, i+1)
	if len(s.lines[w.lock]) == 0 {
		delete(s.lines, w.lock)
	}
	delete(s.waiting, id)
	return true
}

// position returns where in its line w stands, or would stand.
func (s *Slots) position(w waiter) int {
	i, _ := slices.BinarySearchFunc(s.lines[w.lock], w.Claimant, func(a, b Claimant) int {
		return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Run, b.Run))
	})
	return i
}

// Free returns how many slots nobody has or waits for.
func (s *Slots) Free() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return max(s.size-s.taken()-len(s.lines[slot]), 0)
}

// hold makes lock the one that c holds, and reports whether that is a change.
func (s *Slots) hold(c Claimant, lock string) bool {
	old := s.holds[c.Run]
	if old == lock {
		return false
	}
	s.holders[old] = slices.DeleteFunc(s.holders[old], func(h Claimant) bool { return h.Run == c.Run })
	if len(s.holders[old]) == 0 {
		delete(s.holders, old)
	}
	delete(s.holds, c.Run)
	if lock != "" {
		s.holds[c.Run], s.holders[lock] = lock, append(s.holders[lock], c)
	}
	return true
}

// Standing is what a run has and wants.
type Standing struct {
	Lock     string // the lock that its record says it holds
	Effects  int    // how many are running
	Detached int    // how many of those would go on without this process
	Held     bool   // it waits for a lock, a place or a slot
	Working  bool   // its record has an effect in flight

	Looks    int  // how many of its effects are looks
	LookHeld bool // a look waits for a slot
}

// Update takes back whatever a run was granted and does not have.
func (s *Slots) Update(c Claimant, has Standing) {
	s.change(func() bool {
		freed := has.Effects < s.running[c.Run]
		s.busy += has.Effects - s.running[c.Run]
		s.running[c.Run], s.away[c.Run], s.tickets[c.Run] = has.Effects, has.Detached, c.Ticket
		if has.Effects == 0 {
			delete(s.running, c.Run)
			delete(s.tickets, c.Run)
		}
		if has.Detached == 0 {
			delete(s.away, c.Run)
		}
		s.places.update(c, has, s.aside[c.Ticket])
		left := !has.Held && !has.LookHeld && s.dequeue(c.Run)
		return s.hold(c, has.Lock) || left || freed
	})
}

// SetAside takes the runs of a ticket that keeps failing out of their lines, where they
// would miss their turn and hold up all behind them. They keep their locks, and the
// slots of steps that still run. When the ticket is taken back, they are woken to line up again.
func (s *Slots) SetAside(ticket string, aside bool) {
	s.change(func() bool {
		delete(s.aside, ticket)
		if aside {
			s.aside[ticket] = true
			s.places.setAside(ticket)
		}
		for id, w := range s.waiting {
			if s.aside[w.Ticket] {
				s.dequeue(id)
			}
		}
		return aside
	})
	if !aside {
		s.wake(ticket)
	}
}

// Open starts granting locks.
func (s *Slots) Open() { s.change(func() bool { s.open = true; return true }) }

// Resize sets the number of slots. Steps that are running keep theirs.
func (s *Slots) Resize(n int) { s.change(func() bool { s.size = n; return true }) }

// Pause holds every step that has not started, or lets them go again.
func (s *Slots) Pause(paused bool) { s.change(func() bool { s.paused = paused; return true }) }

// Drain holds every step for good. The channel is closed when the results of
// those that are running have been recorded, the detached ones aside.
func (s *Slots) Drain() <-chan struct{} {
	done := make(chan struct{})
	s.change(func() bool { s.drained = done; return true })
	return done
}

// change applies f, and if that reports a change, wakes whoever may now start.
func (s *Slots) change(f func() bool) {
	s.mu.Lock()
	var next []string
	changed := f()
	if changed {
		next = s.next()
	}
	if (changed || s.places.stirred) && s.stopped() == "" {
		next = append(next, s.places.next()...)
	}
	if s.drained != nil && maps.Equal(s.running, s.away) {
		select {
		case <-s.drained:
		default:
			close(s.drained)
		}
	}
	s.mu.Unlock()
	for _, ticket := range next {
		s.wake(ticket)
	}
}

// next returns the tickets of the runs that are first in their lines. For a lock
// those at the front are among them, since their cards should name the new holder.
func (s *Slots) next() (tickets []string) {
	for lock, line := range s.lines {
		room := 0
		switch {
		case lock != slot && s.open && len(s.holders[lock]) == 0:
			room = 1 + front
		case lock == slot && s.stopped() == "":
			room = max(s.size-s.taken(), 0)
		}
		for _, c := range line[:min(len(line), room)] {
			tickets = append(tickets, c.Ticket)
		}
	}
	return tickets
}
