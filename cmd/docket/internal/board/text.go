package board

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

var (
	lineTags  = map[string]string{"p": "", "div": "", "pre": "code", "codeblock": "code", "blockquote": "quote", "li": "item"}
	styleTags = map[string]string{"b": "bold", "strong": "bold", "i": "italic", "em": "italic", "s": "strike", "code": "code", "at": "mention"}
)

// htmlLines reads a message in Teams.
func htmlLines(content string) []line {
	root, _ := html.Parse(strings.NewReader(content)) // it fails only if the reader does
	var r htmlReader
	r.read(root, "", span{})
	r.end()
	return r.lines
}

type htmlReader struct {
	lines   []line
	current line
}

func (r *htmlReader) read(n *html.Node, kind string, format span) {
	if n.Type == html.TextNode {
		r.text(n.Data, kind, format)
		return
	}
	own, block := lineTags[n.Data]
	if block {
		r.end()
		defer r.end()
	}
	if own != "" {
		kind = own
	}
	if style, ok := styleTags[n.Data]; ok && kind != "code" {
		format.Styles = append(slices.Clip(format.Styles), style)
	}
	for _, a := range n.Attr {
		if n.Data == "a" && a.Key == "href" {
			format.Link = a.Val
		}
	}
	if n.Data == "br" {
		r.lines, r.current = append(r.lines, r.current), line{}
	}
	for inner := range n.ChildNodes() {
		r.read(inner, kind, format)
	}
}

func (r *htmlReader) text(text, kind string, format span) {
	if slices.Contains(format.Styles, "mention") {
		text = "@" + text
	}
	for part := range strings.Lines(strings.ReplaceAll(text, "\u00a0", " ")) {
		var ended bool
		if format.Text, ended = strings.CutSuffix(part, "\n"); format.Text != "" {
			r.current.Kind, r.current.Spans = kind, append(r.current.Spans, format)
		}
		if ended {
			r.end()
		}
	}
}

func (r *htmlReader) end() {
	if len(r.current.Spans) > 0 {
		r.lines, r.current = append(r.lines, r.current), line{}
	}
}

// logLine is a line of the daemon's log, or with only Text, anything else.
type logLine struct {
	At     string `json:"at,omitempty"`
	Level  string `json:"level,omitempty"`
	Text   string `json:"text"`
	Fields string `json:"fields,omitempty"`
}

func readLogLine(text string) logLine {
	var fields map[string]any
	if json.Unmarshal([]byte(text), &fields) != nil {
		return logLine{Text: text}
	}
	take := func(key string) string {
		value, _ := fields[key].(string)
		delete(fields, key)
		return value
	}
	l := logLine{At: take("ts"), Level: take("level"), Text: take("msg")}
	// The pane is narrow, so what says most goes first.
	for _, key := range append([]string{"step", "word", "playbook"}, slices.Sorted(maps.Keys(fields))...) {
		if value, ok := fields[key]; ok {
			l.Fields += fmt.Sprintf(" %s=%v", key, value)
			delete(fields, key)
		}
	}
	return l
}
