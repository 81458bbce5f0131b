// Package chain follows runs that cause each other, and cuts a chain that runs away.
//
// Every run holds its [run.Chain], and its effects carry that onward. A command that a
// playbook posts has it in its signed record. ClickUp does not say who changed a ticket,
// so any other effect that may fire a trigger first saves a touch in the checkpoint. The
// event that a touch explains continues the chain, and every other begins a new one.
//
// A chain's depth is in the run itself. Its counts are in the checkpoint, under the ticket
// where it began. A crash can lose a run from those only if it has caused nothing yet, and
// it is counted again when it is adopted.
package chain

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"docket/daemon/config"
	"docket/daemon/internal/catalog"
	"docket/daemon/internal/home"
	"docket/playbooks/host"
	"docket/playbooks/run"
)

// Tracker follows the chains during one term. It is safe for concurrent use.
type Tracker struct {
	Limits  func() config.Chain
	Home    *home.Home
	Catalog *catalog.Catalog
	Log     *zap.Logger
	Now     func() time.Time

	underWay sync.Map // the keys of the effects that have a touch and have not ended
}

// Admit counts a run that is about to start on a ticket, unless its chain is to be cut
// there. The first run that is turned down gets a [run.Refusal] that says why, and so does
// every command. For other events the error is [host.ErrNotMatched]. A shadow run causes
// nothing, so it uses up none of a chain's runs.
func (t *Tracker) Admit(ctx context.Context, ticket string, r *run.Run) error {
	onward := r.Onward(ticket)
	if r.Shadow && len(onward.Playbooks) <= t.Limits().MaxDepth {
		return nil
	}
	var why string
	var counted home.Chain
	if r.Chain.Head != "" {
		t.update(onward, func(c *home.Chain) {
			before := c.Members
			join(c, r.ID, onward)
			if why = t.excess(*c, onward); why != "" {
				c.Members = before
			}
			if why != "" && c.Cut == "" {
				c.Cut, c.CutOn = r.ID, ticket
			}
			counted = *c
		})
	}
	switch {
	case why == "":
		if r.Event.Type == run.OnCreated {
			birth := home.Birth{Run: r.ID, Chain: onward, Started: t.Now()}
			t.Home.Update(ticket, func(e *home.Entry) { e.Birth = birth })
		}
		return nil
	case counted.Cut != r.ID && r.Event.Type.Typed():
		return run.Refusal("Not started, for the reason that docket has given on " + t.Home.Link(counted.CutOn))
	case counted.Cut != r.ID:
		return host.ErrNotMatched
	}
	t.Log.Warn("cut a chain of runs", zap.String("ticket", ticket), zap.String("origin", onward.Ticket))
	// The cut is saved before it is said, so that no successor says it on another ticket.
	if err := t.Home.Save(ctx, time.Time{}); err != nil {
		return err
	}
	return run.Refusef("Runs keep causing each other (%s), so docket has cut the chain here, "+
		"and says so only this once. It began on %s and %s in docket.yaml. "+
		"What a person does starts afresh.", path(onward), t.Home.Link(onward.Ticket), why)
}

// excess says which limit a chain is over with a new run among its members, if any.
func (t *Tracker) excess(c home.Chain, onward run.Chain) string {
	const advice = "Break the loop, as with a trigger's \"when\", or raise "
	switch l := t.Limits(); {
	case len(onward.Playbooks) > l.MaxDepth:
		return fmt.Sprintf("has reached its limit of %d runs in a row. %schain.maxDepth", l.MaxDepth, advice)
	case len(c.Members) > l.MaxRuns:
		return fmt.Sprintf("has reached its limit of %d runs. %schain.maxRuns", l.MaxRuns, advice)
	case onward.Loops() && expectedTickets(c) > l.MaxTickets:
		return fmt.Sprintf("would pass its limit of %d tickets. %schain.maxTickets", l.MaxTickets, advice)
	}
	return ""
}

// expectedTickets returns how many tickets a chain comes to, its first included, if each
// run that loops creates as many as any run has. While no such run has created one, the
// chain is a fan-out and no loop, and the result is zero.
func expectedTickets(c home.Chain) int {
	if !slices.ContainsFunc(c.Members, func(m home.Member) bool { return m.Loops && m.Made > 0 }) {
		return 0
	}
	most := slices.MaxFunc(c.Members, func(a, b home.Member) int { return a.Made - b.Made }).Made
	total := 1
	for _, m := range c.Members {
		if m.Loops {
			m.Made = most
		}
		total += m.Made
	}
	return total
}

// path shows the playbooks of a chain, or the last of them.
func path(c run.Chain) string {
	const shown = 4
	names := c.Playbooks
	if len(names) > shown {
		names = slices.Concat([]string{"…"}, names[len(names)-shown:])
	}
	return strings.Join(names, " → ")
}

// Recount counts a recorded run again if a crash has lost it.
func (t *Tracker) Recount(ticket string, r *run.Run) {
	entry := t.Home.Entry(r.Chain.Ticket)
	if r.Chain.Head == "" || r.Shadow || r.Started.Before(t.Home.Horizon(entry)) {
		return
	}
	if !slices.ContainsFunc(entry.Chains, func(c home.Chain) bool { return index(c, r.ID) >= 0 }) {
		onward := r.Onward(ticket)
		t.update(onward, func(c *home.Chain) { join(c, r.ID, onward) })
	}
}

// countTicket counts a ticket that a run creates. It refuses one more from a run that
// loops if the chain has had its share, since that run may have been admitted before
// anybody knew how many it creates.
func (t *Tracker) countTicket(id string, onward run.Chain) (err error) {
	t.update(onward, func(c *home.Chain) {
		total := 1
		for _, m := range c.Members {
			total += m.Made
		}
		if onward.Loops() && total >= t.Limits().MaxTickets {
			err = fmt.Errorf("runs that start each other (%s) have led to %d tickets; "+
				"break the loop, or raise chain.maxTickets in docket.yaml", path(onward), total)
			return
		}
		join(c, id, onward).Made++
	})
	return err
}

// update changes the counts of a chain, which begins to be counted if it is not yet.
func (t *Tracker) update(of run.Chain, change func(*home.Chain)) {
	same := func(c home.Chain) bool { return c.Head == of.Head }
	t.Home.Update(of.Ticket, func(e *home.Entry) {
		c := home.Chain{Head: of.Head, Members: []home.Member{{ID: of.Head}}}
		if i := slices.IndexFunc(e.Chains, same); i >= 0 {
			c = e.Chains[i]
		}
		c.Members, c.Active = slices.Clone(c.Members), t.Now()
		change(&c)
		e.Chains = append(home.Without(e.Chains, same), c)
	})
}

// join returns a run among the members of a chain, and adds it if need be.
func join(c *home.Chain, id string, onward run.Chain) *home.Member {
	if index(*c, id) < 0 {
		c.Members = append(c.Members, home.Member{ID: id, Loops: onward.Loops()})
	}
	return &c.Members[index(*c, id)]
}

func index(c home.Chain, id string) int {
	return slices.IndexFunc(c.Members, func(m home.Member) bool { return m.ID == id })
}
