package check

import (
	"cmp"
	"slices"
	"time"
)

// DailyCap is what a config has let all models use in a day, from some time on.
type DailyCap struct {
	From time.Time
	Zone *time.Location
	Most Use // its tokens and its cost
}

// capAt returns the highest caps up to a time, since a daemon may keep an earlier config.
func (f Facts) capAt(at time.Time) (most Use) {
	for _, c := range f.DailyCaps {
		if !c.From.After(at) {
			most.Tokens, most.Cost = max(most.Tokens, c.Most.Tokens), max(most.Cost, c.Most.Cost)
		}
	}
	return most
}

// charge is one bill of a provider or an agent.
type charge struct {
	Use
	call  *Call
	epoch int
	day   string // on which its call began
}

// dailyCaps holds what all runs were billed on a day against the cap. A term need not count what
// an earlier one had no time to save. That is a stated limit.
func (a *audit) dailyCaps() {
	if len(a.DailyCaps) == 0 || a.homeDamaged() {
		return
	}
	charges, saved := a.charges(), map[*Call]bool{}
	for i, next := range charges {
		var sum Use
		for _, c := range charges[:i+1] {
			if c.day == next.day && (c.epoch == next.epoch || c.epoch < next.epoch && saved[c.call]) {
				sum = sum.plus(c.Use)
			}
		}
		if most := a.capAt(next.At.At); sum.Tokens > most.Tokens || sum.Cost > most.Cost {
			a.flag(InBudget, next.At, "%s has brought the day to %d tokens and %d millionths of a dollar, past a cap of %d and %d",
				next.call, sum.Tokens, sum.Cost, most.Tokens, most.Cost)
			return
		}
		saved[next.call] = saved[next.call] || a.savedAfter(next.call.Began, next.epoch)
	}
}

// charges returns all bills, oldest first.
func (a *audit) charges() (all []charge) {
	for _, c := range a.runs {
		for _, call := range c.calls {
			r := c.at(call.Began)
			for _, u := range call.Uses {
				if r != nil && u.Tokens > 0 {
					day := call.Began.At.In(a.DailyCaps[0].Zone).Format(time.DateOnly)
					all = append(all, charge{u, call, r.Epoch, day})
				}
			}
		}
	}
	slices.SortFunc(all, func(x, y charge) int { return cmp.Compare(x.At.Seq, y.At.Seq) })
	return all
}

// savedAfter reports whether a term, before the next began, has saved a checkpoint that is surely
// from after a moment. It takes two, since the first may have been put together before it.
func (a *audit) savedAfter(m moment, epoch int) bool {
	roots := 0
	for _, r := range a.tickets[a.home].records {
		if r.Epoch > epoch {
			break
		}
		if r.Epoch != epoch || r.Home == nil || r.Home.Root == nil {
			continue
		}
		if q := a.request(r.Change); q.Acknowledged() && q.Sent.Seq > m.Seq {
			roots++
		}
	}
	return roots >= 2
}
