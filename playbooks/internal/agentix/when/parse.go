package when

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"docket/internal/lazy"
)

// The limits of the language. Lengths are in UTF-16 units.
const (
	maxLength   = 512
	maxTokens   = 128
	maxDepth    = 16 // of ! and parentheses
	maxSegments = 16
	maxItems    = 32
	maxString   = 256
	maxIndex    = 10000
)

var (
	// What follows a number is left to the parser, which has no use for 03 as 0 and 3.
	lexeme = lazy.Regexp(`^(?:[A-Za-z_][\w-]*|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|"(?:[^"\\]|\\["'\\])*"|'(?:[^'\\]|\\["'\\])*'|[=!<>]=|&&|\|\||[!<>()\[\].,])`)
	escape = lazy.Regexp(`\\(.)`)
	name   = lazy.Regexp(`^[A-Za-z_]`)

	// Slug matches the id of a step.
	Slug = lazy.Regexp(`^[a-z][a-z0-9-]{0,62}$`)
)

type token struct {
	text   string // empty at the end
	offset int
}

// A parser returns expr-lang from each of its rules. After the first fault it
// sees only the end of its input, so every rule soon returns.
type parser struct {
	tokens []token
	depth  int
	steps  []string
	fault  *Fault
}

func translate(source string) (translated string, steps []string, err error) {
	var p parser
	p.scan(source)
	translated = "truth(" + p.or() + ")"
	if p.peek() != "" {
		p.fail("%s cannot follow here; join comparisons with && or ||", p.found())
	}
	if p.fault != nil {
		return "", nil, p.fault
	}
	return translated, p.steps, nil
}

func (p *parser) scan(source string) {
	if len(units(source)) > maxLength {
		p.failAt(0, "a condition can have %d characters", maxLength)
	}
	for rest := source; p.fault == nil; {
		rest = strings.TrimLeft(rest, " \t\r\n")
		t := token{lexeme.FindString(rest), len(source) - len(rest)}
		switch p.tokens = append(p.tokens, t); {
		case rest == "":
			return
		case len(p.tokens) > maxTokens:
			p.failAt(t.offset, "a condition can have %d words and signs", maxTokens)
		case t.text == "" && strings.ContainsAny(rest[:1], `"'`):
			p.failAt(t.offset, `this string never ends, or has an escape other than \\, \" and \'`)
		case t.text == "":
			p.failAt(t.offset, "%q has no meaning in a condition, which has only ==, !=, <, <=, >, >=, in, !, &&, || and exists()", []rune(rest)[0])
		}
		rest = rest[len(t.text):]
	}
}

func (p *parser) failAt(offset int, format string, args ...any) {
	if p.fault == nil {
		p.fault, p.tokens = &Fault{offset, fmt.Sprintf(format, args...)}, []token{{}}
	}
}

func (p *parser) fail(format string, args ...any) { p.failAt(p.tokens[0].offset, format, args...) }

func (p *parser) peek() string { return p.tokens[0].text }

func (p *parser) found() string {
	if p.peek() == "" {
		return "the end"
	}
	return p.peek()
}

func (p *parser) next() string {
	text := p.peek()
	if text != "" {
		p.tokens = p.tokens[1:]
	}
	return text
}

func (p *parser) take(text string) bool { return p.peek() == text && p.next() == text }

func (p *parser) expect(text string) {
	if !p.take(text) {
		p.fail("%s must come here, and not %s", text, p.found())
	}
}

func (p *parser) or() string  { return p.chain("||", p.and) }
func (p *parser) and() string { return p.chain("&&", p.not) }

func (p *parser) chain(operator string, rule func() string) string {
	parts := []string{rule()}
	for p.take(operator) {
		parts = append(parts, rule())
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return "(truth(" + strings.Join(parts, ") "+operator+" truth(") + "))"
}

func (p *parser) not() string {
	if p.take("!") {
		return "!truth(" + p.nested(p.not) + ")"
	}
	return p.comparison()
}

func (p *parser) nested(rule func() string) string {
	if p.depth++; p.depth > maxDepth {
		p.fail("a condition can have %d levels of ! and parentheses", maxDepth)
	}
	defer func() { p.depth-- }()
	return rule()
}

func (p *parser) comparison() string {
	start := p.tokens[0]
	left := p.operand()
	if !slices.Contains([]string{"==", "!=", "<", "<=", ">", ">=", "in"}, p.peek()) {
		return left
	}
	operator := p.next()
	switch right := p.peek(); {
	case start.text == "[" || right == "[" && operator != "in":
		p.failAt(start.offset, "a list can only stand after in")
	case operator == "in" && right != "[" && right != "event" && right != "steps":
		p.fail("a list or a path must follow in, and not %s", p.found())
	}
	both := "(" + left + ", " + p.operand() + ")"
	switch operator {
	case "==":
		return "equal" + both
	case "!=":
		return "!equal" + both
	case "in":
		return "among" + both
	}
	return "(order" + both + " " + operator + " 0)"
}

func (p *parser) operand() string {
	switch {
	case p.take("("):
		defer p.expect(")")
		return p.nested(p.or)
	case p.take("exists"):
		p.expect("(")
		defer p.expect(")")
		return "has" + p.path()
	case p.take("["):
		return p.list()
	case name.MatchString(p.peek()) && !slices.Contains([]string{"true", "false", "null"}, p.peek()):
		return "at" + p.path()
	}
	return p.literal()
}

func (p *parser) list() string {
	var items []string
	for more := p.peek() != "]"; more; more = p.take(",") {
		if items = append(items, p.literal()); len(items) > maxItems {
			p.fail("a list can have %d items", maxItems)
		}
	}
	p.expect("]")
	return "[" + strings.Join(items, ", ") + "]"
}

func (p *parser) literal() string {
	switch text := p.peek(); {
	case text == "true", text == "false":
		return p.next()
	case p.take("null"):
		return "nil"
	case strings.HasPrefix(text, `"`), strings.HasPrefix(text, "'"):
		value := escape.ReplaceAllString(text[1:len(text)-1], "$1")
		if len(units(value)) > maxString {
			p.fail("a string can have %d characters", maxString)
		}
		p.next()
		return strconv.Quote(value)
	}
	return strconv.FormatFloat(p.number("a value"), 'e', -1, 64)
}

func (p *parser) number(wanted string) float64 {
	f, err := strconv.ParseFloat(p.peek(), 64)
	if err != nil || name.MatchString(p.peek()) {
		p.fail("%s must come here, and not %s", wanted, p.found())
	}
	p.next()
	return f
}

// path returns the arguments of at and has.
func (p *parser) path() string {
	parts := p.root()
	for limit := len(parts) + maxSegments; p.peek() == "." || p.peek() == "["; {
		if len(parts) == limit {
			p.fail("a path can have %d parts", maxSegments)
		}
		if p.next() == "." {
			parts = append(parts, strconv.Quote(p.key()))
			continue
		}
		at := p.tokens[0].offset
		index := p.number("an index")
		if index < 0 || index > maxIndex || index != math.Trunc(index) {
			p.failAt(at, "an index is a whole number from 0 to %d", maxIndex)
		}
		p.expect("]")
		parts = append(parts, strconv.Itoa(int(index)))
	}
	return "(scope, " + strings.Join(parts, ", ") + ")"
}

func (p *parser) root() []string {
	if p.take("event") {
		return []string{`"event"`}
	}
	if !p.take("steps") {
		p.fail("a path starts with event or steps.ID.output, and not with %s", p.found())
	}
	p.expect(".")
	if !Slug.MatchString(p.peek()) {
		p.fail("the id of a step must come here, and not %s", p.found())
	}
	id := p.next()
	if !slices.Contains(p.steps, id) {
		p.steps = append(p.steps, id)
	}
	p.expect(".")
	p.expect("output")
	return []string{`"steps"`, strconv.Quote(id), `"output"`}
}

func (p *parser) key() string {
	if key := p.peek(); !name.MatchString(key) || key == "__proto__" || key == "prototype" || key == "constructor" {
		p.fail("the name of a key must come here, and it cannot be %s", p.found())
	}
	return p.next()
}
