package admit

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Turn is what decides when a run of a playbook with a concurrency may work.
type Turn struct {
	Playbook string
	Limit    int       // how many of its runs work at once; 0 is any number
	Priority string    // the ticket's
	Since    time.Time // the date of the run's cause
}

// priorities are ClickUp's, in its order. A ticket without one comes last.
var priorities = []string{"urgent", "high", "normal", "low"}

func (t Turn) rank() int {
	if i := slices.Index(priorities, t.Priority); i >= 0 {
		return i
	}
	return len(priorities)
}

// places holds the runs of each playbook to its concurrency. A run takes a place with its
// first effect, and keeps it from step to step until it waits or halts.
//
// Nothing is stored for this. A record with an effect in flight shows that its run has a
// place, and after a start none is granted until those records have been read.
type places struct {
	holders map[string]Claimant   // by run
	lines   map[string][]Claimant // by playbook, the next in turn first
	live    map[string]int        // by run, the effects that are being performed
	open    bool
	stirred bool // a place was freed or a line has changed since the last wake
}

func newPlaces() places {
	return places{holders: map[string]Claimant{}, lines: map[string][]Claimant{}, live: map[string]int{}}
}

func (p *places) free(t Turn) int {
	free := t.Limit
	for _, h := range p.holders {
		if h.Playbook == t.Playbook {
			free--
		}
	}
	return free
}

// take gives a run a place, or lines it up and says why it must wait.
//
// A run on a ticket that is set aside may go on if it is its turn, but keeps neither a place
// nor a position: its record may never land. [Slots.Occupy] has a place for it if that does.
func (p *places) take(c Claimant, aside, grant bool) (held string) {
	if _, has := p.holders[c.Run]; has || c.Limit == 0 {
		return ""
	}
	line := p.lines[c.Playbook]
	was := slices.IndexFunc(line, c.is)
	line = slices.DeleteFunc(line, c.is)
	at, _ := slices.BinarySearchFunc(line, c, func(a, b Claimant) int {
		return cmp.Or(a.rank()-b.rank(), a.Since.Compare(b.Since), cmp.Compare(a.Run, b.Run))
	})
	switch {
	case grant && p.open && at < p.free(c.Turn):
		if !aside {
			p.holders[c.Run] = c
		}
		p.lines[c.Playbook] = line
		return ""
	case !aside:
		line = slices.Insert(line, at, c)
	}
	p.lines[c.Playbook], p.stirred = line, p.stirred || was >= 0 && was != at
	return c.reason()
}

func (c Claimant) is(other Claimant) bool { return c.Run == other.Run }

// reason names no position, or each handover would rewrite the cards of a whole line.
func (t Turn) reason() string {
	runs := fmt.Sprintf("%d runs of %s work", t.Limit, t.Playbook)
	if t.Limit == 1 {
		runs = fmt.Sprintf("1 run of %s works", t.Playbook)
	}
	return fmt.Sprintf("waiting for its turn, since only %s at a time (concurrency: %d); "+
		"the others go by ticket priority, then age", runs, t.Limit)
}

// update brings a run's place in line with what it has and wants.
// On a ticket that is set aside, it has one only while an effect is being performed.
func (p *places) update(c Claimant, has Standing, aside bool) {
	if aside {
		has = Standing{Effects: p.live[c.Run]}
	}
	_, holds := p.holders[c.Run]
	switch {
	case c.Limit > 0 && (has.Effects > has.Looks || has.Working && p.free(c.Turn) > 0):
		p.holders[c.Run] = c
	case holds && !has.Working && !has.Held && p.live[c.Run] == 0:
		delete(p.holders, c.Run)
		p.stirred = true
	}
	if _, holds = p.holders[c.Run]; holds || !has.Held {
		p.leave(c.is)
	}
}

// leave takes some runs out of their lines.
func (p *places) leave(goes func(Claimant) bool) {
	for playbook, line := range p.lines {
		left := slices.DeleteFunc(line, goes)
		p.lines[playbook], p.stirred = left, p.stirred || len(left) < len(line)
		if len(left) == 0 {
			delete(p.lines, playbook)
		}
	}
}

// setAside takes the runs of a ticket out of their lines and places.
func (p *places) setAside(ticket string) {
	p.leave(func(c Claimant) bool { return c.Ticket == ticket })
	for _, c := range p.holders {
		if c.Ticket == ticket {
			p.update(c, Standing{}, true)
		}
	}
}

// crowded reports whether so many other runs have an effect under way that c cannot.
func (p *places) crowded(c Claimant) bool {
	others := 0
	for id, h := range p.holders {
		if h.Playbook == c.Playbook && id != c.Run && p.live[id] > 0 {
			others++
		}
	}
	return others >= c.Limit
}

// next returns the tickets of the runs that would get a place now.
func (p *places) next() (tickets []string) {
	p.stirred = false
	for _, line := range p.lines {
		for i, c := range line {
			if !p.open || i >= p.free(c.Turn) {
				break
			}
			tickets = append(tickets, c.Ticket)
		}
	}
	return tickets
}

// OpenPlaces starts granting places. The runs that were at work must be known by then.
func (s *Slots) OpenPlaces() { s.change(func() bool { s.places.open = true; return true }) }
