package board

import (
	"fmt"
	"strconv"
	"strings"

	"docket/clickup"
	"docket/clickup/clickupsim"
)

// line is one line of a description, a comment or a message. The page builds its
// elements from these, so what people write is never parsed there.
type line struct {
	Kind   string `json:"kind,omitempty"` // code, quote, item, numbered or heading
	Indent int    `json:"indent,omitempty"`
	Spans  []span `json:"spans"`
}

type span struct {
	Text   string   `json:"text"`
	Styles []string `json:"styles,omitempty"` // bold, italic, strike, code, mention
	Link   string   `json:"link,omitempty"`
}

func (l line) String() string {
	var s strings.Builder
	for _, span := range l.Spans {
		s.WriteString(span.Text)
	}
	return s.String()
}

var lineKinds = map[clickup.LineKind]string{
	clickup.CodeBlock: "code", clickup.Quote: "quote", clickup.Heading: "heading",
	clickup.Bullet: "item", clickup.Numbered: "numbered",
}

// bodyLines returns all of a description or a comment, with its sentinel if it has one.
func bodyLines(body clickup.Body) (lines []line) {
	for _, l := range body {
		shown := line{Kind: lineKinds[l.Kind], Indent: l.Indent}
		for _, s := range l.Spans {
			shown.Spans = append(shown.Spans, span{Text: s.Text, Styles: styles(s), Link: s.Link})
		}
		lines = append(lines, shown)
	}
	return lines
}

func styles(s clickup.Span) (names []string) {
	add := func(name string, set bool) {
		if set {
			names = append(names, name)
		}
	}
	add("bold", s.Bold)
	add("italic", s.Italic)
	add("strike", s.Strike)
	add("code", s.Code)
	add("mention", s.Mention != "")
	return names
}

// commentBody reads a comment in the simulator, where a line's kind is on its newline.
func commentBody(blocks clickupsim.Blocks) (body clickup.Body) {
	var current clickup.Line
	for _, b := range blocks {
		is := func(style string) bool { return b.Attributes[style] == true }
		s := clickup.Span{
			Bold: is("bold"), Italic: is("italic"), Strike: is("strike"), Code: is("code"), Mention: b.Mention,
		}
		s.Link, _ = b.Attributes["link"].(string)
		for part := range strings.Lines(b.Text) {
			var ended bool
			if s.Text, ended = strings.CutSuffix(part, "\n"); s.Text != "" {
				current.Spans = append(current.Spans, s)
			}
			if ended {
				current.Kind = blockKind(b)
				current.Indent, _ = strconv.Atoi(fmt.Sprint(b.Attributes["indent"])) // most have none
				body, current = append(body, current), clickup.Line{}
			}
		}
	}
	if len(current.Spans) > 0 {
		body = append(body, current)
	}
	return body
}

func blockKind(b clickupsim.Block) clickup.LineKind {
	switch list := b.Attributes["list"]; {
	case b.Attributes["code-block"] != nil:
		return clickup.CodeBlock
	case b.Attributes["blockquote"] != nil:
		return clickup.Quote
	case b.Attributes["header"] != nil:
		return clickup.Heading
	case strings.Contains(fmt.Sprint(list), "ordered"): // It may be a word or an object.
		return clickup.Numbered
	case list != nil:
		return clickup.Bullet
	}
	return clickup.Plain
}
