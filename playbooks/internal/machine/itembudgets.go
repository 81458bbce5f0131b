package machine

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"

	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

// A forEach inside a repeat has new lanes in each round, and an item may be at another index
// there. So what its steps have spent of their own budgets follows the item's value.

// absentBudgets is how many budgets are kept of items that the latest round did not have.
// Without a limit, the record would grow with the rounds.
const absentBudgets = 16

// outermostLoop returns the first repeat on the way down to n, which may be n, or nil.
func (n *node) outermostLoop() (loop *node) {
	for at := range n.lineage() {
		if at.loops() {
			loop = at
		}
	}
	return loop
}

// keepItemBudgets notes what the items in the round of a repeat have spent, before it is cleared.
func (n *node) keepItemBudgets() {
	var latest []run.Spent
	for c := range walk(n.lanes...) {
		if c.Spent.Item != "" {
			latest = append(latest, c.Spent)
		}
	}
	rounds := &n.outermostLoop().Rounds
	absent := slices.DeleteFunc(slices.Clone(rounds.Spent), func(s run.Spent) bool {
		return slices.ContainsFunc(latest, func(l run.Spent) bool { return l.Item == s.Item })
	})
	if n.loop() == nil { // An inner repeat sees only some of a round's items.
		absent = absent[:min(len(absent), absentBudgets)]
	}
	rounds.Spent = slices.Concat(latest, absent)
}

// restoreItemBudgets gives the steps in the new lanes of a forEach what they have spent in
// earlier rounds.
func (n *node) restoreItemBudgets() {
	loop := n.outermostLoop()
	if loop == nil {
		return
	}
	for c := range walk(n.lanes...) {
		if c.def.Budget == (Budget{}) {
			continue
		}
		c.Spent.Item = c.itemDigest()
		same := func(s run.Spent) bool { return s.Item == c.Spent.Item }
		if i := slices.IndexFunc(loop.Rounds.Spent, same); i >= 0 {
			c.Spent = loop.Rounds.Spent[i]
		}
	}
}

// itemDigest identifies a step by the items that it is for, wherever they stand in their lists.
// Items that are alike go by their order.
func (n *node) itemDigest() string {
	digest := sha256.New()
	for at := range n.lineage() {
		fmt.Fprintln(digest, at.def.ID)
		if at.parent == nil || !at.parent.def.Repeats {
			continue
		}
		item, _ := at.parent.item(at.index)
		text, alike := eval.Text(item), 0
		for i := range at.index {
			if other, _ := at.parent.item(i); eval.Text(other) == text {
				alike++
			}
		}
		fmt.Fprintf(digest, "%q %d\n", text, alike)
	}
	return base64.RawURLEncoding.EncodeToString(digest.Sum(nil)[:6])
}
