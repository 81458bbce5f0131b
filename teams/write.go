package teams

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"slices"
	"sort"
	"strings"

	"docket/internal/text"
)

// MaxPost is the size of the largest message, as it is sent. Microsoft's pages
// give the limit as both 28 KB and 100 KB.
const MaxPost = 24_000

// post is a chatMessage to send.
type post struct {
	Body     wireBody      `json:"body"`
	Mentions []wireMention `json:"mentions,omitempty"`
}

// tags are what a run of lines of each kind starts with, is joined by, and ends with.
var tags = map[LineKind][3]string{
	Plain:     {"<p>", "<br>", "</p>"},
	CodeBlock: {"<pre>", "<br>", "</pre>"},
	Quote:     {"<blockquote>", "<br>", "</blockquote>"},
	Item:      {"<ul><li>", "</li><li>", "</li></ul>"},
}

func (b Body) wire() post {
	p := post{Body: wireBody{ContentType: "html"}}
	var out strings.Builder
	for i, line := range b {
		if i > 0 && b[i-1].Kind == line.Kind {
			out.WriteString(tags[line.Kind][1])
		} else {
			out.WriteString(tags[line.Kind][0])
		}
		for j, s := range line.Spans {
			out.WriteString(p.span(s, j == 0))
		}
		if i == len(b)-1 || b[i+1].Kind != line.Kind {
			out.WriteString(tags[line.Kind][2])
		}
	}
	p.Body.Content = out.String()
	return p
}

// lookalikes replace what HTML would escape in a name. A mention's two copies
// of the name must match, and nobody knows whether before or after unescaping.
var lookalikes = strings.NewReplacer("<", "‹", ">", "›", "&", "＆", `"`, "”", "'", "’")

// span returns the HTML for s, and notes whom it mentions.
func (p *post) span(s Span, first bool) string {
	s.Text = strings.ToValidUTF8(s.Text, "\ufffd")
	if s.Mention != "" && s.Mention != Others {
		name := text.OneLine(strings.TrimPrefix(s.Text, "@"))
		m := wireMention{ID: len(p.Mentions), Text: lookalikes.Replace(cmp.Or(name, "you"))}
		m.Mentioned.User = wireUser{ID: s.Mention, DisplayName: m.Text, Type: "aadUser"}
		p.Mentions = append(p.Mentions, m)
		return fmt.Sprintf(`<at id="%d">%s</at>`, m.ID, m.Text)
	}
	text := strings.NewReplacer("  ", " &nbsp;", "\n", "<br>").Replace(html.EscapeString(s.Text))
	if rest, indented := strings.CutPrefix(text, " "); indented && first {
		text = "&nbsp;" + rest
	}
	for _, format := range []struct {
		tag string
		on  bool
	}{{"code", s.Code}, {"s", s.Strike}, {"em", s.Italic}, {"strong", s.Bold}} {
		if format.on {
			text = "<" + format.tag + ">" + text + "</" + format.tag + ">"
		}
	}
	if u, err := url.Parse(s.Link); err == nil && slices.Contains([]string{"https", "http", "mailto"}, u.Scheme) {
		text = `<a href="` + html.EscapeString(s.Link) + `">` + text + "</a>"
	}
	return text
}

func (b Body) size() int {
	data, _ := json.Marshal(b.wire()) // strings and numbers always encode
	return len(data)
}

// Fit returns b followed by foot. If that is too large to post, b is cut short
// and notice stands between them.
func (b Body) Fit(notice, foot Body) Body {
	if whole := slices.Concat(b, foot); len(b.String()) <= MaxPost && whole.size() <= MaxPost {
		return whole
	}
	cut := func(n int) Body { return slices.Concat(b.head(n), notice, foot) }
	return cut(sort.Search(MaxPost, func(n int) bool { return cut(n+1).size() > MaxPost }))
}

// head returns about the first n bytes of b's text. A mention is never cut.
func (b Body) head(n int) Body {
	var kept Body
	for _, line := range b {
		if n--; n < 0 {
			break
		}
		short := Line{Kind: line.Kind}
		for _, s := range line.Spans {
			if n -= len(s.Text); n < 0 {
				if s.Mention == "" {
					s.Text = text.Bytes.Start(s.Text, len(s.Text)+n) + "…"
					short.Spans = append(short.Spans, s)
				}
				break
			}
			short.Spans = append(short.Spans, s)
		}
		kept = append(kept, short)
	}
	return kept
}
