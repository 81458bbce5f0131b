package watch

import (
	"slices"
	"strings"

	"docket/clickup"
	"docket/playbooks/host"
)

// The mark of an updated trigger has a part for its tag and one for each of its
// fields, with a digest in each that is set.
const partSeparator = "."

func (l Lens) parts(mark string) []string {
	n := 1 + len(l.Trigger.Fields)
	return append(strings.Split(mark, partSeparator), make([]string, n)...)[:n]
}

func join(parts []string) string {
	return strings.TrimRight(strings.Join(parts, partSeparator), partSeparator)
}

func (l Lens) contentOf(before string, t clickup.Task) string {
	tr, parts := l.Trigger, l.parts(before)
	parts[0] = ""
	if slices.ContainsFunc(t.Tags, func(tag string) bool { return clickup.Fold(tag) == clickup.Fold(tr.Tag) }) {
		parts[0] = "1"
	}
	for i, name := range tr.Fields {
		if f, ok := Field(t.Fields, name); ok {
			parts[1+i] = partOf(f)
		} else if value, ok := BuiltIn(t, name); ok {
			parts[1+i] = part(value)
		}
	}
	return join(parts)
}

func part(value string) string {
	if value == "" {
		return ""
	}
	return digest(value)
}

// partOf goes by the ids of options and people, since their names can change.
func partOf(f clickup.Field) string {
	if f.Chosen != nil {
		return part("ids " + strings.Join(f.Chosen, " "))
	}
	return part(string(f.Value))
}

// withIDs brings a mark up to date that an earlier docket took by those names.
func (l Lens) withIDs(mark string, t clickup.Task) string {
	parts := l.parts(mark)
	for i, name := range l.Trigger.Fields {
		if f, ok := Field(t.Fields, name); ok && parts[1+i] == part(string(f.Value)) {
			parts[1+i] = partOf(f)
		}
	}
	return join(parts)
}

// Field returns the custom field that a trigger watches by a name or an id. A name that
// only looks alike does not count: stored marks lack that field, so all would fire.
func Field(fields []clickup.Field, name string) (clickup.Field, bool) {
	for _, f := range clickup.Fitting(fields, name) {
		if name == f.ID || name == clickup.Label(f) || clickup.Fold(name) == clickup.Fold(f.Name) {
			return f, true
		}
	}
	return clickup.Field{}, false
}

// BuiltIn returns the value of a field that every ticket has, if there is one of that name.
func BuiltIn(t clickup.Task, name string) (value string, ok bool) {
	switch clickup.Fold(name) {
	case "title", "name":
		return t.Name, true
	case "description":
		return t.Description, true
	case "priority":
		return t.Priority, true
	case "tags":
		return strings.Join(slices.Sorted(slices.Values(t.Tags)), "\n"), true
	case "assignees":
		var ids []string
		for _, u := range t.Assignees {
			ids = append(ids, u.ID)
		}
		slices.Sort(ids)
		return strings.Join(ids, "\n"), true
	}
	return "", false
}

// updated fills in an event with the tag and the fields that differ between two marks.
func (l Lens) updated(e *host.Event, before, after string) {
	tr := l.Trigger
	was, now := l.parts(before), l.parts(after)
	if was[0] == "" && now[0] != "" {
		e.Tag = tr.Tag
	}
	for i, name := range tr.Fields {
		if was[1+i] != now[1+i] {
			e.Fields = append(e.Fields, name)
		}
	}
}
