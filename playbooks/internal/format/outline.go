package format

import (
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"docket/playbooks/strict"
)

// outline parses Markdown as far as its blocks. What is inside a paragraph does not matter to a
// playbook, and is most of the cost.
func outline(source []byte) ast.Node {
	blocks := parser.DefaultBlockParsers()
	for i, b := range blocks {
		blocks[i].Value = shallow{b.Value.(parser.BlockParser)}
	}
	p := parser.NewParser(parser.WithBlockParsers(blocks...), parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...))
	return p.Parse(text.NewReader(source))
}

// shallow takes quotes and lists that are nested too deeply for text, since the library
// needs quadratic time for them.
type shallow struct{ parser.BlockParser }

// Open implements [parser.BlockParser].
func (s shallow) Open(parent ast.Node, r text.Reader, c parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	if depth > strict.MaxDepth && s.Trigger() != nil && parent.Kind() != ast.KindList { // A list needs its item.
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, r, c)
}
