package text

import "strings"

// OneLine returns the words of s with one blank between them, and no line break.
func OneLine(s string) string { return strings.Join(strings.Fields(s), " ") }
