package agentix

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"docket/internal/warning"
	"docket/playbooks/internal/agentix/when"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/kinds"
	"docket/playbooks/internal/machine"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// step builds an agent, which runs after those before it.
func (b *builder) step(a *agent, before []*machine.Step) *machine.Step {
	k := &stage{
		Model: &kinds.Model{Provider: a.Provider, Name: a.Model, Temperature: a.Temperature, MaxTokens: a.MaxTokensPerCall, Simulation: a.Simulation},
		input: b.schemas.compile(a.Input.Schema), own: a.Budget.limits(), whole: b.Budget.limits(),
	}
	// A pipeline counts calls and not attempts, and a step only those of its model.
	s := &machine.Step{ID: a.ID.Value, Kind: k, Free: true, Budget: k.own, ReadOnly: a.Access == "read-only"}
	if a.Output.OnInvalid == "retry" {
		s.Repairs = 1
	}
	s.Budget.Steps = 0
	b.exceeds(a.Budget)
	b.sources(a, s, k, before)
	b.when(a, s, before)
	b.grants(a, k)
	s.Instructions = b.instructions(a) + "\n\n" + b.answer(a, s, k)

	l := step.Lint{Scope: eval.Scope{Faults: &b.faults}, Pos: a.ID.Pos, ReadOnly: s.ReadOnly, Class: b.Classification, Priced: k.own.Cost+k.whole.Cost > 0}
	if b.names != nil {
		l.Services = &b.names.Services
	}
	s.Traits = k.Check(l)
	if s.Expiry = run.Failed; s.ReadOnly || s.Access == step.Reads {
		s.ReadOnly, s.Recover = true, step.Repeat
	}
	b.define(s)
	return s
}

// define notes what a step is and what it reads, so that a rerun can tell whether it has changed.
func (b *builder) define(s *machine.Step) {
	for _, n := range b.root.Find("agents").Items {
		if id := n.Get("id"); id != nil && id.Text == s.ID {
			keys, _ := json.Marshal(n.Value()) // Plain values always encode.
			s.Source = string(keys) + s.Instructions
		}
	}
	if s.When != nil || slices.Contains(s.From, "input") {
		s.Paths = append(s.Paths, eval.Path{"input"})
	}
	for _, id := range s.Reads {
		s.Paths = append(s.Paths, eval.Path{"steps", id})
	}
}

// exceeds warns of a step's limits that the run's will meet first.
func (b *builder) exceeds(own budget) {
	above(b, own.MaxTokens, b.Budget.MaxTokens)
	above(b, own.MaxCostUsd, b.Budget.MaxCostUsd)
	above(b, own.MaxSteps, b.Budget.MaxSteps)
	above(b, own.MaxToolCalls, b.Budget.MaxToolCalls)
	above(b, own.TimeoutSeconds, b.Budget.TimeoutSeconds)
}

func above[N int | float64](b *builder, own, whole strict.At[N]) {
	if whole.Set() && own.Value > whole.Value {
		b.faults.Warn(warning.LimitAboveBudget, own.Pos,
			"the pipeline's limit is %v, and the lower one holds; lower this one", whole.Value)
	}
}

func (b *builder) instructions(a *agent) string {
	words, at := strings.TrimSpace(a.Instructions), a.ID.Pos
	if s, ok := b.sections[a.ID.Value]; ok {
		words, at = s.text, s.pos
	}
	switch {
	case words != "":
		return words
	case b.sections != nil:
		b.faults.Errorf(at, "%s has no instructions; write them under ## Agent: %[1]s", a.ID.Value)
	default:
		b.faults.Warn(warning.NoInstructions, at,
			"%s has no instructions, so its model is told only its name and what to answer; add instructions", a.ID.Value)
	}
	return strings.Join(strings.Fields("You are the step "+a.ID.Value+" of the pipeline "+b.Name.Value+". "+b.Description+" "+a.Description+
		" Do what those names call for, with your input and your tools."), " ")
}

// answer settles how a step's reply is read, and returns what its model is told of that.
func (b *builder) answer(a *agent, s *machine.Step, k *stage) string {
	var formats []string
	for _, o := range a.Outputs {
		formats = append(formats, o.Format)
	}
	told := "Output format: " + cmp.Or(strings.Join(formats, ", "), "markdown") + "."
	k.parses = slices.Index(formats, "json") == 0
	if a.Output.Schema == nil {
		return told
	}
	if !slices.Contains(formats, "json") {
		b.faults.Errorf(a.Output.Schema.Pos, "a schema needs an answer in JSON; add outputs: [{ format: json }]")
	}
	k.output, k.document = b.schemas.compile(a.Output.Schema), b.schemas.document(a.Output.Schema)
	if k.parses {
		s.Schema = k.output // so that the card can show what was decided
	}
	return told + " Give your final answer as one JSON value and nothing else, with no code fence. It must match this JSON Schema:\n" + string(k.document)
}

// sources settles what a step is given.
func (b *builder) sources(a *agent, s *machine.Step, k *stage, before []*machine.Step) {
	from := a.Input.From
	if !from.Set() {
		for _, earlier := range before {
			s.Reads = append(s.Reads, earlier.ID)
		}
		k.earlier = slices.Clone(s.Reads)
	} else if len(from.Value) == 0 {
		b.faults.Errorf(from.Pos, "from is empty; name event or earlier steps, or remove it")
	}
	for _, name := range from.Value {
		if slices.Contains(k.from, name.Value) {
			b.faults.Errorf(name.Pos, "%s is named twice; remove one", name.Value)
		} else if k.from = append(k.from, name.Value); name.Value != eventSource {
			b.reads(s, name, before)
			s.From = append(s.From, name.Value)
		}
	}
	if (k.from == nil || slices.Contains(k.from, eventSource)) && !slices.Contains(s.Reads, "input") {
		s.From = append(s.From, "input") // it is then part of the evidence
	}
}

func (b *builder) when(a *agent, s *machine.Step, before []*machine.Step) {
	if a.When == nil {
		return
	}
	c, err := when.Compile(a.When.Text)
	if fault, ok := errors.AsType[*when.Fault](err); ok {
		b.faults.Errorf(a.When.Within(fault.Offset), "%v", fault)
		return
	}
	s.When = condition{c, strings.Join(strings.Fields(a.When.Text), " ")}
	for _, id := range c.Steps {
		b.reads(s, text{Value: id, Pos: a.When.Within(max(strings.Index(a.When.Text, "steps."+id), 0))}, before)
	}
}

// reads lets a step see the output of an earlier one.
func (b *builder) reads(s *machine.Step, id text, before []*machine.Step) {
	var ids []string
	for _, earlier := range before {
		ids = append(ids, earlier.ID)
	}
	switch i := slices.Index(ids, id.Value); {
	case i < 0:
		b.faults.Errorf(id.Pos, "no step %q runs before %s%s", id.Value, s.ID, cmp.Or(strict.Suggest(id.Value, ids), "; the first step has only the event"))
	case before[i].Kind.(*stage).output == nil:
		b.faults.Warn(warning.NoOutputSchema, id.Pos,
			"%s has no output.schema, so it may hand over anything; give it one", id.Value)
	}
	if !slices.Contains(s.Reads, id.Value) {
		s.Reads = append(s.Reads, id.Value)
	}
}
