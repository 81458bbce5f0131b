package replay

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"docket/playbooks/internal/cases"
	"docket/playbooks/internal/kinds"
	"docket/playbooks/run"
)

// Two plays that agree prove nothing if both miss what the run did. This file tells when.

// doubt says how a play of the run's own version has gone otherwise than the run, or is empty.
func (o outcome) doubt(r run.Run) string {
	differences := compare(outcome{run: r}, o)
	if len(differences) == 0 {
		return ""
	}
	return "its record does not tell all that happened: played with its own version, " +
		differences[0].withoutValues().String()
}

// doubtCalls names a tool that a model has called under a grant which the next version lacks,
// or is empty. Only a model's answer is played, so nothing else would notice.
func (s *source) doubtCalls(next *cases.Stage) string {
	for _, path := range slices.Sorted(maps.Keys(s.attempts)) {
		kept := grantsOf(next, path)
		for _, g := range grantsOf(s.own, path) {
			if slices.ContainsFunc(kept, func(other run.Grant) bool { return reflect.DeepEqual(g, other) }) {
				continue
			}
			stem, wide := strings.CutSuffix(g.Server+"/"+g.Tool, "*")
			for _, tool := range slices.Sorted(maps.Keys(s.Run.Called)) {
				if tool == stem || (wide || g.Profile != "") && strings.HasPrefix(tool, stem) {
					return "a model called " + tool + ", and " + path + " no longer has the same grant for that"
				}
			}
		}
	}
	return ""
}

func grantsOf(stage *cases.Stage, path string) []run.Grant {
	if def := stage.Step(path); def != nil {
		if model, ok := def.Kind.(*kinds.Model); ok {
			return model.Grants()
		}
	}
	return nil
}

// unbegun reports whether a run was cancelled before its first step, such as in line for a lock.
func unbegun(r run.Run) bool {
	begun := func(s run.Step) bool { return s.Status != run.StepPending || s.Attempt > 0 }
	return r.State == run.Cancelled && !slices.ContainsFunc(r.Steps, begun)
}
