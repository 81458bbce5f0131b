// Package command reads control words from comments.
//
// A comment is a command when its first word is a prefix and a word, such as
// "!approve". The rest of that line is arguments, and further lines are a note.
// People type commands into a rich-text editor, often on a phone, so whatever
// an editor adds or changes is forgiven: case, blanks, invisible characters,
// bold, a leading mention, closing punctuation, curly quotes and long dashes.
// Whatever marks a word as being talked about makes it inert: a quote, code, a
// list, strike-through, or any other word before it.
//
// The parser knows no vocabulary. Whether a word exists, who may use it and
// what its arguments mean is for the caller to say; package host has those
// that are built in.
package command

import (
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"docket/clickup"
	"docket/internal/lazy"
	"docket/internal/text"
	"docket/playbooks/run"
)

// The limits of a command. Past them, it has a Fault and no arguments.
const (
	MaxLine = 4000  // characters in the first line
	MaxNote = 40000 // characters in the further lines
	MaxArgs = 200
)

// word matches a control word and what closes it. Anything else straight after
// the word, as in "/usr/bin" or "!important.css", makes it ordinary text.
var word = lazy.Regexp(`^(\pL[\pL\pM\pN_]*(?:-[\pL\pM\pN_]+)*)([` + closing + `\p{So}\p{Sk}\x{200d}\x{fe0f}]*)(?: |$|[` + longDashes + `])`)

// Parse returns the command in a comment, if it is one. With "" among the
// prefixes, every comment that starts with a word is a command, so the caller
// should pass over unknown words that have no Prefix in silence.
func Parse(body clickup.Body, prefixes []string) (run.Command, bool) {
	for i, l := range body {
		first := opening(l)
		if first.text == "" {
			continue
		}
		if l.Kind != clickup.Plain && l.Kind != clickup.Heading {
			break
		}
		c, args, ok := split(first, prefixes)
		if !ok {
			break
		}
		c.Note = strings.TrimSpace(body[i+1:].Words())
		switch {
		case clip(&c.Line, MaxLine):
			c.Fault = fmt.Sprintf("its first line is longer than %d characters; put long text on the lines below", MaxLine)
		case clip(&c.Note, MaxNote):
			c.Fault = fmt.Sprintf("its note is longer than %d characters; attach long text as a file", MaxNote)
		default:
			c.Args, c.Fault = arguments(args)
			addAddresses(&c, l)
			clip(&c.Line, MaxLine)
		}
		clip(&c.Word, MaxLine)
		clip(&c.Note, MaxNote)
		return c, true
	}
	return run.Command{}, false
}

// ParseText is [Parse] for plain text or Markdown. The text is not rendered
// first, so that "*" and "_" in an argument stay what they are.
func ParseText(markdown string, prefixes []string) (run.Command, bool) {
	return Parse(clickup.Text(strings.ReplaceAll(markdown, "\r\n", "\n")), prefixes)
}

// split takes the longest prefix that a word follows, and returns the rest.
func split(l line, prefixes []string) (c run.Command, args line, ok bool) {
	for _, prefix := range prefixes {
		n := len(prefix)
		if n > len(l.text) || !strings.EqualFold(l.text[:n], prefix) || ok && n <= len(c.Prefix) {
			continue
		}
		m := word.FindStringSubmatch(l.text[n:])
		if m == nil || !l.typed(n+len(m[1])) {
			continue
		}
		name := norm.NFC.String(strings.ToLower(strings.TrimRight(m[1], "\ufe0f")))
		c = run.Command{Prefix: prefix, Word: name, Line: l.text}
		args, ok = l.from(n+len(m[1])+len(m[2])), true
	}
	return c, args, ok
}

// clip cuts s to n characters and reports whether it was longer.
func clip(s *string, n int) bool {
	long := text.Chars.Len(*s) > n
	if long {
		*s = text.Head(*s, n)
	}
	return long
}
