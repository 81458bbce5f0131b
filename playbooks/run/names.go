package run

import (
	"cmp"
	"strconv"
	"strings"

	"docket/internal/lazy"
)

// A step has a path, which records store and people type, and a name, which people read.
// The name is its title or its id, and the items of the forEach steps around it.

var itemInPath = lazy.Regexp(`\[(\d+)\]`)

// Step returns the step with a path, or the zero one. A card asks for each of its rows, so
// the search copies no step.
func (r *Run) Step(path string) Step {
	for i := range r.Steps {
		if r.Steps[i].Path == path {
			return r.Steps[i]
		}
	}
	return Step{}
}

// Label returns what to call a step where its parent is known, and the items below that
// parent which the step is for. The parent may be empty.
func (r *Run) Label(path, parent string) (label string, items []string) {
	from := len(parent)
	for _, at := range itemInPath().FindAllStringSubmatchIndex(path, -1) {
		if at[0] < len(parent) {
			continue
		}
		i, _ := strconv.Atoi(path[at[2]:at[3]]) // The pattern lets only digits in.
		item := "item " + strconv.Itoa(i+1)
		if known := r.Step(path[:at[0]]).Items; i < len(known) {
			item = cmp.Or(known[i], item)
		}
		items, from = append(items, item), at[1]
	}
	return cmp.Or(r.Step(path).Title, strings.TrimPrefix(path[from:], ".")), items
}

// Name returns what a sentence calls a step, such as deploy, deploy (api) or “Roll out” (api).
// A path that the run does not have stands for itself.
func (r *Run) Name(path string) string {
	s := r.Step(path)
	if s.Path == "" {
		return path
	}
	name, items := r.Label(path, "")
	if s.Title != "" {
		name = "“" + name + "”"
	}
	if len(items) > 0 {
		name += " (" + strings.Join(items, ", ") + ")"
	}
	return name
}

// PathOf returns the path of the one step that has what somebody typed as its title or its
// name. A path or an id comes first, and is returned as it is, like anything unknown.
func (r *Run) PathOf(typed string) string {
	var found []string
	for _, s := range r.Steps {
		switch {
		case strings.HasSuffix("."+s.Path, "."+strings.ToLower(typed)):
			return typed
		case s.Title != "" && strings.EqualFold(s.Title, typed),
			strings.HasSuffix(typed, ")") && strings.EqualFold(unquoted(r.Name(s.Path)), unquoted(typed)):
			found = append(found, s.Path)
		}
	}
	if len(found) != 1 {
		return typed
	}
	return found[0]
}

var unquoted = strings.NewReplacer("“", "", "”", "").Replace
