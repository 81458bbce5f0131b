package chat

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"docket/clickup"
	"docket/daemon/internal/chat/account"
	"docket/internal/lazy"
	"docket/teams"
)

// chatText returns a comment as a message. A mention stays one if users has the
// person, by their id in ClickUp, and is otherwise only their name.
func chatText(b clickup.Body, users map[string]teams.User) teams.Body {
	kinds := map[clickup.LineKind]teams.LineKind{clickup.CodeBlock: teams.CodeBlock, clickup.Quote: teams.Quote, clickup.Bullet: teams.Item}
	body := make(teams.Body, len(b))
	numbers := map[int]int{} // of the lists that are open, by indent
	for i, line := range b {
		maps.DeleteFunc(numbers, func(indent, _ int) bool {
			return indent > line.Indent || indent == line.Indent && line.Kind != clickup.Numbered
		})
		if body[i].Kind = kinds[line.Kind]; line.Kind == clickup.Numbered {
			numbers[line.Indent]++
			body[i].Spans = []teams.Span{{Text: fmt.Sprint(numbers[line.Indent], ". ")}}
		}
		if line.Indent > 0 && line.Kind != clickup.CodeBlock { // nobody knows whether a nested list survives a post
			lead := strings.Repeat("    ", line.Indent)
			if line.Kind == clickup.Bullet {
				lead, body[i].Kind = lead+"◦ ", teams.Plain
			}
			body[i].Spans = append([]teams.Span{{Text: lead}}, body[i].Spans...)
		}
		for _, s := range line.Spans {
			span := teams.Span{Text: s.Text, Bold: s.Bold || line.Kind == clickup.Heading, Italic: s.Italic, Strike: s.Strike, Code: s.Code, Link: s.Link}
			if u := users[s.Mention]; u.ID != "" {
				span = account.Mention(u)
			}
			body[i].Spans = append(body[i].Spans, span)
		}
	}
	return body
}

// markdown returns a step's text as a message. A long one is converted a piece at a
// time, until there is more than a post can show.
func markdown(src string) (body teams.Body) {
	const piece = 30_000 // what [clickup.Markdown] takes at once
	for src != "" && len(body.String()) <= teams.MaxPost {
		n := len(src)
		if n > piece {
			n = cmp.Or(strings.LastIndex(src[:piece], "\n")+1, strings.LastIndex(src[:piece], " ")+1, piece)
		}
		body, src = append(body, chatText(clickup.Markdown(src[:n]), nil)...), src[n:]
	}
	return body
}

// ticketLine ends each post about a ticket. A reply to the post finds the ticket by it.
func ticketLine(link string) teams.Line {
	return teams.Line{Spans: []teams.Span{{Text: "Ticket: "}, {Text: link, Link: link}}}
}

var address = lazy.Regexp(`(?:^|\s)(https?://\S*[^\s.,;:!?)])[.,;:!?]*`)

// withText returns a copy of b in which one span has another text.
func withText(b teams.Body, line, span int, text string) teams.Body {
	b = slices.Clone(b)
	b[line].Spans = slices.Clone(b[line].Spans)
	b[line].Spans[span].Text = text
	return b
}

// prepend returns a copy of b that begins with a text.
func prepend(text string, b teams.Body) teams.Body {
	if len(b) == 0 || b[0].Kind != teams.Plain {
		return append(teams.Text(text), b...)
	}
	return append(teams.Body{{Spans: append([]teams.Span{{Text: text}}, b[0].Spans...)}}, b[1:]...)
}

// links are the addresses of tickets.
type links struct {
	home string // the home ticket's
	to   func(ticket string) string
}

// cut returns the first link to a ticket in b, and b without it, if it stood
// among the arguments.
func (l links) cut(b teams.Body) (link string, rest teams.Body) {
	for i, line := range b {
		for j, span := range line.Spans {
			link, left := l.linkIn(span)
			switch {
			case link == "" || line.Kind == teams.Quote || line.Kind == teams.CodeBlock:
			case i > 0:
				return link, b
			case j == 0 || left != "" || !strings.HasSuffix(line.Spans[j-1].Text, "="): // key=LINK is an argument
				return link, withText(b, i, j, left)
			}
		}
	}
	return "", b
}

// linkIn returns the first link to a ticket in a span, and the text around it.
func (l links) linkIn(span teams.Span) (link, left string) {
	if l.isTicket(span.Link) { // Teams shows the ticket's title in its place
		return span.Link, ""
	}
	for _, at := range address().FindAllStringSubmatchIndex(span.Text, -1) {
		if link := span.Text[at[2]:at[3]]; l.isTicket(link) && !span.Code {
			return link, span.Text[:at[0]] + span.Text[at[1]:]
		}
	}
	return "", ""
}

func (l links) isTicket(link string) bool {
	u, err := url.Parse(link)
	home, _ := url.Parse(l.home) // nil if it is no address
	return err == nil && home != nil && u.Host != "" && strings.EqualFold(u.Host, home.Host) && idOf(link) != link
}

// idOf returns the id in a ticket's address, or else what it was given.
func idOf(ticket string) string {
	if id, err := clickup.TaskID(ticket); err == nil {
		return id
	}
	return ticket
}
