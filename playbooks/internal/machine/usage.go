package machine

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"docket/playbooks/internal/llm"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// What models and tools use is reserved in the record that starts their effect,
// and settled in the one that holds its result. If the result is lost, the
// reservation stays spent: nobody knows how much of it was used.

// Nothing is a limit of zero, since zero itself means that there is no limit.
const Nothing = -1

// left returns what an account can still reserve.
func (acc account) left() run.Usage {
	b, taken := acc.Budget, acc.Used.Plus(acc.Held)
	taken.Calls += acc.Spent.Steps
	return run.Usage{Calls: limit(b.Steps), ToolCalls: limit(b.ToolCalls), Tokens: limit(b.Tokens), Cost: limit(b.Cost)}.Minus(taken)
}

func limit[N int | run.Money](n N) N {
	if n == 0 {
		return math.MaxInt / 2
	}
	return max(n, 0)
}

// lacks returns why the account cannot cover an amount, or nil if it can.
func (acc account) lacks(u run.Usage) error {
	var why string
	switch left, b := acc.left(), acc.Budget; {
	case u.Tokens > left.Tokens:
		why = fmt.Sprintf("maxTokens is %d; %d are left, and the next call takes about %d", max(b.Tokens, 0), left.Tokens, u.Tokens)
	case u.Cost > left.Cost:
		why = fmt.Sprintf("maxCostUsd is %s; %s is left, and the next call takes about %s", max(b.Cost, 0), left.Cost, u.Cost)
	case u.Calls > left.Calls:
		why = fmt.Sprintf("maxSteps is %d", b.Steps)
	case u.ToolCalls > left.ToolCalls:
		why = fmt.Sprintf("maxToolCalls is %d", max(b.ToolCalls, 0))
	default:
		return nil
	}
	if acc.Held != (run.Usage{}) {
		why += "; what was reserved for an interrupted call counts as spent"
	}
	return acc.spent(why)
}

// errReserved means that other steps may yet give back what a step needs.
var errReserved = errors.New("the budget is reserved")

// share returns what the budgets can reserve for a move.
func (a *advance) share(n *node, move step.Move) (run.Usage, error) {
	claim := move.Claim
	if n.owes(move) {
		claim = run.Claim{Least: llm.OneCall(), Need: llm.OneCall()}
	}
	reserving := func(o *node) bool { return o.inFlight() && o.Cursor.Reserved != run.Usage{} }
	left := account{Spent: new(run.Spent)}.left()
	for acc := range a.accounts(n) {
		if !claim.Need.Within(acc.left()) && first(a.nodes(), reserving) != nil {
			return run.Usage{}, errReserved
		} else if err := acc.lacks(claim.Least); err != nil {
			return run.Usage{}, err
		}
		left = left.AtMost(acc.left())
	}
	return move.Claim.Share(left), nil
}

// owes reports whether a move is a tool call that is not paid for yet. One that
// is probed or repeated after a crash is still the same call.
func (n *node) owes(move step.Move) bool { return move.ToolCall && n.Cursor.Paid <= n.Cursor.Acts }

// reserve books a share for the effect with the given key, unless the purse that
// all runs draw on makes it wait.
func (a *advance) reserve(n *node, key string, move step.Move, share run.Usage) (held string) {
	if a.scene.Purse != nil && share != (run.Usage{}) {
		if share, held = a.scene.Purse.Draw(key, run.Claim{Least: move.Claim.Least, Need: move.Claim.Need.AtMost(share), Want: share}); held != "" {
			return held
		}
	}
	n.Cursor.Reserved = share
	for acc := range a.accounts(n) {
		acc.Held = acc.Held.Plus(share)
	}
	if n.owes(move) {
		n.Cursor.Paid = n.Cursor.Acts + 1
		a.book(n, llm.OneCall())
	}
	return ""
}

// settleUp replaces a step's reservation with what its effect has used.
func (a *advance) settleUp(n *node, r run.Result) {
	reserved := n.Cursor.Reserved
	n.Cursor.Reserved = run.Usage{}
	if reserved == (run.Usage{}) || !slices.Contains([]run.Outcome{run.Done, run.Errored, run.NotDone}, r.Outcome) {
		return
	}
	for acc := range a.accounts(n) {
		acc.Held = acc.Held.Minus(reserved)
	}
	a.book(n, r.Used)
}

func (a *advance) book(n *node, used run.Usage) {
	n.Used = n.Used.Plus(used)
	for acc := range a.accounts(n) {
		acc.Used = acc.Used.Plus(used)
	}
}

// priced reports whether any budget limits what a step may cost.
func (a *advance) priced(n *node) bool {
	for acc := range a.accounts(n) {
		if acc.Cost != 0 {
			return true
		}
	}
	return false
}

// tally notes what a move says of models and tools.
func (a *advance) tally(n *node, move step.Move) {
	if n.Simulated = n.Simulated || move.Simulated; len(move.Called) == 0 {
		return
	}
	called := map[string]int{}
	maps.Copy(called, a.run.Called)
	for _, tool := range move.Called {
		called[tool]++
	}
	a.run.Called = called
}
