package run

import (
	"strings"

	"docket/internal/lazy"
	"docket/internal/text"
)

// longestHint is how much of a command's line a hint repeats.
const longestHint = 600

// Tail returns what was typed after the control word, with the blank
// before it. A hint that corrects the word ends in it, and so can be pasted as it stands.
func (c Command) Tail() string {
	_, rest, _ := strings.Cut(c.Line[min(len(c.Prefix), len(c.Line)):], " ")
	switch {
	case rest == "":
		return ""
	case text.Chars.Len(rest) > longestHint:
		return " with the same arguments"
	}
	return " " + rest
}

// EndHint ends a sentence whose last words are a command. It leaves the mark out where
// somebody who copies it too would make it part of an argument.
func EndHint(sentence, mark string) string {
	if strings.HasSuffix(sentence, ">") || endsWord.MatchString(sentence) {
		return sentence + mark
	}
	return sentence
}

var endsWord = lazy.Regexp(`[\pL\pM\pN\p{Pe}%"'”’]$`)
