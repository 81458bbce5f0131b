package playbooks

import (
	"strings"

	"docket/playbooks/host"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/machine"
	"docket/playbooks/run"
)

// Cause is why a run is to start.
type Cause = host.Cause

// Start returns a new run, queued and not yet saved; [run.Wake] sets it going.
// Its errors are [host.ErrNotMatched], or a [run.Refusal] with the answer to post.
func (p *Playbook) Start(c Cause, s run.Scene) (run.Run, error) {
	t, name := c.Trigger, p.Ref().Name
	switch allowed := c.Event.By.In(t.Allow); {
	case t.Type == run.OnCommented && !allowed:
		return run.Run{}, host.ErrNotMatched
	case t.Type.Typed() && !allowed:
		return run.Run{}, host.Only(t.Allow, "start "+name, s.Named)
	case c.Earlier != nil:
		return p.rerun(c, s)
	}
	draft := p.loaded.Plan.Draft(s, c.ID, c.Number, c.Event)
	if err := p.condition(t, draft); err != nil {
		return run.Run{}, err
	}
	command, dryRun := takeDryRun(draft.Command(c.Command))
	input, err := p.input(c, command, draft.Env(), s)
	if err != nil {
		return run.Run{}, p.refuse(draft, err, p.usage(c))
	}
	steerers := t.Allow
	if !t.Type.Typed() {
		steerers = p.Manual().Allow
	}
	r, err := draft.Queue(input, dryRun || c.DryRun, steerers)
	if err != nil {
		return run.Run{}, p.refuse(draft, err, "")
	}
	r.NoCard = t.NoCard
	r.Again = new(p.again(t, command, r, draft.Env()))
	return r, nil
}

// condition returns why a trigger's when keeps a run from starting.
func (p *Playbook) condition(t Trigger, draft machine.Draft) error {
	when := p.declared(t).When
	if when == nil {
		return nil
	}
	switch holds, err := when.Holds(draft.Env()); {
	case err != nil:
		return p.refuse(draft, err, "")
	case !holds:
		return host.ErrNotMatched
	}
	return nil
}

func (p *Playbook) refuse(draft machine.Draft, err error, advice string) error {
	why := strings.TrimSuffix(draft.Explain(err), ".")
	return run.Refusef("%s did not start: %s.%s", p.Ref().Name, why, advice)
}

func (p *Playbook) usage(c Cause) string {
	if !c.Trigger.Type.Typed() || p.pipeline != nil {
		return ""
	}
	if c.Command.Word == "" && c.Trigger.Usage != "" { // the host was given the input, and nobody typed a command
		return " Its input is " + c.Trigger.Usage
	}
	word := c.Trigger.Word
	if word == "" || c.Command.Word == "run" {
		word = "run " + p.Ref().Name
	}
	return strings.TrimRight(" Write "+c.Command.Prefix+word+" "+c.Trigger.Usage, " ")
}

// takeDryRun returns the command without --dry-run, wherever that stood. Any
// value but a plain no asks for a dry run, since that is the safe mistake.
func takeDryRun(c run.Command) (_ run.Command, dryRun bool) {
	var kept []run.Arg
	for i, arg := range c.Args {
		if !eval.SameName(arg.Key, "dry-run") {
			kept = append(kept, arg)
			continue
		}
		dryRun = dryRun || eval.Is(eval.Bool).Coerce(arg.Value) != false
		after := ""
		if i+1 < len(c.Args) {
			after = c.Args[i+1].Rest
		}
		for k := range kept {
			kept[k].Rest = strings.TrimSpace(strings.TrimSuffix(kept[k].Rest, arg.Rest) + after)
		}
	}
	c.Args = kept
	return c, dryRun
}
