package cases

import (
	"encoding/json"
	"slices"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/machine"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// A case that mocks a use step, and none of the steps below it, runs a plan in which that
// step is a single effect. So a caller's cases need not know the playbook that it uses.

// standsIn reports whether a case's mocks take the place of a whole used playbook.
func (d directory) standsIn(m mocks, s *machine.Step) bool {
	if s.Used == nil {
		return false
	}
	var mocked []string
	for name := range m {
		mocked = append(mocked, d.patterns(name)...)
	}
	i := slices.IndexFunc(mocked, func(pattern string) bool { return d.steps[pattern] == s })
	below := func(pattern string) bool { return strings.HasPrefix(pattern, mocked[i]+".") }
	return i >= 0 && !slices.ContainsFunc(mocked, below)
}

// planFor returns the plan that a case runs. Cases say what a playbook does once it may write,
// so they go on passing while it runs in shadow.
func (s *Suite) planFor(c Case) machine.Plan {
	plan := *s.plan
	plan.Shadow = plan.Shadow && c.Given.DryRun
	for _, steps := range []*[]*machine.Step{&plan.Steps, &plan.OnFailure.Steps, &plan.Finally.Steps} {
		*steps = s.withStandIns(c.Mock, *steps)
	}
	return plan
}

func (d directory) withStandIns(m mocks, steps []*machine.Step) (all []*machine.Step) {
	for _, s := range steps {
		own := *s
		if d.standsIn(m, s) {
			own.Kind, own.Used, own.Children, own.ReadOnly = standIn{s.Kind}, nil, nil, onlyReads(s)
		} else {
			own.Children = d.withStandIns(m, s.Children)
		}
		all = append(all, &own)
	}
	return all
}

// onlyReads reports whether a dry run would execute all of a step.
func onlyReads(s *machine.Step) bool {
	return s.ReadOnly && !s.Waits && !slices.ContainsFunc(s.Children, func(c *machine.Step) bool { return !onlyReads(c) })
}

// standIn is the kind of a use step that is mocked as a whole. It checks the input as the
// real one does, and hands it to a script that only a mock answers.
type standIn struct{ step.Kind }

// Next implements [step.Kind].
func (s standIn) Next(c *step.Call) (step.Move, error) {
	result, heard := c.Signal.(run.Result)
	switch {
	case !heard:
		move, err := s.Kind.Next(c)
		return step.Move{Do: &run.Effect{Script: &run.Script{Stdin: eval.Encode(move.Memo)}}}, err
	case result.Outcome != run.Done:
		return step.Move{}, step.Failed(result)
	}
	return step.Move{Output: json.RawMessage(result.Output)}, nil
}

func (m mock) lintStandIn(s *machine.Step, faults *strict.Faults) {
	if m.Real || m.Crash {
		faults.Errorf(m.Pos, "step %s runs the steps of another playbook; give real or crash to one of those, as in %[1]s.%s",
			s.ID, s.Children[0].ID)
		return
	}
	m.lint(&machine.Step{ID: s.ID, Checks: s.Checks, Traits: step.Traits{Script: true}}, faults)
}
