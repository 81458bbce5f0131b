package machine

import (
	"cmp"
	"fmt"
	"iter"
	"time"

	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// lastChance is the time that a probe or a repeat gets when the budget has none left.
const lastChance = time.Minute

// account is a budget with what has been spent of it.
type account struct {
	owner string
	Budget
	*run.Spent
}

// spent returns the failure of a step that the account cannot pay for.
func (acc account) spent(why string) error {
	return &step.Failure{Reason: fmt.Sprintf("%s is spent (%s)", acc.owner, why), Final: true, Spent: true}
}

// spent returns what the steps that the run is working through have used.
func (a *advance) spent() *run.Spent {
	switch a.block() {
	case &a.plan.Finally:
		return &a.run.Ending.Spent
	case &a.plan.OnFailure:
		return &a.run.Cleanup
	}
	return &a.run.Spent
}

// accounts yields every budget that a step draws on.
func (a *advance) accounts(n *node) iter.Seq[account] {
	return func(yield func(account) bool) {
		for n := range n.lineage() {
			if n.def.Budget != (Budget{}) && !yield(account{"the budget of " + n.def.ID, n.def.Budget, &n.Spent}) {
				return
			}
		}
		if b := a.block(); b != nil {
			yield(account{"the budget of " + b.Key, b.Budget, a.spent()})
		} else {
			yield(account{"the run's budget", a.plan.Budget, a.spent()})
		}
	}
}

func (n *node) counts() bool { return !n.isParent() && !n.def.Free }

// afford returns why there can be no further attempt at a step.
func (a *advance) afford(n *node) error {
	for acc := range a.accounts(n) {
		if limit := acc.Budget.Steps; limit > 0 && n.counts() && acc.Spent.Steps+acc.Used.Calls >= limit {
			return acc.spent(fmt.Sprint("maxSteps is ", limit))
		}
	}
	if _, err := a.timeLeft(n); n.def.Access == step.Declared {
		return err
	}
	return nil
}

func (a *advance) spend(n *node) {
	for acc := range a.accounts(n) {
		if n.counts() {
			acc.Spent.Steps++
		}
	}
}

// unspend takes back the attempts at n since the run had spent only before.
func (a *advance) unspend(n *node, before run.Spent) {
	attempts := a.spent().Steps - before.Steps
	for acc := range a.accounts(n) {
		acc.Spent.Steps -= attempts
	}
}

// timeLeft returns how long a step may still work, and an error if it may not.
func (a *advance) timeLeft(n *node) (least time.Duration, _ error) {
	for acc := range a.accounts(n) {
		if acc.Budget.Work == 0 {
			continue
		}
		left := acc.Budget.Work - acc.Spent.Work - a.elapsed(acc.Spent)
		if left <= 0 {
			return lastChance, acc.spent(strict.FormatDuration(acc.Budget.Work) + " of work")
		}
		least = min(cmp.Or(least, left), left)
	}
	return least, nil
}

func (a *advance) elapsed(s *run.Spent) time.Duration {
	if s.Since.IsZero() {
		return 0
	}
	return max(a.now.Sub(s.Since), 0)
}

// stopClocks stops every clock. After a crash the time since is not counted,
// because most of it may be downtime.
func (a *advance) stopClocks(count bool) {
	stop := func(s *run.Spent) {
		if count {
			s.Work += a.elapsed(s)
		}
		s.Since = never
	}
	stop(&a.run.Spent)
	stop(&a.run.Cleanup)
	stop(&a.run.Ending.Spent)
	for n := range a.nodes() {
		stop(&n.Spent)
	}
}

// setClocks starts the clock of every budget that an effect in flight draws on.
// Steps that work side by side use a shared budget once.
func (a *advance) setClocks() {
	for n := range a.nodes() {
		if !n.inFlight() || n.def.Bookkeeping && n.Cursor.Stage == run.StageAct {
			continue
		}
		for acc := range a.accounts(n) {
			if acc.Since.IsZero() {
				acc.Since = a.now
			}
		}
	}
}
