package agentix

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"

	"docket/internal/lazy"
)

// What \s and . stand for in ECMAScript.
const (
	spaces    = `\t-\r \xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}`
	nonSpaces = `\x00-\x08\x0e-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}`
	anyButEOL = `[^\n\r\x{2028}\x{2029}]`
)

// maxRepeat is the highest count that Go takes in one {n,m}.
const maxRepeat = 1000

const escapes = `\\u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|\\[upP]\{[^}]*\}|\\u[[:xdigit:]]{4}|\\x[[:xdigit:]]{2}|\\c[A-Za-z]|\\.`

var (
	patternPart = lazy.Regexp(`(?s)\[(?:[^\]\\]|\\.)*\]|\{\d+(?:,\d*)?\}|` + escapes + `|.`)
	classPart   = lazy.Regexp(`(?s)` + escapes + `|\[`)
	property    = lazy.Regexp(`(Script|sc|General_Category|gc)=`)
)

// goPattern rewrites an ECMAScript pattern in Unicode mode so that Go's regexp
// gives it the same meaning. What Go cannot do at all, such as looking ahead,
// stays as it is and fails to compile; openagentix refuses it too.
func goPattern(pattern string) string {
	var (
		out    string
		atom   int   // where the last thing that can be repeated starts in out
		groups []int // and where the open groups do
	)
	for _, part := range patternPart.FindAllString(pattern, -1) {
		if part[0] == '{' && len(part) > 1 {
			out = out[:atom] + repeated(out[atom:], part)
			continue
		}
		switch atom = len(out); {
		case part == "(":
			groups = append(groups, atom)
		case part == ")" && len(groups) > 0:
			atom, groups = groups[len(groups)-1], groups[:len(groups)-1]
		case part == ".":
			part = anyButEOL
		case part == "[]":
			part = `[^\x00-\x{10ffff}]`
		case part == "[^]":
			part = `[\x00-\x{10ffff}]`
		case part[0] == '[':
			part = "[" + classPart.ReplaceAllStringFunc(part[1:], inClass)
		case part == `\s`, part == `\S`:
			part = "[" + inClass(part) + "]"
		case part[0] == '\\' && len(part) > 2:
			part = inClass(part)
		}
		out += part
	}
	return out
}

// inClass rewrites one escape, or a bracket, that stands inside [ ].
func inClass(part string) string {
	hex := func(digits string) rune {
		n, _ := strconv.ParseInt(digits, 16, 32)
		return rune(n)
	}
	switch {
	case part == "[":
		return `\[`
	case part == `\s`:
		return spaces
	case part == `\S`:
		return nonSpaces
	case part == `\b`:
		return `\x08`
	case len(part) == 2:
		return part
	case part[1] == 'c':
		return fmt.Sprintf(`\x%02x`, part[2]%32)
	case part[1] == 'u' && part[2] == '{':
		return `\x` + part[2:]
	case part[1] == 'u' && len(part) == 6:
		return `\x{` + part[2:] + "}"
	case part[1] == 'u':
		return fmt.Sprintf(`\x{%x}`, utf16.DecodeRune(hex(part[2:6]), hex(part[8:])))
	}
	return property.ReplaceAllString(part, "")
}

// repeated returns atom with its count, in several pieces if that is too high for one.
func repeated(atom, count string) string {
	low, high, ranged := strings.Cut(count[1:len(count)-1], ",")
	least, _ := strconv.Atoi(low)
	most, _ := strconv.Atoi(high)
	if top := max(least, most); top <= maxRepeat || top > 100*maxRepeat || high != "" && most < least {
		return atom + count
	}
	var out strings.Builder
	for n := least; n > 0; n -= maxRepeat {
		fmt.Fprintf(&out, "%s{%d}", atom, min(n, maxRepeat))
	}
	for n := most - least; n > 0; n -= maxRepeat {
		fmt.Fprintf(&out, "%s{0,%d}", atom, min(n, maxRepeat))
	}
	if ranged && high == "" {
		out.WriteString(atom + "*")
	}
	return out.String()
}
