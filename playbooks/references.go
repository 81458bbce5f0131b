package playbooks

import (
	"cmp"
	"slices"

	"docket/internal/sorting"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/machine"
	"docket/playbooks/internal/tickets"
	"docket/playbooks/strict"
)

// References are the names that a playbook writes out, and whose meaning only the
// workspace knows. Its triggers have their own lists and fields.
type References struct {
	Lists  []strict.At[string] // of its steps, each of which must be one list
	People []strict.At[string] // and groups
	Read   []strict.At[string] // fields, at the start of the file
	Set    []Setting
}

// Setting is a field that a step sets, with those of its values that are written out.
type Setting = tickets.Setting

// References returns what the playbook names, which is in the given file.
func (p *Playbook) References(file string) References {
	var r References
	start := strict.Pos{File: file, Line: 1, Col: 1}
	read := func(paths []eval.Path) {
		for _, path := range paths {
			if len(path) > 2 && path[0] == "ticket" && path[1] == "fields" {
				r.Read = append(r.Read, strict.At[string]{Value: path[2], Pos: start})
			}
		}
	}
	var visit func([]*machine.Step)
	visit = func(steps []*machine.Step) {
		for _, s := range steps {
			if ticket, ok := s.Kind.(*tickets.Step); ok {
				r.Lists, r.Set = append(r.Lists, ticket.Lists()...), append(r.Set, ticket.Settings()...)
			}
			r.People = append(r.People, s.People...)
			read(s.Paths)
			visit(s.Children)
		}
	}
	visit(p.loaded.Plan.AllSteps())
	for _, t := range p.loaded.Triggers {
		r.People = append(r.People, t.Allow...)
		if t.When != nil {
			read(t.When.Paths())
		}
	}
	r.People = append(r.People, p.loaded.Plan.EscalateTo.Written()...)
	sorting.Sort(r.Read, func(a, b strict.At[string]) int { return cmp.Compare(a.Value, b.Value) })
	r.Read = slices.Compact(r.Read)
	return r
}
