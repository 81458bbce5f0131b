package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

// In a command, any quotation mark closes any other of its family.
const (
	DoubleQuotes = `"“”„‟«»`
	SingleQuotes = `'‘’‚‛‹›`
)

// Argument writes any text as one argument of a command, in the plainest form that gives
// it back exactly: bare, in quotes, or as $"…" with the escapes of JSON.
func Argument(s string) string {
	switch {
	case IsWord(s):
		return s
	case !IsTypable(s):
	case !strings.ContainsAny(s, DoubleQuotes):
		return `"` + s + `"`
	case !strings.ContainsAny(s, SingleQuotes):
		return "'" + s + "'"
	}
	return `$"` + Escape(s) + `"`
}

// IsWord reports whether s is an argument as it stands.
func IsWord(s string) bool {
	inside := func(r rune) bool { return strings.ContainsRune("_./:@+-", r) }
	other := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !inside(r) }
	return s != "" && strings.TrimFunc(s, inside) == s && !strings.ContainsFunc(s, other)
}

// IsTypable reports whether s survives a line of a comment, which keeps neither line
// breaks, nor what is invisible, nor perhaps runs of blanks.
func IsTypable(s string) bool {
	return !strings.Contains(s, "  ") && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) })
}

// Escape returns the inside of a JSON string that has the value s, and is typable.
func Escape(s string) string {
	var out strings.Builder
	var previous rune
	for _, r := range s {
		switch short := strings.IndexRune("\"\\\n\r\t", r); {
		case short >= 0:
			out.WriteString(`\` + `"\nrt`[short:short+1])
		case !unicode.IsPrint(r) || r == ' ' && previous == ' ':
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
		default:
			out.WriteRune(r)
		}
		previous = r
	}
	return out.String()
}
