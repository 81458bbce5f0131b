// Package clickupsim simulates one ClickUp workspace behind ClickUp's own wire format.
//
// It follows what is documented, recorded and reported of the real service, and
// shares no code with the client. Each behaviour that nobody knows for sure is
// one of the [Switches], and [Faults] makes it unreliable in seeded ways.
//
// A [Sim] is reached from three sides. Programs speak HTTP to it, over loopback
// ([Sim.Listen]) or in memory ([Sim.Connect], which works in a synctest bubble
// and can be cut like a crashed machine's). A [Person] does what people do in
// ClickUp's own interface, unhindered by faults and limits. An observer reads
// the true state ([Sim.Task], [Sim.Comments]) and the log of everything that
// happened ([Sim.Requests], [Sim.Changes]).
//
//	sim := clickupsim.New(clickupsim.Options{})
//	ana := sim.AddUser(clickupsim.User{Name: "Ana", Token: "pk_ana"})
//	list := sim.AddList(clickupsim.List{Name: "Releases"})
//	ticket := ana.Create(clickupsim.Task{List: list, Name: "Ship the API"})
//	ana.Comment(ticket, "!release api")
//
// State is kept as a history of values that never change, which is how a stale
// read sees the past. The slices and maps in what a Sim returns are those
// values' own, and must not be modified.
package clickupsim

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"time"

	"docket/internal/simnet"
)

// Options configure a [Sim]. The zero value is a reliable, friendly ClickUp.
type Options struct {
	Workspace string        // its id; "9001" if empty
	RateLimit int           // requests per token and minute; 100 if zero
	Offset    time.Duration // how far ClickUp's clock is ahead of the local one
	Seed      uint64        // decides every fault
	Switches  Switches
	Faults    Faults
	NoLog     bool // keep no requests and changes, for long or large runs
}

// Sim is a workspace. It is safe for concurrent use, and runs no goroutine of its own.
type Sim struct {
	workspace string
	seed      uint64
	noLog     bool

	mu        sync.Mutex
	offset    time.Duration
	switches  Switches
	faults    Faults
	fate      *simnet.Fate[Op, Fault]
	rateLimit int
	serials   map[string]int

	users    []*User
	byID     map[string]*User
	tokens   map[string]*token
	spaces   map[string]*Space
	folders  []*Folder
	views    []View
	lists    []*list
	listByID map[string]*list
	tickets  []*ticket // in order of creation
	byTaskID map[string]*ticket
	byCustom map[string]*ticket
	index    index
	comments map[string]*comment
	files    map[string]Attachment

	renamed   map[string]string // the names of fields and options now, by id
	statusIDs map[string]string // by group and name, after renames

	fieldWrites int
	log         journal
}

// New returns a workspace that holds nothing but ClickBot.
func New(o Options) *Sim {
	return &Sim{
		workspace: cmp.Or(o.Workspace, "9001"), seed: o.Seed, noLog: o.NoLog,
		offset: o.Offset, switches: o.Switches, faults: o.Faults, rateLimit: cmp.Or(o.RateLimit, 100),
		fate: simnet.NewFate[Op, Fault](o.Seed), serials: map[string]int{},
		byID:   map[string]*User{clickBot: {ID: clickBot, Name: "ClickBot", Role: Outsider}},
		tokens: map[string]*token{}, spaces: map[string]*Space{}, listByID: map[string]*list{},
		byTaskID: map[string]*ticket{}, byCustom: map[string]*ticket{},
		comments: map[string]*comment{}, files: map[string]Attachment{},
		renamed: map[string]string{}, statusIDs: map[string]string{},
	}
}

// Workspace returns the workspace's id.
func (s *Sim) Workspace() string { return s.workspace }

// Now returns the time on ClickUp's clock, which all dates in the state and the log are on.
func (s *Sim) Now() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.now()
}

func (s *Sim) now() time.Time { return time.Now().Add(s.offset).UTC() }

// SetOffset sets how far ClickUp's clock is ahead of the local one.
func (s *Sim) SetOffset(d time.Duration) { s.locked(func() { s.offset = d }) }

// SetRateLimit sets the requests per token and minute.
func (s *Sim) SetRateLimit(n int) { s.locked(func() { s.rateLimit = n }) }

// SetSwitches replaces the switches.
func (s *Sim) SetSwitches(sw Switches) { s.locked(func() { s.switches = sw }) }

// SetFaults replaces the faults. The zero value ends them all, except that a
// write that is already late still lands.
func (s *Sim) SetFaults(f Faults) { s.locked(func() { s.faults = f }) }

func (s *Sim) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// serial returns the next number of a series, from 1.
func (s *Sim) serial(series string) int {
	s.serials[series]++
	return s.serials[series]
}

// numericID returns an unused id above base.
func (s *Sim) numericID(series string, base int, taken func(string) bool) string {
	for {
		if id := strconv.Itoa(base + s.serial(series)); !taken(id) {
			return id
		}
	}
}

func (s *Sim) uuid() string {
	for {
		if id := fmt.Sprintf("00000000-0000-4000-8000-%012x", s.serial("uuid")); s.files[id].ID == "" {
			return id
		}
	}
}

// upTo returns a duration from 0 to limit.
func upTo(r *rand.Rand, limit time.Duration) time.Duration {
	return time.Duration(r.Float64() * float64(limit))
}

// maxLag is how long old values are kept for stale reads.
const maxLag = time.Hour

// history is the values that something has had, each with the local time at
// which it got it. It is never empty.
type history[T any] []version[T]

type version[T any] struct {
	since time.Time
	value *T
}

func (h history[T]) latest() *T { return h[len(h)-1].value }

// ago returns the value of that long ago, or nil if there was none yet.
func (h history[T]) ago(age time.Duration) *T {
	if age == 0 {
		return h.latest()
	}
	then := time.Now().Add(-age)
	for _, v := range slices.Backward(h) {
		if !v.since.After(then) {
			return v.value
		}
	}
	return nil
}

func (h *history[T]) add(since time.Time, value *T) {
	for len(*h) > 1 && time.Since((*h)[1].since) > maxLag {
		*h = (*h)[1:]
	}
	*h = append(*h, version[T]{since, value})
}
