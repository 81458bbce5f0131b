package kinds

import (
	"cmp"
	"strings"
	"time"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/grant"
	"docket/playbooks/internal/step"
	"docket/playbooks/internal/tickets"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Tool makes one call that the playbook spells out.
type Tool struct {
	Server strict.At[string] `yaml:"server,required" help:"A server from docket.yaml, or tickets."`
	Tool   string            `yaml:"tool" help:"The tool to call."`
	Name   string            `yaml:"name" help:"Another word for tool."`
	Args   *eval.Data        `yaml:"args" help:"Its arguments, by name."`
}

func (t *Tool) name() string { return t.Tool + t.Name }

// Check implements [step.Kind].
func (t *Tool) Check(l step.Lint) step.Traits {
	if (t.Tool == "") == (t.Name == "") || strings.Contains(t.name(), "*") {
		l.Faults.Errorf(t.Server.Pos, "name one tool to call, as in { server: %s, tool: NAME }", t.Server.Value)
	} else {
		checkGrant(l, t.Server.Pos, run.Grant{Server: t.Server.Value, Tool: t.name()})
	}
	if !l.Data(t.Args).Can(eval.Object) {
		l.Faults.Errorf(t.Args.Node().Pos, "args must be a mapping, such as { path: README.md }")
	} else if cmp.Or(l.Services, new(run.Services)).BuiltIn(t.Server.Value) {
		t.checkBuiltIn(l)
	}
	return step.Traits{Needs: []step.Need{{Server: t.Server.Value, Name: t.name(), Pos: t.Server.Pos}}}
}

// checkBuiltIn holds the arguments, if their names are written out, against a tool of docket's own.
func (t *Tool) checkBuiltIn(l step.Lint) {
	if t.Args != nil && t.Args.Node().Kind != strict.Map {
		return
	}
	var keys []string
	at := t.Server.Pos
	if t.Args != nil {
		at = t.Args.Node().Pos
		for _, pair := range t.Args.Node().Pairs {
			keys = append(keys, pair.Key.Text)
		}
	}
	if err := tickets.CheckKeys(t.name(), keys); err != nil {
		l.Faults.Errorf(at, "this cannot call %s: %v", t.name(), err)
	}
}

// Next implements [step.Kind]. Its memo is how many parts of the call are done.
func (t *Tool) Next(c *step.Call) (step.Move, error) {
	done := 0
	if err := c.Recall(&done); err != nil {
		return step.Move{}, err
	}
	args, err := t.Args.Value(c.Env)
	if t.Args == nil {
		args = map[string]any{}
	} else if _, ok := args.(map[string]any); err == nil && !ok {
		err = step.Faultf("args must be a mapping of names to values")
	}
	var parts []step.Move
	if err == nil {
		parts, err = planCall(c, run.Tool{Server: t.Server.Value, Name: t.name(), Args: eval.Encode(args)}, c.Services.BuiltIn(t.Server.Value))
	}
	result, heard := c.Signal.(run.Result)
	if heard {
		done++
	}
	switch {
	case heard && result.Outcome != run.Done:
		return step.Move{}, toolFailure(result)
	case heard && done >= len(parts):
		return step.Move{Output: toolOutput(result)}, nil
	case err != nil:
		return step.Move{}, err
	}
	move := parts[min(done, len(parts)-1)]
	if done > 0 {
		move.Memo = done
	}
	return move, nil
}

// Describe implements [step.Kind].
func (t *Tool) Describe(env eval.Env) string {
	text := "call " + t.Server.Value + "/" + t.name()
	if args, err := t.Args.Value(env); err == nil && args != nil {
		text += " with " + eval.Text(args)
	}
	return text
}

// callTimeout is how long a model or a tool may work if its step sets no timeout.
const callTimeout = 10 * time.Minute

// planCall returns the effects of one call, in order. Only a tool that is built
// in can have more than one.
func planCall(c *step.Call, tool run.Tool, builtIn bool) ([]step.Move, error) {
	if tool.ReadOnly = c.ReadOnly; !builtIn {
		doubt := []run.Evidence{{Label: "call in doubt", Text: tool.Server + "/" + tool.Name + " " + visible(string(tool.Args))}}
		return []step.Move{{Do: &run.Effect{Tool: &tool, Timeout: callTimeout}, ToolCall: true, Doubt: doubt}}, nil
	}
	if err := grant.Check(run.Services{}, run.Grant{Server: run.Tickets, Tool: tool.Name}, c.ReadOnly); err != nil {
		return nil, err
	}
	ops, err := tickets.Plan(tool.Name, tool.Args)
	if err != nil {
		return nil, &step.Failure{Reason: "it cannot call " + tool.Name, Detail: err.Error(), Final: true}
	}
	parts := make([]step.Move, len(ops))
	for i, op := range ops {
		parts[i] = tickets.Move(op)
		parts[i].ToolCall = i == 0
	}
	return parts, nil
}

// toolOutput reads a call's result. That of a probe script need not be JSON.
func toolOutput(r run.Result) any {
	if v, err := eval.Decode(r.Output); err == nil {
		return v
	}
	return stdout(r)
}

func toolFailure(r run.Result) error {
	r.Output = nil // the error has it
	return step.Failed(r)
}
