package clickup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	plain "docket/internal/text"
)

// Words returns the text for a reader who cannot see its format. A link's address
// follows its label in brackets, and what is struck through stands between ~~.
func (b Body) Words() string {
	lines := make([]string, len(b))
	for i, line := range b {
		var s strings.Builder
		for _, span := range line.joined() {
			if span.Strike {
				span.Text = "~~" + span.Text + "~~"
			}
			s.WriteString(span.Text + span.address())
		}
		lines[i] = s.String()
	}
	return strings.Join(lines, "\n")
}

// joined returns the spans without the formats that [Body.Words] does not show, so
// that a label which is partly bold is one span.
func (l Line) joined() []Span {
	var out Line
	for _, s := range l.Spans {
		out.add(Span{Text: s.Text, Link: s.Link, Strike: s.Strike})
	}
	return out.Spans
}

// address returns what must follow the text for its link to be known. That is nothing
// where an editor has made a link of an address, and for a mention's #fragment.
func (s Span) address() string {
	bare := strings.TrimSuffix(s.Link, "/")
	for _, scheme := range []string{"https://", "http://", "mailto:", "tel:"} {
		bare = strings.TrimPrefix(bare, scheme)
	}
	if strings.HasPrefix(s.Link, "#") || strings.Contains(s.Text, bare) {
		return ""
	}
	return " (" + s.Link + ")"
}

// Words returns the description with the addresses of its links, as [Body.Words] has
// them. The rest is ClickUp's own plain text, since its Markdown is full of escapes. An
// address whose label is not in that text, such as a picture's, comes at the end.
func (t Task) Words() string {
	if !strings.Contains(t.Markdown, "](") {
		return t.Description
	}
	var done, unplaced strings.Builder
	rest := t.Description
	for _, line := range longMarkdown(t.Markdown) {
		for _, span := range line.joined() {
			label := strings.TrimSpace(span.Text)
			at := strings.Index(rest[:min(len(rest), len(label)+maxGap)], label)
			switch {
			case at >= 0:
				done.WriteString(rest[:at+len(label)] + span.address())
				rest = rest[at+len(label):]
			case span.Link != "" && !strings.HasPrefix(span.Link, "#"):
				unplaced.WriteString("\n" + label + span.address())
			}
		}
	}
	if done.Len()+len(rest) == 0 {
		return strings.TrimSpace(unplaced.String())
	}
	return done.String() + rest + unplaced.String()
}

// maxGap is how much plain text may lie between two pieces that the Markdown has too.
const maxGap = 4 << 10

// longMarkdown is [Markdown] for a text of any length, a number of lines at a time.
func longMarkdown(src string) (body Body) {
	for len(src) > maxMarkdown {
		piece := src[:maxMarkdown]
		n := cmp.Or(strings.LastIndex(piece, "\n")+1, strings.LastIndex(piece, " ")+1, len(piece))
		body, src = append(body, Markdown(src[:n])...), src[n:]
	}
	return append(body, Markdown(src)...)
}

// wireTable is a table in a comment. Its cells go by "row:column".
type wireTable struct {
	Cells map[string]struct {
		Content []struct {
			Insert     text
			Attributes wireAttributes
		}
	}
}

// words returns a line for each row, with | between its cells.
func (t wireTable) words() string {
	rows := map[int]map[int]string{}
	for at, cell := range t.Cells {
		var row, column int
		if _, err := fmt.Sscanf(at, "%d:%d", &row, &column); err != nil {
			continue
		}
		var line Line
		for _, part := range cell.Content {
			line.add(part.Attributes.span(string(part.Insert)))
		}
		if rows[row] == nil {
			rows[row] = map[int]string{}
		}
		rows[row][column] = plain.OneLine(Body{line}.Words())
	}
	var s strings.Builder
	for _, row := range slices.Sorted(maps.Keys(rows)) {
		for _, column := range slices.Sorted(maps.Keys(rows[row])) {
			s.WriteString("| " + rows[row][column] + " ")
		}
		s.WriteString("|\n")
	}
	return strings.TrimSuffix(s.String(), "\n")
}
