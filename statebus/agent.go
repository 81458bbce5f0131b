package statebus

import (
	"cmp"
	"errors"
	"strings"

	"golang.org/x/text/unicode/norm"

	"docket/clickup"
	"docket/internal/text"
)

// An agent's comment begins with a line that ends so. The mark comes first so that whoever
// does not know it, or gets a comment cut short, finds no command under a person's name.
const (
	agentMark = "· said by an agent"
	agentFor  = ", for "
)

// MaxAgentName is how many characters of an agent's name count.
const MaxAgentName = 40

// errMarked means that a text would be read as something other than its author's words.
var errMarked = errors.New("it holds one of docket's own markers, such as the last line of a card; leave that out")

// Speech returns the comment in which an account says something. If it is an agent that
// speaks, the comment is marked so.
func Speech(words, agent string, account clickup.User) (clickup.Body, error) {
	body := clickup.Text(words)
	if _, _, marked := agentOf(body); marked || IsState(body) {
		return nil, errMarked
	}
	if agent != "" {
		who := text.OneLine(cmp.Or(account.Name, account.Email, account.ID))
		mark := clickup.Span{Text: agent + agentFor + who + " " + agentMark, Italic: true}
		body = append(clickup.Body{{Spans: []clickup.Span{mark}}}, body...)
	}
	if _, found := findSentinel(body); found {
		return nil, errMarked
	}
	return body, nil
}

// agentOf returns the agent whose mark a comment bears, and the comment without that.
// Whose account it speaks for is the comment's author, whatever the mark says.
func agentOf(body clickup.Body) (agent string, words clickup.Body, marked bool) {
	if len(body) == 0 {
		return "", body, false
	}
	who, marked := strings.CutSuffix(text.OneLine(body[0].String()), agentMark)
	if !marked {
		return "", body, false
	}
	agent, _, _ = strings.Cut(norm.NFC.String(who), agentFor)
	return cmp.Or(text.Head(strings.TrimSpace(agent), MaxAgentName), "an agent"), body[1:], true
}

// Says reports whether a comment has the words of body, as far as ClickUp keeps them.
func (e Entry) Says(body clickup.Body) bool {
	return fingerprint(e.Body.String()) == fingerprint(body.String())
}
