package machine

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// Facts is what expressions see as run.
type Facts struct {
	ID       string     `json:"id"`
	Number   int        `json:"number"`
	Playbook string     `json:"playbook"`
	Version  string     `json:"version"`
	DryRun   bool       `json:"dryRun"`
	Started  time.Time  `json:"started"`
	By       run.Person `json:"by"`
	Branch   string     `json:"branch"`
	Commit   string     `json:"commit"`
}

// Failure is what onFailure and finally steps see as run.failure.
type Failure struct {
	Step   string `json:"step"`
	Reason string `json:"reason"`
}

// call returns what a step's kind may look at.
func (a *advance) call(n *node, sig run.Signal) *step.Call {
	env := a.env(n)
	live := eval.Env{Now: a.now, Lookup: func(name string) (any, bool) {
		if name == "ticket" {
			return a.value("live ticket")
		}
		return env.Get(name)
	}}
	c := &step.Call{
		Signal: sig, Memo: n.Memo, Wait: n.Wait, Now: a.now, Started: n.Started, Timeout: n.def.Timeout,
		Env: env, Live: live, Schema: n.def.Schema, Secrets: a.scene.Secrets,
		Shell: func() (*run.Script, error) { return a.shell(n) },

		Starter: a.run.Event.By, Knows: a.scene.Knows,

		Attempt: n.Attempt, ReadOnly: n.def.ReadOnly, Class: a.plan.Class, Services: a.scene.Services, Called: a.run.Called,
		Instructions: n.def.Instructions, MayRepair: n.mayRepair(),
		Inputs: func() (map[string]any, error) { return a.inputs(n) },

		InputFiles: func() []run.FileRef { return a.inputFiles(n) }, Files: a.resolveFiles,
	}
	if n.Cursor.Repaired {
		c.Findings, c.Repair, c.Repairs = n.Cursor.Findings, n.Cursor.SentBack(), n.def.Repairs
	}
	return c
}

// env returns what a step's expressions see.
func (a *advance) env(n *node) eval.Env {
	stepName := func(id string) string { return a.find(n, id).shortName() }
	return eval.Env{Now: cmp.Or(n.Cursor.Since, a.now), StepName: stepName, Lookup: func(name string) (any, bool) {
		switch name {
		case "steps":
			return a.steps(n), true
		case "output":
			return n.output()
		case "input", "vars":
			if caller := n.caller(); caller != nil {
				return caller.own(name)
			}
		case "round", "previous":
			return n.ofRound(name)
		case "item", "index":
			child := first(n.lineage(), func(n *node) bool { return n.parent != nil && (n.parent.def.Repeats || n.parent.uses()) })
			if child == nil || child.parent.uses() {
				return nil, false
			} else if name == "index" {
				return child.index, true
			}
			return child.parent.item(child.index)
		}
		return a.value(name)
	}}
}

// value returns one of the names that are the same for all steps.
func (a *advance) value(name string) (any, bool) {
	if v, ok := a.values[name]; ok {
		return v, true
	}
	var data any
	switch name {
	case "run":
		return a.facts(), true
	case "vars":
		return a.plan.Vars, a.plan.Vars != nil
	case "ticket":
		a.values[name] = a.pinnedTicket()
		return a.values[name], true
	case "live ticket":
		data = a.scene.Ticket
	case "event":
		data = a.run.Cause()
	case "input":
		data = a.run.Input
	default:
		return nil, false
	}
	v, err := eval.ValueOf(data)
	if err != nil {
		return nil, false
	}
	a.values[name] = a.redactValue(v)
	return a.values[name], true
}

// FactsOf returns what expressions see of a run.
func FactsOf(r run.Run) Facts {
	return Facts{r.ID, r.Number, r.Playbook.Name, r.Playbook.Version, r.DryRun, r.Started, r.Event.By, r.Source.Branch, r.Source.Commit}
}

func (a *advance) facts() any {
	r := a.run
	r.Started = cmp.Or(r.Started, a.now)
	v, _ := eval.ValueOf(FactsOf(r)) // flat data always converts
	if h := a.failure(); h != nil {
		v.(map[string]any)["failure"], _ = eval.ValueOf(Failure{h.Step, h.Reason})
	}
	if r.Ending.State != "" {
		v.(map[string]any)["outcome"] = string(r.Ending.State)
	}
	return v
}

// find returns the step that n means by an id: the nearest one, so that a step
// in a forEach sees those of its own item.
func (a *advance) find(n *node, id string) *node {
	for at := range n.lineage() {
		if at.parent != nil {
			if found := sibling(at.parent.lanes[at.index], id); found != nil || at.parent.uses() {
				return found
			}
		}
	}
	return sibling(a.all(), id)
}

func (a *advance) steps(n *node) map[string]any { return a.stepsCalled(n, n.def.Reads) }

// stepsCalled returns what n sees of the steps with some ids.
func (a *advance) stepsCalled(n *node, ids []string) map[string]any {
	steps := make(map[string]any, len(ids))
	for _, id := range ids {
		if other := a.find(n, id); other != nil {
			facts := map[string]any{"status": string(other.Status)}
			if output, ok := other.output(); ok {
				facts["output"] = output
			}
			n.addStored(facts, other)
			steps[id] = facts
		} else { // it is an onFailure step, and the run has not failed
			steps[id] = map[string]any{"status": string(run.StepPending), "files": []any{}, "log": ""}
		}
	}
	return steps
}

// inputs returns what a step's input.from names.
func (a *advance) inputs(n *node) (map[string]any, error) {
	inputs, env := map[string]any{}, a.env(n)
	for _, name := range n.def.From {
		v, ok := env.Get(name)
		if other := a.find(n, name); other != nil && slices.Contains(n.def.Reads, name) {
			v, _ = other.output()
			if !other.hands() && slices.Contains(n.def.Optional, name) {
				continue
			} else if !other.hands() {
				return nil, step.Faultf("it needs the output of %s, whose status is %s; give it a when with exists(steps.%s.output), or name it under input.optional", name, other.Status, name)
			}
		} else if !ok {
			return nil, step.Faultf("there is no %s to give it", name)
		}
		inputs[name] = v
	}
	return inputs, nil
}

func (a *advance) checkInput(n *node) error {
	inputs, err := a.inputs(n)
	if err != nil {
		return err
	}
	if err := n.def.Input.Validate(inputs); err != nil {
		return &step.Failure{Reason: "its input does not match its schema", Detail: err.Error(), Final: true}
	}
	return nil
}

// variables renders a step's env.
func (a *advance) variables(n *node) (_ map[string]string, err error) {
	vars, env := map[string]string{}, a.env(n)
	for _, name := range slices.Sorted(maps.Keys(n.def.Env)) {
		if vars[name], err = n.def.Env[name].Text(env); err != nil {
			return nil, err
		}
	}
	return vars, nil
}

// shell returns the setting of a step's scripts: its own, its probe and its checks.
func (a *advance) shell(n *node) (_ *run.Script, err error) {
	s := &run.Script{ReadOnly: n.def.ReadOnly, Folder: a.folder(n), Runner: n.def.Runner}
	if s.Env, err = a.variables(n); err != nil {
		return nil, err
	}
	s.From = slices.Sorted(maps.Keys(a.handed(n)))
	if n.readsPrevious() {
		s.From = append(s.From, "previous")
	}
	s.Env["DOCKET_TICKET"] = a.scene.Ticket.ID
	for _, variable := range slices.Sorted(maps.Keys(n.def.Secrets)) {
		if s.Env[variable], err = a.secret(n.def.Secrets[variable]); err != nil {
			return nil, err
		}
	}
	inputs, err := a.inputs(n)
	if err != nil {
		return nil, err
	}
	if n.Cursor.Stage == run.StageCheck {
		inputs["output"] = n.Output
	}
	if len(inputs) > 0 {
		s.Stdin = append(eval.Encode(inputs), '\n')
	}
	if a.inWorkspace(n) {
		s.Workspace = new(run.Workspace)
		*s.Workspace, err = a.workspace(n)
	}
	return s, err
}

func (a *advance) secret(name string) (string, error) {
	if value, ok := a.scene.Secrets[name]; ok {
		return value, nil
	}
	return "", &step.Failure{
		Reason: "it needs the secret " + name + "; add it under secrets in docket.yaml",
		Final:  true, Reads: []eval.Path{{"secrets", name}},
	}
}

// inputText returns what a step was given, as evidence.
func (a *advance) inputText(n *node) string {
	var lines []string
	if item, ok := a.env(n).Get("item"); ok {
		lines = append(lines, "item: "+eval.Text(item))
	}
	vars, _ := a.variables(n) // an error here is the failure itself
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		lines = append(lines, name+"="+vars[name])
	}
	if inputs, _ := a.inputs(n); len(inputs) > 0 {
		lines = append(lines, eval.Text(inputs))
	}
	return strings.Join(lines, "\n")
}
