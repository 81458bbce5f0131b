package account

import (
	"docket/clickup"
	"docket/teams"
)

// TicketText returns a message as a comment, so that one parser reads both, and steps
// get the words of both alike.
func TicketText(b teams.Body) clickup.Body {
	kinds := map[teams.LineKind]clickup.LineKind{
		teams.CodeBlock: clickup.CodeBlock, teams.Quote: clickup.Quote, teams.Item: clickup.Bullet,
	}
	body := make(clickup.Body, len(b))
	for i, line := range b {
		body[i].Kind = kinds[line.Kind]
		for _, s := range line.Spans {
			body[i].Spans = append(body[i].Spans, clickup.Span{
				Text: s.Text, Bold: s.Bold, Italic: s.Italic, Strike: s.Strike, Code: s.Code, Link: s.Link, Mention: s.Mention,
			})
		}
	}
	return body
}
