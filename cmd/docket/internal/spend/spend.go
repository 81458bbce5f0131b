// Package spend holds a command that makes many runs with real models to --max-cost.
//
// The command prints [Guard.Announce], and has its effects performed by [Guard.Around].
// Once [Guard.Reached] is true, all of those fail, so the run under way comes to an end. It
// says nothing about the playbook, so the command drops it and stops.
package spend

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"docket/playbooks"
	"docket/playbooks/run"
)

// Guard counts what models use. The zero Guard has no limit. A pointer to it is the
// value of a flag, and is safe for concurrent use.
type Guard struct {
	mu      sync.Mutex
	limited bool
	limit   run.Money
	used    run.Usage
	reached bool
	idle    bool // the last model could not pay for its whole reply
}

// ErrReached is why effects fail once the limit is reached.
var ErrReached = errors.New("--max-cost is reached")

// Help describes the flag.
const Help = "stop before models have cost more than this many US `dollars` in all"

// Set reads the limit.
func (g *Guard) Set(text string) error {
	usd, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	if inRange := usd >= 0 && usd <= 1e6; err != nil || !inRange {
		return errors.New("write an amount of US dollars from 0 to 1000000, such as 2.50")
	}
	g.limited, g.limit = true, run.Dollars(usd)
	return nil
}

// String returns the limit, or "" if there is none.
func (g *Guard) String() string {
	if !g.limited {
		return ""
	}
	return g.limit.String()
}

// Type names the flag's kind of value.
func (*Guard) Type() string { return "dollars" }

// Announce says what so many runs of a playbook may cost. It fails if there is a limit
// that cannot hold, since a model has no price.
func (g *Guard) Announce(runs int, p *playbooks.Playbook, s run.Services) (string, error) {
	if err := p.Unpriced(s); g.limited && err != nil {
		return "", fmt.Errorf("--max-cost: %w", err)
	}
	text, budget := fmt.Sprintf("This makes up to %d runs of %s.", runs, p.Ref().Name), p.Budget()
	if runs == 1 {
		text = "This makes 1 run of " + p.Ref().Name + "."
	}
	if budget.Cost > 0 {
		text += fmt.Sprintf(" Its budget allows each %d tokens and %s, which is %s in all.",
			budget.Tokens, budget.Cost, budget.Cost*run.Money(runs))
	} else {
		text += fmt.Sprintf(" Its budget allows each %d tokens, and sets no limit on cost.", budget.Tokens)
	}
	if g.limited {
		return text + " It stops at " + g.limit.String() + ".", nil
	}
	return text + " To stop sooner, give --max-cost.", nil
}

// Used returns what the effects so far have used.
func (g *Guard) Used() run.Usage {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.used
}

// Reached reports whether an effect has lacked the money to go on.
func (g *Guard) Reached() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.reached
}

// Around returns a performer that allows no effect more than is left.
func (g *Guard) Around(p run.Performer) run.Performer { return guarded{p, g} }

type guarded struct {
	run.Performer
	guard *Guard
}

func (p guarded) Do(ctx context.Context, e run.Effect) run.Result {
	refused := run.Result{Key: e.Key, Outcome: run.Errored, Error: ErrReached.Error()}
	if p.guard.Reached() {
		return refused
	}
	allowed := p.guard.reserve(e.Allowance.Cost)
	short := allowed < e.Allowance.Cost
	e.Allowance.Cost, e.Priced = allowed, e.Priced || p.guard.limited
	result := refused
	if !short || allowed > 0 { // To a coding agent, no allowance would mean no limit.
		result = p.Performer.Do(ctx, e)
	}
	p.guard.settle(allowed, result, short)
	return result
}

// reserve books as much of an amount as is left.
func (g *Guard) reserve(cost run.Money) run.Money {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.limited {
		cost = min(cost, max(g.limit-g.used.Cost, 0))
	}
	g.used.Cost += cost
	return cost
}

// settle books what an effect has used. A model that is allowed too little only names its
// price at first, and then tries with room for a shorter reply.
func (g *Guard) settle(reserved run.Money, r run.Result, short bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.used = g.used.Plus(r.Used).Minus(run.Usage{Cost: reserved})
	idle := short && r.Used.Calls == 0
	g.reached = g.reached || short && r.Outcome != run.Done || idle && g.idle
	g.idle = idle || g.idle && r.Used.Calls == 0
}
