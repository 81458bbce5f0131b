package cases

import (
	"fmt"

	"docket/playbooks/run"
)

// roundsAround names the current round of each repeat that the step with a path is in.
func roundsAround(steps []run.Step, path string) (rounds string) {
	for _, s := range steps {
		if s.Rounds.Number > 0 && s.Path != path && (run.Step{Path: path}).Within(s.Path) {
			rounds += fmt.Sprint(s.Rounds.Number, " ")
		}
	}
	return rounds
}

// saved notes each state of the run, since a run itself forgets the attempts of earlier rounds.
func (t *trial) saved(r run.Run) {
	t.cards = append(t.cards, r)
	for _, s := range r.Steps {
		if t.attempts[s.Path] == nil {
			t.attempts[s.Path] = map[string]int{}
		}
		t.attempts[s.Path][roundsAround(r.Steps, s.Path)] = s.Attempt
	}
}

// attemptsInAll returns the attempts at a step over all rounds.
func (t *trial) attemptsInAll(path string) (n int) {
	for _, attempts := range t.attempts[path] {
		n += attempts
	}
	return n
}
