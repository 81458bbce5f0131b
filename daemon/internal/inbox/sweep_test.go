package inbox

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestARunningStepIsSweptAheadOfOldQuestions(t *testing.T) {
	const poll = 3 * time.Second
	s, now := sweeper{poll: poll, swept: map[string]time.Time{}}, time.Now()
	old := now.Add(-time.Hour)
	all := []listener{{ticket: "running", written: old, quiet: old, running: true}}
	for i := range 500 {
		all = append(all, listener{ticket: fmt.Sprint(i), written: old})
	}
	var rounds []int
	for round := range 100 {
		if slices.Contains(s.due(all, now.Add(time.Duration(round)*poll), round, true), "running") {
			rounds = append(rounds, round)
		}
	}
	if want := []int{0, 30, 60, 90}; !slices.Equal(rounds, want) {
		t.Errorf("it was swept in the rounds %v, want %v", rounds, want)
	}
}
