package machine

import (
	"slices"
	"time"

	"docket/internal/times"
	"docket/playbooks/run"
)

// pushedBefore reports whether n is a repeat whose earlier rounds have pushed to the run's branch.
func (n *node) pushedBefore() bool { return n.loops() && n.Basis.Commit != "" }

// takeRounds lets a repeat go on in the round where it was in the old run. It reports whether
// that round is over, so that none of its steps is to be taken over or run again.
func (t *takeover) takeRounds(n, was *node) (over bool) {
	n.Rounds, n.Basis.Commit = was.Rounds, was.Basis.Commit
	n.Rounds.Spent = nil // A new run has new budgets.
	t.taken = append(t.taken, was)
	if over = was.Rounds.Over && !t.holdsFrom(n); over {
		t.taken = slices.AppendSeq(t.taken, walk(was.lanes...)) // What they have pushed stays.
	} else if was.Rounds.Over || t.holdsFrom(n) {
		n.Rounds.Over, n.Rounds.Revision = false, nil
		n.Rounds.Earlier = slices.DeleteFunc(slices.Clone(n.Rounds.Earlier), func(p run.PastRound) bool {
			return p.Number == n.Rounds.Number
		})
	}
	return over
}

// mayGoOn notes that a repeat which is not taken over whole may have further rounds.
func (t *takeover) mayGoOn(n *node) {
	t.edits = t.edits || n.loops() && first(walk(n.lanes...), t.commits) != nil
}

// mayChange reports whether a further round can replace a step's result before reader runs.
func (n *node) mayChange(reader *node) bool {
	for loop := n.loop(); loop != nil; loop = loop.loop() {
		if !loop.firm() && !reader.Within(loop.Path) {
			return true
		}
	}
	return false
}

// since returns when the work on a step began. The steps that a repeat has taken over began
// before it did.
func (n *node) since() time.Time {
	since := n.Started
	for c := range walk(n.lanes...) {
		if !c.Started.IsZero() {
			since = times.Earlier(since, c.Started)
		}
	}
	return since
}
