package clickup

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extast "github.com/yuin/goldmark/extension/ast"
	mdtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"docket/internal/lazy"
)

// maxMarkdown is more than a comment holds. Some Markdown takes quadratic time to parse.
const maxMarkdown = 32 << 10

// Markdown converts src to a body, since ClickUp does not render Markdown in
// comments. Line breaks stay where they are, and what a comment cannot show,
// such as HTML and tables, stays as the text that it was. It makes no mentions.
// A src of over 32 KiB stays as it is.
func Markdown(src string) Body {
	if len(src) > maxMarkdown {
		return Text(src)
	}
	c := converter{src: []byte(strings.ReplaceAll(src, "\r\n", "\n"))}
	parser := goldmark.New(goldmark.WithExtensions(extension.Strikethrough)).Parser()
	for n := parser.Parse(mdtext.NewReader(c.src)).FirstChild(); n != nil; n = n.NextSibling() {
		if len(c.body) > 0 && n.HasBlankPreviousLines() {
			c.body = append(c.body, Line{})
		}
		c.block(n, Line{})
	}
	return c.body
}

type converter struct {
	src  []byte
	body Body
}

// block appends the lines of n, set like style unless n has a style of its own.
func (c *converter) block(n ast.Node, style Line) {
	switch n := n.(type) {
	case *ast.Heading:
		c.paragraph(n, style.as(Heading))
	case *ast.Paragraph, *ast.TextBlock:
		c.paragraph(n, style)
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		c.verbatim(n.Lines().Value(c.src), Line{Kind: CodeBlock})
	case *ast.HTMLBlock:
		html := n.Lines().Value(c.src)
		if n.HasClosure() {
			html = append(html, n.ClosureLine.Value(c.src)...)
		}
		c.verbatim(html, style)
	case *ast.ThematicBreak:
		c.verbatim([]byte("---"), style)
	case *ast.Blockquote:
		for child := n.FirstChild(); child != nil; child = child.NextSibling() {
			c.block(child, style.as(Quote))
		}
	case *ast.List:
		c.list(n, style)
	}
}

// as returns l set as kind. Whatever is inside a quote stays a quote.
func (l Line) as(kind LineKind) Line {
	if l.Kind != Quote {
		l.Kind = kind
	}
	return l
}

// continuation returns the style for further lines of the block that l begins.
func (l Line) continuation() Line {
	if l.Kind == Bullet || l.Kind == Numbered {
		return Line{Indent: l.Indent + 1}
	}
	return Line{Kind: l.Kind, Indent: l.Indent}
}

func (c *converter) list(n *ast.List, outer Line) {
	first := outer.as(Bullet)
	if n.IsOrdered() {
		first = outer.as(Numbered)
	}
	for item := n.FirstChild(); item != nil; item = item.NextSibling() {
		if !item.HasChildren() {
			c.body = append(c.body, first)
		}
		style := first
		for child := item.FirstChild(); child != nil; child = child.NextSibling() {
			c.block(child, style)
			style = first.continuation()
		}
	}
}

func (c *converter) verbatim(lines []byte, style Line) {
	for line := range bytes.Lines(lines) {
		c.body = append(c.body, style)
		c.last().add(Span{Text: strings.TrimSuffix(string(line), "\n")})
	}
}

func (c *converter) paragraph(n ast.Node, style Line) {
	c.body = append(c.body, style)
	c.inlines(n, Span{})
}

func (c *converter) inlines(parent ast.Node, format Span) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		c.inline(n, format)
	}
}

func (c *converter) inline(n ast.Node, format Span) {
	switch n := n.(type) {
	case *ast.Text:
		if n.IsRaw() {
			c.write(strings.ReplaceAll(string(n.Value(c.src)), "\n", " "), format)
		} else {
			c.write(unescape(n.Value(c.src)), format)
		}
		if n.SoftLineBreak() || n.HardLineBreak() {
			c.write("\n", format)
		}
	case *ast.RawHTML:
		c.write(string(n.Segments.Value(c.src)), format)
	case *ast.AutoLink:
		format.Link = string(n.URL(c.src))
		if n.AutoLinkType == ast.AutoLinkEmail {
			format.Link = "mailto:" + format.Link
		}
		c.write(string(n.Label(c.src)), format)
	case *ast.Link:
		c.link(n, n.Destination, format)
	case *ast.Image:
		c.link(n, n.Destination, format)
	case *ast.CodeSpan:
		format.Code = true
		c.inlines(n, format)
	case *ast.Emphasis:
		format.Italic = format.Italic || n.Level == 1
		format.Bold = format.Bold || n.Level == 2
		c.inlines(n, format)
	case *extast.Strikethrough:
		format.Strike = true
		c.inlines(n, format)
	}
}

func (c *converter) link(n ast.Node, destination []byte, format Span) {
	format.Link = unescape(destination)
	if !n.HasChildren() {
		c.write(format.Link, format)
	}
	c.inlines(n, format)
}

func (c *converter) write(s string, format Span) {
	for i, part := range strings.Split(s, "\n") {
		if i > 0 {
			c.body = append(c.body, c.last().continuation())
		}
		format.Text = part
		c.last().add(format)
	}
}

func (c *converter) last() *Line { return &c.body[len(c.body)-1] }

var escape = lazy.Regexp(`\\[[:punct:]]|&#?\w+;`)

// unescape resolves backslashes and entities in one pass, so that neither makes the other.
func unescape(b []byte) string {
	return string(escape().ReplaceAllFunc(b, func(e []byte) []byte {
		if e[0] == '\\' {
			return e[1:]
		}
		return util.ResolveEntityNames(util.ResolveNumericReferences(e))
	}))
}
