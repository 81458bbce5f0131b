package eval

import (
	"fmt"
	"slices"
	"strings"

	"docket/playbooks/run"
)

// FirstLine is what somebody is told whose arguments have slipped into a command's note.
const FirstLine = "arguments belong on the first line, and what follows it is only a note"

// Misplaced returns an error if a line of a command's note is nothing but named arguments
// for an object of type t, which typed lacks. The run would start without them, and
// one that was meant to be dry would be real.
func (p Params) Misplaced(c run.Command, t *Type, typed map[string]any) error {
	b := binding{known: slices.Concat(t.Keys(), p.names(), []string{"dry-run"})}
	lost := func(word string) bool {
		name := strings.TrimLeft(word, "-—–")
		key, _, hasValue := strings.Cut(name, "=")
		declared := b.key(run.Arg{Key: key})
		return declared != "" && typed[declared] == nil && (hasValue || name != word)
	}
	for line := range strings.Lines(c.Note) {
		words := strings.Fields(line)
		if len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return !lost(word) }) {
			name, _, _ := strings.Cut(words[0], "=")
			return fmt.Errorf("%s is on a later line; %s", name, FirstLine)
		}
	}
	return nil
}
