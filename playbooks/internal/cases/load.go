package cases

import (
	"cmp"
	"maps"
	"reflect"
	"strings"

	"docket/playbooks/internal/effects"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/kinds"
	"docket/playbooks/internal/machine"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Suite is the cases of one playbook. The zero Suite has none.
type Suite struct {
	cases []Case
	plan  *machine.Plan
	directory
	secrets []string
	vars    map[string]any
}

// Load reads a playbook's cases and checks them against its plan. scope is what
// the playbook's own expressions see, and takes the faults.
func Load(b Block, plan *machine.Plan, secrets []string, scope eval.Scope) Suite {
	s := Suite{plan: plan, secrets: secrets, vars: plan.Vars}
	if b.node == nil {
		return s
	}
	s.directory = newDirectory(plan.AllSteps())
	nodes := b.node.Items
	if b.node.Kind != strict.List {
		nodes = []*strict.Node{b.node}
	}
	l := linter{&s, s.scope(scope), map[string]bool{}}
	for _, node := range nodes {
		var c Case
		var d strict.Decoder
		decoded := d.Decode(node, &c)
		if *l.Faults = append(*l.Faults, d.Faults...); decoded {
			l.lint(&c)
			s.cases = append(s.cases, c)
		}
	}
	return s
}

// acts reports whether a step has effects of its own, which a mock can answer.
func acts(s *machine.Step) bool {
	switch s.Kind.(type) {
	case *kinds.Value, *kinds.Approval, *kinds.Ask, *kinds.Wait:
		return s.Looks
	}
	return len(s.Children) == 0
}

// scope adds what only the conditions of a case can see.
func (s *Suite) scope(scope eval.Scope) eval.Scope {
	status := eval.OneOf(run.StepPending, run.StepRunning, run.StepWaiting, run.StepSucceeded, run.StepFailed, run.StepSkipped, run.StepInterrupted, run.StepCancelled)
	steps, calls := eval.ObjectOf(map[string]*eval.Type{}), eval.ObjectOf(map[string]*eval.Type{})
	steps.Absent = map[string]string{}
	for name := range s.short {
		calls.Fields[name] = eval.TypeFor[[]effects.Call]()
	}
	for id, pattern := range s.own {
		step := s.steps[pattern]
		if parent, _, repeated := strings.Cut(pattern, "[]"); repeated {
			steps.Absent[id] = "step " + id + " runs once for each item; read it in steps." + machine.IDOf(parent) + ".output"
		} else {
			steps.Fields[id] = machine.StepType(status, step.Output)
		}
	}
	facts := eval.TypeFor[machine.Facts]()
	maps.Copy(facts.Fields, eval.TypeFor[standing]().Fields)
	tickets := &eval.Type{Kinds: eval.Object, Elem: eval.TypeFor[run.Ticket]()}
	return scope.With("steps", steps).With("calls", calls).With("run", facts).With("tickets", tickets).With("said", eval.Is(eval.String))
}

type linter struct {
	*Suite
	eval.Scope

	taken map[string]bool // the names of the cases so far
}

func (l linter) lint(c *Case) {
	if l.taken[c.Name.Value] {
		l.Faults.Errorf(c.Name.Pos, "another case has this name; give each its own")
	}
	l.taken[c.Name.Value] = true
	c.Given.Lint(l.Faults)
	for name, attempts := range c.Mock {
		for _, step := range l.find(name, attempts.pos, l.Faults) {
			whole := l.standsIn(c.Mock, step)
			used := l.steps[l.own[step.ID]] != step // Even an empty mock has its playbook run.
			for _, m := range attempts.list {
				if whole {
					m.lintStandIn(step, l.Faults)
				} else if !used || !reflect.DeepEqual(m.mockKeys, mockKeys{Pos: m.Pos}) {
					m.lint(step, l.Faults)
				}
			}
		}
	}
	for _, t := range c.Then {
		if t.Comment == "" && t.By.Set() {
			l.Faults.Errorf(t.By.Pos, "by names the author of a comment; add the comment")
		} else if t.Comment == "" && !t.After.Set() && t.Ticket == nil && t.Reply == nil && t.Expect == nil {
			l.Faults.Errorf(t.Pos, "nothing happens here; give it comment, after, ticket, reply or expect")
		}
		if t.Expect != nil {
			l.expectation(t.Expect)
		}
	}
	l.expectation(&c.Expect)
}

func (l linter) expectation(e *expectation) {
	if !e.State.Set() && e.Output == nil && len(e.Calls)+len(e.Says)+len(e.Steps)+len(e.That) == 0 {
		l.Faults.Errorf(e.Pos, "this expects nothing, so it cannot fail; give it %s", strict.Or(strict.Keys[expectation]()))
	}
	for name, count := range e.Calls {
		l.find(name, cmp.Or(count.Pos, e.Pos), l.Faults)
	}
	for name, want := range e.Steps {
		at := cmp.Or(want.Pos, e.Pos)
		switch steps := l.find(name, at, l.Faults); {
		case steps == nil:
		case want.Rounds.Set() && steps[0].Loop == nil:
			l.Faults.Errorf(want.Rounds.Pos, "%s is no repeat, so it has no rounds; count how often it ran under calls", name)
		case want.Status == "" && want.Output == nil && want.Files == nil && !want.Rounds.Set():
			l.Faults.Errorf(at, "nothing is expected of %s; give it a status, such as succeeded", name)
		}
	}
	for _, condition := range e.That {
		l.Condition(condition)
	}
}
