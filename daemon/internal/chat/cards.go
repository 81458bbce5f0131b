package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"docket/clickup"
	"docket/daemon/internal/chat/account"
	"docket/daemon/internal/home"
	"docket/internal/times"
	"docket/playbooks/run"
	"docket/statebus/card"
	"docket/teams"
)

// cardLimit is how many characters a card may have. Teams takes that many in any script.
const cardLimit = 5000

// cardWriter posts and edits the cards in one chat.
type cardWriter struct {
	chat  *conversation
	style card.Style
	home  interface {
		Update(ticket string, change func(*home.Entry))
		Save(ctx context.Context, watermark time.Time) error
	}
	horizon time.Time // what the checkpoint did not know at the start happened later
}

// occasion names the reason, if there is one, why a run needs a person now.
func occasion(r run.Run) string {
	if q := r.Question(); q != nil {
		return fmt.Sprint("asked ", q.Asked.UnixMilli(), " ", q.Calls())
	}
	if r.Halt != nil && (r.State == run.Failed || r.State == run.Escalated) {
		return fmt.Sprint("halted ", r.Halt.At.UnixMilli())
	}
	return ""
}

// hasNewsOfEnd reports whether a chat that shows a run has yet to hear that it is over. An
// agent hears that as the reply to its task.
func (v *view) hasNewsOfEnd() bool {
	r, c := v.run, v.card
	quiet := v.answered || r.State == run.Succeeded && r.Progress == run.Quiet
	return r.State.Ended() && !quiet && r.Event.Chat.Hop == 0 && c.Origin+c.Message != "" && c.Shown != v.digest
}

// write makes a card say what its view does, and notes there how far it got. In the chat
// that started the run, the card is the answer. In one that is only to be told, it
// appears when the run first needs a person.
func (w cardWriter) write(ctx context.Context, v *view) (err error) {
	c := &v.card
	call := w.callOf(v.run)
	if c.Successor != 0 {
		call = ""
	} else if call == "" && v.hasNewsOfEnd() {
		call = w.chat.refs.of("end", w.chat.in.ID(), v.run.ID)
	}
	v.inherit()
	if c.Hidden {
		err = w.ask(ctx, v, call)
	} else if c.Message == "" {
		err = w.open(ctx, v, call)
	}
	if err == nil && c.Message != "" {
		err = w.call(ctx, v, call)
	}
	if err == nil && v.run.State.Ended() && v.run.Event.Chat.Hop > 0 && c.Origin != "" && w.chat.bus != nil {
		err = w.conclude(ctx, v)
	}
	if err == nil && c.Message != "" && c.Shown != v.digest {
		c.Shown = "" // an edit that fails may land all the same
		err = w.edit(ctx, v)
	}
	if err == nil {
		c.Shown = v.digest
		err = w.closeInvitations(ctx, v, call)
	}
	return err
}

// draw returns the text of a card. One whose run can no longer be retried gives no advice.
func (w cardWriter) draw(r run.Run, c home.Card) clickup.Body {
	if c.Successor == 0 {
		return card.Render(r, w.style)
	}
	return card.Superseded(r, w.style, c.Successor)
}

// post returns a card with no mentions, since nobody knows whom an edit notifies.
func (w cardWriter) post(v *view) account.Post {
	chat, c := w.chat, v.card
	// An answer may take the place of a post that is as old as its command.
	p := chat.replyTo(run.Origin{Message: c.Origin, Thread: c.Thread}, chat.clock.localOfTicket(v.run.Event.At))
	if c.Origin == "" {
		p.Since = chat.clock.localOfTicket(times.Later(v.run.Event.At, w.horizon))
		p.Footer = account.Named(chat.refs.of("card", chat.in.ID(), v.run.ID))
	}
	p.Link = chat.links.to(v.ticket)
	p.Body = append(chatText(w.draw(v.run, c), nil), ticketLine(p.Link))
	return p
}

// open posts a card, or finds it. A new one is its own call. The checkpoint is saved first, so
// that after a crash the chat shows no run that docket does not know of.
func (w cardWriter) open(ctx context.Context, v *view, call account.Ref) error {
	p := w.post(v)
	sent, found, err := w.chat.account.Find(ctx, p)
	if err != nil || !found && call == "" && v.card.Origin == "" {
		return err
	}
	err = w.home.Save(ctx, time.Time{})
	if err == nil && !found && call != "" {
		p.Footer.Refs = append(p.Footer.Refs, call)
		p.Body, err = w.calling(ctx, v)
	}
	fresh := false
	if err == nil && !found {
		sent, fresh, err = w.chat.account.Send(ctx, p)
	}
	if err != nil {
		return err
	}
	v.card.Message, v.card.Thread, v.card.Shown = sent.Message.ID, w.chat.threadOf(sent.Message), ""
	if fresh {
		v.card.Shown = v.digest
	}
	return nil
}

// edit changes a card in place, or posts it again if it is deleted or under another account.
func (w cardWriter) edit(ctx context.Context, v *view) error {
	p := w.post(v)
	if err := w.chat.account.Edit(ctx, v.card.Thread, v.card.Message, p); !errors.Is(err, teams.ErrNoAccess) {
		return err
	}
	w.chat.account.Forget(p.Footer.Refs[0])
	p.Footer.Refs = append([]account.Ref{w.chat.refs.of("again", v.card.Message)}, p.Footer.Refs...)
	sent, fresh, err := w.chat.account.Send(ctx, p)
	if err != nil {
		return err
	}
	v.card.Message, v.card.Thread = sent.Message.ID, w.chat.threadOf(sent.Message)
	if fresh {
		return nil
	}
	return w.chat.account.Edit(ctx, v.card.Thread, v.card.Message, p)
}

// call posts that a run needs a person or has ended, since an edit notifies nobody. Its date is
// when the chat put the question: an approval counts only if it is later.
func (w cardWriter) call(ctx context.Context, v *view, call account.Ref) (err error) {
	c, q := &v.card, v.run.Question()
	if !c.Asked.IsZero() && c.Closed.IsZero() && q == nil {
		c.Closed = w.chat.clock.teams().Truncate(time.Millisecond)
	}
	if call == "" || string(call) == c.Called {
		return nil
	}
	p := w.callPost(v, call)
	w.style.Rows = func(s run.Step) bool { return s.Wait.Asks() }
	if p.Body, err = w.calling(ctx, v); err != nil {
		return err
	}
	if invites(v.run, c.Hidden) {
		if err := w.invite(ctx, v, p); err != nil {
			return err
		}
	}
	sent, _, err := w.chat.account.Send(ctx, p)
	if err != nil {
		return err
	}
	c.Called = string(call)
	if in := c.Invitation(c.Called); in.Ref != "" && sent.Message.ID != c.Message {
		in.Message, in.Root = sent.Message.ID, sent.Message.Root
		c.PutInvitation(in)
	}
	if q != nil && !q.Asked.Equal(c.Asked) {
		c.Asked, c.For, c.Put, c.Closed = q.Asked, q.For, sent.Message.Created, time.Time{}
	}
	return nil
}

// callPost returns the post of a call, whose body is yet to be set.
func (w cardWriter) callPost(v *view, call account.Ref) account.Post {
	p, c := w.post(v), v.card
	p.Footer, p.ReplyTo = account.Named(call), cmp.Or(c.Thread, c.Origin, c.Message)
	p.Since = w.chat.clock.localOfTicket(times.Later(v.run.Event.At, w.horizon))
	return p
}

// calling returns a card that notifies those whom it names.
func (w cardWriter) calling(ctx context.Context, v *view) (teams.Body, error) {
	r, named := v.run, w.style.Mention
	if q := r.Question(); q != nil {
		w.style.Mention = withVisitors(named, slices.Concat(q.People, q.Mentions))
	} else {
		w.style.Mention = withVisitors(named, []run.Person{r.Event.By})
	}
	if v.card.Hidden {
		return calling(ctx, w.chat.account, w.chat.in, card.Question(r, w.style), named)
	}
	body, err := calling(ctx, w.chat.account, w.chat.in, card.Render(r, w.style), named)
	return append(body, ticketLine(w.chat.links.to(v.ticket))), err
}

// calling returns a comment as a message that notifies those whom it mentions.
func calling(
	ctx context.Context, as *account.Account, in teams.Conversation, body clickup.Body, named func([]string) []run.Person,
) (_ teams.Body, err error) {
	users := map[string]teams.User{}
	for _, line := range body {
		for _, span := range line.Spans {
			for _, p := range named([]string{span.Mention}) {
				if users[p.ID], err = as.Member(ctx, in, p.Email); err != nil {
					return nil, err
				}
			}
			if id, visitor := strings.CutPrefix(span.Mention, visitorPrefix); visitor {
				if users[span.Mention], err = as.MemberByID(ctx, in, id); err != nil {
					return nil, err
				}
			}
		}
	}
	return chatText(body, users), nil
}

// visitorPrefix begins the id of somebody who is in Teams, and not in ClickUp.
const visitorPrefix = "teams:"

// withVisitors is named, but also takes the id of a visitor. Known has their names.
func withVisitors(named func([]string) []run.Person, known []run.Person) func([]string) []run.Person {
	return func(names []string) []run.Person {
		visitors := slices.DeleteFunc(slices.Clone(known), func(p run.Person) bool {
			return !strings.HasPrefix(p.ID, visitorPrefix) || !slices.Contains(names, p.ID)
		})
		return append(named(names), visitors[:min(len(visitors), 1)]...)
	}
}

// conclude tells an agent how the run of its task has ended, unless a step has replied.
func (w cardWriter) conclude(ctx context.Context, v *view) error {
	how := card.Headline(v.run)
	if h := v.run.Halt; h != nil && h.Reason != "" {
		how += "\n" + strings.TrimPrefix(v.run.Name(h.Step)+": "+h.Reason, ": ")
	}
	p := w.post(v)
	p.Body, p.Footer = append(teams.Text(how), ticketLine(p.Link)), account.Footer{}
	_, _, err := w.chat.account.Send(ctx, replyToTask(w.chat.bus, w.chat.refs, v.run, p))
	return err
}
