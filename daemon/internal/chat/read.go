package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"docket/daemon/internal/chat/account"
	"docket/internal/lazy"
	"docket/internal/retry"
	"docket/internal/sorting"
	"docket/internal/text"
	"docket/playbooks/run"
	syntax "docket/statebus/command"
	"docket/teams"
)

// The limits of one read. What awaits an answer is the last to be left out.
const (
	maxRead     = 200
	maxReadText = 1000 // bytes of one message
	readTries   = 4
)

// reader reads chats for chat steps.
type reader struct {
	account  *account.Account
	chats    map[string]*conversation
	links    links
	prefixes []string
	named    func(names []string) []run.Person
}

// source is a chat to read.
type source struct {
	name   string
	in     teams.Conversation
	direct bool
	found  bool // no step has named it
}

// read returns what has been said lately. A chat that cannot be read in a few tries is
// named, since a digest that lacks it is better than none.
func (r reader) read(ctx context.Context, op *run.ChatOp) (run.Reading, error) {
	out, briefly := run.Reading{Messages: []run.ChatMessage{}, Unreachable: []string{}}, retry.Tries(readTries)
	if named := r.named([]string{op.For}); len(named) == 1 {
		op.For = named[0].Email
	}
	sources, err := retry.Get(ctx, briefly, teams.Transient, func() ([]source, error) { return r.sources(ctx, op) })
	if err != nil {
		return out, err
	}
	var mu sync.Mutex
	var reads errgroup.Group
	reads.SetLimit(4)
	for _, src := range sources {
		reads.Go(func() error {
			messages, err := retry.Get(ctx, briefly, teams.Transient, func() ([]run.ChatMessage, error) {
				return r.readChat(ctx, src, op)
			})
			mu.Lock()
			defer mu.Unlock()
			out.Messages = append(out.Messages, messages...)
			if errors.Is(err, errNoMembers) && src.found {
				src.name = "" // the person may not be in it, so its topic is none of their business
			}
			if err != nil {
				out.Unreachable = append(out.Unreachable, cmp.Or(src.name, "(unnamed)"))
			}
			return nil
		})
	}
	err = reads.Wait()
	slices.Sort(out.Unreachable)
	sorting.Sort(out.Messages, func(a, b run.ChatMessage) int {
		return cmp.Or(rank(b.Unanswered)-rank(a.Unanswered), b.At.Compare(a.At))
	})
	out.Truncated, out.Messages = len(out.Messages) > maxRead, out.Messages[:min(len(out.Messages), maxRead)]
	sorting.Sort(out.Messages, func(a, b run.ChatMessage) int {
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Chat, b.Chat))
	})
	return out, err
}

func (r reader) sources(ctx context.Context, op *run.ChatOp) ([]source, error) {
	if _, err := r.account.Me(ctx); err != nil {
		return nil, err
	}
	var sources []source
	all := slices.Contains(op.Read, run.AllChats)
	for _, name := range op.Read {
		if r.chats[name] == nil && name != run.AllChats {
			return nil, noSuchChat(name, r.chats)
		}
	}
	for name, chat := range r.chats {
		if all || slices.Contains(op.Read, name) {
			sources = append(sources, source{name: name, in: chat.in})
		}
	}
	if !all {
		return sources, nil
	}
	if op.For == "" {
		return nil, fmt.Errorf("%q includes private chats, so it needs for, the mail address of the person whose chats they are", run.AllChats)
	}
	chats, err := r.account.Client.Chats(ctx, r.account.Client.Now().Add(-op.Since))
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
func (r reader) readChat(ctx context.Context, src source, op *run.ChatOp) ([]run.ChatMessage, error) {
	var person teams.User
	if op.For != "" {
		members, err := r.account.Members(ctx, src.in, 0)
		i := slices.IndexFunc(members, func(u teams.User) bool { return strings.EqualFold(u.Email, op.For) })
		if err != nil {
			return nil, errors.Join(errNoMembers, err)
		} else if i < 0 {
			return nil, nil
		}
		person = members[i]
	}
	since := r.account.Client.Now().Add(-op.Since)
	messages, err := r.account.Client.Messages(ctx, src.in, since)
	if err != nil {
		return nil, err
	}
	messages = slices.DeleteFunc(messages, func(m teams.Message) bool {
		footer, posted := account.FooterOf(m)
		_, onBus := footer.Note("hop")
		return m.Created.Before(since) || m.From.ID == "" || m.Deleted || posted && !onBus
	})
	var out []run.ChatMessage
	for i, m := range messages {
		said := run.ChatMessage{ID: m.ID, URL: src.in.Link(m), Chat: cmp.Or(src.name, "a private chat"), From: m.From.Name, At: m.Created, Tickets: []string{}}
		body := m.Body
		if _, posted := account.FooterOf(m); posted {
			body = body[:len(body)-1]
		} else {
			said.Unanswered = person.ID != "" && r.awaits(src, person.ID, messages, i)
		}
		said.Text = text.Bytes.Head(account.TicketText(body).Words(), maxReadText)
		for _, line := range body {
			for link, rest := r.links.cut(teams.Body{line}); link != ""; link, rest = r.links.cut(rest) {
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
func (r reader) awaits(src source, person string, messages []teams.Message, i int) bool {
	m, direct := messages[i], src.direct
	for j, other := range messages {
		if _, posted := account.FooterOf(other); posted || other.From.ID != person {
			continue
		}
		if _, ok := syntax.Parse(account.TicketText(other.Body), r.prefixes); ok {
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
var asks = lazy.Regexp(`\?(\s|$|[!?)"”])|？|؟`)
