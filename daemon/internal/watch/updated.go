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

func (l Lens) contentOf(t clickup.Task) string {
	tr := l.Trigger
	parts := make([]string, 1+len(tr.Fields))
	if slices.ContainsFunc(t.Tags, func(tag string) bool { return clickup.Fold(tag) == clickup.Fold(tr.Tag) }) {
		parts[0] = "1"
	}
	for i, name := range tr.Fields {
		if v := field(t, name); v != "" {
			parts[1+i] = digest(v)
		}
	}
	return strings.TrimRight(strings.Join(parts, partSeparator), partSeparator)
}

// field returns the value of a custom field or, failing that, a built-in one.
func field(t clickup.Task, name string) string {
	if f, ok := t.Field(name); ok {
		return string(f.Value)
	}
	switch clickup.Fold(name) {
	case "title", "name":
		return t.Name
	case "description":
		return t.Description
	case "priority":
		return t.Priority
	case "tags":
		return strings.Join(slices.Sorted(slices.Values(t.Tags)), "\n")
	case "assignees":
		var ids []string
		for _, u := range t.Assignees {
			ids = append(ids, u.ID)
		}
		slices.Sort(ids)
		return strings.Join(ids, "\n")
	}
	return ""
}

// updated fills in an event with the tag and the fields that differ between two marks.
func (l Lens) updated(e *host.Event, before, after string) {
	tr := l.Trigger
	parts := func(mark string) []string {
		return append(strings.Split(mark, partSeparator), make([]string, len(tr.Fields))...)
	}
	was, now := parts(before), parts(after)
	if was[0] == "" && now[0] != "" {
		e.Tag = tr.Tag
	}
	for i, name := range tr.Fields {
		if was[1+i] != now[1+i] {
			e.Fields = append(e.Fields, name)
		}
	}
}
