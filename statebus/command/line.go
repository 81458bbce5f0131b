package command

import (
	"slices"
	"strings"
	"unicode"

	"docket/clickup"
	"docket/internal/lazy"
)

// line is the text of one line of a comment, with one kind of blank and nothing
// invisible. Code, mentions and link previews are literal: they are part of a
// value as they stand, and nothing in them is syntax.
type line struct {
	text    string
	literal []bool // for each byte of text
}

func (l line) from(i int) line { return line{l.text[i:], l.literal[i:]} }
func (l line) upTo(i int) line { return line{l.text[:i], l.literal[:i]} }

// typed reports whether none of the first n bytes is literal.
func (l line) typed(n int) bool { return !slices.Contains(l.literal[:n], true) }

func (l line) trimmed() line {
	l = l.upTo(len(strings.TrimRight(l.text, " ")))
	return l.from(len(l.text) - len(strings.TrimLeft(l.text, " ")))
}

// address matches what is left of a greeting once real mentions are gone:
// mentions that were typed as plain text, and the punctuation after them.
var address = lazy.Regexp(`^(?:[ ,:]|@[^ ]+(?: |$))*`)

// opening returns l from its first word on. The text is empty if l has no word.
func opening(l clickup.Line) line {
	var (
		text      strings.Builder
		literal   []bool
		started   bool // whether anything but a greeting has been seen
		mentioned bool
	)
	for _, s := range l.Spans {
		t := visible(s.Text)
		switch {
		case s.Embed && s.Link != "":
			t = s.Link
		case s.Embed, s.Strike && started:
			continue
		case s.Mention != "" && !started:
			mentioned = true
			continue
		}
		started = started || strings.Trim(t, " ,:") != ""
		text.WriteString(t)
		literal = append(literal, slices.Repeat([]bool{s.Code || s.Strike || s.Embed || s.Mention != ""}, len(t))...)
	}
	out := line{text.String(), literal}.trimmed()
	if n := len(address.FindString(out.text)); (mentioned || strings.HasPrefix(out.text, "@")) && out.typed(n) {
		out = out.from(n)
	}
	return unbold(out).trimmed()
}

// unbold removes Markdown's emphasis from the start of l. ClickUp does not
// render it in a comment that comes through the API or by mail.
func unbold(l line) line {
	for _, mark := range []string{"***", "**", "__", "*", "_"} {
		rest, ok := strings.CutPrefix(l.text, mark)
		inside, after, closed := strings.Cut(rest, mark)
		if ok && closed && inside != "" && inside[0] != ' ' {
			n := len(mark)
			return line{inside + after, slices.Concat(l.literal[n:n+len(inside)], l.literal[2*n+len(inside):])}
		}
	}
	return l
}

// visible turns every blank into a space and drops what cannot be seen. Joiners
// stay where they can mean something: in emoji and in scripts such as Persian.
func visible(s string) string {
	previous := ' '
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			r = ' '
		case unicode.Is(unicode.Join_Control, r) && previous > unicode.MaxLatin1:
		case unicode.In(r, unicode.Cf, unicode.Cc):
			return -1
		}
		previous = r
		return r
	}, s)
}
