// Package agentix turns an openagentix pipeline into a [machine.Plan].
//
// A pipeline is a row of model steps, and its words are nearly docket's, but many
// mean something else: a condition has its own grammar, a grant is closed by
// default, a rejection is not the end, time runs while people think, and maxSteps
// counts other things. So a pipeline is not rewritten as a playbook. Each of its
// agents is a step of its own kind, a [stage], which has a [kinds.Model] do the
// talking and holds it to the pipeline's rules. The run's input is the event that
// started it, as a CloudEvents envelope.
//
// A field that only grants or describes may be passed over with a warning. One
// that restricts is enforced, or else the pipeline loads and refuses to run.
package agentix

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/mod/semver"

	"docket/internal/lazy"
	"docket/internal/warning"
	"docket/playbooks/internal/agentix/when"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/format"
	"docket/playbooks/internal/machine"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Is reports whether a file claims to be a pipeline, of whatever version.
func Is(source string) bool {
	if !strings.Contains(source, "openagentix.io/") {
		return false
	}
	root, _ := split("", source, new(strict.Faults))
	version := root.Get("apiVersion")
	return version != nil && strings.HasPrefix(version.Text, "openagentix.io/")
}

// Normal returns a pipeline's text as its digest covers it.
func Normal(source string) string { return strings.TrimRightFunc(source, unicode.IsSpace) + "\n" }

// Pipeline is a loaded pipeline.
type Pipeline struct {
	format.Playbook
	schedules []string // as they are written, by the index of their triggers
	unmet     []restriction
}

// Load is [format.Load] for a file of which [Is] holds.
func Load(name, source string, names *format.Names) (*Pipeline, strict.Faults) {
	b := builder{names: names}
	p := b.pipeline(name, source)
	if b.faults.Failed() {
		p = nil
	}
	return p, b.faults.Sorted()
}

// Reload is [format.Reload] for a file of which [Is] holds.
func Reload(name, source string) (*Pipeline, error) {
	var b builder
	if p := b.pipeline(name, source); p != nil {
		return p, nil
	}
	return nil, b.faults.Sorted()
}

// builder makes a plan from a file.
type builder struct {
	file
	root     *strict.Node
	sections map[string]section // nil if the file is only YAML
	names    *format.Names
	faults   strict.Faults

	schemas library
	unmet   []restriction
}

// pipeline returns nil only if the file cannot be decoded.
func (b *builder) pipeline(name, source string) *Pipeline {
	if b.root, b.sections = split(name, source, &b.faults); b.root == nil {
		return nil
	}
	d := strict.Decoder{Faults: b.faults}
	d.Decode(b.root, &b.file)
	if b.faults = d.Faults; b.faults.Failed() {
		return nil
	}
	b.header()
	b.approvals()
	b.schemas = newLibrary(b.root, b.Schemas, &b.faults)
	p := new(Pipeline)
	p.Description, p.Prerelease = strings.TrimSpace(b.Description), semver.Prerelease("v"+b.Version.Value) != ""
	p.Plan = machine.Plan{
		Ref: run.Ref{Name: b.Name.Value, Version: b.Version.Value}, Budget: format.OrDefault(b.Budget.limits()),
		Class: b.Classification, Confidential: b.Classification.Above(run.Internal),
	}
	for _, a := range b.order() {
		p.Plan.Steps = append(p.Plan.Steps, b.step(a, p.Plan.Steps))
	}
	b.platform()
	p.Triggers, p.schedules = b.triggers()
	p.unmet, p.People = b.unmet, approvers(b.roles(), b.settings())
	return p
}

var fullVersion = lazy.Regexp(`^\d+\.\d+\.\d+($|[-+])`)

func (b *builder) header() {
	b.slug(b.Name, "name")
	b.slug(b.Owner, "owner")
	if v := b.Version; !fullVersion.MatchString(v.Value) || !semver.IsValid("v"+v.Value) {
		b.faults.Errorf(v.Pos, "%q is not a version; write three numbers, such as 1.2.0", v.Value)
	}
	switch at := b.root.Find("agents").Pos; {
	case len(b.Agents) == 0:
		b.faults.Errorf(at, "a pipeline needs at least one agent")
	case len(b.Agents) > run.MaxSteps:
		b.faults.Errorf(at, "a pipeline can have %d agents; split it", run.MaxSteps)
	case len(b.Agents) > 1 && b.Kind.Value == "Agent":
		b.faults.Errorf(b.Kind.Pos, "an Agent has one entry under agents; write kind: AgentPipeline")
	}
	if b.Budget == (budget{}) {
		b.faults.Warn(warning.NoBudget, b.root.Find("budget").Pos,
			"the pipeline has no budget, so docket's defaults hold; add one, such as budget: { maxTokens: 50000 }")
	}
}

func (b *builder) slug(name text, what string) {
	if !when.Slug.MatchString(name.Value) {
		b.faults.Errorf(name.Pos, "%q cannot be the %s; it starts with a letter, and has at most 63 of a to z, digits and -", name.Value, what)
	}
}

// order returns the agents that run, in the order in which they do.
func (b *builder) order() (agents []*agent) {
	var ids []string
	for _, a := range b.Agents {
		if b.slug(a.ID, "id"); slices.Contains(ids, a.ID.Value) {
			b.faults.Errorf(a.ID.Pos, "another agent has the id %s; give each its own", a.ID.Value)
		}
		ids = append(ids, a.ID.Value)
	}
	for id, s := range b.sections {
		if !slices.Contains(ids, id) {
			b.faults.Errorf(s.pos, "there is no %q under agents%s", id, strict.Suggest(id, ids))
		}
	}
	for _, id := range b.Pipeline {
		switch i := slices.Index(ids, id.Value); {
		case i < 0:
			b.faults.Errorf(id.Pos, "there is no %q under agents%s", id.Value, strict.Suggest(id.Value, ids))
		case slices.Contains(agents, &b.Agents[i]):
			b.faults.Errorf(id.Pos, "an agent runs only once; remove this second %s", id.Value)
		default:
			agents = append(agents, &b.Agents[i])
		}
	}
	for i := range b.Agents {
		if a := &b.Agents[i]; b.Pipeline == nil {
			agents = append(agents, a)
		} else if !slices.Contains(agents, a) {
			b.faults.Warn(warning.UnusedPart, a.ID.Pos,
				"%s is not in pipeline, so it never runs; add it there", a.ID.Value)
		}
	}
	return agents
}

// settings returns what config says of pipelines, which is nothing if there is none.
func (b *builder) settings() run.Pipelines {
	return cmp.Or(b.names, new(format.Names)).Services.Pipelines
}

// condition is the when of a stage.
type condition struct {
	*when.Condition
	source string
}

func (c condition) String() string { return c.source }

// Holds implements [machine.Condition].
func (c condition) Holds(env eval.Env) (bool, error) {
	event, _ := env.Get("input")
	holds, err := c.Condition.Holds(event, outputs(env))
	if err != nil {
		return false, &eval.Error{Source: c.source, Detail: err.Error()}
	}
	return holds, nil
}

// outputs returns those of the steps that env can see and that have run, by id.
func outputs(env eval.Env) map[string]any {
	seen, _ := env.Get("steps")
	found := map[string]any{}
	for id, facts := range object(seen) {
		if output, ok := object(facts)["output"]; ok {
			found[id] = output
		}
	}
	return found
}

// object returns v's keys, of which anything but an object has none.
func object(v any) map[string]any {
	keys, _ := v.(map[string]any)
	return keys
}
