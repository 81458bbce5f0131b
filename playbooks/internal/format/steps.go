package format

import (
	"slices"
	"strings"

	"docket/internal/lazy"
	"docket/internal/text"
	"docket/internal/warning"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/machine"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

var stepID = lazy.Regexp(`^[a-z][a-z0-9_]{0,62}$`)

// place is what a step gets from the steps around it.
type place struct {
	scope   eval.Scope
	visible map[string]*eval.Type // the outputs of the steps that it can read
	parent  *stepDecl             // with what that has inherited itself
	priced  bool                  // a budget around it limits cost
	written run.Usage             // the lowest limits that those budgets spell out
	beside  bool                  // other steps can run at the same time
	unsure  bool                  // it may never be reached
	guarded bool                  // a parent has a when
	closing bool                  // it is among the finally steps
	rounds  int                   // how many the repeats around it can make together, or 0
}

func (b *builder) allSteps(plan *machine.Plan) {
	b.unseen, b.doubts = map[string]string{}, map[string]string{}
	if len(b.Checks) > 0 {
		b.unseen[runChecks] = "the run's checks have no output"
	}
	if b.Output != nil {
		b.unseen[runOutput] = "the run's output is computed last, so no step can read it"
	}
	if b.declare(slices.Concat(b.Steps, b.OnFailure.Steps, b.Finally.Steps), ""); b.unusable {
		return
	}
	at := place{scope: b.scope, visible: map[string]*eval.Type{}, beside: b.around.beside, rounds: b.around.rounds}
	at.priced, at.written = b.around.priced || b.Budget.MaxCostUsd.Set(), within(b.around.written, b.Budget.limits())
	plan.Steps = b.sequence(b.Steps, at)
	if last := b.finalChecks(at); last != nil {
		plan.Steps = append(plan.Steps, last)
	}
	if last := b.outputStep(at); last != nil {
		plan.Steps = append(plan.Steps, last)
	}
	b.endings(plan, at)
}

// declare checks the ids, and notes for each why a step might not see it.
func (b *builder) declare(decls []stepDecl, repeatedBy string) {
	for _, s := range decls {
		id := s.ID.Value
		switch {
		case len(b.unseen) == run.MaxSteps:
			if !b.unusable {
				b.faults.Errorf(s.node.Pos, "a playbook can have %d steps; split it into several that start each other", run.MaxSteps)
			}
			b.unusable = true
			return
		case id == "":
		case !stepID.MatchString(id):
			b.faults.Errorf(s.ID.Pos, "an id starts with a letter and has only a to z, digits and _, as in sign_off")
		case id == runChecks && len(b.Checks) > 0:
			b.faults.Errorf(s.ID.Pos, "the run's checks show as the step %s; give this one another id", id)
		case id == runOutput && b.Output != nil:
			b.faults.Errorf(s.ID.Pos, "the run's output shows as the step %s; give this one another id", id)
		case b.unseen[id] != "":
			b.faults.Errorf(s.ID.Pos, "another step has the id %s; give each its own", id)
		}
		b.unseen[id] = "step " + id + " has not finished at this point; a step can read only those before it"
		if repeatedBy != "" {
			b.unseen[id] += ", and outside its forEach only as steps." + repeatedBy + ".output[i]." + id
		}
		if s.Parallel != nil && s.Parallel.ForEach != nil {
			b.declare(s.children(), id)
		} else {
			b.declare(s.children(), repeatedBy)
		}
	}
}

// sequence builds steps that run in order. It adds each to at.visible.
func (b *builder) sequence(decls []stepDecl, at place) []*machine.Step {
	var steps []*machine.Step
	for i := range decls {
		if s := b.step(&decls[i], at); s != nil {
			steps = append(steps, s)
		}
	}
	return steps
}

// lint returns what a step's expressions are checked against. It notes in s
// which steps they read.
func (b *builder) lint(s *machine.Step, at place) step.Lint {
	status := eval.OneOf(run.StepPending, run.StepSucceeded, run.StepFailed, run.StepSkipped)
	if at.closing {
		status = eval.OneOf(run.StepPending, run.StepSucceeded, run.StepFailed, run.StepSkipped,
			run.StepInterrupted, run.StepCancelled)
	}
	steps := &eval.Type{Kinds: eval.Object, Fields: map[string]*eval.Type{}, Absent: b.unseen}
	for id, output := range at.visible {
		steps.Fields[id] = machine.StepType(status, output)
		if why := b.doubts[id]; why != "" && s.When == nil && !at.guarded {
			steps.Fields[id].Caveats = map[string]string{
				"output": "step " + id + " has no output " + why + ", and reading it then fails; ask first with when: exists(steps." + id + ".output)",
			}
		}
	}
	scope := at.scope.With("steps", steps)
	if s.When != nil || at.guarded { // That may keep it out of the first round.
		scope = scope.Trusting("previous")
	}
	scope.Read = func(path eval.Path, pos strict.Pos) {
		s.Paths = append(s.Paths, path)
		switch {
		case path[0] == "steps" && len(path) == 1:
			s.Reads = steps.Keys()
		case path[0] == "steps" && !slices.Contains(s.Reads, path[1]):
			s.Reads = append(s.Reads, path[1])
		case path[0] == "secrets" && len(path) == 1:
			b.faults.Errorf(pos, "name the secret, as in secrets.deploy_token")
		case path[0] == "secrets":
			b.secret(strict.At[string]{Value: path[1], Pos: pos})
		}
	}
	l := step.Lint{Scope: scope, ReadOnly: s.ReadOnly, Schema: s.Schema, Class: run.Class(b.Classification), Priced: at.priced || s.Budget.Cost != 0}
	l.Written = within(at.written, s.Budget)
	if b.names != nil {
		l.Services = &b.names.Services
	}
	return l
}

// step builds one step and adds it to at.visible. It returns nil for one that is too broken to look into.
func (b *builder) step(d *stepDecl, at place) *machine.Step {
	kind := b.kindOf(d)
	if kind == nil {
		at.visible[d.ID.Value], b.unusable = nil, true
		return nil
	}
	s := &machine.Step{
		ID: d.ID.Value, Title: b.title(d), Kind: kind,
		Stops: d.Stop, Schema: b.outputSchema(d), Input: b.schemas.Compile(d.Input.Schema),
		Retries: d.Retry.Max, Backoff: d.Retry.Backoff, Timeout: d.Timeout.Value, Budget: d.Budget.limits(),
		ContinueOnError: d.ContinueOnError.Value, Skippable: d.Skippable.Value,
	}
	if d.When != nil {
		s.When = d.When
	}
	b.built = append(b.built, built{Step: s, decl: d, always: d.When == nil && !at.unsure})
	d = inherit(*d, at.parent)
	s.ReadOnly = d.Access.Value == "read-only"
	l := b.lint(s, at)
	l.Pos, l.Strict = d.node.Pos, b.isStrict(d.Shell)
	l.Condition(d.When)
	if d.Model != nil {
		d.Model.Tools = d.Tools
	}
	s.Traits = kind.Check(l)
	b.brief(s, d)
	b.people(s.People)
	b.access(s, d, at)
	b.from(s, d, l, at)
	if d.Use != nil {
		b.use(s, d, at)
	} else if d.group() != "" {
		b.children(s, d, at)
		l.Scope = b.lint(s, at).Scope // its checks see the children
	}
	if s.Schema != nil {
		s.Output = s.Schema.Type()
	}
	b.scripts(s, d, l)
	b.judgement(s, d, l)
	s.Source = b.definition(s, d)
	at.visible[s.ID] = s.Output
	if s.When != nil {
		b.doubts[s.ID] = "when it is skipped"
	} else if s.ContinueOnError {
		b.doubts[s.ID] = "when it fails"
	}
	return s
}

// longestTitle keeps a step's row on one line, and its records small.
const longestTitle = 80

// title returns a step's title, on one line.
func (b *builder) title(d *stepDecl) string {
	title := text.OneLine(d.Title.Value)
	if length := text.Chars.Len(title); length > longestTitle {
		b.faults.Errorf(d.Title.Pos, "a title can have %d characters, and this has %d; put the rest under description",
			longestTitle, length)
	} else if strings.Contains(title, "{{") {
		b.faults.Warn(warning.PlainText, d.Title.Pos, "a title is shown as it is written, so remove the {{ }}; "+
			"the card adds the item of a forEach by itself")
	}
	return title
}

// kindOf returns a step's kind, or nil if the step cannot be looked into.
func (b *builder) kindOf(d *stepDecl) step.Kind {
	set, keys := d.given()
	all := strict.Keys[kindKeys]()
	empty := slices.IndexFunc(all, func(key string) bool { return d.node.Get(key) != nil })
	switch {
	case len(set) > 1:
		b.faults.Errorf(d.pos(keys[1]), "a step has one kind, and this has %s and %s; make it two steps", keys[0], keys[1])
	case len(set) == 1 && (!d.broken || len(d.children()) > 0):
		return set[0]
	case d.broken:
	case empty >= 0:
		b.faults.Errorf(d.pos(all[empty]), "%s is empty; check that what belongs to it is indented further", all[empty])
	default:
		b.faults.Errorf(d.node.Pos, "this step does nothing; give it one of %s", strict.Or(all))
	}
	return nil
}

func (b *builder) outputSchema(d *stepDecl) *eval.Schema {
	if d.Ask == nil || d.Ask.Schema == nil {
		return b.schemas.Compile(d.Output.Schema)
	}
	if d.Output.Schema != nil {
		b.faults.Errorf(d.Output.Schema.Pos, "the answer is the step's output, so one schema is enough; remove this one")
	}
	return b.schemas.Compile(d.Ask.Schema)
}

// from checks what a step's input.from names.
func (b *builder) from(s *machine.Step, d *stepDecl, l step.Lint, at place) {
	given := map[string]bool{}
	for _, name := range d.Input.From {
		_, isStep := at.visible[name.Value]
		switch root := slices.Contains([]string{"input", "event", "ticket", "run", "item", "index"}, name.Value); {
		case root && isStep:
			b.faults.Errorf(name.Pos, "this could be the step %s or the run's %s; give the step another id", name.Value, name.Value)
		case root, slices.Contains([]string{"vars", "round", "previous"}, name.Value) && !isStep:
			l.Resolve(eval.Path{name.Value}, name.Pos)
		default:
			l.Resolve(eval.Path{"steps", name.Value, "output"}, name.Pos)
		}
		s.From, given[name.Value] = append(s.From, name.Value), true
	}
	b.optional(s, d, l)
	if t := s.Input.Type(); t != nil {
		for _, key := range t.Required {
			if !given[key] {
				b.faults.Errorf(d.Input.Schema.Pos, "the schema requires %s, and the input has one key for each name in from; add it there", key)
			}
		}
	}
}

// optional checks the steps that a step is given only if they have an output.
func (b *builder) optional(s *machine.Step, d *stepDecl, l step.Lint) {
	for _, name := range d.Input.Optional {
		if slices.Contains(s.From, name.Value) {
			b.faults.Errorf(name.Pos, "the input names %s twice; keep it under from or under optional", name.Value)
		}
		l.Resolve(eval.Path{"steps", name.Value}, name.Pos)
		s.From, s.Optional = append(s.From, name.Value), append(s.Optional, name.Value)
	}
}
