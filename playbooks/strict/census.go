package strict

import "strings"

// A census counts the values in a YAML text without building them. The library has no limit
// on their number, and needs over a thousand times the size of a file of nothing but "1,".
//
// It counts the entries of lists and mappings, and passes over scalars and comments. It may
// count too few, but for valid YAML never too many.
type census struct {
	text   string
	at     int
	line   int // the offset at which the current line starts
	values int
}

// overfull returns the offset at which text has more than most values, if it has.
func overfull(text string, most int) (offset int, found bool) {
	c := census{text: text}
	parent, start := -1, -1 // the columns of the innermost entry, and of what may be a key
	for c.values <= most && c.space() {
		if start < 0 {
			start = c.at - c.line
		}
		switch b := c.text[c.at]; {
		case c.indicator("-?"):
			c.values++
			parent, start = c.at-c.line, -1
			c.at++
		case c.indicator(":"):
			if start < c.at-c.line {
				c.values += 2
			}
			parent, start = start, -1
			c.at++
		case b == '&' || b == '!' || c.marker():
			c.until(" \t\n")
		case b == '"' || b == '\'':
			c.quoted()
		case b == '[' || b == '{':
			c.flow(most)
		case b == '|' || b == '>':
			c.below(parent)
		default:
			c.plain("\n")
			if !c.indicator(":") {
				c.below(parent)
			}
		}
		if rest := strings.TrimLeft(c.text[c.at:], " \t"); rest == "" || rest[0] == '\n' || rest[0] == '#' {
			start = -1
		}
	}
	return c.at, c.values > most
}

// flow counts the entries between a bracket and its mate.
func (c *census) flow(most int) {
	var open []int // for each bracket, how many values an entry has
	for due := false; c.values <= most && c.space(); {
		b := c.text[c.at]
		if due && b != ']' && b != '}' {
			c.values += open[len(open)-1]
		}
		due = b == '[' || b == '{' || b == ','
		switch b {
		case '[', '{':
			open = append(open, 1+strings.IndexByte("[{", b))
			c.at++
		case ']', '}':
			open = open[:len(open)-1]
			c.at++
		case ',', ':', '?':
			c.at++
		case '&', '!':
			c.until(" \t\n,]}")
		case '"', '\'':
			c.quoted()
		default:
			c.plain(",[]{}")
		}
		if len(open) == 0 {
			return
		}
	}
}

// space passes over blanks and comments, and reports whether anything follows.
func (c *census) space() bool {
	for c.at < len(c.text) {
		switch c.text[c.at] {
		case '#':
			c.until("\n")
		case ' ', '\t', '\n':
			c.next()
		default:
			return true
		}
	}
	return false
}

func (c *census) next() {
	if c.text[c.at] == '\n' {
		c.line = c.at + 1
	}
	c.at++
}

func (c *census) among(set string) bool {
	return c.at < len(c.text) && strings.IndexByte(set, c.text[c.at]) >= 0
}

func (c *census) until(set string) {
	for c.at < len(c.text) && !c.among(set) {
		c.next()
	}
}

// indicator reports whether one of some characters stands here, with no other right after it.
func (c *census) indicator(set string) bool {
	return c.among(set) && (c.at+1 == len(c.text) || strings.IndexByte(" \t\n", c.text[c.at+1]) >= 0)
}

// marker reports whether a document starts here.
func (c *census) marker() bool {
	rest, found := strings.CutPrefix(c.text[c.at:], "---")
	return found && c.at == c.line && strings.IndexAny(rest[:min(len(rest), 1)], " \t\n") == 0
}

// plain passes over a scalar without quotes.
func (c *census) plain(ends string) {
	for c.next(); c.at < len(c.text) && !c.among(ends) && !c.indicator(":"); c.next() {
		if c.among("#") && strings.IndexByte(" \t\n", c.text[c.at-1]) >= 0 {
			return
		}
	}
}

func (c *census) quoted() {
	quote := c.text[c.at : c.at+1]
	for c.next(); c.at < len(c.text); c.next() {
		if quote == `"` && c.among(`\`) && c.at+1 < len(c.text) {
			c.next()
		} else if c.among(quote) {
			c.next() // Two single quotes in a row are taken for two scalars, which counts the same.
			return
		}
	}
}

// below passes over the rest of the line, and the lines that are indented beyond a column.
func (c *census) below(column int) {
	for c.until("\n"); c.at < len(c.text); c.until("\n") {
		line := c.text[c.at+1:]
		rest := strings.TrimLeft(line, " \t")
		if len(line)-len(rest) <= column && !strings.HasPrefix(rest, "\n") {
			return
		}
		c.next()
	}
}
