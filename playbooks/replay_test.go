package playbooks_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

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
		for seed := range runs {
			r := rand.New(rand.NewPCG(seed, 4))
			source := when(history, "history: true\n") + (&generator{Rand: r, width: 3, depth: 2}).playbook()
			p := mustParse(t, source)
			w := newWorld(t, p, seed, func(int) bool { return r.IntN(40) == 0 })
			if err := w.play(); err != nil {
				t.Fatalf("seed %d: %v\n%s%v", seed, err, source, w.log)
			}
			doubt, err := replayAndRecord(t, p, source, playbooks.PastRun{Run: w.run, Ticket: w.scene.Ticket})
			if err != nil {
				t.Errorf("seed %d: %v\n%s%v", seed, err, source, w.log)
			} else if doubt != "" {
				doubted++
				t.Logf("history %v, seed %d: %s\n%s%v", history, seed, doubt, source, w.log)
			}
		}
		// A play that is in doubt has no difference either, so there must be few of those.
		if t.Logf("history %v: %d of %d runs are in doubt", history, doubted, runs); doubted > runs/10 {
			t.Error("those are too many")
		}
	}
}

// replayAndRecord returns the doubt of the run's case, if it has one.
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
	return when(recording.Doubt != "", recording.Doubt+"\n"+text.String()), nil
}
