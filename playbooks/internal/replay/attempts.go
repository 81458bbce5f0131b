package replay

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"docket/playbooks/run"
)

// Without a history, a record has the last attempt at each step, how many came before it, and
// the round before the last of each repeat. This file makes up the rest from those.

// gather returns the attempts at each step.
func (s *source) gather() map[string][]run.Step {
	all, stored := map[string][]run.Step{}, s.history.Attempts()
	add := func(a run.Step) {
		list := all[a.Path]
		if n := len(list) - 1; n >= 0 && list[n].Attempt == a.Attempt && list[n].Started.Equal(a.Started) {
			list = list[:n] // It is the same attempt, at a later time.
		}
		all[a.Path] = append(list, a)
	}
	for _, a := range stored {
		add(a)
	}
	for _, step := range s.Run.Steps {
		known := slices.ContainsFunc(stored, func(a run.Step) bool { return a.Within(step.Path) })
		step = withRevision(step, s.Run)
		switch {
		case known && !step.Started.IsZero():
			add(step)
		case known:
		case step.Attempt > 0 || step.Output != nil:
			for _, a := range s.earlierRounds(step) {
				all[a.Path] = append(all[a.Path], withEarlier(a)...)
			}
			all[step.Path] = append(all[step.Path], withEarlier(step)...)
		}
	}
	return all
}

// withEarlier returns a step's last attempt, after as many as it has counted. Those have the
// number 0, since all that is known of them is that they did not succeed.
func withEarlier(last run.Step) (all []run.Step) {
	for n := 1; n < last.Attempt && last.Taken.Run == 0; n++ {
		a := run.Step{Path: last.Path, Status: run.StepFailed, Ended: last.Started}
		if last.Status == run.StepFailed {
			a.Output, a.Trouble, a.Stored = last.Output, last.Trouble, last.Stored
		}
		all = append(all, a)
	}
	last.Attempt = max(last.Attempt, 1)
	return append(all, last)
}

// withRevision gives an approval that has ended the last round the words with which it did.
func withRevision(step run.Step, r run.Run) run.Step {
	if step.Output != nil || !wasSentBack(step) {
		return step
	}
	for _, past := range r.WithPrevious() {
		if past.Path == step.Path && past.Output != nil {
			step.Output = past.Output
		}
	}
	return step
}

// earlierRounds returns the attempts in all rounds of a repeat but the current one. Each is
// taken to have gone like the last of them, since that has not ended the repeat either.
func (s *source) earlierRounds(loop run.Step) (all []run.Step) {
	var round []run.Step
	for _, past := range loop.Rounds.PreviousSteps() {
		def := s.own.Step(past.Path)
		if def == nil || past.Started.IsZero() {
			continue
		}
		if past.Status == run.StepFailed && !wasSentBack(past) {
			past.Attempt = def.Retries + 1
		}
		round = append(round, past)
		if def.Repeats {
			round = append(round, itemsOf(past)...)
		}
	}
	for _, now := range s.Run.Steps { // Some steps leave nothing of their own for the next round.
		left := func(p run.Step) bool { return p.Path == now.Path }
		hidden := func(p run.Step) bool {
			return now.Within(p.Path) && s.own.Step(p.Path) != nil && s.own.Step(p.Path).Used != nil
		}
		if now.Attempt > 0 && !slices.ContainsFunc(round, left) && slices.ContainsFunc(round, hidden) {
			round = append(round, run.Step{Path: now.Path, Status: run.StepSucceeded, Output: now.Output})
		}
	}
	for number := 1; number < loop.Rounds.Number; number++ {
		for _, a := range round {
			all = append(all, inRound(a, loop.Rounds, number))
		}
	}
	return all
}

// itemsOf returns the steps below a forEach, as far as its output tells of them.
func itemsOf(parent run.Step) (steps []run.Step) {
	var items []map[string]run.JSON
	_ = json.Unmarshal(parent.Output, &items) // One that has failed has none.
	for i, outputs := range items {
		for id, output := range outputs {
			path := fmt.Sprintf("%s[%d].%s", parent.Path, i, id)
			steps = append(steps, run.Step{Path: path, Status: run.StepSucceeded, Output: output})
		}
	}
	return steps
}

// inRound gives a revision the words that the card has kept of an earlier round.
func inRound(a run.Step, rounds run.Rounds, number int) run.Step {
	i := slices.IndexFunc(rounds.Earlier, func(r run.PastRound) bool { return r.Number == number })
	if i < 0 || i == len(rounds.Earlier)-1 || !wasSentBack(a) {
		return a
	}
	said := approvalOf(a)
	if rounds.Earlier[i].Words != "" {
		said.Notes = []string{rounds.Earlier[i].Words}
	}
	a.Output, _ = json.Marshal(said) // Plain data always encodes.
	return a
}

// approval is the output of one.
type approval struct {
	By    []run.Person `json:"by"`
	Notes []string     `json:"notes"`
}

func approvalOf(a run.Step) (said approval) {
	_ = json.Unmarshal(a.Output, &said) // Without one, somebody who may has said nothing more.
	return said
}

// reasonOf returns why an attempt has failed.
func reasonOf(a run.Step) string {
	return cmp.Or(troubleOf(a).Reason, forgivenReason(a), "it failed, and the run has not kept why")
}

func troubleOf(a run.Step) *run.Trouble { return cmp.Or(a.Trouble, new(run.Trouble)) }

// evidenceOf returns the text that a failed attempt has under a label.
func evidenceOf(a run.Step, label string) string {
	for _, e := range troubleOf(a).Evidence {
		if e.Label == label {
			return e.Text
		}
	}
	return ""
}
