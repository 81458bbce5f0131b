package strict

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"docket/internal/lazy"
)

const (
	curlyQuotes = "“”„‘’‚«»"

	trapBraces = `YAML reads an unquoted {{ as a mapping; put the whole value in quotes: "{{ … }}"`
	trapBang   = `YAML reads a leading ! as a tag; put the whole value in quotes: "!…"`
	trapCurly  = `these are curly quotes, which YAML takes as part of the text; use straight ones (")`
	trapSpace  = "there is a non-breaking space here, as copying from a web page leaves them; use ordinary blanks"
	trapTab    = "YAML cannot be indented with tabs; use blanks"
)

// trap explains a node that is valid YAML but cannot be what its author meant.
func (p *parser) trap(y *yaml.Node) string {
	switch {
	case y.Kind == yaml.MappingNode && p.starts(y.Line, y.Column, "{{"):
		return trapBraces
	case y.Style&yaml.TaggedStyle != 0 && y.ShortTag() == "!!str" && y.Kind == yaml.ScalarNode:
		return ""
	case y.Style&yaml.TaggedStyle != 0, y.Kind == yaml.ScalarNode && y.Value != "" && p.starts(y.Line, y.Column, "!"):
		return trapBang
	case y.Kind != yaml.ScalarNode || y.Style != 0:
		return ""
	case strings.HasPrefix(y.Value, "\u00a0"), strings.Contains(y.Value, ":\u00a0"), strings.HasPrefix(y.Value, "-\u00a0"):
		return trapSpace
	case inCurlyQuotes(y.Value):
		return trapCurly
	}
	return ""
}

// inCurlyQuotes tells a quoted value from prose that begins with a quotation.
func inCurlyQuotes(text string) bool {
	first, size := utf8.DecodeRuneInString(text)
	last, _ := utf8.DecodeLastRuneInString(text)
	return strings.ContainsRune(curlyQuotes, first) &&
		(strings.ContainsRune(curlyQuotes, last) || !strings.ContainsAny(text[size:], curlyQuotes))
}

// valueStart matches what comes just before a value.
const valueStart = `(?:^\s*(?:- +)*|: +|[\[,] *)`

// lineTraps are the usual reasons why a line does not parse, likeliest first.
// The group marks the place.
var lineTraps = []struct {
	pattern lazy.Pattern
	explain string
}{
	{lazy.Regexp("^ *(```)"), "this is a Markdown code fence, as copying from a chat or a web page leaves them; remove the lines of ```"},
	{lazy.Regexp(`^[ -]*(\t)`), trapTab},
	{lazy.Regexp(`^[ -]*(\x{a0})`), trapSpace},
	{lazy.Regexp(`:(\x{a0})`), trapSpace},
	{lazy.Regexp(valueStart + `([` + curlyQuotes + `])`), trapCurly},
	{lazy.Regexp(valueStart + `(\{\{)`), trapBraces},
	{lazy.Regexp(`[\[{][^"']*(\$\{)`), `inside [ ] or { }, a value with ${…} needs quotes: "${…}"`},
	{lazy.Regexp(`[\[{][^"']*(\{\{)`), trapBraces},
	{lazy.Regexp(valueStart + `(!)`), trapBang},
	{lazy.Regexp(valueStart + "([*@`%])"), "YAML gives this character a meaning at the start of a value; put the whole value in quotes"},
	{lazy.Regexp(`: +"[^"]*(\\)[^"\\nt]`), "a backslash in double quotes starts an escape; use single quotes, or write it twice"},
	{lazy.Regexp(`^[ -]*\w+: +[^"'\[{#][^#]*?(:)(?: |$)`), "a colon and a blank end an unquoted value; put the whole value in single quotes, or on the next line after a |"},
	{lazy.Regexp(`^[ -]*\w+: +(?:"[^"\\]*"|'[^']*') *([^ #'])`), "the value goes on after its closing quote; put all of it in the other kind of quotes"},
}

// syntax reports a parser's error, by its cause if the line shows one.
func (p *parser) syntax(err error) {
	var load *yaml.LoadError
	if !errors.As(err, &load) {
		p.faults.Errorf(p.pos(1, 1), "this is not valid YAML: %v", err)
		return
	}
	for _, line := range []int{load.Mark.Line, load.ContextMark.Line} {
		text := string(p.rest(line, 1))
		for _, trap := range lineTraps {
			if m := trap.pattern().FindStringSubmatchIndex(text); m != nil {
				p.faults.Errorf(p.pos(line, utf8.RuneCountInString(text[:m[2]])+1), "%s", trap.explain)
				return
			}
		}
	}
	// A key that such a space follows is no key, which shows only on the next line.
	if col := slices.Index(p.rest(load.Mark.Line-1, 1), '\u00a0'); col >= 0 {
		p.faults.Errorf(p.pos(load.Mark.Line-1, col+1), "%s", trapSpace)
		return
	}
	at, fix := load.Mark, "check the indentation of this line and the one before"
	switch {
	case strings.Contains(load.ContextMsg, "quoted scalar"):
		at, fix = load.ContextMark, "close the quote that opens here"
	case strings.Contains(load.ContextMsg, "flow"):
		fix = "close each [ and {, and quote values that hold a comma, a colon or a bracket"
	case strings.Contains(load.ContextMsg, "simple key"):
		at, fix = load.ContextMark, "write key: value, with a blank after the colon"
	case strings.Contains(load.Message, "depth"):
		fix = "nest it less deeply"
	}
	p.faults.Errorf(p.pos(min(max(at.Line, 1), len(p.lines)), max(at.Column, 1)), "this is not valid YAML (%s); %s", load.Message, fix)
}
