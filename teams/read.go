package teams

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"docket/internal/lazy"
)

// readBody returns what a person sees of a message's own text.
func readBody(b wireBody, mentions []wireMention) Body {
	if b.ContentType != "html" {
		return trim(Text(b.Content))
	}
	doc, err := html.Parse(strings.NewReader(b.Content))
	if err != nil { // nested too deeply for anyone to have typed it
		return nil
	}
	r := reader{mentions: mentions}
	r.walk(doc, style{})
	r.endLine(false)
	return trim(r.body)
}

// trim drops the empty lines at both ends.
func trim(b Body) Body {
	for len(b) > 0 && strings.TrimSpace(b[0].String()) == "" {
		b = b[1:]
	}
	for len(b) > 0 && strings.TrimSpace(b[len(b)-1].String()) == "" {
		b = b[:len(b)-1]
	}
	return b
}

// reader turns HTML into lines.
type reader struct {
	mentions []wireMention
	body     Body
	line     Line
}

// style is what the elements around a text make of it.
type style struct {
	Span
	kind LineKind
}

var (
	blocks = strings.Fields("p div pre codeblock blockquote ul ol li table tr hr h1 h2 h3 h4 h5 h6 attachment")
	blanks = lazy.Regexp(`[ \t\r\n\f]+`)
)

func (r *reader) walk(n *html.Node, s style) {
	if n.Type == html.TextNode {
		r.text(n.Data, s)
		return
	}
	switch n.Data {
	case "script", "style", "head":
		return
	case "br":
		r.endLine(true)
	case "at":
		r.mention(n, s)
		return
	case "emoji":
		r.text(attribute(n, "alt"), s)
	case "td", "th":
		r.text(" ", s)
	}
	block := slices.Contains(blocks, n.Data)
	if block {
		r.endLine(false)
	}
	for child := range n.ChildNodes() {
		r.walk(child, s.within(n))
	}
	if block {
		r.endLine(false)
	}
}

func (s style) within(n *html.Node) style {
	switch n.Data {
	case "b", "strong", "h1", "h2", "h3", "h4", "h5", "h6":
		s.Bold = true
	case "i", "em":
		s.Italic = true
	case "s", "strike", "del":
		s.Strike = true
	case "code":
		s.Code = s.kind != CodeBlock
	case "a":
		s.Link = attribute(n, "href")
	case "pre", "codeblock":
		s.kind = CodeBlock
	case "blockquote":
		s.kind = Quote
	case "li", "tr":
		s.kind = cmp.Or(s.kind, Item)
	}
	return s
}

func attribute(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// text adds text. Outside code blocks, a run of white space is one blank, as in a browser.
func (r *reader) text(text string, s style) {
	if s.kind != CodeBlock {
		text = blanks.ReplaceAllString(text, " ")
		if n := len(r.line.Spans); n == 0 || strings.HasSuffix(r.line.Spans[n-1].Text, " ") {
			text = strings.TrimPrefix(text, " ")
		}
	}
	for i, part := range strings.Split(strings.ReplaceAll(text, "\u00a0", " "), "\n") {
		if i > 0 {
			r.endLine(true)
		}
		s.Text, r.line.Kind = part, s.kind
		r.line.add(s.Span)
	}
}

// mention adds an <at>. Teams may split one name into a tag for each word.
func (r *reader) mention(n *html.Node, s style) {
	span := Span{Mention: Others}
	for _, m := range r.mentions {
		if strconv.Itoa(m.ID) == attribute(n, "id") {
			span.Mention = cmp.Or(m.Mentioned.User.ID, Others)
		}
	}
	for d := range n.Descendants() {
		if d.Type == html.TextNode {
			span.Text += strings.ReplaceAll(d.Data, "\u00a0", " ")
		}
	}
	spans := r.line.Spans
	if k := len(spans); k > 1 && spans[k-2].Mention == span.Mention && spans[k-1].Text == " " {
		r.line.Spans, span.Text = spans[:k-1], " "+span.Text
	} else {
		span.Text = "@" + span.Text
	}
	r.line.Kind = s.kind
	r.line.add(span)
}

// endLine ends the line. An empty one is kept only if it was asked for.
func (r *reader) endLine(keep bool) {
	line := r.line
	r.line = Line{}
	if len(line.Spans) == 0 && !keep {
		return
	}
	for n := len(line.Spans); n > 0 && line.Kind != CodeBlock; n-- {
		last := &line.Spans[n-1]
		if last.Text = strings.TrimRight(last.Text, " "); last.Text != "" {
			break
		}
		line.Spans = line.Spans[:n-1]
	}
	if len(line.Spans) == 0 {
		line.Spans = nil
	}
	r.body = append(r.body, line)
}
