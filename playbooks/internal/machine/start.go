package machine

import (
	"cmp"
	"fmt"

	"docket/internal/text"
	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Draft is a run that is being put together, and does not exist yet.
type Draft struct{ a *advance }

// Draft begins a run for an event.
func (p *Plan) Draft(s run.Scene, id string, number int, e run.Event) Draft {
	a := &advance{plan: p, scene: s, now: s.Now.UTC().Round(0), values: map[string]any{}, main: grow(p.Steps, nil, 0)}
	e.Text, e.Note = a.redact(e.Text), a.redact(e.Note)
	a.run = run.Run{
		ID: id, Number: number, Playbook: p.Ref, State: run.Queued, Event: e,
		Concurrency:  p.Concurrency,
		Confidential: p.Confidential, Progress: p.Progress, Announce: p.Announce, Steps: flatten(a.main),
	}
	return Draft{a}
}

// GoOnFrom makes the run a rerun of an old one, and returns its note of that. Further lines
// under the command take the place of those that the old run had.
func (d Draft) GoOnFrom(old run.Run) *run.Rerun {
	line := &run.Rerun{Of: old.Number, Event: old.Cause()}
	line.Event.By, line.Event.Note = run.Person{}, cmp.Or(d.a.run.Event.Note, line.Event.Note)
	d.a.run.Rerun, d.a.run.NoCard = line, old.NoCard
	return line
}

// Env returns what a trigger's expressions see.
func (d Draft) Env() eval.Env { return eval.Env{Now: d.a.now, Lookup: d.a.value} }

// Command returns a command as the run may know it.
func (d Draft) Command(c run.Command) run.Command { return d.a.redactCommand(c) }

// Explain returns an error as it may be posted.
func (d Draft) Explain(err error) string {
	f := failure(err)
	if d.a.run.Confidential {
		f.Detail = ""
	}
	return text.Head(d.a.redact(f.Error()), reasonLength)
}

// Queue returns the new run with its input, its lock and its workspace. Those
// that allow names may steer it.
func (d Draft) Queue(input map[string]any, dryRun bool, allow []string) (_ run.Run, err error) {
	a := d.a
	if len(allow) == 0 {
		allow = []string{"members"}
	}
	if a.plan.Shadow {
		dryRun, a.run.Shadow, a.run.Progress, a.run.Announce = true, true, run.Quiet, nil
	}
	a.run.DryRun, a.run.Allow = dryRun, append(append([]string{}, allow...), strict.Values(a.plan.EscalateTo.Written())...)
	if _, a.run.Input, err = a.admit("the input", input); err != nil {
		return run.Run{}, err
	}
	_ = a.findEscalatees() // A halt will say what is wrong.
	if a.plan.Workspace != nil {
		if a.run.Source, err = d.source(a.plan.Workspace); err != nil {
			return run.Run{}, err
		}
	}
	if a.plan.Lock != nil && !dryRun { // a dry run changes nothing, so it need not hold up a real one
		lock, err := a.plan.Lock.Line(d.Env())
		if err != nil {
			return run.Run{}, err
		} else if a.run.Lock = a.line(lock); lock == "" {
			return run.Run{}, fmt.Errorf("its lock %s is empty", a.plan.Lock)
		}
	}
	return a.run, nil
}
