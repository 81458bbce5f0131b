package machine

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"docket/playbooks/run"
)

var statuses = []run.Status{
	run.StepPending, run.StepRunning, run.StepWaiting, run.StepSucceeded,
	run.StepFailed, run.StepSkipped, run.StepInterrupted, run.StepCancelled,
}

// understand refuses what would otherwise pass for good news: a status that this version
// does not know would count as finished, and pins that it cannot read as none.
func (a *advance) understand() error {
	if len(a.run.Pinned) > 0 && json.Unmarshal(a.run.Pinned, new([]pin)) != nil {
		return fmt.Errorf("what was approved in run %d cannot be read", a.run.Number)
	}
	for n := range walk(a.all()) {
		if !slices.Contains(statuses, n.Status) {
			return fmt.Errorf("the step %s has the unknown status %q", n.Path, n.Status)
		}
	}
	return nil
}

// The first release stored only English where there is a code now. Nothing but these two
// functions reads that English.

func noteIsOfLoss(s run.Step) bool {
	return s.Cursor.Noted || s.Cursor.Losses > 0 && strings.HasPrefix(s.Note, "interrupted: ")
}

func isLog(e run.Evidence) bool { return e.Log || e.Label == "log" }
