// Package text is docket's one way to shorten a text, and to compare names.
//
// A shortened text is never larger than was asked for, counting the "…" that stands for
// what is left out. It is valid UTF-8: no character is split, and a byte that is
// no character becomes U+FFFD. The work grows with the result, not with the text.
package text

import (
	"unicode/utf16"
	"unicode/utf8"
)

const ellipsis = '…'

// Unit is what a limit counts.
type Unit int

// The units of limits.
const (
	Chars Unit = iota // for what people read
	Bytes             // for what is stored or sent
	UTF16             // for ClickUp, which counts as JavaScript does
)

// Head returns s, or else its start and "…", in at most n characters.
func Head(s string, n int) string { return Chars.Head(s, n) }

// Tail returns s, or else "…" and its end, in at most n characters.
func Tail(s string, n int) string { return Chars.Tail(s, n) }

// Head returns s, or else its start and "…", in at most n units.
func (u Unit) Head(s string, n int) string {
	if u.prefix(s, n) == len(s) || n < u.of(ellipsis) {
		return u.Start(s, n)
	}
	return u.Start(s, n-u.of(ellipsis)) + string(ellipsis)
}

// Tail returns s, or else "…" and its end, in at most n units.
func (u Unit) Tail(s string, n int) string {
	if u.prefix(s, n) == len(s) || n < u.of(ellipsis) {
		return u.end(s, n)
	}
	return string(ellipsis) + u.end(s, n-u.of(ellipsis))
}

// Start is [Unit.Head] without the "…", for a caller that marks the cut itself.
func (u Unit) Start(s string, n int) string { return valid(s[:u.prefix(s, n)]) }

// Len returns the size of s.
func (u Unit) Len(s string) (n int) {
	for _, r := range s {
		n += u.of(r)
	}
	return n
}

// prefix returns how many bytes at the start of s fit in n units.
func (u Unit) prefix(s string, n int) int {
	for i, r := range s {
		n -= u.of(r)
		if n < 0 {
			return i
		}
	}
	return len(s)
}

func (u Unit) end(s string, n int) string {
	start := len(s)
	for start > 0 {
		r, width := utf8.DecodeLastRuneInString(s[:start])
		n -= u.of(r)
		if n < 0 {
			break
		}
		start -= width
	}
	return valid(s[start:])
}

func (u Unit) of(r rune) int {
	switch u {
	case Bytes:
		return utf8.RuneLen(r)
	case UTF16:
		return utf16.RuneLen(r)
	default:
		return 1
	}
}

func valid(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return string([]rune(s))
}
