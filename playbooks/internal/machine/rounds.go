package machine

import (
	"cmp"
	"fmt"
	"slices"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// A repeat has one lane, which is grown anew for each round. So a step keeps its path, and
// nothing that it was given in one round, an approval least of all, is there in the next.

// Loop is how often the children of a repeat run.
type Loop struct {
	Max   int
	Until *eval.Expr // nil is true
}

// How many earlier rounds keep a line on the card, and how many of those a reviewer's words.
const (
	linedRounds  = 9
	quotedRounds = 3
)

func (n *node) loops() bool { return n.def.Loop != nil }

// inOrder reports whether all of n's children are in one lane.
func (n *node) inOrder() bool { return n.uses() || n.loops() }

// loop returns the nearest repeat around n, or nil.
func (n *node) loop() *node { return first(n.parent.lineage(), (*node).loops) }

// roundsAround tells the effects of one round from those of another. It is empty outside a repeat.
func (n *node) roundsAround() (suffix string) {
	for loop := n.loop(); loop != nil; loop = loop.loop() {
		suffix += fmt.Sprint(" round ", loop.Rounds.Number)
	}
	return suffix
}

// rounds drives the current round of a repeat, and decides what follows it.
func (a *advance) rounds(n *node) progress {
	switch {
	case n.Rounds.Over: // A person has granted another.
		a.nextRound(n)
	case n.Rounds.Revision != nil:
		if !a.windDown(n) {
			return stuck
		}
		a.endRound(n)
	case !a.lane(n.lanes[0]):
		return a.absorb(n)
	default:
		if last, err := a.isLastRound(n); err != nil {
			a.fail(n, err)
		} else if last {
			a.join(n)
		} else {
			a.endRound(n)
		}
	}
	return moved
}

// isLastRound looks at until. A dry run that has left a step out cannot tell, and goes on.
func (a *advance) isLastRound(n *node) (bool, error) {
	if n.def.Loop.Until == nil || first(walk(n.lanes...), (*node).wasDescribed) != nil {
		return true, nil
	}
	return n.def.Loop.Until.Holds(a.env(&node{def: n.def, parent: n}))
}

// endRound keeps what the next round is to know, and begins that unless it is one too many.
func (a *advance) endRound(n *node) {
	r := &n.Rounds
	past := run.PastRound{Number: r.Number}
	if r.Revision == nil {
		past.Why = a.shortfall(n)
	} else {
		past.Why, past.Words = sentBack(r.Revision.By), r.Revision.Words
	}
	r.Earlier = append(slices.Clone(r.Earlier[max(len(r.Earlier)+1-linedRounds, 0):]), past)
	for i := range max(len(r.Earlier)-quotedRounds, 0) {
		r.Earlier[i].Words = ""
	}
	revised := r.Revision != nil
	a.keepAttempts(n.lanes...)
	r.Previous, r.Revision = n.leftBehind(), nil
	if r.Number < r.Max {
		a.nextRound(n)
	} else {
		a.exhaust(n, past, revised)
	}
}

func hasFailed(n *node) bool { return n.Status == run.StepFailed }

// shortfall says in a few words why a round that came to its end was not the last.
func (a *advance) shortfall(n *node) string {
	switch failed := every(slices.Values(n.lanes[0]), hasFailed); len(failed) {
	case 0:
		return a.unmet(n)
	case 1:
		return failed[0].shortName() + " failed"
	default:
		return fmt.Sprintf("%s and %d more failed", failed[0].shortName(), len(failed)-1)
	}
}

// unmet says why the until of a repeat is false.
func (a *advance) unmet(n *node) string {
	return a.line(n.def.Loop.Until.Why(false, a.env(&node{def: n.def, parent: n})))
}

// exhaust hands a repeat that has had its rounds to a person. The last one stays as it ended.
func (a *advance) exhaust(n *node, last run.PastRound, revised bool) {
	why := "was " + last.Why
	if !revised {
		why = "has ended, and " + a.unmet(n)
	}
	f := step.Failure{
		State: run.Escalated, Final: true,
		Reason: fmt.Sprintf("round %d %s; the limit on rounds is %d", last.Number, why, n.Rounds.Max),
		Spent:  a.afford(first(walk(n.lanes...), func(c *node) bool { return !c.isParent() || len(c.lanes) == 0 })) != nil,
	}
	for _, c := range every(walk(n.lanes...), hasFailed) {
		if log := c.Stored.Log(); log != "" {
			f.Evidence = []run.Evidence{{Label: "log of " + c.shortName(), Text: log, Log: true}}
		}
	}
	t := a.trouble(n, f)
	t.Resume, n.Rounds.Over = n.Cursor, true
	a.stand(n, run.StepFailed, t)
}

// nextRound makes the steps of a repeat pending again. What they have used goes to the
// repeat, and what they have spent of their own budgets stays spent.
func (a *advance) nextRound(n *node) {
	spent := map[string]run.Spent{}
	for c := range walk(n.lanes...) {
		if c.isParent() && c.def.Timeout > 0 && c.def.Budget.Work == c.def.Timeout {
			c.Spent.Work = 0 // That limit is its timeout, which is for one round.
		}
		spent[c.Path] = c.Spent
		n.Used, n.Simulated = n.Used.Plus(c.Used), n.Simulated || c.Simulated
		n.Basis.Commit = cmp.Or(n.Basis.Commit, c.Basis.Commit)
	}
	n.keepItemBudgets()
	n.lanes[0] = grow(n.def.Children, n, 0)
	for c := range walk(n.lanes...) {
		c.Spent = spent[c.Path]
	}
	a.unpin(n)
	n.Rounds.Number, n.Rounds.Over = n.Rounds.Number+1, false
}

// HasRounds reports whether a step is a repeat, or holds one.
func (s *Step) HasRounds() bool {
	return s.Loop != nil || slices.ContainsFunc(s.Children, (*Step).HasRounds)
}
