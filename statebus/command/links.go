package command

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"docket/clickup"
	"docket/playbooks/run"
)

// addAddresses puts the address of each labelled link on a command's first line behind its
// label, wherever that line is free text. The arguments stay as many, with the same values.
func addAddresses(c *run.Command, l clickup.Line) {
	addresses := map[int]string{} // by how far from the end of the line they belong
	seen, end := map[string]bool{}, len(c.Line)
	for _, s := range slices.Backward(l.Spans) {
		label := strings.TrimSpace(visible(s.Text))
		at := strings.LastIndex(c.Line[:end], label)
		if s.Embed || s.Strike || at < 0 {
			continue
		}
		if end = at; !seen[s.Link] {
			words := clickup.Body{{Spans: []clickup.Span{s}}}.Words()
			seen[s.Link], addresses[len(c.Line)-at-len(label)] = true, strings.TrimPrefix(words, s.Text)
		}
	}
	frontFirst := slices.SortedFunc(maps.Keys(addresses), func(a, b int) int { return cmp.Compare(b, a) })
	add := func(tail string) string {
		var with strings.Builder
		for _, n := range frontFirst {
			if n < len(tail) {
				with.WriteString(tail[:len(tail)-n] + addresses[n])
				tail = tail[len(tail)-n:]
			}
		}
		return with.String() + tail
	}
	c.Line = add(c.Line)
	for i := range c.Args {
		c.Args[i].Rest = add(c.Args[i].Rest)
	}
}
