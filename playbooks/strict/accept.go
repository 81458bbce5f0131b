package strict

import (
	"slices"
	"strings"

	"docket/internal/warning"
)

// Accepted holds the names of the warnings that a file accepts. The file gives each a reason.
type Accepted []At[string]

// UnmarshalStrict implements [Unmarshaler]. It takes any name, since a published playbook
// must also load in a docket that has other warnings.
func (a *Accepted) UnmarshalStrict(d *Decoder, n *Node) {
	if n.Kind != Map {
		d.Mismatch(n, "a mapping with the reason for each, such as { unapproved-write: only the team sees this list }")
		return
	}
	for _, p := range n.Pairs {
		*a = append(*a, At[string]{Value: p.Key.Text, Pos: p.Key.Pos})
		if p.Value.Kind != String || strings.TrimSpace(p.Value.Text) == "" {
			d.Faults.Errorf(p.Key.Pos, "%s needs a reason; write after it, in words, why the warning does no harm here", p.Key)
		}
	}
}

// DescribeStrict implements [Describer].
func (*Accepted) DescribeStrict(*Shapes) Shape {
	return Shape{
		"type":                 "object",
		"propertyNames":        Shape{"enum": warning.Names()},
		"additionalProperties": Shape{"type": "string", "minLength": 1},
	}
}

// Apply returns the faults without the accepted warnings, and with one for each accepted name
// that does not exist. If they are all the faults that the file could be about, it also warns
// of each name that is not needed.
func (a Accepted) Apply(faults Faults, all bool) Faults {
	if len(a) == 0 {
		return faults
	}
	names, all := warning.Names(), all && !faults.Failed() // A fault can hide a warning.
	left := slices.Clone(faults)
	for _, entry := range a {
		name, before := warning.Name(entry.Value), len(left)
		if !slices.Contains(names, entry.Value) {
			fix := Suggest(entry.Value, names)
			if fix == "" {
				fix = "; docket validate prints each one's name in brackets"
			}
			left.Warn(warning.BadAccept, entry.Pos, "there is no warning %.60q to accept%s", name, fix)
			continue
		}
		left = slices.DeleteFunc(left, func(f Fault) bool { return f.Warning && f.Name == name })
		if len(left) == before && all && !name.Varies() {
			left.Warn(warning.BadAccept, entry.Pos, "nothing here gets the warning %s any more; remove it from acceptWarnings", name)
		}
	}
	return left
}
