package format

import (
	"cmp"
	"slices"

	"docket/internal/warning"
	"docket/playbooks/internal/checks"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/machine"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Finder returns the playbook with a name and a version, for the one that uses it. Its error
// says what to do instead.
type Finder func(user, wanted run.Ref) (Used, error)

// Used is a playbook that loads by itself, with all that it takes to load it again.
type Used struct {
	File, Source string
	Skills       Skills
	Folder       run.Folder
	Finder       Finder // for those that it uses in turn
}

// Identify returns the name and the version that a playbook's file gives, valid or not.
func Identify(file, source string) (ref run.Ref) {
	root, _ := parse(file, source)
	if name, version := root.Get("name"), root.Get("version"); name != nil && version != nil {
		ref.Name, ref.Version = name.Text, fullVersion(version.Text)
	}
	return ref
}

// ofWholeRuns are the keys that a used playbook cannot have, each with the reason.
var ofWholeRuns = [][2]string{
	{"lock", "a run holds one lock, from its start to its end"},
	{"workspace", "a run has one checkout"},
	{"onFailure", "those steps run when a whole run fails"},
	{"finally", "those steps run when a whole run ends"},
}

// use makes the steps of another playbook the children of s. They are built anew for each
// step that uses them, since the rules for a step depend on what is around it.
func (b *builder) use(s *machine.Step, d *stepDecl, at place) {
	used, decl := b.fetch(d)
	if decl == nil {
		b.unusable = true
		return
	}
	b.admitUse(d, decl)
	decl.Classification, decl.Runner = b.Classification, cmp.Or(decl.Runner, d.Runner, b.Runner)
	if len(used.Folder.Files) == 0 {
		decl.Workspace = b.Workspace
		decl.Checks = append(decl.Checks, b.diffChecks()...)
	}
	s.Budget = lowerBudget(lowerBudget(s.Budget, machine.Budget{Work: s.Timeout}), decl.Budget.limits())
	inner := builder{file: decl, names: b.names, skills: used.Skills, find: used.Finder}
	inner.around = place{beside: at.beside, rounds: at.rounds, priced: at.priced || s.Budget.Cost != 0, written: within(at.written, s.Budget)}
	p := inner.playbook()
	d.Use.Bind(p.Input, &b.faults)

	s.Children = p.Plan.Steps
	s.Used = &machine.Used{Title: p.Plan.Ref.Name + " " + p.Plan.Ref.Version, Vars: p.Plan.Vars, Folder: used.Folder}
	s.Output = &eval.Type{Kinds: eval.Null, Hint: "; give " + decl.Name.Value + " an output"}
	if last := len(s.Children) - 1; last >= 0 && s.Children[last].Result {
		s.Children, s.Used.Output, s.Output = s.Children[:last], s.Children[last], s.Children[last].Output
	}
	b.adopt(&inner, d, d.When == nil && !at.unsure)
}

// fetch returns the playbook that a step names, or nil after a fault.
func (b *builder) fetch(d *stepDecl) (Used, *file) {
	wanted := run.Ref{Name: d.Use.Playbook.Value, Version: fullVersion(d.Use.Version.Value)}
	if wanted.Version == "" {
		b.faults.Errorf(d.Use.Version.Pos, "%q is not a version; name the exact one, such as 1.2.0", d.Use.Version.Value)
		return Used{}, nil
	} else if b.usedSteps > run.MaxSteps {
		return Used{}, nil
	}
	own := run.Ref{Name: b.Name.Value, Version: fullVersion(b.Version.Value)}
	used, err := b.find(own, wanted)
	if err != nil {
		b.faults.Errorf(d.Use.Playbook.Pos, "%v", err)
		return Used{}, nil
	}
	if isPrerelease(wanted.Version) && !isPrerelease(own.Version) {
		b.faults.Warn(warning.UsesPrerelease, d.Use.Version.Pos,
			"a pre-release can change, and docket then refuses this playbook until it has a new version; use a release, or make this one a pre-release too")
	}
	decl, faults := decode(used.File, used.Source)
	if faults.Failed() {
		b.faults = append(b.faults, faults...)
		return Used{}, nil
	}
	return used, decl
}

// admitUse objects to what a playbook could not keep to as part of another's run.
func (b *builder) admitUse(d *stepDecl, used *file) {
	at, name := d.Use.Playbook.Pos, used.Name.Value
	for _, rule := range ofWholeRuns {
		if n := used.node.Get(rule[0]); n != nil && n.Kind != strict.Null {
			b.faults.Errorf(at, "%s cannot be used, because it has %s and %s; move its %[2]s to this playbook, "+
				"or start it as a run of its own with ticket.command", name, rule[0], rule[1])
		}
	}
	if used.Mode == "shadow" && b.Mode != "shadow" {
		b.faults.Errorf(at, "%s cannot be used, because it has mode: shadow and its steps would write here; "+
			"give this playbook that mode too, or use a version without it", name)
	}
	for _, key := range []string{"cancelWhen", "concurrency"} {
		if used.node.Get(key) != nil {
			b.faults.Warn(warning.NotInherited, at,
				"the %s of %s holds only for its own runs; if this playbook needs one, give it its own", key, name)
		}
	}
	if class := cmp.Or(run.Class(used.Classification), run.Internal); class.Above(run.Class(b.Classification)) {
		b.faults.Errorf(at, "%s cannot be used, because its classification is %s and this playbook would not protect its values as well; "+
			"give this one classification: %[2]s", name, class)
	}
}

// diffChecks returns the playbook's diffWithin checks, which hold for every step that writes
// in its workspace. Their say is left out, since it reads the playbook's own names.
func (b *builder) diffChecks() (diffs []checks.Check) {
	for _, k := range b.Checks {
		if k.DiffWithin != nil {
			diffs = append(diffs, checks.Check{DiffWithin: k.DiffWithin, Pos: k.Pos})
		}
	}
	return diffs
}

// adopt takes over the steps of a used playbook and what they name, for the rules that
// concern a playbook as a whole. Its warnings stay with its own file.
func (b *builder) adopt(inner *builder, d *stepDecl, always bool) {
	at, name := d.Use.Playbook.Pos, inner.Name.Value
	for _, f := range inner.faults.Sorted() {
		if !f.Warning {
			b.faults.Errorf(at, "%s cannot be used here: %s", name, f.Error())
		}
	}
	writes := func(s built) bool { return !s.ReadOnly && s.Access != step.Reads }
	if i := slices.IndexFunc(inner.built, writes); i >= 0 && d.Access.Value == "read-only" {
		b.faults.Errorf(at, "step %s of %s writes, so this step cannot be read-only; remove access", inner.built[i].ID, name)
	}
	for _, s := range inner.built {
		s.always, s.used = s.always && always, true
		b.built = append(b.built, s)
	}
	b.named.Groups = append(b.named.Groups, inner.named.Groups...)
	b.named.Secrets = append(b.named.Secrets, inner.named.Secrets...)
	b.unusable = b.unusable || inner.unusable
	b.usedSteps += len(inner.built)
	if b.usedSteps+len(b.unseen) > run.MaxSteps {
		b.faults.Errorf(at, "with those of %s, this playbook has more than %d steps; start some playbooks as runs of their own", name, run.MaxSteps)
		b.usedSteps, b.unusable = run.MaxSteps+1, true
	}
}

// lowerBudget returns the lower of each limit, where 0 is none.
func lowerBudget(a, b machine.Budget) machine.Budget {
	return machine.Budget{
		Steps: lower(a.Steps, b.Steps), Work: lower(a.Work, b.Work),
		ToolCalls: lower(a.ToolCalls, b.ToolCalls), Tokens: lower(a.Tokens, b.Tokens), Cost: lower(a.Cost, b.Cost),
	}
}
