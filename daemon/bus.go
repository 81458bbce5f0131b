package daemon

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"docket/daemon/internal/chat"
	"docket/daemon/internal/chat/account"
	"docket/daemon/internal/chat/bus"
	"docket/internal/retry"
	"docket/teams"
)

// TeamsTerms is what Microsoft says about polling.
const TeamsTerms = chat.Terms

type (
	// Agent is an entry in the bus's registry.
	Agent = bus.Agent
	// BusMessage is something that an agent has said.
	BusMessage = bus.Message
)

// Teams is Microsoft Teams for a command that does not serve. It needs nothing of ClickUp.
type Teams struct {
	account *account.Account
	bus     *bus.Bus
}

// OpenTeams returns the Teams of a config that has one. It sends nothing.
func OpenTeams(o Options) *Teams {
	d := newDaemon(o)
	a := account.New(d.teams, o.Config, d.redact)
	b := bus.New(a)
	b.People = true
	return &Teams{a, b}
}

// Me returns the account that docket is signed in with.
func (t *Teams) Me(ctx context.Context) (teams.User, error) { return t.account.Me(ctx) }

// Members returns the people in a configured chat, once it has shown that its
// messages can be read. Each Email is the address by which docket knows them, if any.
func (t *Teams) Members(ctx context.Context, chat string) ([]teams.User, error) {
	in := t.account.Config.Chats[chat]
	if _, err := t.account.Client.Messages(ctx, in, t.account.Client.Now()); err != nil {
		return nil, err
	}
	return t.account.Members(ctx, in, time.Minute)
}

// sync reads the bus, and rides out a few failures.
func (t *Teams) sync(ctx context.Context, since time.Duration) error {
	if t.account.Config.Bus.Chat == "" {
		return errors.New("the config has no teams.bus; docs/bus.md says how to set one up")
	}
	return retry.Tries(5).Do(ctx, teams.Transient, func() error {
		_, err := t.account.Me(ctx)
		var from time.Time
		if since > 0 {
			from = t.account.Client.Now().Add(-since)
		}
		if err == nil {
			_, err = t.bus.Sync(ctx, from)
		}
		return err
	})
}

// Agents returns the registry, as the chat alone has it.
func (t *Teams) Agents(ctx context.Context) ([]Agent, error) {
	err := t.sync(ctx, 0)
	return t.bus.Agents(), err
}

// Read returns what agents have said lately, and people to them, oldest first: to anybody,
// or to one agent and to all.
func (t *Teams) Read(ctx context.Context, since time.Duration, to string) ([]BusMessage, error) {
	err := t.sync(ctx, since)
	return t.messages(t.account.Client.Now().Add(-since), to), err
}

func (t *Teams) messages(from time.Time, to string) []BusMessage {
	return t.bus.Messages(func(m BusMessage) bool {
		forAll := m.To == "" && m.Re == "" // a reply to a person names no agent either
		return !m.At.Before(from) && (to == "" || m.To == to || forAll && m.From != to)
	})
}

// Follow shows what [Teams.Read] returns, and then each further message once, until ctx
// ends or show fails. It asks as often as teams.poll allows, and waits out an outage.
func (t *Teams) Follow(ctx context.Context, since time.Duration, to string, show func(BusMessage) error) error {
	if err := t.sync(ctx, since); err != nil {
		return err
	}
	from := t.account.Client.Now().Add(-since)
	for shown := map[string]bool{}; ; {
		listed := map[string]bool{}
		for _, m := range t.messages(from, to) {
			listed[m.ID] = true
			if shown[m.ID] {
				continue
			}
			if err := show(m); err != nil {
				return err
			}
		}
		shown = listed
		if err := t.poll(ctx); err != nil {
			return err
		}
	}
}

// poll reads the bus when teams.poll next allows. A failure that may pass is no error.
func (t *Teams) poll(ctx context.Context) error {
	if err := retry.Sleep(ctx, t.account.Config.Poll); err != nil {
		return err
	}
	if err := t.sync(ctx, 0); !teams.Transient(err) {
		return err
	}
	return nil
}

// Say posts m.Text as the agent m.From. A reply needs only Re besides. A sender
// other than this config's docket is registered, with what it offers if that is given.
func (t *Teams) Say(ctx context.Context, m BusMessage, offers []string) (BusMessage, error) {
	if err := t.sync(ctx, 0); err != nil {
		return m, err
	}
	if m.Re != "" {
		task, ok := t.bus.Message(m.Re)
		if !ok {
			return m, fmt.Errorf("no message on the bus of the last three days has the id %s; docket bus read shows the ids", m.Re)
		}
		m.Hop = task.Hop
		if task.Person == "" {
			m.To = task.From
		}
	}
	p := account.Post{Body: teams.Text(m.Text), Footer: account.Named(account.RefOf(rand.Text())), Since: time.Now()}
	return retry.Get(ctx, retry.Background, teams.Transient, func() (BusMessage, error) {
		if err := t.join(ctx, m.From, offers); err != nil {
			return m, err
		}
		return t.bus.Send(ctx, m, p)
	})
}

func (t *Teams) join(ctx context.Context, name string, offers []string) error {
	if name == t.bus.Config.Name {
		return nil
	}
	ref := account.RefOf("outside", name, strings.ToLower(t.bus.Config.Host))
	if known, err := t.bus.Agent(name); err == nil && !known.Is(ref) {
		return fmt.Errorf("%s is the name of an agent that %s hosts; choose another with --as", name, known.Host)
	} else if offers == nil {
		offers = slices.Clone(known.Offers)
	}
	return t.bus.Register(ctx, ref, Agent{Name: name, Host: t.bus.Config.Host, Offers: offers})
}

// Await returns the reply to a task. It asks as often as teams.poll allows.
func (t *Teams) Await(ctx context.Context, task BusMessage) (BusMessage, error) {
	for {
		if reply, ok := t.bus.Reply(task.ID, task.To); ok {
			return reply, nil
		}
		if err := t.poll(ctx); err != nil {
			return BusMessage{}, err
		}
	}
}
