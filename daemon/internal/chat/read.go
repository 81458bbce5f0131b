package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"docket/daemon/internal/chat/voice"
	"docket/internal/retry"
	"docket/internal/text"
	"docket/playbooks/run"
	"docket/statebus/command"
	"docket/teams"
)

// The limits of one read. What awaits an answer is the last to be left out.
const (
	maxRead     = 200
	maxReadText = 1000 // bytes of one message
	readTries   = 4
)

// source is a chat to read.
type source struct {
	name   string
	in     teams.Conversation
	direct bool
	found  bool // no step has named it
}

// read returns what has been said lately. A chat that cannot be read is named, and
// does not fail the rest.
func (p performer) read(ctx context.Context, op *run.ChatOp) (run.Reading, error) {
	out := run.Reading{Messages: []run.ChatMessage{}, Unreachable: []string{}}
	if named := p.People.Named([]string{op.For}); len(named) == 1 {
		op.For = named[0].Email
	}
	var sources []source
	err := briefly(ctx, func() (err error) {
		sources, err = p.sources(ctx, op)
		return err
	})
	if err != nil {
		return out, err
	}
	var (
		mu    sync.Mutex
		wg    sync.WaitGroup
		slots = make(chan struct{}, 4)
	)
	for _, src := range sources {
		slots <- struct{}{}
		wg.Go(func() {
			defer func() { <-slots }()
			var messages []run.ChatMessage
			err := briefly(ctx, func() (err error) {
				messages, err = p.readChat(ctx, src, op)
				return err
			})
			mu.Lock()
			defer mu.Unlock()
			if errors.Is(err, errNoMembers) && src.found {
				src.name = "" // the person may not be in it, so its topic is none of their business
			}
			if out.Messages = append(out.Messages, messages...); err != nil {
				out.Unreachable = append(out.Unreachable, cmp.Or(src.name, "(unnamed)"))
			}
		})
	}
	wg.Wait()
	slices.Sort(out.Unreachable)
	slices.SortFunc(out.Messages, func(a, b run.ChatMessage) int {
		return cmp.Or(rank(b.Unanswered)-rank(a.Unanswered), b.At.Compare(a.At))
	})
	out.Truncated, out.Messages = len(out.Messages) > maxRead, out.Messages[:min(len(out.Messages), maxRead)]
	slices.SortFunc(out.Messages, func(a, b run.ChatMessage) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Chat, b.Chat)) })
	return out, nil
}

// briefly tries a few times: a digest that lacks a chat is better than none.
func briefly(ctx context.Context, f func() error) error {
	return retry.Tries(readTries).Do(ctx, teams.Transient, f)
}

func (p performer) sources(ctx context.Context, op *run.ChatOp) ([]source, error) {
	if _, err := p.voice.Me(ctx); err != nil {
		return nil, err
	}
	var sources []source
	all := slices.Contains(op.Read, run.AllChats)
	for _, name := range op.Read {
		if p.rooms[name] == nil && name != run.AllChats {
			return nil, p.noSuchChat(name)
		}
	}
	for name, r := range p.rooms {
		if all || slices.Contains(op.Read, name) {
			sources = append(sources, source{name: name, in: r.in})
		}
	}
	if !all {
		return sources, nil
	}
	if op.For == "" {
		return nil, fmt.Errorf("%q includes private chats, so it needs for, the mail address of the person whose chats they are", run.AllChats)
	}
	chats, err := p.voice.Client.Chats(ctx, p.voice.Client.Now().Add(-op.Since))
	for _, chat := range chats {
		if i := slices.IndexFunc(sources, func(s source) bool { return s.in == chat.Conversation }); i >= 0 {
			sources[i].direct = chat.Direct
		} else {
			sources = append(sources, source{name: chat.Topic, in: chat.Conversation, direct: chat.Direct, found: true})
		}
	}
	return sources, err
}

var errNoMembers = errors.New("the chat's members cannot be read")

// readChat returns the messages of one chat, or none if op is for somebody who is not in it.
func (p performer) readChat(ctx context.Context, src source, op *run.ChatOp) ([]run.ChatMessage, error) {
	var person teams.User
	if op.For != "" {
		members, err := p.voice.MembersNow(ctx, src.in)
		i := slices.IndexFunc(members, func(u teams.User) bool { return strings.EqualFold(u.Email, op.For) })
		if err != nil {
			return nil, errors.Join(errNoMembers, err)
		} else if i < 0 {
			return nil, nil
		}
		person = members[i]
	}
	since := p.voice.Client.Now().Add(-op.Since)
	messages, err := p.voice.Client.Messages(ctx, src.in, since)
	if err != nil {
		return nil, err
	}
	messages = slices.DeleteFunc(messages, func(m teams.Message) bool {
		mark, posted := voice.MarkOf(m)
		_, onBus := mark.Note("hop")
		return m.Created.Before(since) || m.From.ID == "" || m.Deleted || posted && !onBus
	})
	var out []run.ChatMessage
	for i, m := range messages {
		said := run.ChatMessage{ID: m.ID, URL: src.in.Link(m), Chat: cmp.Or(src.name, "a private chat"), From: m.From.Name, At: m.Created, Tickets: []string{}}
		body := m.Body
		if _, posted := voice.MarkOf(m); posted {
			body = body[:len(body)-1]
		} else {
			said.Unanswered = person.ID != "" && p.awaits(src, person.ID, messages, i)
		}
		said.Text = text.Bytes.Head(body.String(), maxReadText)
		for _, line := range body {
			for link, rest := p.cutLink(teams.Body{line}); link != ""; link, rest = p.cutLink(rest) {
				if !slices.Contains(said.Tickets, idOf(link)) {
					said.Tickets = append(said.Tickets, idOf(link))
				}
			}
		}
		out = append(out, said)
	}
	return out, nil
}

// awaits reports whether the ith message mentions a person or asks them something,
// and they have not written there since. A question is theirs if the chat is
// between two, or it replies to them. A command is no answer, least of all the one
// that asks for this read.
func (p performer) awaits(src source, person string, messages []teams.Message, i int) bool {
	m, direct := messages[i], src.direct
	for j, other := range messages {
		if _, posted := voice.MarkOf(other); posted || other.From.ID != person {
			continue
		}
		if _, order := command.Parse(ticketText(other.Body), p.prefixes()); order {
			continue
		}
		if j >= i && (!src.in.Threaded() || cmp.Or(other.Root, other.ID) == cmp.Or(m.Root, m.ID)) {
			return false
		}
		direct = direct || other.ID == m.Root || slices.Contains(m.Quotes, other.ID)
	}
	return m.Body.Mentions(person) || direct && asks.MatchString(m.Body.String())
}

// asks matches a question mark that is not part of an address.
var asks = regexp.MustCompile(`\?(\s|$|[!?)"”])|？|؟`)
