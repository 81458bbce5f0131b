package format

import (
	"maps"
	"slices"

	"docket/playbooks/internal/checks"
	"docket/playbooks/internal/kinds"
	"docket/playbooks/internal/machine"
	"docket/playbooks/internal/step"
)

// runChecks is the id of the step that holds the checks of the whole run.
const runChecks = "checks"

// judgement builds a step's checks and stop rules.
func (b *builder) judgement(s *machine.Step, d *stepDecl, l step.Lint) {
	l.Scope = l.With("output", s.Output)
	var diffs []checks.Check // last, so that they see what other checks have left behind
	commits := b.Workspace != nil && s.Script && !s.ReadOnly
	for _, k := range d.Checks {
		if b.check(&k, l); k.DiffWithin == nil {
			s.Checks = append(s.Checks, k)
		} else if diffs = append(diffs, k); b.Workspace != nil && !commits {
			b.faults.Errorf(k.Pos, "only a run or agent step with access: write changes the workspace; move diffWithin to that step")
		}
	}
	for _, k := range b.Checks {
		if commits && k.DiffWithin != nil {
			diffs = append(diffs, k)
		}
	}
	s.Checks = append(s.Checks, diffs...)
	for i := range s.Stops {
		s.Stops[i].Lint(l)
	}
}

// finalChecks makes a last step of the run's checks. A diffWithin is not among
// them: it is applied to each writing step, before anything is pushed.
func (b *builder) finalChecks(at place) *machine.Step {
	s := &machine.Step{ID: runChecks, Kind: new(kinds.Value), ReadOnly: true, Free: true, Reads: slices.Collect(maps.Keys(at.visible))}
	l := b.lint(s, at)
	l.Strict = b.isStrict("")
	for _, k := range b.Checks {
		b.check(&k, l)
		if k.DiffWithin == nil {
			s.Checks = append(s.Checks, k)
		}
	}
	if s.Checks == nil {
		return nil
	}
	s.Runner = b.runner(b.Runner)
	b.shareEnv(s, l)
	return s
}

func (b *builder) check(k *checks.Check, l step.Lint) {
	if k.Lint(l); k.DiffWithin != nil && b.Workspace == nil {
		b.faults.Errorf(k.Pos, "diffWithin looks at the changes in a git workspace; add workspace: { repo: … } to the playbook")
	}
}
