// Package warning names the warnings that docket validate can give.
//
// A playbook or a config accepts a warning by its name, so a name never changes and is
// never taken away. The words of a warning may.
package warning

import (
	"maps"
	"slices"
)

// Name is the name of a kind of warning.
type Name string

// BadAccept is the warning about an entry of acceptWarnings. It alone cannot be accepted.
const BadAccept Name = "bad-accept"

// varies has every name that can be accepted.
var varies = map[Name]bool{}

func fixed(name Name) Name {
	varies[name] = false
	return name
}

func varying(name Name) Name {
	varies[name] = true
	return name
}

// Varies reports whether the same file can get the warning on one machine, or with one
// config, and not with another. That it is absent then says nothing about the file.
func (n Name) Varies() bool { return varies[n] }

// Names returns, in order, the names that can be accepted.
func Names() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(varies)) {
		names = append(names, string(name))
	}
	return names
}
