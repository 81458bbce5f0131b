// Package lazy has regular expressions that are compiled when they are first used.
//
// A pattern with a Unicode class or a long repetition takes up to 100 KB once it is compiled.
// As a package's variable, every process would hold that, whether or not it needs it.
package lazy

import (
	"os"
	"regexp"
	"strings"
	"sync"
)

// Pattern has the commonest methods of a [regexp.Regexp]. For another, call it.
type Pattern func() *regexp.Regexp

// Regexp is [regexp.MustCompile], put off. In a test it compiles at once, so that a
// mistake shows even where nothing uses the pattern.
func Regexp(pattern string) Pattern {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	if len(os.Args) > 0 && strings.HasSuffix(os.Args[0], ".test") {
		compiled()
	}
	return compiled
}

// MatchString is [regexp.Regexp.MatchString].
func (p Pattern) MatchString(s string) bool { return p().MatchString(s) }

// FindString is [regexp.Regexp.FindString].
func (p Pattern) FindString(s string) string { return p().FindString(s) }

// FindAllString is [regexp.Regexp.FindAllString].
func (p Pattern) FindAllString(s string, n int) []string { return p().FindAllString(s, n) }

// FindStringSubmatch is [regexp.Regexp.FindStringSubmatch].
func (p Pattern) FindStringSubmatch(s string) []string { return p().FindStringSubmatch(s) }

// ReplaceAllString is [regexp.Regexp.ReplaceAllString].
func (p Pattern) ReplaceAllString(s, by string) string { return p().ReplaceAllString(s, by) }

// ReplaceAllStringFunc is [regexp.Regexp.ReplaceAllStringFunc].
func (p Pattern) ReplaceAllStringFunc(s string, by func(string) string) string {
	return p().ReplaceAllStringFunc(s, by)
}

// FindStringIndex is [regexp.Regexp.FindStringIndex].
func (p Pattern) FindStringIndex(s string) []int { return p().FindStringIndex(s) }
