package admit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"docket/playbooks/run"
)

// Spend is what models have used on one day, with what is reserved for them. Its
// JSON is stored.
type Spend struct {
	Day    string    `json:"day"`
	Tokens int       `json:"tokens,omitempty"`
	Cost   run.Money `json:"cost,omitempty"`
}

// Limits is the most that models may use in a day.
type Limits struct {
	Tokens int
	Cost   run.Money
	Now    func() time.Time // in the zone whose midnight ends the day
}

// DailyCapHooks connect a [DailyCap]. None of them may block, or call the daily cap.
type DailyCapHooks struct {
	Record func(Spend) // keeps the spend for the next process
	Wake   func(ticket string)
	Notify func(text string) // the same text is to be told once
}

// DailyCap holds all runs to what models may use in a day. It is safe for concurrent use.
type DailyCap struct {
	limits Limits
	hooks  DailyCapHooks

	mu      sync.Mutex
	day     string
	spent   run.Usage
	drawn   map[string]draw // by the key of an effect
	waiting map[string]bool // tickets
}

type draw struct {
	run string
	run.Usage
}

// NewDailyCap returns a daily cap that goes on from a recorded spend. What was reserved
// then counts as spent.
func NewDailyCap(c Limits, from Spend, hooks DailyCapHooks) *DailyCap {
	return &DailyCap{
		limits: c, hooks: hooks, day: from.Day, spent: run.Usage{Tokens: from.Tokens, Cost: from.Cost},
		drawn: map[string]draw{}, waiting: map[string]bool{},
	}
}

// For returns the daily cap as one run draws on it. The caller must follow up with
// [DailyCap.Keep], whether or not the run's advance succeeds.
func (d *DailyCap) For(c Claimant) run.Purse { return drawer{d, c} }

type drawer struct {
	*DailyCap
	Claimant
}

func (d drawer) Draw(key string, c run.Claim) (run.Usage, string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.turnDay()
	delete(d.drawn, key)
	most := run.Usage{Calls: c.Want.Calls, ToolCalls: c.Want.ToolCalls, Tokens: d.limits.Tokens, Cost: d.limits.Cost}
	unspent := most.Minus(d.spent)
	left := most.Minus(d.taken())
	// A step waits for room for its worst case, unless no day has that much.
	if need := c.Need.AtMost(most).AtLeast(c.Least); !need.Within(left) {
		d.waiting[d.Ticket] = true
		return run.Usage{}, d.refusal(capped(need), unspent)
	}
	share := c.Share(left)
	share.Calls, share.ToolCalls = c.Want.Calls, c.Want.ToolCalls
	d.drawn[key] = draw{d.Run, capped(share)}
	d.record()
	return share, ""
}

// capped leaves out the amounts that have no daily cap.
func capped(u run.Usage) run.Usage { return run.Usage{Tokens: u.Tokens, Cost: u.Cost} }

func (d *DailyCap) refusal(need, unspent run.Usage) string {
	if need.Within(unspent) {
		return "waiting for other models, which have reserved the rest of today's cap"
	}
	key := fmt.Sprintf("maxTokensPerDay is %d", d.limits.Tokens)
	if need.Cost > unspent.Cost {
		key = fmt.Sprintf("maxCostUsdPerDay is %s", d.limits.Cost)
	}
	if need.Tokens > d.limits.Tokens || need.Cost > d.limits.Cost {
		return "waiting for a higher daily cap on models, since one call takes more (" + key + ")"
	}
	d.hooks.Notify(fmt.Sprintf("The cap on models for %s is reached (%s). "+
		"Steps that need more wait until midnight, or until the config has a higher one.", d.day, key))
	return "waiting for tomorrow, because the daily cap on models is reached (" + key + ")"
}

// Settle replaces an effect's reservation with what it has used.
func (d *DailyCap) Settle(key string, used run.Usage) {
	d.change(func() bool {
		_, ok := d.drawn[key]
		if ok {
			delete(d.drawn, key)
			d.spent = d.spent.Plus(capped(used))
		}
		return ok
	})
}

// Keep takes back what a run has drawn for any effect but the running ones.
func (d *DailyCap) Keep(runID string, running []string) {
	d.change(func() bool {
		before := len(d.drawn)
		maps.DeleteFunc(d.drawn, func(key string, had draw) bool {
			return had.run == runID && !slices.Contains(running, key)
		})
		return len(d.drawn) < before
	})
}

// Resize sets the most that models may use. What has been reserved stays so.
func (d *DailyCap) Resize(tokens int, cost run.Money) {
	d.change(func() bool {
		d.limits.Tokens, d.limits.Cost = tokens, cost
		return len(d.waiting) > 0
	})
}

// Renew wakes the waiting runs at each midnight, until ctx ends.
func (d *DailyCap) Renew(ctx context.Context) {
	for {
		now := d.limits.Now()
		midnight := time.Date(now.Year(), now.Month(), now.Day()+1, 0, 0, 1, 0, now.Location())
		select {
		case <-ctx.Done():
			return
		case <-time.After(max(midnight.Sub(now), time.Second)):
			d.change(func() bool { return len(d.waiting) > 0 })
		}
	}
}

// change applies f, and if that reports a change, wakes whoever is waiting.
func (d *DailyCap) change(f func() bool) {
	d.mu.Lock()
	var tickets []string
	d.turnDay()
	if f() {
		d.record()
		tickets = slices.Sorted(maps.Keys(d.waiting))
		clear(d.waiting)
	}
	d.mu.Unlock()
	for _, ticket := range tickets {
		d.hooks.Wake(ticket)
	}
}

func (d *DailyCap) turnDay() {
	if today := d.limits.Now().Format(time.DateOnly); today > d.day {
		d.day, d.spent = today, run.Usage{}
	}
}

func (d *DailyCap) taken() run.Usage {
	sum := d.spent
	for _, had := range d.drawn {
		sum = sum.Plus(had.Usage)
	}
	return sum
}

func (d *DailyCap) record() {
	taken := d.taken()
	d.hooks.Record(Spend{d.day, taken.Tokens, taken.Cost})
}
