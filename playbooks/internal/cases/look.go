package cases

import (
	"context"
	"fmt"
	"slices"
	"time"

	"docket/playbooks/run"
)

// maxLooks bounds a case that lets much time pass over a wait that looks often.
const maxLooks = 20_000

// look answers one look of a wait. Each counts as a call, and takes the next mock.
func (t *trial) look(ctx context.Context, e run.Effect, state run.Step) (run.Result, error) {
	if len(t.calls) > maxLooks {
		return run.Result{}, fmt.Errorf("step %s has looked %d times; let less time pass, or give it a longer every", e.Step, maxLooks)
	}
	m, mocked := t.mockOf(e.Step, t.counts(e.Step))
	switch {
	case !mocked:
		return run.Result{}, t.unmocked(state)
	case m.Crash:
		return run.Result{Outcome: run.Uncertain, Error: "docket stopped"}, nil
	}
	return t.act(ctx, e, m), nil
}

// nextLook returns when to look again by itself, or zero. A case that never says after
// leaves the clock to its mocks, so it runs until each series of looks is used up.
func (t *trial) nextLook() time.Time {
	r := t.host.Run()
	hasMore := func(s run.Step) bool {
		return s.Wait != nil && s.Wait.For == run.ForLook && t.counts(s.Path) < len(t.attemptsOf(s.Path).list)
	}
	keepsTime := slices.ContainsFunc(t.Then, func(u turn) bool { return u.After.Set() })
	if keepsTime || r.State == run.Paused || !slices.ContainsFunc(r.Steps, hasMore) {
		return time.Time{}
	}
	return t.host.Deadline()
}
