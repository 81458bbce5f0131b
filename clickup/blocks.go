package clickup

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
)

// On the wire a comment is a flat list of blocks. A block with a type is a
// mention or an embedded thing. Any other is a run of text, which may hold
// several lines. How a line is set stands on the newline that ends it.

// maxIndent is the deepest indent that ClickUp's editor has.
const maxIndent = 8

type wireBlock struct {
	Type, Text text
	Attributes wireAttributes

	User        wireUser
	Emoticon    struct{ Code text }
	Bookmark    struct{ URL text }
	LinkMention struct{ URL text } `json:"link_mention"`
	TaskMention struct {
		ID text `json:"task_id"`
	} `json:"task_mention"`
	Table wireTable `json:"table-embed"`

	Image, Attachment wireFile
}

type wireAttributes struct {
	Bold, Italic, Strike, Code flag
	Link                       text

	CodeBlock          flag `json:"code-block"`
	Blockquote, Header flag
	List               json.RawMessage // "bullet" or {"list": "bullet"}
	Indent             text
}

func readBlocks(blocks []wireBlock) Body {
	var body Body
	var line Line
	for _, b := range blocks {
		if span, ok := b.special(); ok {
			line.add(span)
			continue
		}
		for part := range strings.Lines(string(b.Text)) {
			part, ended := strings.CutSuffix(part, "\n")
			line.add(b.Attributes.span(part))
			// Some integrations put a line's attributes on its text. Heeding that
			// too keeps their quotes and code from reading as plain.
			b.Attributes.set(&line)
			if ended {
				body, line = append(body, line), Line{}
			}
		}
	}
	if len(line.Spans) > 0 {
		body = append(body, line)
	}
	return body
}

// special returns the span for a block that is not a run of text.
func (b wireBlock) special() (Span, bool) {
	s := b.Attributes.span(strings.ReplaceAll(string(b.Text), "\n", " "))
	switch {
	case b.Type == "" || b.Type == "text":
		return Span{}, false
	case b.Type == "emoticon":
		s.Text = cmp.Or(s.Text, emoji(string(b.Emoticon.Code)))
	case b.Type == "tag" && b.User.ID != "":
		s.Mention = string(b.User.ID)
		s.Text = cmp.Or(s.Text, "@"+string(cmp.Or(b.User.Username, b.User.ID)))
	default:
		s.Embed = true
		s.Link = cmp.Or(s.Link, string(b.Bookmark.URL), string(b.LinkMention.URL))
		s.Text = cmp.Or(s.Text, s.Link, string(b.TaskMention.ID), b.Table.words())
	}
	return s, true
}

// emoji decodes code points in the form "1f44d-1f3fd".
func emoji(code string) string {
	var s strings.Builder
	for point := range strings.SplitSeq(code, "-") {
		if r, err := strconv.ParseInt(point, 16, 32); err == nil && r >= ' ' {
			s.WriteRune(rune(r))
		}
	}
	return s.String()
}

func (a wireAttributes) span(s string) Span {
	return Span{Text: s, Bold: bool(a.Bold), Italic: bool(a.Italic), Strike: bool(a.Strike), Code: bool(a.Code), Link: string(a.Link)}
}

// set applies the block attributes. Of several kinds, the one that says "these
// are not my own words" wins.
func (a wireAttributes) set(l *Line) {
	if indent := a.Indent.int(); indent > 0 {
		l.Indent = int(min(indent, maxIndent))
	}
	switch list := a.list(); {
	case bool(a.CodeBlock):
		l.Kind = CodeBlock
	case bool(a.Blockquote):
		l.Kind = Quote
	case list == "ordered":
		l.Kind = Numbered
	case list != "" && list != "none":
		l.Kind = Bullet
	case bool(a.Header):
		l.Kind = Heading
	}
}

func (a wireAttributes) list() text {
	if a.List == nil {
		return ""
	}
	return cmp.Or(as[text](a.List), as[struct{ List text }](a.List).List)
}

// block is what the client writes.
type block struct {
	Type       string     `json:"type,omitempty"`
	User       mentioned  `json:"user,omitzero"`
	Text       string     `json:"text"`
	Attributes attributes `json:"attributes,omitzero"`
}

type mentioned struct {
	ID int64 `json:"id"`
}

type attributes struct {
	Bold   bool   `json:"bold,omitempty"`
	Italic bool   `json:"italic,omitempty"`
	Strike bool   `json:"strike,omitempty"`
	Code   bool   `json:"code,omitempty"`
	Link   string `json:"link,omitempty"`

	CodeBlock  map[string]string `json:"code-block,omitempty"`
	List       map[string]string `json:"list,omitempty"`
	Blockquote *struct{}         `json:"blockquote,omitempty"`
	Header     int               `json:"header,omitempty"`
	Indent     int               `json:"indent,omitempty"`
}

// writeBlocks returns the blocks for a body. A newline inside a span starts
// another line of the same kind, so no text can break out of a quote or code.
func writeBlocks(body Body) []block {
	if len(body) == 0 {
		body = Body{{}}
	}
	var blocks []block
	for _, line := range body {
		end := block{Text: "\n", Attributes: line.attributes()}
		for _, s := range line.Spans {
			format := attributes{Bold: s.Bold, Italic: s.Italic, Strike: s.Strike, Code: s.Code, Link: s.Link}
			if id, err := strconv.ParseInt(s.Mention, 10, 64); err == nil && id != 0 {
				name := strings.ReplaceAll(s.Text, "\n", " ")
				blocks = append(blocks, block{Type: "tag", User: mentioned{id}, Text: name, Attributes: format})
				continue
			}
			for part := range strings.Lines(s.Text) {
				part, ended := strings.CutSuffix(part, "\n")
				if part != "" {
					blocks = append(blocks, block{Text: part, Attributes: format})
				}
				if ended {
					blocks = append(blocks, end)
				}
			}
		}
		blocks = append(blocks, end)
	}
	return blocks
}

func (l Line) attributes() attributes {
	a := attributes{Indent: min(max(l.Indent, 0), maxIndent)}
	switch l.Kind {
	case CodeBlock:
		a.CodeBlock = map[string]string{"code-block": "plain"}
	case Quote:
		a.Blockquote = &struct{}{}
	case Bullet:
		a.List = map[string]string{"list": "bullet"}
	case Numbered:
		a.List = map[string]string{"list": "ordered"}
	case Heading:
		a.Header = 3
	case Plain:
	}
	return a
}
