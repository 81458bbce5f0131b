package machine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"docket/internal/lazy"
	"docket/internal/text"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// This file finds steps across runs and versions: the one that --from names, and the one that
// a step was in the old run.

var indexInPath = lazy.Regexp(`\[\d+\]`)

func withoutIndexes(path string) string { return indexInPath.ReplaceAllString(path, "") }

// IDOf returns the id of the step with a path.
func IDOf(path string) string { return path[strings.LastIndex(path, ".")+1:] }

// scope names the used playbook and the items that a step's id is unique within.
func (n *node) scope() string {
	scope := strings.Join(indexInPath.FindAllString(n.Path, -1), "")
	if caller := n.caller(); caller != nil {
		return caller.identity() + "." + scope
	}
	return scope
}

// identity names a step in any version of its playbook, also one that groups it otherwise.
func (n *node) identity() string { return n.scope() + n.def.ID }

// counterpart returns what a step was in the old run, or nil. That may be a step which has
// the same definition under an id that is gone.
func (t *takeover) counterpart(n *node) *node {
	if t.was[n.identity()] == nil && n.def.Source != "" && !n.isParent() {
		renamed := first(walk(t.old.main), func(old *node) bool {
			return old.def.Source == n.def.Source && old.scope() == n.scope() &&
				t.was[old.identity()] == old && !t.ids[old.def.ID]
		})
		if renamed != nil {
			delete(t.was, renamed.identity())
			t.was[n.identity()] = renamed
		}
	}
	return t.was[n.identity()]
}

// pathsOf returns the path of each step, without indexes, and whether it is the playbook's own.
func pathsOf(steps []*Step, prefix string) map[string]bool {
	paths := map[string]bool{}
	for _, s := range steps {
		paths[prefix+s.ID] = true
		for path, own := range pathsOf(s.Children, prefix+s.ID+".") {
			paths[path] = own && s.Used == nil
		}
	}
	return paths
}

// withID returns the paths that end in an id. The playbook's own step wins over used ones.
func withID(paths map[string]bool, id string) (found []string) {
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		switch {
		case !strings.HasSuffix("."+path, "."+id):
		case paths[path]:
			return []string{path}
		default:
			found = append(found, path)
		}
	}
	return found
}

// resolve returns the path of the step that was typed after --from. It asks for one where
// there is no default.
func (t *takeover) resolve(typed string) (string, error) {
	from, paths := strings.ToLower(t.old.run.PathOf(typed)), pathsOf(t.plan.Steps, "")
	if from == "" {
		return "", t.checkDefault()
	}
	_, known := paths[withoutIndexes(from)]
	switch found := withID(paths, from); {
	case known && first(walk(t.old.main), func(n *node) bool { return n.Path == from }) != nil:
		return from, nil
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		why := fmt.Sprintf("%s could mean %s.", from, strict.Or(found[:min(len(found), 5)]))
		return "", &Conflict{Why: why, From: found[0], To: "start at " + found[0]}
	case known:
		why := fmt.Sprintf("Run %d has no step %s.", t.old.run.Number, text.Head(from, noteLength))
		return "", &Conflict{Why: why, From: withoutIndexes(from), To: "start there for all items"}
	case withID(pathsOf(t.plan.AllSteps(), ""), from) != nil:
		return "", t.askFrom(from + " runs only when a run fails or ends, so no run can start there.")
	}
	why := fmt.Sprintf("%s %s has no step %q.", t.plan.Ref.Name, t.plan.Ref.Version, text.Head(typed, 70))
	var names []string
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		names = append(names, path, IDOf(path))
	}
	if near, ok := strict.Nearest(from, names); ok {
		return "", &Conflict{Why: why + " Did you mean " + near + "?", From: near, To: "start there"}
	}
	return "", t.askFrom(why)
}

// checkDefault says why the new run cannot simply go on from where the old one has stopped.
func (t *takeover) checkDefault() error {
	old, finally := t.old.run, t.old.plan.Finally
	switch undone := cmp.Or(t.old.undoneBy(), old.Undone()); {
	case undone != "":
		return t.askFrom(fmt.Sprintf("The %s steps of run %d may have undone what came before them.", undone, old.Number))
	case finally.Undoes && len(finally.Steps) > 0 && !old.State.Ended():
		return t.askFrom(fmt.Sprintf("The finally steps of run %d may undo what came before them.", old.Number))
	case old.State == run.Succeeded:
		return t.askFrom(fmt.Sprintf("Run %d has succeeded, so there is no step at which it stopped.", old.Number))
	}
	return nil
}

// askFrom adds the choice of steps to the reason for which one must be named.
func (t *takeover) askFrom(why string) error {
	const most = 12
	var ids []string
	for _, s := range t.plan.Steps {
		if s.Title == "" {
			ids = append(ids, s.ID)
		} else {
			ids = append(ids, s.ID+" ("+s.Title+")")
		}
	}
	if len(ids) > most {
		ids = append(ids[:most], "…")
	}
	why += " The steps are " + strings.Join(ids, ", ") + ". Any of them can follow --from."
	return &Conflict{Why: why, From: t.plan.Steps[0].ID, To: "start at the first"}
}

// isFrom reports whether n is the first step to repeat.
func (t *takeover) isFrom(n *node) bool { return n.Path == t.from || withoutIndexes(n.Path) == t.from }

// holdsFrom reports whether the first step to repeat is n or below it.
func (t *takeover) holdsFrom(n *node) bool {
	return t.isFrom(n) || strings.HasPrefix(t.from, withoutIndexes(n.Path)+".") ||
		strings.HasPrefix(t.from, n.Path+".") || strings.HasPrefix(t.from, n.Path+"[")
}
