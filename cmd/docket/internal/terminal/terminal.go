// Package terminal shows comments in a terminal, and with [Session] lets the
// terminal stand in for a run's ticket.
//
// Comments hold what strangers typed and what scripts printed, so none of their
// text reaches the screen as a control sequence.
package terminal

import (
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"

	"docket/clickup"
)

// Screen styles text for one output.
type Screen struct{ Colour bool }

// For returns the Screen for w. It has colour on a terminal, unless NO_COLOR is set.
func For(w io.Writer) Screen {
	return Screen{Is(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// Is reports whether a stream is a terminal.
func Is(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// Style is the parameter of an ANSI escape sequence.
type Style string

// The styles in use.
const (
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Paint returns text in a style.
func (s Screen) Paint(style Style, text string) string {
	if !s.Colour {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Line returns one line of a comment.
func (s Screen) Line(l clickup.Line) string {
	var out strings.Builder
	out.WriteString(strings.Repeat("  ", l.Indent))
	if l.Kind == clickup.CodeBlock {
		out.WriteString("    ")
	}
	for _, span := range l.Spans {
		text := Safe(span.Text)
		switch {
		case l.Kind == clickup.CodeBlock:
			text = s.Paint(Faint, text)
		case span.Mention != "":
			text = s.Paint(Cyan, text)
		case span.Bold:
			text = s.Paint(Bold, text)
		}
		out.WriteString(text)
	}
	return out.String()
}

// Safe replaces the characters that would steer a terminal.
func Safe(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Text returns all the lines of a comment.
func (s Screen) Text(body clickup.Body) string {
	lines := make([]string, len(body))
	for i, l := range body {
		lines[i] = s.Line(l)
	}
	return strings.Join(lines, "\n")
}
