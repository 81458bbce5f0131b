package simtest_test

import (
	"slices"
	"sync"
	"testing"
	"time"

	"docket/daemon/internal/simtest"
	"docket/daemon/internal/simtest/check"
	"docket/playbooks/run"
)

// An agent runs on, and the result of a model's call that writes is kept.
func TestAgentsAndToolsRunOn(t *testing.T) {
	for _, c := range []struct {
		command, step string
		kind          check.EffectKind
	}{{"!mend", "fix", check.AgentEffect}, {"!assist", "act", check.ToolEffect}} {
		t.Run(c.step, func(t *testing.T) {
			simtest.Run(t, simtest.Setup{Playbooks: playbooks(t, "assist", "mend")}, func(w *simtest.World) {
				d, cutOff := w.Serve(), sync.Once{}
				w.Steps.Otherwise(func(e run.Effect) simtest.Act {
					if e.Agent != nil || e.Tool != nil && !e.Tool.ReadOnly && e.Step == c.step {
						cutOff.Do(d.Isolate)
						return simtest.Act{Takes: 4 * time.Minute}
					}
					return simtest.Act{Takes: time.Second}
				})
				writing := func(call *check.Call) bool { return call.Step == c.step && call.Kind == c.kind && !call.Harmless }
				for i := 0; i < 50 && !called(writing)(w); i++ { // A model need not call that tool.
					w.Ana.Comment(w.Ticket("Work"), c.command)
					w.Sleep(45 * time.Second)
				}
				w.Sleep(5 * time.Minute)
				d.Reconnect()
				w.Finish()
				calls := w.History().Calls
				if call := calls[slices.IndexFunc(calls, writing)]; call.Outcome == check.Killed || !d.Logged("step rejoined") {
					t.Errorf("%s is %s, and no run has rejoined it", call, call.Outcome)
				}
			})
		})
	}
}
