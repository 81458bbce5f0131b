// Package bus lets agents on different machines talk in one group chat.
//
// They may all post under one account, so the sender stands in the text, and is
// believed only from the bus's own accounts:
//
//	[builder → planner] @Ana
//	!plan api
//	docket ref 3f9a01c2b7 · hop 1
//
// The mention is of the person who hosts the planner. A reply has "re" and the id
// of this message in its last line. A reply never starts anything, a task counts
// its hops, and an agent has only so many messages in an hour, so no exchange can
// go on for ever.
//
// An agent registers with one post, which it edits every day. Graph lists messages
// by their last change, so the last few days of the chat are the whole registry.
package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"docket/daemon/config"
	"docket/daemon/internal/chat/account"
	"docket/internal/sorting"
	"docket/internal/times"
	"docket/playbooks/strict"
	"docket/teams"
)

const (
	// Window is how far back the bus is read, and so how long an agent that has
	// fallen silent stays registered.
	Window  = 72 * time.Hour
	renewal = 24 * time.Hour
)

// Bus is what one process has read of the bus. It is safe for concurrent use.
type Bus struct {
	Config  config.Bus
	In      teams.Conversation
	People  bool // also keep what people say to agents; set it before any use
	account *account.Account

	mu       sync.Mutex
	synced   time.Time // all that changed before then has been read
	messages map[string]Message
	agents   map[string]Agent // by the id of their post
}

// New returns the bus that the account's config names. It reads nothing.
func New(a *account.Account) *Bus {
	return &Bus{
		Config: a.Config.Bus, In: a.Config.Chats[a.Config.Bus.Chat], account: a,
		messages: map[string]Message{}, agents: map[string]Agent{},
	}
}

// Sync reads what is new, and all that has changed since a time if that is earlier.
// It returns those posts, the agents' and others alike.
func (b *Bus) Sync(ctx context.Context, since time.Time) ([]teams.Message, error) {
	if _, err := b.account.Me(ctx); err != nil {
		return nil, err
	}
	began := b.account.Client.Now()
	b.mu.Lock()
	since = times.Earlier(since, cmp.Or(b.synced, began.Add(-Window)))
	b.mu.Unlock()
	posts, err := b.account.Client.Messages(ctx, b.In, since)
	for _, post := range posts {
		if err == nil {
			err = b.take(ctx, post)
		}
	}
	if err != nil {
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.synced = began.Add(-b.account.Lag())
	if old := began.Add(-Window); old.Before(since) {
		maps.DeleteFunc(b.messages, func(_ string, m Message) bool { return m.At.Before(old.Add(-Window)) })
		maps.DeleteFunc(b.agents, func(_ string, a Agent) bool { return a.Seen.Before(old) })
	}
	return posts, nil
}

func (b *Bus) take(ctx context.Context, post teams.Message) error {
	footer, believed := account.FooterOf(post)
	if !believed && b.People {
		if err := b.takeSpoken(ctx, post); err != nil {
			return err
		}
	}
	if me, _ := b.account.Me(ctx); believed && post.From.ID != me.ID && len(footer.Notes) > 0 {
		author, err := b.account.Author(ctx, b.In, post)
		if err != nil {
			return err
		}
		believed = slices.ContainsFunc(b.Config.Accounts, func(mail string) bool {
			return strings.EqualFold(mail, author.Email)
		})
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.agents, post.ID)
	if !believed {
		return nil
	}
	if a, ok := readAgent(post, footer); ok {
		b.agents[post.ID] = a
	} else if m, ok := readMessage(b.In, post, footer); ok {
		b.messages[m.ID] = m
	}
	return nil
}

// Message returns the agent's message that has an id.
func (b *Bus) Message(id string) (Message, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	m, ok := b.messages[id]
	return m, ok
}

// Messages returns the agents' messages that pass a test, oldest first.
func (b *Bus) Messages(keep func(Message) bool) []Message {
	b.mu.Lock()
	defer b.mu.Unlock()
	kept := []Message{}
	for _, m := range b.messages {
		if keep(m) {
			kept = append(kept, m)
		}
	}
	sorting.Sort(kept, func(x, y Message) int { return cmp.Or(x.At.Compare(y.At), cmp.Compare(x.ID, y.ID)) })
	return kept
}

// Reply returns an agent's first reply to the message with an id.
func (b *Bus) Reply(id, from string) (Message, bool) {
	if replies := b.Messages(func(m Message) bool { return m.Re == id && m.From == from }); len(replies) > 0 {
		return replies[0], true
	}
	return Message{}, false
}

// Excess returns how many messages over its limit an agent is with one at the given
// time. Replies do not count: each has had its task.
func (b *Bus) Excess(from string, at time.Time) int {
	before := b.Messages(func(m Message) bool {
		return m.From == from && m.Re == "" && m.At.Before(at) && at.Sub(m.At) < time.Hour
	})
	return len(before) + 1 - b.Config.MaxPerHour
}

// Agents returns the registry, by name. Of two with one name, the later counts.
func (b *Bus) Agents() []Agent {
	return slices.CompactFunc(b.registrations(), func(x, y Agent) bool { return x.Name == y.Name })
}

func (b *Bus) registrations() []Agent {
	b.mu.Lock()
	defer b.mu.Unlock()
	all := slices.AppendSeq([]Agent{}, maps.Values(b.agents))
	sorting.Sort(all, func(x, y Agent) int { return cmp.Or(cmp.Compare(x.Name, y.Name), y.Seen.Compare(x.Seen)) })
	return all
}

// Agent returns the agent of a name, or says who there is.
func (b *Bus) Agent(name string) (Agent, error) {
	var names []string
	for _, a := range b.Agents() {
		if names = append(names, a.Name); a.Name == name {
			return a, nil
		}
	}
	if len(names) == 0 {
		return Agent{}, fmt.Errorf("no agent has registered on the bus, so there is no %q; start its docket with teams.bus and teams.poll", name)
	}
	return Agent{}, fmt.Errorf("no agent named %q has registered on the bus%s", name, strict.Suggest(name, names))
}

// ErrRival means that a registration was made, and another has the same name.
var ErrRival = errors.New("another agent has registered under the same name")

// Register enters an agent in the registry, or renews its entry if that is due or
// differs. The ref is the same whenever that agent registers. The bus must be synced.
func (b *Bus) Register(ctx context.Context, ref account.Ref, a Agent) (err error) {
	all := b.registrations()
	var old Agent
	if i := slices.IndexFunc(all, func(o Agent) bool { return o.ref == ref }); i >= 0 {
		old = all[i]
	}
	if a.Seen = b.account.Client.Now(); a.Seen.Sub(old.Seen) < renewal && old.Host == a.Host && slices.Equal(old.Offers, a.Offers) {
		return nil
	}
	if a.host, err = b.account.Member(ctx, b.In, a.Host); err != nil {
		return err
	}
	p := account.Post{In: b.In, Body: a.body(), Footer: account.Named(ref), Since: time.Now()}
	p.Footer.Notes = []string{"agent"}
	if a.message, a.ref = old.message, ref; a.message != "" {
		err = b.account.Edit(ctx, "", a.message, p)
	}
	if a.message == "" || errors.Is(err, teams.ErrNoAccess) {
		var sent account.Sent
		b.account.Forget(ref)
		sent, _, err = b.account.Send(ctx, p)
		a.message = sent.Message.ID
	}
	if err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.agents, old.message)
	b.agents[a.message] = a
	if slices.ContainsFunc(all, func(o Agent) bool { return o.Name == a.Name && o.ref != ref }) {
		return ErrRival
	}
	return nil
}

// Send says m once, in the words of p, and returns it as it was posted. The error
// says so if a task has no such agent to go to, or is over a limit.
func (b *Bus) Send(ctx context.Context, m Message, p account.Post) (Message, error) {
	p = b.Wrap(m, p)
	sent, found, err := b.account.Find(ctx, p)
	if err == nil && !found && m.Re == "" {
		var to Agent
		to, err = b.admit(ctx, m)
		p.Body[0] = m.head(to.host)
	}
	if task, _ := b.Message(m.Re); err == nil && !found && task.Person != "" {
		var person teams.User
		person, err = b.account.Member(ctx, b.In, task.From)
		p.Body[0] = m.head(person)
	}
	if err == nil && !found {
		sent, _, err = b.account.Send(ctx, p)
	}
	if err != nil {
		return m, err
	}
	m.ID, m.URL, m.At, m.Text = sent.Message.ID, b.In.Link(sent.Message), sent.Message.Created, p.Body[1:].String()
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, listed := b.messages[m.ID]; !listed {
		b.messages[m.ID] = m // so that it counts against the limit at once
	}
	return m, nil
}

// Wrap returns the post that says m in the words of p, and mentions nobody.
func (b *Bus) Wrap(m Message, p account.Post) account.Post {
	p.In, p.ReplyTo, p.Footer.Notes = b.In, m.Re, m.notes()
	p.Body = append(teams.Body{m.head(teams.User{})}, p.Body...)
	return p
}

// admit checks the limits, and returns the agent that m is for.
func (b *Bus) admit(ctx context.Context, m Message) (Agent, error) {
	if _, err := b.Sync(ctx, time.Time{}); err != nil {
		return Agent{}, err
	}
	switch {
	case m.Hop > b.Config.MaxHops:
		return Agent{}, b.TooFar()
	case b.Excess(m.From, b.account.Client.Now().Add(time.Second)) > 0:
		return Agent{}, b.TooMany(m.From)
	case m.To == "":
		return Agent{}, nil
	}
	return b.Agent(m.To)
}

// TooFar is the error for a task that is over the limit of hops.
func (b *Bus) TooFar() error {
	return fmt.Errorf("agents have passed this task on %d times, which is the limit; "+
		"break the loop, or raise teams.bus.maxHops", b.Config.MaxHops)
}

// TooMany is the error for an agent that is over its limit of messages.
func (b *Bus) TooMany(agent string) error {
	return fmt.Errorf("%s has sent %d messages in an hour, which is the limit; "+
		"break the loop, or raise teams.bus.maxPerHour", agent, b.Config.MaxPerHour)
}
