// Package admit decides which steps may start: it keeps the locks, the slots for
// concurrent steps, and the switches that hold everything.
//
// All of it lives in memory. What counts after a restart is in the checkpoint,
// which lists a run with its lock before the run acts under it. A new [Desk]
// grants no lock until it has been told of those runs.
//
// Locks and slots both go to the run that started first. That is fair, and
// under load it finishes runs before it begins more.
package admit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"docket/playbooks/run"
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
}

// Desk is safe for concurrent use.
type Desk struct {
	slots int
	link  func(ticket string) string
	wake  func(ticket string)

	mu      sync.Mutex
	holders map[string][]Claimant // by lock; more than one only while a listing is out of date
	holds   map[string]string     // the lock of each run that has one
	lines   map[string][]Claimant // by lock, or under slot; oldest run first
	waiting map[string]waiter     // by run
	running map[string]int        // effects, by run
	busy    int                   // their sum
	away    map[string]int        // how many of them a drain need not wait for
	open    bool
	paused  bool
	drained chan struct{} // not nil once draining
}

type waiter struct {
	Claimant
	lock string // or slot
}

// slot names the line for a slot. No lock has an empty name.
const slot = ""

// New returns a desk with so many slots. It calls wake, which must not block,
// for a ticket whose run should ask again, and link for a ticket's address.
func New(slots int, link func(ticket string) string, wake func(ticket string)) *Desk {
	return &Desk{
		slots: slots, link: link, wake: wake,
		holders: map[string][]Claimant{}, holds: map[string]string{}, running: map[string]int{}, away: map[string]int{},
		lines: map[string][]Claimant{}, waiting: map[string]waiter{},
	}
}

// Gate returns the gate for one advance of a run. Finishing is how many of its
// effects have just ended, and held is the reason now on its card. The caller
// must follow up with [Desk.Update], whether or not the advance succeeds.
func (d *Desk) Gate(c Claimant, finishing int, held string) run.Gate {
	return &gate{d, c, finishing, held}
}

type gate struct {
	*Desk
	Claimant
	finishing int
	held      string
}

func (g *gate) Lock(name string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.holds[g.Run] == name {
		return ""
	}
	ahead := g.enqueue(waiter{g.Claimant, name})
	switch before := slices.Concat(g.holders[name], ahead[:min(len(ahead), 1+front)]); {
	case !g.open && g.held != "":
		return g.held // a restart is no reason to write
	case len(before) > front:
		return "waiting in a long line for its lock"
	case len(before) > 0:
		return fmt.Sprintf("waiting for run %d on %s", before[0].Number, g.link(before[0].Ticket))
	case !g.open:
		return "docket is catching up"
	}
	g.dequeue(g.Run)
	g.hold(g.Claimant, name)
	return ""
}

func (g *gate) Start(string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	ahead := g.enqueue(waiter{g.Claimant, slot})
	switch {
	case g.drained != nil:
		return "docket is restarting"
	case g.paused:
		return "docket is paused"
	case g.busy-g.finishing+len(ahead) >= g.slots:
		return "waiting for a free slot"
	}
	g.dequeue(g.Run)
	if g.finishing > 0 {
		g.finishing-- // it takes over that slot, and may not be detached
		delete(g.away, g.Run)
	} else {
		g.running[g.Run]++
		g.busy++
	}
	return ""
}

// enqueue puts w in its line, and returns those before it.
func (d *Desk) enqueue(w waiter) (ahead []Claimant) {
	d.dequeue(w.Run)
	i := d.position(w)
	d.waiting[w.Run], d.lines[w.lock] = w, slices.Insert(d.lines[w.lock], i, w.Claimant)
	return d.lines[w.lock][:i]
}

// dequeue takes a run out of its line, and reports whether it stood in one.
func (d *Desk) dequeue(id string) bool {
	w, ok := d.waiting[id]
	if !ok {
		return false
	}
	i := d.position(w)
	if d.lines[w.lock] = slices.Delete(d.lines[w.lock], i, i+1); len(d.lines[w.lock]) == 0 {
		delete(d.lines, w.lock)
	}
	delete(d.waiting, id)
	return true
}

// position returns where in its line w stands, or would stand.
func (d *Desk) position(w waiter) int {
	i, _ := slices.BinarySearchFunc(d.lines[w.lock], w.Claimant, func(a, b Claimant) int {
		return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Run, b.Run))
	})
	return i
}

// Free returns how many slots nobody has or waits for.
func (d *Desk) Free() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return max(d.slots-d.busy-len(d.lines[slot]), 0)
}

// hold makes lock the one that c holds, and reports whether that is a change.
func (d *Desk) hold(c Claimant, lock string) bool {
	old := d.holds[c.Run]
	if old == lock {
		return false
	}
	d.holders[old] = slices.DeleteFunc(d.holders[old], func(h Claimant) bool { return h.Run == c.Run })
	if len(d.holders[old]) == 0 {
		delete(d.holders, old)
	}
	delete(d.holds, c.Run)
	if lock != "" {
		d.holds[c.Run], d.holders[lock] = lock, append(d.holders[lock], c)
	}
	return true
}

// Standing is what a run has and wants.
type Standing struct {
	Lock     string // the lock that its record says it holds
	Effects  int    // how many are running
	Detached int    // how many of those would go on without this process
	Held     bool   // it waits for a lock or a slot
}

// Update takes back whatever a run was granted and does not have.
func (d *Desk) Update(c Claimant, s Standing) {
	d.change(func() bool {
		freed := s.Effects < d.running[c.Run]
		d.busy += s.Effects - d.running[c.Run]
		if d.running[c.Run] = s.Effects; s.Effects == 0 {
			delete(d.running, c.Run)
		}
		if d.away[c.Run] = s.Detached; s.Detached == 0 {
			delete(d.away, c.Run)
		}
		left := !s.Held && d.dequeue(c.Run)
		return d.hold(c, s.Lock) || left || freed
	})
}

// Open starts granting locks.
func (d *Desk) Open() { d.change(func() bool { d.open = true; return true }) }

// Pause holds every step that has not started, or lets them go again.
func (d *Desk) Pause(paused bool) { d.change(func() bool { d.paused = paused; return true }) }

// Drain holds every step for good. The channel is closed when the results of
// those that are running have been recorded, the detached ones aside.
func (d *Desk) Drain() <-chan struct{} {
	done := make(chan struct{})
	d.change(func() bool { d.drained = done; return true })
	return done
}

// change applies f, and if that reports a change, wakes whoever may now start.
func (d *Desk) change(f func() bool) {
	d.mu.Lock()
	var next []string
	if f() {
		next = d.next()
	}
	if d.drained != nil && maps.Equal(d.running, d.away) {
		select {
		case <-d.drained:
		default:
			close(d.drained)
		}
	}
	d.mu.Unlock()
	for _, ticket := range next {
		d.wake(ticket)
	}
}

// next returns the tickets of the runs that are first in their lines. For a lock
// those at the front are among them, since their cards should name the new holder.
func (d *Desk) next() (tickets []string) {
	for lock, line := range d.lines {
		room := 0
		switch {
		case lock != slot && d.open && len(d.holders[lock]) == 0:
			room = 1 + front
		case lock == slot && !d.paused && d.drained == nil:
			room = max(d.slots-d.busy, 0)
		}
		for _, c := range line[:min(len(line), room)] {
			tickets = append(tickets, c.Ticket)
		}
	}
	return tickets
}
