package spend

import (
	"context"
	"testing"

	"docket/playbooks/run"
)

// model answers for 3 cents if its allowance covers that, and otherwise only names its price.
type model struct{ run.Performer }

func (model) Do(_ context.Context, e run.Effect) run.Result {
	if e.Allowance.Cost < run.Dollars(0.03) {
		return run.Result{Outcome: run.Done}
	}
	return run.Result{Outcome: run.Done, Used: run.Usage{Calls: 1, Cost: run.Dollars(0.03)}}
}

func TestNoMoreIsSpentThanTheLimit(t *testing.T) {
	for limit, want := range map[string]int{"0": 0, "0.02": 0, "0.09": 3, "$0.10": 3} {
		var g Guard
		if err := g.Set(limit); err != nil {
			t.Fatal(err)
		}
		ask := run.Effect{Allowance: run.Usage{Cost: run.Dollars(0.05)}}
		for n := 0; g.Around(model{}).Do(t.Context(), ask).Outcome == run.Done; n++ {
			if n == 10 {
				t.Fatalf("with a limit of %s, a step would ask for ever", limit)
			}
		}
		if used := g.Used(); used.Calls != want || used.Cost != run.Money(want)*30_000 || !g.Reached() {
			t.Errorf("with a limit of %s, %+v is used, and reached is %v", limit, used, g.Reached())
		}
	}
}

func TestALimitIsAnAmount(t *testing.T) {
	for _, text := range []string{"", "-1", "NaN", "Inf", "two", "1e9"} {
		if new(Guard).Set(text) == nil {
			t.Errorf("%q is taken", text)
		}
	}
}
