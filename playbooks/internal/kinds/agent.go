package kinds

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"docket/internal/lazy"
	"docket/internal/warning"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/grant"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Agent has a coding agent follow the step's instructions in the workspace.
type Agent struct {
	Use      strict.At[string]   `yaml:"use,required,short" help:"An agent from docket.yaml."`
	Model    string              `yaml:"model" help:"The model that it uses. By default, the one in docket.yaml, or else its own."`
	Tools    strict.At[[]string] `yaml:"tools" help:"Claude Code's tools, such as Read, Edit or Bash(go test *). By default, those for files."`
	MaxTurns strict.At[int]      `yaml:"maxTurns" min:"1" help:"How often Claude Code may ask its model."`
	Stall    time.Duration       `yaml:"stall" min:"1s" help:"How long it may show no sign of life. By default, 10m."`

	Skills map[string]run.SkillFolder // from the step's own key

	written run.Usage // the limits that the playbook spells out around it
}

const (
	defaultStall = 10 * time.Minute
	defaultCost  = 10 // dollars for one try, where the playbook sets no limit
)

var toolRule = lazy.Regexp(`^[A-Za-z]\w*(\(.+\))?$`)

// Check implements [step.Kind].
func (a *Agent) Check(l step.Lint) step.Traits {
	a.written = l.Written
	for _, rule := range a.Tools.Value {
		name, _, _ := strings.Cut(rule, "(")
		if !toolRule.MatchString(rule) {
			l.Faults.Errorf(a.Tools.Pos, `%q is not a tool; list them as in [Read, Edit, "Bash(go test *)"]`, rule)
		} else if l.ReadOnly && slices.Contains([]string{"Edit", "Write", "NotebookEdit"}, name) {
			l.Faults.Errorf(a.Tools.Pos, "the step is read-only, and %s writes; give the step access: write, or take the tool out", name)
		}
	}
	if l.Services == nil {
		l.Faults.Warn(warning.NoConfig, a.Use.Pos,
			"there is no config in which to look up the agent %q, and which limits it can enforce", a.Use.Value)
	} else if c, err := grant.Coder(*l.Services, a.Use.Value, l.Class); err != nil {
		l.Faults.Errorf(a.Use.Pos, "%v", err)
	} else if c.Type != run.ClaudeCode {
		a.checkLimits(l, c.Type)
	}
	text := &eval.Type{Kinds: eval.String, Hint: "; give that step an output.schema, and the agent answers in JSON"}
	return step.Traits{Script: true, Judges: true, Output: text}
}

// checkLimits objects to what only Claude Code can be held to. A budget may be
// meant for other steps too, so it is only warned of.
func (a *Agent) checkLimits(l step.Lint, kind run.CoderType) {
	for key, at := range map[string]strict.Pos{"tools": a.Tools.Pos, "maxTurns": a.MaxTurns.Pos} {
		if at.Line > 0 {
			l.Faults.Errorf(at, "the agent %s is of the type %s, which cannot enforce %s; remove it, and bound the step with timeout and diffWithin", a.Use.Value, kind, key)
		}
	}
	var blind []string
	for _, limit := range []struct {
		name  string
		blind bool
	}{
		{"maxCostUsd", a.written.Cost != 0},
		{"maxCostUsdPerDay", l.Services.Priced},
		{"maxTokens", a.written.Tokens != 0},
		{"maxToolCalls", a.written.ToolCalls != 0 && kind == run.AnyCommand},
	} {
		if limit.blind {
			blind = append(blind, limit.name)
		}
	}
	if blind != nil {
		l.Faults.Warn(warning.UnenforcedLimit, a.Use.Pos,
			"the agent %s does not say what it uses while it works, so %s cannot stop it; bound the step with timeout", a.Use.Value, strict.Or(blind))
	}
}

// Next implements [step.Kind].
func (a *Agent) Next(c *step.Call) (step.Move, error) {
	if result, ok := c.Signal.(run.Result); ok {
		if result.Outcome != run.Done {
			return step.Move{}, step.Failed(result)
		}
		return answer(c.Schema, stdout(result)), nil
	}
	script, err := c.Shell()
	if err != nil {
		return step.Move{}, err
	}
	job := &run.Assignment{
		Agent: a.Use.Value, Script: *script, Class: c.Class, Instructions: c.Instructions, Findings: c.Findings, Schema: c.Schema.Document(),
		Model: a.Model, Tools: a.Tools.Value, MaxTurns: a.MaxTurns.Value, Stall: cmp.Or(a.Stall, defaultStall),
		Skills: a.Skills, Repair: c.Repair, Repairs: c.Repairs,
	}
	return step.Move{Do: &run.Effect{Agent: job}, Claim: a.claim(c.Services.Coders[a.Use.Value].Type)}, nil
}

// claim asks for the whole try at once, since docket has no say between an agent's
// calls: all that is left of a limit that is written out, and a share of any other.
func (a *Agent) claim(kind run.CoderType) run.Claim {
	const plenty = math.MaxInt32
	c := run.Claim{Least: run.Usage{Calls: 1, Tokens: 1}, Need: a.written.AtLeast(run.Usage{}), Want: run.Usage{Calls: plenty, Tokens: plenty, ToolCalls: plenty}}
	switch kind {
	case run.ClaudeCode:
		c.Least.Cost, c.Want.Cost = 1, cmp.Or(c.Need.Cost, run.Dollars(defaultCost))
	case run.Codex:
		c.Need.Cost = 0
	default:
		return run.Claim{}
	}
	return c
}

// Describe implements [step.Kind].
func (a *Agent) Describe(eval.Env) string { return "set the agent " + a.Use.Value + " to work" }
