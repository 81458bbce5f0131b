package files

import (
	"fmt"
	"slices"
	"strings"

	"docket/internal/text"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Named returns the steps of a run that an id or a path names.
func Named(r run.Run, name string) []run.Step {
	name = strings.ToLower(r.PathOf(name))
	return slices.DeleteFunc(slices.Clone(r.Steps), func(s run.Step) bool {
		return s.Path != name && !strings.HasSuffix(s.Path, "."+name)
	})
}

// NoSuchStep refuses a name that none of a run's steps has.
func NoSuchStep(r run.Run, name string) error {
	var paths []string
	for _, s := range r.Steps {
		paths = append(paths, s.Path)
	}
	name = text.Head(name, 60)
	why := fmt.Sprintf("Run %d has no step %q%s", r.Number, name, strict.Suggest(name, paths))
	if !strings.HasSuffix(why, "?") {
		why += "."
	}
	return run.Refusal(why)
}

// hasLog reports whether any of a step's log is kept, or is being written.
func hasLog(s run.Step) bool {
	return s.Effect != "" || s.Stored.Tail != nil || s.Stored.LogIn != run.Archive{}
}

// latest returns a run's steps. One that the current round has not come to is as the last
// round has left it.
func latest(r run.Run) []run.Step {
	steps, last := slices.Clone(r.Steps), map[string]run.Step{}
	for i, s := range steps {
		for _, past := range s.Rounds.PreviousSteps() {
			last[past.Path] = past
		}
		if past, ok := last[s.Path]; ok && s.Status == run.StepPending {
			steps[i] = past
		}
	}
	return steps
}

// LogOf returns the step whose log somebody means by a name, which may be empty: among
// those at or below it, the one that the run halted on, a running one, or else the last.
// The error is a [run.Refusal].
func LogOf(r run.Run, name string) (run.Step, error) {
	named := Named(r, name)
	if name != "" && len(named) == 0 {
		return run.Step{}, NoSuchStep(r, name)
	}
	steps := slices.DeleteFunc(latest(r), func(s run.Step) bool {
		above := func(p run.Step) bool { return s.Within(p.Path) }
		return !hasLog(s) || name != "" && !slices.ContainsFunc(named, above)
	})
	slices.Reverse(steps)
	for _, meant := range []func(run.Step) bool{
		func(s run.Step) bool { return r.Halt != nil && r.Halt.Step == s.Path },
		func(s run.Step) bool { return s.Effect != "" },
		func(s run.Step) bool { return s.Status == run.StepFailed },
		hasLog,
	} {
		if i := slices.IndexFunc(steps, meant); i >= 0 {
			return steps[i], nil
		}
	}
	const rule = "A log is kept if its step prints something and fails or is stopped. " +
		"In the playbook, logs: all keeps every log, and logs: none keeps none."
	if name == "" {
		return run.Step{}, run.Refusef("No step of run %d has a log. %s", r.Number, rule)
	}
	s := named[0]
	return s, run.Refusef("%s of run %d has no log; its status is %s. %s", r.Name(s.Path), r.Number, s.Status, rule)
}
