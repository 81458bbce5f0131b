package strict

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"docket/internal/lazy"
	"docket/internal/warning"
)

// Parse reads a file that holds one YAML document. The node is nil if the
// faults leave nothing to decode.
func Parse(file string, data []byte) (*Node, Faults) {
	text, faults := Text(file, data)
	if faults.Failed() {
		return nil, faults
	}
	return ParseAt(file, 1, text)
}

// ParseAt is [Parse] for a part of a file's [Text] that starts at the given line.
func ParseAt(file string, line int, text string) (*Node, Faults) {
	if json.Valid([]byte(text)) {
		text = jsonEscape.ReplaceAllStringFunc(text, joinSurrogates)
	}
	p := parser{file: file, first: line}
	if offset, found := overfull(text, MaxNodes); found {
		before := text[:offset]
		col := 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
		p.faults.Errorf(p.pos(1+strings.Count(before, "\n"), col),
			"the file is too large: it has more than %d values; move data into a file of its own", MaxNodes)
		return nil, p.faults
	}
	p.lines = make([][]rune, 0, 1+strings.Count(text, "\n"))
	for line := range strings.SplitSeq(text, "\n") {
		p.lines = append(p.lines, []rune(line))
	}
	var doc, second yaml.Node
	stream := yaml.NewDecoder(strings.NewReader(text))
	err := stream.Decode(&doc)
	if err == nil {
		err = stream.Decode(&second)
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		p.syntax(err)
		return nil, p.faults
	case len(second.Content) > 0 && second.Content[0].ShortTag() != "!!null":
		p.faults.Errorf(p.pos(second.Line, 1), "a second YAML document starts here; give each its own file")
		return nil, p.faults
	case len(doc.Content) == 0:
		return &Node{Pos: p.pos(1, 1)}, nil
	}
	root := p.node(doc.Content[0], 0)
	if p.faults.Failed() && p.garbled {
		root = nil
	}
	return root, p.faults.Sorted()
}

var jsonEscape = lazy.Regexp(`(?i)\\\\|\\ud[89ab]..\\ud[c-f]..`)

// joinSurrogates rewrites JSON's escape for a character such as an emoji, which YAML lacks.
func joinSurrogates(escape string) string {
	var text string
	if json.Unmarshal([]byte(`"`+escape+`"`), &text) != nil || text == `\` {
		return escape
	}
	return text
}

type parser struct {
	file   string
	first  int      // the file's number for lines[0]
	lines  [][]rune // columns count characters
	faults Faults

	nodes, size int  // what aliases have expanded to so far
	garbled     bool // the tree is not what the author meant, so its faults would mislead
	full        bool // a limit was reached
}

func (p *parser) pos(line, col int) Pos { return Pos{p.file, p.first + line - 1, col} }

// rest returns the source from a position to the end of its line.
func (p *parser) rest(line, col int) []rune {
	if line < 1 || line > len(p.lines) || col < 1 {
		return nil
	}
	runes := p.lines[line-1]
	return runes[min(col-1, len(runes)):]
}

func (p *parser) starts(line, col int, prefix string) bool {
	rest := p.rest(line, col)
	for _, r := range prefix {
		if len(rest) == 0 || rest[0] != r {
			return false
		}
		rest = rest[1:]
	}
	return true
}

func (p *parser) node(y *yaml.Node, depth int) *Node {
	n := &Node{Pos: p.pos(y.Line, y.Column)}
	if p.overLimit(y, depth) {
		return n
	}
	if trap := p.trap(y); trap != "" {
		p.faults.Errorf(n.Pos, "%s", trap)
		p.garbled = true
		return n
	}
	switch y.Kind {
	case yaml.AliasNode:
		return p.node(y.Alias, depth+1)
	case yaml.SequenceNode:
		n.Kind = List
		for _, item := range y.Content {
			n.Items = append(n.Items, p.node(item, depth+1))
		}
	case yaml.MappingNode:
		n.Kind = Map
		p.pairs(n, y, depth+1)
	default:
		p.scalar(n, y)
	}
	return n
}

func (p *parser) overLimit(y *yaml.Node, depth int) bool {
	p.nodes++
	p.size += len(y.Value)
	switch {
	case p.full:
	case depth > MaxDepth:
		p.faults.Errorf(p.pos(y.Line, y.Column), "this is nested more than %d levels deep, or contains itself", MaxDepth)
	case p.nodes > MaxNodes || p.size > 2*MaxSize:
		p.faults.Errorf(p.pos(y.Line, y.Column), "the file is too large with its aliases expanded; the limits are %d values and %d MiB", MaxNodes, 2*MaxSize>>20)
	default:
		return false
	}
	p.full, p.garbled = true, true
	return true
}

func (p *parser) pairs(n *Node, y *yaml.Node, depth int) {
	seen := map[string]Pos{}
	var merged []*Node
	for i := 0; i+1 < len(y.Content); i += 2 {
		key, value := p.node(y.Content[i], depth), p.node(y.Content[i+1], depth)
		first, twice := seen[key.Text]
		switch {
		case key.Kind == List || key.Kind == Map:
			p.faults.Errorf(key.Pos, "a key must be a word, not %s", key)
		case key.Kind == Null && key.Text == "":
			if !p.garbled {
				p.faults.Errorf(key.Pos, "the key before this colon is missing")
			}
		case y.Content[i].ShortTag() == "!!merge" && value.Kind == List:
			merged = append(merged, value.Items...)
		case y.Content[i].ShortTag() == "!!merge":
			merged = append(merged, value)
		case twice:
			p.faults.Errorf(key.Pos, "%s is already set on line %d; keep one of the two", key, first.Line)
		default:
			seen[key.Text] = key.Pos
			n.Pairs = append(n.Pairs, Pair{key, value})
		}
	}
	for _, m := range merged {
		if m.Kind != Map && !p.garbled {
			p.faults.Errorf(m.Pos, "<< merges mappings, and this is %s", m)
		}
		for _, pair := range m.Pairs {
			if _, set := seen[pair.Key.Text]; !set {
				seen[pair.Key.Text] = pair.Key.Pos
				n.Pairs = append(n.Pairs, pair)
			}
		}
	}
}

func (p *parser) scalar(n *Node, y *yaml.Node) {
	n.Kind, n.Text = String, y.Value
	switch {
	case y.Style&yaml.LiteralStyle != 0:
		if first, _, _ := strings.Cut(y.Value, "\n"); first != "" && y.Line < len(p.lines) {
			if indent, ok := strings.CutSuffix(string(p.lines[y.Line]), first); ok {
				n.locate(p.pos(y.Line+1, len(indent)+1))
			}
		}
	case y.Style != 0:
		if p.starts(y.Line, y.Column+1, y.Value) {
			n.locate(p.pos(y.Line, y.Column+1))
		}
	default:
		n.Kind = plainKind(y.Value)
		if p.starts(y.Line, y.Column, y.Value) {
			n.locate(n.Pos)
		}
		if c := y.LineComment; n.Kind == String && len(c) > 1 && !strings.ContainsRune(" \t#", rune(c[1])) {
			p.faults.Warn(warning.DroppedComment, n.Pos,
				"YAML drops %q as a comment; put the whole value in quotes to keep it, or a blank after the #", c)
		}
	}
}

func plainKind(text string) Kind {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Null
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return Bool
	}
	if strings.ContainsRune("-0123456789", rune(text[0])) && json.Valid([]byte(text)) {
		return Number
	}
	return String
}
