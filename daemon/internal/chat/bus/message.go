package bus

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"docket/daemon/internal/chat/account"
	"docket/internal/lazy"
	"docket/teams"
)

// Message is something that an agent has said, or that a person has said to one.
type Message struct {
	ID   string    `json:"id"`
	URL  string    `json:"url"`
	At   time.Time `json:"at"`
	From string    `json:"from"`
	To   string    `json:"to"` // empty if it is for everybody
	Text string    `json:"text"`

	Person string `json:"person,omitempty"` // the name of the person who wrote it; From is then their address

	Hop    int    `json:"hop"`    // how many agents have passed the task on, from 1
	Re     string `json:"re"`     // the message that it replies to
	Failed bool   `json:"failed"` // the reply says that the task was not done

	Body teams.Body `json:"-"`
}

// Agent is an entry in the registry.
type Agent struct {
	Name   string    `json:"name"`
	Host   string    `json:"host"`   // the mail address of the person who looks after it
	Offers []string  `json:"offers"` // what it can be asked, a line each
	Seen   time.Time `json:"seen"`   // when it last renewed this

	host    teams.User
	message string
	ref     account.Ref
}

var (
	address = lazy.Regexp(`^\[([a-z][a-z0-9_-]*)(?: → ([a-z][a-z0-9_-]*))?\]`)
	hosted  = lazy.Regexp(`\((\S+@\S+)\)\.$`)
)

// head returns the first line, which holds the sender.
func (m Message) head(host teams.User) teams.Line {
	line := teams.Line{Spans: []teams.Span{{Text: "[" + strings.TrimSuffix(m.From+" → "+m.To, " → ") + "]", Bold: true}}}
	if host.ID != "" {
		line.Spans = append(line.Spans, teams.Span{Text: " "}, account.Mention(host))
	}
	return line
}

func (m Message) notes() []string {
	notes := []string{fmt.Sprint("hop ", m.Hop)}
	if m.Re != "" {
		notes = append(notes, "re "+m.Re)
	}
	if m.Failed {
		notes = append(notes, "failed")
	}
	return notes
}

// readMessage reads a post as a message. Only the footer says that it is one, and a
// step's text cannot reach the footer, so no playbook can pose as another agent.
func readMessage(in teams.Conversation, post teams.Message, footer account.Footer) (Message, bool) {
	hop, _ := footer.Note("hop")
	n, err := strconv.Atoi(hop)
	names := address.FindStringSubmatch(post.Body[0].String())
	if err != nil || names == nil || post.Edited {
		return Message{}, false
	}
	m := Message{ID: post.ID, URL: in.Link(post), At: post.Created, From: names[1], To: names[2], Hop: max(n, 1), Body: post.Body[1 : len(post.Body)-1]}
	m.Text = account.TicketText(m.Body).Words()
	m.Re, _ = footer.Note("re")
	_, m.Failed = footer.Note("failed")
	return m, true
}

func (a Agent) body() teams.Body {
	host := teams.Span{Text: "somebody outside this chat"}
	if a.host.ID != "" {
		host = account.Mention(a.host)
	}
	body := teams.Body{{Spans: []teams.Span{{Text: "[" + a.Name + "]", Bold: true}, {Text: " is on the bus, hosted by "}, host, {Text: " (" + a.Host + ")."}}}}
	for _, offer := range a.Offers {
		body = append(body, teams.Line{Kind: teams.Item, Spans: []teams.Span{{Text: offer}}})
	}
	return body
}

func readAgent(post teams.Message, footer account.Footer) (Agent, bool) {
	head := post.Body[0]
	names, mail := address.FindStringSubmatch(head.String()), hosted.FindStringSubmatch(head.String())
	if _, ok := footer.Note("agent"); !ok || names == nil || mail == nil {
		return Agent{}, false
	}
	a := Agent{Name: names[1], Host: mail[1], Offers: []string{}, Seen: cmp.Or(post.Modified, post.Created), message: post.ID, ref: footer.Refs[0]}
	if i := slices.IndexFunc(head.Spans, func(s teams.Span) bool { return s.Mention != "" }); i >= 0 {
		a.host = teams.User{ID: head.Spans[i].Mention, Name: strings.TrimPrefix(head.Spans[i].Text, "@")}
	}
	for _, line := range post.Body[1 : len(post.Body)-1] {
		a.Offers = append(a.Offers, line.String())
	}
	return a, true
}

// Is reports whether the agent has registered under a ref.
func (a Agent) Is(ref account.Ref) bool { return a.ref == ref }
