package playbooks_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"docket/playbooks"
	"docket/playbooks/run"
	"docket/statebus/command"
)

var replaying = playbooks.ReplayOptions{Options: playbooks.TestOptions{
	Parse: func(text string) (run.Command, bool) { return command.ParseText(text, []string{"!"}) },
	Card:  func(run.Run) string { return "" }, Plain: strings.TrimSpace, Services: offered.Services,
}}

// TestRandomRunsReplayAndRecord takes runs of random playbooks among random people, failures
// and crashes. Each must replay with no difference, and its recorded case must pass.
func TestRandomRunsReplayAndRecord(t *testing.T) {
	for _, history := range []bool{false, true} {
		runs, doubted := 40**rounds, uint64(0)
		for _, seed := range replaySeeds(runs) {
			r := rand.New(rand.NewPCG(seed, 4))
			source := when(history, "history: true\n") + (&generator{Rand: r, width: 3, depth: 2}).playbook()
			p := mustParse(t, source)
			w := newWorld(t, p, seed, func(int) bool { return r.IntN(40) == 0 })
			if err := w.play(); err != nil {
				t.Fatalf("seed %d: %v\n%s%v", seed, err, source, w.log)
			}
			doubt, err := replayAndRecord(t, p, source, playbooks.PastRun{Run: w.run, Ticket: w.scene.Ticket})
			switch {
			case err != nil:
				t.Errorf("seed %d: %v\n%s%v", seed, err, source, w.log)
			case doubt != "" && history && slices.Contains(replaySeeds(0), seed):
				t.Errorf("seed %d: %s\n%s%v", seed, doubt, source, w.log)
			case doubt != "":
				doubted++
				t.Logf("history %v, seed %d: %s\n%s%v", history, seed, doubt, source, w.log)
			}
		}
		// A run that is in doubt is not judged, so there must be few of those.
		if t.Logf("history %v: %d of %d runs are in doubt", history, doubted, runs); doubted > runs/20 {
			t.Error("those are too many")
		}
	}
}

// replaySeeds returns the first seeds, and some for what those do not reach: a conflict, a skip
// in a round, cancelWhen before finally steps, a change and a cancel during a check, a cancel
// in line for a lock, and the checks of a use step.
func replaySeeds(n uint64) []uint64 {
	seeds := []uint64{311, 129, 132, 150, 299, 252, 265}
	for seed := range n {
		seeds = append(seeds, seed)
	}
	return seeds
}

// replayAndRecord returns why the run could not be judged, if so.
func replayAndRecord(t *testing.T, p *playbooks.Playbook, source string, past playbooks.PastRun) (string, error) {
	result, err := p.Replay(t.Context(), past, p, replaying)
	if err != nil || len(result.Differences) > 0 {
		return "", fmt.Errorf("the replay has found %v, with the error %w", result.Differences, err)
	}
	recording, err := p.Record(t.Context(), past, replaying)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	if err := playbooks.PrintCases(&text, recording.Case); err != nil {
		return "", err
	}
	results := mustParse(t, "tests:\n"+text.String()+source).Test(t.Context(), replaying.Options)
	if len(results) != 1 || len(results[0].Differences) > 0 {
		return "", fmt.Errorf("its case fails: %+v\n%s", results, text.String())
	}
	return when(result.Doubt != "", result.Doubt+"\n"+text.String()), nil
}

func TestEachKindOfDifferenceIsFound(t *testing.T) {
	const source = `steps:
  - { id: build, run: build, retry: 1 }
  - { id: gate, approval: { show: Go, by: [releasers] } }
  - { id: mark, ticket: { tag: done } }
  - { id: note, value: 1 }
`
	own := mustParse(t, source)
	h := newHost(t, own)
	effects, _ := h.start(playbooks.Cause{Trigger: own.Manual(), Event: run.Event{By: cast["ana"]}})
	effects, _ = h.advance(run.Result{Key: effects[0].Key, Outcome: run.Errored})
	_, _ = h.advance(run.Result{Key: effects[0].Key, Output: []byte("v1")})
	h.scene.Now = h.scene.Now.Add(2 * time.Hour)
	effects, _ = h.advance(run.Steer{Command: typed("!approve"), By: cast["ana"], At: h.scene.Now})
	_, _ = h.advance(run.Result{Key: effects[0].Key, Output: []byte("{}")})

	o := replaying
	o.Groups = map[string][]string{"oncall": {"oli@example.com"}}
	for _, c := range [][3]string{
		{"run: build", "run: make", "[]"},
		{", retry: 1", "", "ending: succeeded → failed at build"},
		{"show: Go", "show: Go, timeout: 1h", "escalated at gate (no approval came within 1h)"},
		{"by: [releasers]", "by: [oncall]", "ending: succeeded → waiting"},
		{"by: [releasers]", "count: 2", "it reaches gate, which has no recorded further approval"},
		{"tag: done", "tag: over", "[mark: tagged: done → tagged: over]"},
		{"id: mark,", `id: mark, when: 'steps.build.output == "v2"',`, "mark no longer does this: tagged: done"},
		{"retry: 1", "retry: 1, checks: [{ run: verify }]", "it reaches build, which has no recorded result of a check"},
		{"value: 1", "ticket: { find: { tag: a } }", "it reaches note, which has no recorded output"},
		{"id: gate", "id: sign_off", "it reaches sign_off, which has no recorded answer"},
	} {
		next := mustParse(t, strings.Replace(source, c[0], c[1], 1))
		result, err := next.Replay(t.Context(), playbooks.PastRun{Run: h.run, Ticket: h.scene.Ticket}, own, o)
		if got := fmt.Sprint(result.Differences); err != nil || result.Doubt != "" || !strings.Contains(got, c[2]) {
			t.Errorf("with %s: %s, %q, %v; want %s", c[1], got, result.Doubt, err, c[2])
		}
	}
}
