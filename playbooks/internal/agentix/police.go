package agentix

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"docket/playbooks/internal/effects"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/kinds"
	"docket/playbooks/internal/llm"
	"docket/playbooks/internal/step"
	"docket/playbooks/strict"
)

// A pipeline's limits count what docket's budgets do not, and across its steps.
// The run keeps those counts beside its tools', under names that no tool has.
// They are stored, so they never change.
const (
	countSteps  = "#steps"  // replies of models, and the calls that those ask for
	countDenied = "#denied" // the calls that were denied
	countSame   = "#%x"     // one tool with the same arguments
)

// patience is how often a run's models may repeat a call, or be denied one.
const patience = 3

// counts returns a conversation's share of the run's counts, and how often its model has replied.
func counts(c llm.Conversation) (share map[string]int, replies int) {
	share = map[string]int{}
	for _, m := range c.Messages {
		if m.FromModel {
			replies++
		}
	}
	for call := range c.Calls() {
		sum := sha256.Sum256([]byte(call.Name + call.Args))
		share[fmt.Sprintf(countSame, sum[:4])]++
		if share[countSteps]++; call.Verdict.Denied != "" {
			share[countDenied]++
		}
	}
	share[countSteps] += replies
	return share, replies
}

// police counts what has been said since the last move, and holds the next to the
// pipeline's limits. It sees a call that writes before that is made, and calls
// that only read at the end of their effect.
func (s *stage) police(c *step.Call, move *step.Move) error {
	found, left := kinds.Said(c, *move)
	before, _ := counts(found)
	now, replies := counts(left)
	total := func(name string) int { return c.Called[name] + now[name] - before[name] }
	for _, name := range slices.Sorted(maps.Keys(now)) {
		n := now[name]
		for range n - before[name] {
			move.Called = append(move.Called, name)
		}
		switch {
		case n == before[name], name == countSteps, total(name) < patience:
		case name == countDenied:
			return step.Faultf("%d of the run's tool calls were denied", patience)
		default:
			return step.Faultf("the run is in a loop: its models asked for one tool with the same arguments %d times", patience)
		}
	}
	steps, turns := room(s.whole.Steps, total(countSteps)), room(s.own.Steps, replies)
	switch asks := move.Do != nil && move.Do.Model != nil; {
	case steps < 0, asks && steps == 0:
		return &step.Failure{Reason: fmt.Sprintf("the run's budget is spent (maxSteps is %d)", s.whole.Steps), Final: true, Spent: true}
	case asks && turns <= 0:
		return step.Faultf("the step's budget is spent (maxSteps is %d)", s.own.Steps)
	}
	if move.Do == nil && move.Wait == nil {
		return nil
	}
	move.Claim.Want.Calls = min(move.Claim.Want.Calls, steps, turns)
	return s.clock(c, move)
}

func room(limit, used int) int {
	if limit == 0 {
		return math.MaxInt
	}
	return limit - used
}

// clock ends a move by the timeouts of the run and the step, for which waiting counts.
func (s *stage) clock(c *step.Call, move *step.Move) error {
	facts, _ := c.Env.Get("run")
	started, _ := time.Parse(time.RFC3339Nano, eval.Text(object(facts)["started"])) // the machine wrote it
	for _, limit := range []struct {
		owner  string
		since  time.Time
		length time.Duration
	}{{"run", started, s.whole.Work}, {"step", c.Started, s.own.Work}} {
		switch end := limit.since.Add(limit.length); {
		case limit.length == 0:
		case !c.Now.Before(end):
			why := fmt.Sprintf("the %s's time is up (timeoutSeconds allows %s, waiting included)", limit.owner, strict.FormatDuration(limit.length))
			return &step.Failure{Reason: why, Final: true, Spent: limit.owner == "run"}
		case move.Wait != nil && end.Before(move.Wait.Until):
			move.Wait.Until = end
		case move.Do != nil && !effects.Of(move.Do).Untimed:
			move.Do.Timeout = min(cmp.Or(move.Do.Timeout, limit.length), end.Sub(c.Now))
		}
	}
	return nil
}
