package suite

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"docket/cmd/docket/internal/terminal"
	"docket/playbooks"
	"docket/playbooks/run"
)

// Repeat says how the cases that really ask a model are judged. All others have one outcome.
type Repeat struct {
	Times    int       // how often each is played
	MinPass  float64   // the share of those that must pass
	Progress io.Writer // is told of each play
}

// Check says what is wrong with the flags that have set r.
func (r Repeat) Check() error {
	const most = 1000
	switch {
	case r.Times < 1 || r.Times > most:
		return fmt.Errorf("--repeat must be from 1 to %d, not %d", most, r.Times)
	case math.IsNaN(r.MinPass) || r.MinPass < 0 || r.MinPass > 1:
		return fmt.Errorf("--min-pass is a share from 0 to 1, not %g; for 90%%, write 0.9", r.MinPass)
	}
	return nil
}

// AsksModel reports whether any case has really asked a model.
func (r Report) AsksModel() bool {
	return slices.ContainsFunc(r.Playbooks, func(p Playbook) bool {
		return slices.ContainsFunc(p.Cases, func(c Case) bool { return c.Rate != nil })
	})
}

// Rate is how a case that asks a model went over all of its plays.
type Rate struct {
	Runs     int     `json:"runs"`
	Passes   int     `json:"passes"`
	PassRate float64 `json:"passRate"`
	MinPass  float64 `json:"minPass"`
	Tokens   int     `json:"tokens"`
	CostUSD  float64 `json:"costUsd"`
}

// play plays a case that has been played once until that has happened often enough, or ctx ends.
// The case shows the first play that failed, if one did.
func (r Repeat) play(ctx context.Context, p *playbooks.Playbook, o playbooks.TestOptions, first playbooks.TestResult) Case {
	o.Match = func(name string) bool { return name == first.Name }
	shown, rate := first, Rate{MinPass: r.MinPass}
	var used run.Usage
	var seconds float64
	for next := []playbooks.TestResult{first}; len(next) > 0; next = p.Test(ctx, o) {
		rate.Runs, used, seconds = rate.Runs+1, used.Plus(next[0].Used), seconds+next[0].Took.Seconds()
		if len(next[0].Differences) == 0 {
			rate.Passes++
		} else if len(shown.Differences) == 0 {
			shown = next[0]
		}
		if r.Times > 1 {
			fmt.Fprintf(r.Progress, "%s: play %d of %d, %d passed, %s so far\n",
				terminal.Safe(first.Name), rate.Runs, r.Times, rate.Passes, used.Cost)
		}
		if rate.Runs >= r.Times {
			break
		}
	}
	rate.PassRate = float64(rate.Passes) / float64(rate.Runs)
	rate.Tokens, rate.CostUSD = used.Tokens, used.Cost.USD()
	c := caseOf(shown)
	c.Rate, c.Seconds, c.Passed = &rate, seconds, rate.PassRate >= r.MinPass
	return c
}

// words returns the rate for people, as in "9 of 10 passed (90%), 11000 tokens, $0.20".
func (r Rate) words() string {
	used := fmt.Sprintf("%d tokens", r.Tokens)
	if r.CostUSD > 0 {
		used += ", " + run.Dollars(r.CostUSD).String()
	}
	if r.Runs == 1 {
		return used
	}
	share := percent(r.PassRate)
	if r.PassRate < r.MinPass {
		share += ", below " + percent(r.MinPass)
	}
	return fmt.Sprintf("%d of %d passed (%s), %s", r.Passes, r.Runs, share, used)
}

func percent(share float64) string { return fmt.Sprintf("%g%%", math.Round(share*1000)/10) }
