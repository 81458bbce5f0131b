package compare

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"docket/clickup"
	"docket/playbooks/run"
)

// judgeCustom holds the value that a run would give a custom field against the one that it has.
func (c *comparison) judgeCustom(s sample, name string, mine run.JSON) verdict {
	f, ok := s.task.Field(name)
	if !ok {
		return verdict{playbook: strings.Join(c.values(f, mine), ", "), people: "(no such field)", unknowable: mine == nil}
	}
	theirs := c.values(f, f.Value)
	return verdict{
		playbook: strings.Join(c.values(f, mine), ", "), people: strings.Join(theirs, ", "),
		decided: len(theirs) > 0, that: []string{holds(f, theirs)},
	}
}

// values returns what a field would show, in one spelling and one order.
func (c *comparison) values(f clickup.Field, value run.JSON) (all []string) {
	var items []run.JSON
	if json.Unmarshal(value, &items) != nil && value != nil {
		items = []run.JSON{value}
	}
	for _, item := range items {
		var text string
		if json.Unmarshal(item, &text) != nil {
			var compact bytes.Buffer
			_ = json.Compact(&compact, item) // It was read as JSON.
			text = compact.String()
		}
		if text = strings.TrimSpace(text); text != "" {
			all = append(all, c.spell(f, text)...)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// spell returns what one value comes to in a field. One that it cannot take stays as it is.
func (c *comparison) spell(f clickup.Field, text string) (names []string) {
	switch f.Type {
	case "drop_down", "labels":
		if options := clickup.Fitting(f.Options, text); len(options) > 0 {
			text = options[0].Name
		}
	case "number", "currency", "emoji":
		if n, err := strconv.ParseFloat(text, 64); err == nil {
			text = strconv.FormatFloat(n, 'f', -1, 64)
		}
	case "checkbox":
		if ticked, err := strconv.ParseBool(text); ticked {
			text = "true"
		} else if err == nil {
			return nil
		}
	case "date":
		text = c.day(text)
	case "users":
		for _, p := range c.reader.Named(text) {
			names = append(names, nameOf(p))
		}
	case "tasks", "list_relationship":
		id, _ := clickup.TaskID(text) // It is empty after an error.
		text = cmp.Or(id, text)
	}
	if names == nil {
		return []string{text}
	}
	return names
}

// holds returns the condition that a field of the ticket in memory has some values. That
// keeps them as a playbook spells them.
func holds(f clickup.Field, values []string) string {
	field := fmt.Sprintf("ticket.fields[%q]", f.Name)
	if len(values) == 0 {
		return fmt.Sprintf(`string(%s ?? "") in ["", "[]", "false"]`, field)
	}
	switch f.Type {
	case "labels", "users", "tasks", "list_relationship":
		lower := strings.Split(strings.ToLower(strings.Join(values, "\n")), "\n")
		list, _ := json.Marshal(slices.Sorted(slices.Values(lower))) // Texts always encode.
		return fmt.Sprintf("sort(map(flatten([%s ?? []]), lower(string(#)))) == %s", field, list)
	case "drop_down":
		return fmt.Sprintf(`lower(string(%s)) == %q`, field, strings.ToLower(values[0]))
	case "date":
		return fmt.Sprintf(`string(%s) startsWith %q`, field, values[0])
	}
	return fmt.Sprintf("string(%s) == %q", field, values[0])
}
