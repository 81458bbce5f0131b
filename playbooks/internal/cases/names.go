package cases

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"docket/internal/lazy"
	"docket/playbooks/internal/machine"
	"docket/playbooks/strict"
)

// A case names a step by its path, or by a short name that stands for it in every item of a
// forEach. For the playbook's own steps that is the id. A step of a used playbook is
// USE.ID, and also ID alone unless the playbook has such a step itself.

// directory knows a playbook's steps by pattern: the path with [] for the index of an item.
type directory struct {
	steps map[string]*machine.Step // by pattern
	own   map[string]string        // the pattern of each of the playbook's own steps, by id
	short map[string][]string      // the patterns that each short name stands for
}

func newDirectory(steps []*machine.Step) directory {
	d := directory{steps: map[string]*machine.Step{}, own: map[string]string{}, short: map[string][]string{}}
	d.add(steps, "", "")
	for _, pattern := range slices.Sorted(maps.Keys(d.steps)) {
		if id := machine.IDOf(pattern); d.own[id] == "" {
			d.short[id] = append(d.short[id], pattern)
		}
	}
	return d
}

// add adds steps whose patterns begin with prefix, and whose short names with caller.
func (d directory) add(steps []*machine.Step, prefix, caller string) {
	for _, step := range steps {
		pattern, inside := prefix+step.ID, caller
		d.steps[pattern], d.short[caller+step.ID] = step, []string{pattern}
		if caller == "" {
			d.own[step.ID] = pattern
		}
		if step.Repeats {
			pattern += "[]"
		} else if step.Used != nil {
			inside += step.ID + "."
		}
		d.add(step.Children, pattern+".", inside)
	}
}

var itemIndex = lazy.Regexp(`\[\d+\]`)

func patternOf(path string) string { return itemIndex.ReplaceAllString(path, "[]") }

// stepAt returns the step that has a path in a run.
func (d directory) stepAt(path string) *machine.Step { return d.steps[patternOf(path)] }

// names reports whether a case's name stands for the step with a path.
func (d directory) names(name, path string) bool {
	return name == path || slices.Contains(d.short[name], patternOf(path))
}

// shortName returns the shortest name that stands for the step with a path.
func (d directory) shortName(path string) string {
	best := path
	for _, name := range slices.Sorted(maps.Keys(d.short)) {
		if len(name) < len(best) && d.names(name, path) {
			best = name
		}
	}
	return best
}

// patterns returns those of the steps that a path or a short name stands for.
func (d directory) patterns(name string) []string {
	if d.stepAt(name) != nil && !strings.Contains(name, "[]") {
		return []string{patternOf(name)}
	}
	return d.short[name]
}

// find returns the steps that a name stands for, and otherwise reports what to write.
func (d directory) find(name string, at strict.Pos, faults *strict.Faults) []*machine.Step {
	found, err := d.lookUp(name)
	if err != nil {
		faults.Errorf(at, "%v", err)
	}
	return found
}

func (d directory) lookUp(name string) (found []*machine.Step, _ error) {
	for _, pattern := range d.patterns(name) {
		found = append(found, d.steps[pattern])
	}
	switch id := machine.IDOf(name); {
	case found != nil:
		return found, nil
	case d.short[id] == nil:
		return nil, fmt.Errorf("there is no step %s%s", id, strict.Suggest(id, slices.Sorted(maps.Keys(d.short))))
	default:
		return nil, fmt.Errorf("%s is not the path of a step; write %s, or %s", name, id, strings.ReplaceAll(d.short[id][0], "[]", "[0]"))
	}
}
