package catalog

import (
	"context"
	"slices"
	"strings"

	"docket/clickup"
	"docket/daemon/internal/watch"
	"docket/playbooks"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Workspace is what the names in playbooks are held against. None of it refuses a
// playbook, since the step that has such a name may never be reached.
type Workspace struct {
	Lists  []clickup.List    // the watched ones
	Fields [][]clickup.Field // of each list that has a ticket
	Knows  func(person string) bool
}

// Workspace reads the fields of the watched lists. They are those of a ticket there,
// which also has what it inherits from its folder and its space.
func (f Folder) Workspace(ctx context.Context, client *clickup.Client) (Workspace, error) {
	w := Workspace{Lists: f.Scope.Watched()}
	for _, l := range w.Lists {
		page, err := client.ListTasks(ctx, l.ID, clickup.Query{})
		if err != nil {
			return w, err
		}
		if i := slices.IndexFunc(page.Tasks, func(t clickup.Task) bool { return t.List.ID == l.ID }); i >= 0 {
			w.Fields = append(w.Fields, page.Tasks[i].Fields)
		}
	}
	return w, nil
}

// Unclear warns of each name in a playbook that fits two things in the workspace, or none.
func (f Folder) Unclear(file File, w Workspace) strict.Faults {
	c := nameCheck{Workspace: w}
	named := file.Playbook.References(f.path(file.Name))
	for _, t := range f.triggers(file.Playbook) {
		c.trigger(t)
	}
	for _, name := range named.Lists {
		c.list(name)
	}
	for _, name := range named.Read {
		c.field(name, func(field clickup.Field) bool { return field.Name == name.Value || clickup.Label(field) == name.Value })
	}
	for _, setting := range named.Set {
		for _, field := range c.field(setting.Field, nil) {
			c.options(field, setting)
		}
	}
	for _, who := range named.People {
		if inWorkspace := run.NamesOne(who.Value) && !strings.Contains(who.Value, ":"); inWorkspace && !w.Knows(who.Value) {
			c.faults.Warnf(who.Pos, "%s names nobody in the workspace; invite them, or use the address that they sign in with", who.Value)
		}
	}
	return slices.Compact(c.faults.Sorted())
}

type nameCheck struct {
	Workspace
	faults strict.Faults
}

func (c *nameCheck) warn(at strict.Pos, err error) {
	if err != nil {
		c.faults.Warnf(at, "%v", err)
	}
}

func (c *nameCheck) trigger(t playbooks.Trigger) {
	for _, name := range slices.Concat(t.Lists, t.ToList, t.FromList) {
		fitting := slices.DeleteFunc(slices.Clone(c.Lists), func(l clickup.List) bool { return !watch.Among(l, name) })
		if len(fitting) > 1 {
			c.faults.Warnf(t.Pos, "the name %q fits %s, so the trigger watches them all; if you mean one, give its id", name, describe(fitting))
		}
	}
	c.warn(t.Pos, clickup.Ambiguous("lists", t.List, clickup.Fitting(c.Lists, t.List)))
	for _, name := range t.Fields {
		if _, builtIn := watch.BuiltIn(clickup.Task{}, name); !builtIn || c.anyField(name) {
			c.field(strict.At[string]{Value: name, Pos: t.Pos}, func(field clickup.Field) bool {
				_, ok := watch.Field([]clickup.Field{field}, name)
				return ok
			})
		}
	}
}

func (c *nameCheck) list(name strict.At[string]) {
	fitting := clickup.Fitting(c.Lists, name.Value)
	c.warn(name.Pos, clickup.Ambiguous("lists", name.Value, fitting))
	if len(fitting) == 0 && strings.Trim(name.Value, "0123456789") != "" {
		c.faults.Warnf(name.Pos, "docket watches no list %q; give its id, or use one of %s", name.Value, describe(c.Lists))
	}
}

func (c *nameCheck) anyField(name string) bool {
	return len(clickup.Fitting(slices.Concat(c.Fields...), name)) > 0
}

// field returns the fields that a name fits in any list. Where less counts than
// [clickup.Fitting] allows, counts says what does.
func (c *nameCheck) field(name strict.At[string], counts func(clickup.Field) bool) (all []clickup.Field) {
	var known []string
	for _, fields := range c.Fields {
		fitting := slices.DeleteFunc(clickup.Fitting(fields, name.Value), func(f clickup.Field) bool {
			return counts != nil && !counts(f)
		})
		c.warn(name.Pos, clickup.Ambiguous("fields", name.Value, fitting))
		all = append(all, fitting...)
		for _, f := range fields {
			known = append(known, f.Name)
		}
	}
	if len(all) == 0 && len(c.Fields) > 0 {
		known = slices.Compact(slices.Sorted(slices.Values(known)))
		c.faults.Warnf(name.Pos, "no ticket in a watched list has the field %q%s", name.Value, strict.Suggest(name.Value, known))
	}
	return all
}

func (c *nameCheck) options(field clickup.Field, setting playbooks.Setting) {
	if field.Type != "drop_down" && field.Type != "labels" {
		return
	}
	for _, value := range setting.Values {
		fitting := clickup.Fitting(field.Options, value)
		c.warn(setting.Field.Pos, clickup.Ambiguous("options", value, fitting))
		if len(fitting) == 0 {
			c.faults.Warnf(setting.Field.Pos, "the field %q has no option %q; add it in ClickUp, or use another", field.Name, value)
		}
	}
}
