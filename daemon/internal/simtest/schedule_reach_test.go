package simtest_test

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"docket/clickup/clickupsim"
	"docket/daemon/internal/simtest"
	"docket/daemon/internal/simtest/check"
)

// A sign tells from a finished schedule whether something has happened in it.
type sign func(*simtest.World) bool

// features are what the usual seeds must reach. Without this, a playbook that stopped loading
// or an action that never applied would only make the schedules easier.
var features = map[string]sign{
	"a model's answer":              stepDone("assist", "assess"),
	"a model's reading call":        used("assess", "search"),
	"a model's writing call":        used("act", "label"),
	"a model's approved call":       used("act", "deploy"),
	"a model's denied call":         shown(" denied"),
	"a model's comment":             shown("The model says:"),
	"a tool step":                   used("ship", "deploy"),
	"an agent's answer":             stepDone("mend", "fix"),
	"a spent budget":                shown("is spent ("),
	"a daily cap that is reached":   shown("The cap on models for"),
	"an interrupted model":          killed(check.ModelEffect),
	"an interrupted tool":           killed(check.ToolEffect),
	"an interrupted agent":          killed(check.AgentEffect),
	"a probe":                       called(func(c *check.Call) bool { return c.Probe }),
	"a look":                        recorded(func(r *check.Record) bool { return waitsFor(r, "look") }),
	"files that a step gets":        called(func(c *check.Call) bool { return len(c.Files) > 0 }),
	"a finally step":                stepDone("preview", "tear_down"),
	"a used playbook":               called(func(c *check.Call) bool { return strings.Contains(c.Step, ".zone.") }),
	"a rerun":                       inRun(func(r *check.Run) bool { return r.Rerun != nil }),
	"a second round":                inRun(func(r *check.Run) bool { return r.Step("work").Rounds.Number > 1 }),
	"a dry run":                     inRun(func(r *check.Run) bool { return r.DryRun }),
	"a confidential run":            inRun(func(r *check.Run) bool { return r.Confidential }),
	"a run that is given up":        inRun(func(r *check.Run) bool { return r.Disowned }),
	"a schedule's run":              inRun(func(r *check.Run) bool { return r.Event.Type == "cron" }),
	"a drag's run":                  inRun(func(r *check.Run) bool { return r.Event.Type == "moved" }),
	"a folded card":                 func(w *simtest.World) bool { return len(w.History().Folded()) > 0 },
	"a record in a link":            recorded(func(r *check.Record) bool { return !strings.Contains(r.Change.Comment.Text, "docket:v1:") }),
	"a run in packs":                recorded(func(r *check.Record) bool { return r.Packed != nil }),
	"a checkpoint in pieces":        recorded(func(r *check.Record) bool { return r.Home != nil && r.Home.Piece != nil }),
	"a released run's end":          finishesOldRun,
	"an outside agent":              changed(func(c clickupsim.Change) bool { return c.Conn == check.Outsider && c.Comment != nil }),
	"a ticket's renamed state":      changed(func(c clickupsim.Change) bool { return c.Detail == check.StatusRenamed }),
	"a crash":                       noted("crashed"),
	"a drain":                       noted("info draining"),
	"a version that fails its case": noted("test cases fail"),
	"a version under test":          noted("waits for its test cases"),
	"a command before the verdict":  shown("still testing it"),
	"a lost lease":                  noted("starting over"),
	"a step that has run on":        noted("step rejoined"),
	"a step's late result":          shown("had lost touch with ClickUp"),
	"a second docket":               noted("another docket is running"),
	"a new key":                     noted("the key is rotated"),
	"a full storage":                noted("storage is full"),
	"a timed command":               noted(`"kind":"` + string(check.Urgent)),
	"a stale read":                  requested(func(q clickupsim.Request) bool { return q.Age > 0 }),
	"a lost request":                suffered(clickupsim.LostRequest),
	"a lost reply":                  suffered(clickupsim.LostReply),
	"a late write":                  suffered(clickupsim.LateWrite),
	"a 429":                         suffered(clickupsim.Throttled),
	"a 500":                         suffered(clickupsim.ServerError),
	"a 500 that applied":            suffered(clickupsim.ServerErrorApplied),
	"a 504":                         suffered(clickupsim.Timeout),
	"a 504 that applied":            suffered(clickupsim.TimeoutApplied),
	"a gateway":                     suffered(clickupsim.Intercepted),
}

// reach counts the schedules in which each feature has shown.
type reach struct {
	mu     sync.Mutex
	played int
	counts map[string]int
}

func (r *reach) add(w *simtest.World) {
	var found []string
	for name, shows := range features {
		if shows(w) {
			found = append(found, name)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.played++
	for _, name := range found {
		r.counts[name]++
	}
}

func (r *reach) check(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(features)) {
		t.Logf("%5d of %d have %s", r.counts[name], r.played, name)
		if r.counts[name] == 0 && r.played >= usualSeeds {
			t.Errorf("no schedule has %s", name)
		}
	}
}

func recorded(match func(*check.Record) bool) sign {
	return func(w *simtest.World) bool { return slices.ContainsFunc(w.History().Records, match) }
}

func called(match func(*check.Call) bool) sign {
	return func(w *simtest.World) bool { return slices.ContainsFunc(w.History().Calls, match) }
}

func changed(match func(clickupsim.Change) bool) sign {
	return func(w *simtest.World) bool { return slices.ContainsFunc(w.Sim.Changes(), match) }
}

func requested(match func(clickupsim.Request) bool) sign {
	return func(w *simtest.World) bool { return slices.ContainsFunc(w.Sim.Requests(), match) }
}

func inRun(match func(*check.Run) bool) sign {
	return recorded(func(r *check.Record) bool { return r.Run != nil && match(r.Run) })
}

func stepDone(playbook, step string) sign {
	return inRun(func(r *check.Run) bool {
		return r.Playbook.Name == playbook && !r.DryRun && r.Step(step).Status == "succeeded"
	})
}

func used(step, tool string) sign {
	return called(func(c *check.Call) bool {
		return c.Step == step && slices.ContainsFunc(c.Uses, func(u check.Use) bool { return u.Tool == tool })
	})
}

func killed(kind check.EffectKind) sign {
	return called(func(c *check.Call) bool { return c.Kind == kind && c.Outcome == check.Killed })
}

func shown(text string) sign {
	return recorded(func(r *check.Record) bool { return strings.Contains(r.Text, text) })
}

func noted(text string) sign {
	return changed(func(c clickupsim.Change) bool { return c.Kind == clickupsim.Noted && strings.Contains(c.Detail, text) })
}

func suffered(f clickupsim.Fault) sign {
	return requested(func(q clickupsim.Request) bool { return q.Fault == f })
}

func waitsFor(r *check.Record, what string) bool {
	return r.Run != nil && slices.ContainsFunc(r.Run.Steps, func(s check.Step) bool { return s.Wait != nil && s.Wait.For == what })
}

// finishesOldRun reports whether a run that a release had left in the middle of a step has succeeded.
func finishesOldRun(w *simtest.World) bool {
	return slices.ContainsFunc(w.Runs(""), func(r *check.Record) bool {
		return r.Run.Playbook.Name == "each" && r.Run.State == "succeeded"
	})
}
