package eval

import (
	"fmt"
	"slices"
	"strings"

	"docket/playbooks/run"
)

// FirstLine is what somebody is told whose arguments have slipped into a command's note.
const FirstLine = "arguments belong on the first line, and what follows it is only a note"

// dashes are what an editor makes of the -- before a flag.
const dashes = "-—–"

// Misplaced returns an error if a command's note begins with a line of nothing but named
// arguments, which its input of type t lacks, or has --dry-run on a line of its own. The
// run would start without them, and one that was meant to be dry would be real.
func (p Params) Misplaced(c run.Command, t *Type, input map[string]any) error {
	b := binding{known: slices.Concat(t.Keys(), p.names(), []string{"dry-run"})}
	lost := func(word string) bool {
		name := strings.TrimLeft(word, dashes)
		key, _, hasValue := strings.Cut(name, "=")
		declared := b.key(run.Arg{Key: key})
		return declared != "" && input[declared] == nil && (hasValue || name != word)
	}
	for i, line := range strings.Split(c.Note, "\n") {
		words := strings.Fields(line)
		meant := i == 0 && len(words) > 0 || len(words) == 1 && SameName(strings.TrimLeft(words[0], dashes), "dry-run")
		if meant && !slices.ContainsFunc(words, func(word string) bool { return !lost(word) }) {
			name, _, _ := strings.Cut(words[0], "=")
			return fmt.Errorf("%s is on a later line; %s", name, FirstLine)
		}
	}
	return nil
}
