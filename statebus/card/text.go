package card

import (
	"strings"

	"docket/clickup"
	"docket/internal/text"
)

// page is a comment being written.
type page []clickup.Line

func (p *page) start(l clickup.Line) *page {
	*p = append(*p, l)
	return p
}

func (p *page) line() *page { return p.start(clickup.Line{}) }

func (p *page) span(s clickup.Span) {
	last := &(*p)[len(*p)-1]
	last.Spans = append(last.Spans, s)
}

// text adds plain text. A line break in it starts another line of the same kind.
func (p *page) text(s string) *page {
	for i, l := range clickup.Text(strings.ReplaceAll(s, "\r\n", "\n")) {
		if i > 0 {
			last := (*p)[len(*p)-1]
			p.start(clickup.Line{Kind: last.Kind, Indent: last.Indent})
		}
		for _, span := range l.Spans {
			p.span(span)
		}
	}
	return p
}

func oneLine(s string) string { return text.OneLine(s) }

// size counts UTF-16 units, the larger of the ways to count characters.
func size(s string) int { return text.UTF16.Len(s) }

// cut returns the start of s, no larger than n.
func cut(s string, n int) string { return text.UTF16.Head(s, n) }

// tail returns the end of s, no larger than n, from the start of a line if one
// is near. It returns "" if too little would be left to be of use.
func tail(s string, n int) string {
	if size(s) <= n {
		return s
	}
	if n < 20 {
		return ""
	}
	s = strings.TrimPrefix(text.UTF16.Tail(s, n), "…")
	if i := strings.IndexByte(s, '\n'); i >= 0 && i < len(s)/2 {
		s = s[i:]
	}
	return "…" + s
}
