package admit

import (
	"fmt"
	"slices"

	"docket/playbooks/run"
)

// Gate returns the gate for one advance of a run. Finishing is how many of its
// effects have just ended, and held is the reason now on its card. The caller
// must follow up with [Slots.Update], whether or not the advance succeeds.
func (s *Slots) Gate(c Claimant, finishing int, held string) run.Gate {
	return &gate{s, c, finishing, held}
}

type gate struct {
	*Slots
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
	stopped := g.stopped()
	if why := g.places.take(g.Claimant, g.aside[g.Ticket], stopped == ""); why != "" {
		g.dequeue(g.Run)
		switch {
		case g.held == why: // Neither a restart nor a pause is a reason to write.
		case stopped != "":
			return stopped
		case !g.places.open:
			return "docket is catching up"
		}
		return why
	}
	ahead := g.enqueue(waiter{g.Claimant, slot})
	switch {
	case stopped != "":
		return stopped
	case g.taken()-g.finishing+len(ahead) >= g.size:
		return "waiting for a free slot"
	}
	g.dequeue(g.Run)
	if g.finishing > 0 {
		g.finishing-- // it takes over that slot, and may not be detached
		delete(g.away, g.Run)
	} else {
		g.running[g.Run]++
		g.busy++
		g.tickets[g.Run] = g.Ticket
	}
	return ""
}

// StartLook asks for a slot and for no place, since a run that looks is still waiting.
func (g *gate) StartLook(key string) string {
	placeless := *g
	placeless.Limit = 0
	return placeless.Start(key)
}
