package format

import (
	"maps"

	"docket/internal/lazy"
	"docket/internal/warning"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/kinds"
	"docket/playbooks/internal/machine"
	"docket/playbooks/internal/step"
	"docket/playbooks/strict"
)

// runOutput is the id of the step that computes the playbook's output.
const runOutput = "output"

// valueKeys are the playbook's keys for the values that all of its steps share.
type valueKeys struct {
	Vars   map[string]*strict.Node   `yaml:"vars" help:"Constants, which expressions read as vars.NAME."`
	Env    map[string]*eval.Template `yaml:"env" help:"Variables for all scripts. A step's own env wins."`
	Output *kinds.Value              `yaml:"output" help:"The run's result, from {{ expressions }}. It is also the output of a step that uses this playbook."`
}

var varsPlaceholder = lazy.Regexp(`\{\{\s*vars\b`)

// constants returns the playbook's vars, or nil if it has none.
func (b *builder) constants() map[string]any {
	if b.Vars == nil {
		return nil
	}
	vars := map[string]any{}
	for name, n := range b.Vars {
		v, err := eval.ValueOf(n.Value())
		if err != nil {
			b.faults.Errorf(n.Pos, "%s cannot be a constant: %v", name, err)
		}
		if text := eval.Text(v); ourPlaceholder.MatchString(text) || varsPlaceholder.MatchString(text) {
			b.faults.Errorf(n.Pos, "{{ }} is never expanded in vars, which are constants; compute %s in a value step", name)
		}
		if n.Kind == strict.Number {
			var number eval.Data
			number.UnmarshalStrict(new(strict.Decoder), n)
			eval.Scope{Faults: &b.faults}.Data(&number) // This warns of a version such as 3.10.
		}
		vars[name] = v
	}
	return vars
}

// withVars lets a scope see the playbook's constants.
func (b *builder) withVars(scope eval.Scope) eval.Scope {
	if b.vars == nil {
		return scope.Without("vars", "this playbook has no vars; add vars: { name: value } to it")
	}
	return scope.With("vars", eval.TypeOf(b.vars))
}

// checkSharedEnv checks the playbook's env. Every script gets it, so it can read no step.
func (b *builder) checkSharedEnv() {
	scope := b.scope.Without("steps", "the playbook's env is for all steps, so it can read none; set this in the env of a step")
	places := placesOf(b.node.Get("env"))
	for name, value := range b.Env {
		scope.Template(value)
		b.variable(name, value, places[name])
	}
}

// shareEnv gives a step's scripts those of the playbook's variables that it does not set.
func (b *builder) shareEnv(s *machine.Step, l step.Lint) {
	env := map[string]*eval.Template{}
	maps.Copy(env, s.Env)
	l.Faults = new(strict.Faults) // They are reported once, and not for each step.
	for name, value := range b.Env {
		_, own := s.Env[name]
		if _, secret := s.Secrets[name]; !own && !secret {
			l.Template(value)
			env[name] = value
		}
	}
	s.Env = env
}

// outputStep makes a last step of the playbook's output, or returns nil if it has none.
func (b *builder) outputStep(at place) *machine.Step {
	if b.Output == nil {
		return nil
	}
	if n := b.node.Get("output"); len(n.Pairs) == 1 && n.Get("schema").Get("type") != nil {
		b.faults.Warn(warning.OutputAsSchema, n.Pos,
			`a playbook's output is the value itself, and has no schema; write output: { name: "{{ steps.ID.output }}" }`)
	}
	s := &machine.Step{ID: runOutput, Kind: b.Output, ReadOnly: true, Free: true, Result: true}
	s.Traits = b.Output.Check(b.lint(s, at))
	return s
}
