package chat

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"docket/clickup"
	"docket/daemon/internal/chat/account"
	"docket/daemon/internal/chat/bus"
	"docket/internal/text"
	"docket/playbooks/run"
	"docket/teams"
)

// conversation is one of the configured chats, and how docket writes in it. It never changes.
type conversation struct {
	name    string
	in      teams.Conversation
	account *account.Account
	bus     *bus.Bus // nil unless it is the bus
	refs    refs
	links   links
	clock   clocks
}

// refs names the posts of the docket whose home ticket has this id, and of no other docket
// under the same account.
type refs string

func (home refs) of(cause ...string) account.Ref {
	return account.RefOf(append([]string{string(home)}, cause...)...)
}

// clocks are ClickUp's and Graph's. A date passes between them and the local clock by its age.
type clocks struct{ clickup, teams func() time.Time }

func (c clocks) localOfTicket(t time.Time) time.Time { return time.Now().Add(t.Sub(c.clickup())) }

func (c clocks) localOfChat(t time.Time) time.Time { return time.Now().Add(t.Sub(c.teams())) }

func (c clocks) chatOfTicket(t time.Time) time.Time {
	return c.teams().Add(t.Sub(c.clickup())).Truncate(time.Millisecond)
}

func (c clocks) ticketOfChat(t time.Time) time.Time {
	return c.clickup().Add(min(t.Sub(c.teams()), 0)).UTC().Truncate(time.Millisecond)
}

// causeOf returns the id by which records name a message.
func (chat *conversation) causeOf(m teams.Message) string {
	return "teams:" + chat.in.ID() + "/" + strings.TrimPrefix(m.Root+"/"+m.ID, "/")
}

func (chat *conversation) threadOf(m teams.Message) string {
	if chat.in.Threaded() {
		return cmp.Or(m.Root, m.ID)
	}
	return m.Root
}

// replyTo returns the one post that answers a message.
func (chat *conversation) replyTo(origin run.Origin, since time.Time) account.Post {
	footer := account.Named(chat.refs.of("answer", chat.in.ID(), origin.Thread, origin.Message))
	return account.Post{In: chat.in, ReplyTo: cmp.Or(origin.Thread, origin.Message), Since: since, Footer: footer}
}

// reply is replyTo for a command, with a body and the line for its ticket, if it has one.
func (chat *conversation) reply(c *command, body teams.Body, ticket string) account.Post {
	p := chat.replyTo(c.origin, chat.clock.localOfChat(c.message.Created))
	p.Body = body
	if ticket != "" {
		p.Link = chat.links.to(ticket)
		p.Body = append(p.Body, ticketLine(p.Link))
	}
	return p
}

// acknowledge says that a command has to wait. Its answer later takes the place of this post.
func (chat *conversation) acknowledge(ctx context.Context, c *command, ticket string) error {
	p := chat.reply(c, teams.Text("⏳ docket has your "+c.typed()+", and is waiting for ClickUp. "+
		"It keeps trying, and will answer here."), ticket)
	p.Footer.Refs = append(p.Footer.Refs, chat.refs.of("waiting", c.id))
	_, _, err := chat.account.Send(ctx, p)
	return err
}

// answered reports whether a command has its answer from before a crash or an error.
// One that was turned down must not be weighed again when things have changed.
func (chat *conversation) answered(ctx context.Context, c *command) (bool, error) {
	sent, found, err := chat.account.Find(ctx, chat.reply(c, nil, ""))
	return found && !slices.Contains(sent.Footer.Refs, chat.refs.of("waiting", c.id)), err
}

// answer posts what has come of a command: its answer, or the refusal that outcome is.
// A command that has started a run has neither, since the card is its answer.
func (chat *conversation) answer(ctx context.Context, c *command, outcome error) error {
	switch refusal, refused := errors.AsType[run.Refusal](outcome); {
	case refused:
		c.answer.Text, c.answer.Refused = clickup.Text(string(refusal)), true
	case errors.Is(outcome, errNotOurs):
		return nil
	case outcome != nil || c.answer.Text == nil:
		return outcome
	}
	p := chat.reply(c, chatText(c.answer.Text, nil), c.ticket)
	if task := c.agent; task.From != "" {
		m := bus.Message{From: chat.bus.Config.Name, To: task.From, Hop: task.Hop, Re: task.ID}
		m.Failed = c.answer.Refused
		p = chat.bus.Wrap(m, p)
	} else if line, _, _ := strings.Cut(c.words.Line, "\n"); line != "" && !c.remark {
		quote := teams.Span{Text: text.Head(chat.account.Redact(line), 80), Code: true}
		p.Body = append(teams.Body{{Spans: []teams.Span{{Text: "↩ " + c.by.String() + ": "}, quote}}}, p.Body...)
	}
	return chat.account.Put(ctx, p)
}
