package format

import (
	"io/fs"
	"path"
	"slices"

	"docket/internal/lazy"
	"docket/internal/warning"
	"docket/playbooks/internal/kinds"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// review applies the rules that concern the playbook as a whole.
func (b *builder) review(p *Playbook, folder fs.FS) {
	b.approvals()
	b.drags()
	b.chatSteps()
	b.budgets(p)
	p.Remote = slices.ContainsFunc(b.built, func(s built) bool { return s.Runner != "" })
	if b.Workspace == nil {
		b.programs(p.Plan.Folder.Files, folder)
	}
}

func (b *builder) trigger(types ...run.EventType) *Trigger {
	if i := slices.IndexFunc(b.Triggers, func(t Trigger) bool { return slices.Contains(types, t.Type) }); i >= 0 {
		return &b.Triggers[i]
	}
	return nil
}

// approvals objects to what would make an approval worth less than it seems.
func (b *builder) approvals() {
	t := b.trigger(run.OnMoved, run.OnUpdated, run.OnCron)
	for _, s := range b.built {
		for key, set := range map[string]bool{"skippable": s.Skippable, "continueOnError": s.ContinueOnError} {
			if set && s.HoldsApproval() {
				b.faults.Errorf(s.decl.pos(key), "%s would let a run go past an approval that nobody gave; remove it", key)
			}
		}
		if t != nil && s.NotStarter.Line > 0 {
			b.faults.Errorf(s.NotStarter, "the %s trigger on line %d has no author, so notStarter could keep nobody out; ask for count: 2, or start the run with a command", t.Type, t.Pos().Line)
		}
	}
}

// drags warns of the first step that acts beyond the ticket on no more than a drag.
func (b *builder) drags() {
	t := b.trigger(run.OnMoved)
	for _, s := range b.built {
		switch acts := s.Access == step.Declared && !s.ReadOnly || s.decl.Ticket != nil && s.decl.Ticket.Command != nil; {
		case t == nil, s.Approves && (s.always || s.When != nil && s.readsEvent()), b.OnFailure.begins(s), b.Finally.begins(s):
			return
		case acts:
			b.faults.Warn(warning.UnapprovedWrite, s.decl.ID.Pos,
				"anyone who can drag a ticket can start step %s, which writes (see the trigger on line %d); put an approval before it, or give it access: read-only", s.ID, t.Pos().Line)
			return
		}
	}
}

// readsEvent reports whether the step's when can tell a drag from a command.
func (s built) readsEvent() bool {
	for _, p := range s.decl.When.Paths() {
		if p[0] == "event" {
			return true
		}
	}
	return false
}

// budgets finds limits that a run is sure to meet first.
func (b *builder) budgets(p *Playbook) {
	limit, sure := p.Plan.Budget, 0
	for _, s := range b.built {
		if b.OnFailure.begins(s) {
			limit = p.Plan.OnFailure.Budget
		} else if b.Finally.begins(s) {
			limit = p.Plan.Finally.Budget
		}
		if s.always && s.Children == nil {
			sure++
		}
		if s.Access == step.Declared && s.Timeout > limit.Work {
			b.faults.Warn(warning.ShortBudget, s.decl.Timeout.Pos,
				"the budget ends this step after %s; raise budget.timeoutSeconds", strict.FormatDuration(limit.Work))
		}
	}
	if most := b.Budget.MaxSteps; most.Set() && sure > most.Value {
		b.faults.Warn(warning.ShortBudget, most.Pos,
			"a whole run takes at least %d steps, so this budget will not last; raise it", sure)
	}
}

var localProgram = lazy.Regexp(`^\./[\w./-]+$`)

// programs looks for the files that scripts begin by running.
func (b *builder) programs(pinned []run.File, folder fs.FS) {
	for script, remote := range b.allScripts() {
		program := script.Program()
		name := path.Clean(program.Value)
		_, err := fs.Stat(folder, name)
		switch {
		case !localProgram.MatchString(program.Value) || !fs.ValidPath(name):
		case err != nil:
			b.faults.Warn(warning.MissingProgram, program.Pos, "there is no %s in the playbook's folder", name)
		case len(pinned) == 0 && remote:
			b.faults.Errorf(program.Pos, "a runner gets only the playbook's files, and it lists none; add files: [%s]", name)
		case len(pinned) > 0 && !slices.ContainsFunc(pinned, func(f run.File) bool { return f.Path == name }):
			b.faults.Errorf(program.Pos, "scripts start in a copy of the playbook's files, and %s is not among them; add it under files", name)
		}
	}
}

// allScripts returns every script, and whether it runs on another machine.
func (b *builder) allScripts() map[*kinds.Run]bool {
	scripts := map[*kinds.Run]bool{}
	for _, k := range b.Checks {
		scripts[k.Run] = k.Run != nil && b.runner(b.Runner) != ""
	}
	for _, s := range b.built {
		if s.used { // Its own playbook has been checked against its own folder.
			continue
		}
		remote := s.Runner != ""
		scripts[s.decl.Run], scripts[s.decl.OnInterrupt.probe] = remote, remote
		if s.decl.Wait != nil {
			scripts[s.decl.Wait.Run] = remote
		}
		for _, k := range s.decl.Checks {
			scripts[k.Run] = remote
		}
	}
	delete(scripts, nil)
	return scripts
}
