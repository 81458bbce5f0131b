package effects_test

import (
	"context"
	"strings"
	"testing"

	"docket/playbooks/host"
	"docket/playbooks/internal/effects"
	"docket/playbooks/internal/perform"
	"docket/playbooks/run"
)

// shout is the effect that docs/step-kinds.md adds.
type shout struct{ Text string }

func (shout) Name() string { return "shout" }

func doShout(_ context.Context, _ effects.Driver, e run.Effect) run.Result {
	return run.Result{Outcome: run.Done, Output: []byte(`"` + strings.ToUpper(e.Other.(shout).Text) + `"`)}
}

func TestARowIsAllThatAnEffectNeeds(t *testing.T) {
	local, err := perform.New(perform.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer local.Close()
	performers, e := host.Performers{Local: local}, run.Effect{Key: "k", Other: shout{"hey"}}
	if got := performers.Perform(t.Context(), e); got.Outcome != run.Errored {
		t.Errorf("without a row: %+v", got)
	}

	effects.Add(t, effects.Row{Name: "shout", By: effects.Local, Do: doShout})
	if got := performers.Perform(t.Context(), e); got.Outcome != run.Done || string(got.Output) != `"HEY"` {
		t.Errorf("performed: %+v", got)
	}
	e.Probe = true
	if got := performers.Perform(t.Context(), e); got.Outcome != run.Uncertain {
		t.Errorf("probed, though its row does not say that it can be: %+v", got)
	}
	if got := effects.Mock(&e, nil, nil); got.Outcome != run.Done {
		t.Errorf("mocked: %+v", got)
	}
}
