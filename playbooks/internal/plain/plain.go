// Package plain takes out of a text what only a terminal can show.
//
// It must come before redaction, since a colour can change in the middle of a secret.
package plain

import (
	"strings"
	"unicode/utf8"

	// The package above this one has Strip, but it brings in tables of character widths
	// that every docket, and so every step's supervisor, would take 20 ms to fill.
	"github.com/charmbracelet/x/ansi/parser"
)

const escape = "\x1b"

// Text returns s without its escape sequences: colours, links, titles and moves of the
// cursor. One that is never closed ends with its line.
func Text(s string) string {
	if !strings.Contains(s, escape) {
		return s
	}
	var out strings.Builder
	state := parser.GroundState
	for _, r := range s {
		action := parser.NoneAction
		switch {
		case r == '\n', r >= utf8.RuneSelf && state == parser.GroundState:
			state, action = parser.GroundState, parser.PrintAction
		case r < utf8.RuneSelf:
			state, action = parser.Table.Transition(state, byte(r))
		}
		const shiftIn = 0x0f // tput sgr0 ends in it on some terminals
		if action == parser.PrintAction || action == parser.ExecuteAction && r != shiftIn {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// motions turns the sequences that go back to the start of a line into the carriage
// return that does the same.
var motions = strings.NewReplacer(escape+"[G", "\r", escape+"[0G", "\r", escape+"[1G", "\r")

// Printed returns what a program has printed as it would last stand on a screen:
// a line that was drawn again and again, as a progress bar is, shows once.
func Printed(s string) string {
	s = Text(motions.Replace(s))
	if !strings.ContainsAny(s, "\r\b\a") {
		return s
	}
	out := make([]byte, 0, len(s))
	for line := range strings.Lines(s) {
		words := strings.TrimRight(line, "\r\n")
		start := len(out)
		for _, r := range words[strings.LastIndexByte(words, '\r')+1:] {
			switch r {
			case '\a':
			case '\b':
				_, size := utf8.DecodeLastRune(out[start:])
				out = out[:len(out)-size]
			default:
				out = utf8.AppendRune(out, r)
			}
		}
		out = append(out, line[len(words):]...)
	}
	return string(out)
}
