package chat

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"docket/daemon/config"
	"docket/daemon/internal/catalog"
	"docket/daemon/internal/chat/account"
	"docket/daemon/internal/chat/bus"
	"docket/daemon/internal/home"
	"docket/daemon/internal/worker"
	"docket/internal/text"
	"docket/playbooks/host"
	"docket/playbooks/run"
	syntax "docket/statebus/command"
	"docket/teams"
)

// errNotOurs is for a command that may be meant for another bot or docket.
var errNotOurs = errors.New("not for this docket")

// command is a command in a chat, from its message to its answer.
type command struct {
	message   teams.Message
	id        string // records name it by this
	at        time.Time
	origin    run.Origin
	inherited bool // an earlier term has left its route open
	old       bool // an earlier term may have heard it

	body     teams.Body        // what it says
	words    run.Command       // the same, parsed; zero if it is no command after all
	word     host.Word         // zero unless it is a control word that no playbook has
	triggers []catalog.Trigger // the chat triggers that have its word
	agent    bus.Message       // set if an agent said it
	chain    run.Chain         // what has led to that
	named    bool              // it begins with this docket's name on the bus
	called   string            // that name, or another that a trigger answers to

	remark  bool // it is no command, but stands in a run's thread; its words are those of an answer
	plain   host.Plain
	follows string // the message that a remark replies to, if that is a command still under way

	by     run.Person
	ticket string              // the id, once it is known
	told   *worker.ChatCommand // set once its route is saved; the worker may write it after a try is given up
	answer worker.Answer
}

func (c *command) typed() string {
	if c.remark {
		return "reply"
	}
	return c.words.Prefix + text.Head(c.words.Word, 40)
}

func (c *command) bare() bool { return len(c.triggers) > 0 && c.words.Prefix == "" }

// silent reports whether the chat is to hear nothing of the command while all goes well.
func (c *command) silent() bool {
	return c.remark || slices.ContainsFunc(c.triggers, func(t catalog.Trigger) bool { return t.Trigger.NoCard })
}

// forHost returns the command as a ticket's host takes it.
func (c *command) forHost() host.Command {
	h := host.Command{Command: c.words, ID: c.id, By: c.by, At: c.at, Chat: c.origin, Plain: c.plain}
	for _, t := range c.triggers {
		h.Offers = append(h.Offers, t.Offer())
	}
	return h
}

// unfinished returns the answer to a command that docket gives up, and that may have acted.
func (c *command) unfinished(why string) error {
	return run.Refusef("docket could not finish with this command: %s. "+
		"See on the ticket whether it has acted, and if not, write it again.", why)
}

// directory says who somebody is in ClickUp.
type directory interface {
	Agent(name string) run.Person
	Visitor(ctx context.Context, v run.Person, at time.Time) (run.Person, error)
}

// recognise finds out who the command's author is in ClickUp.
func (c *command) recognise(ctx context.Context, people directory) (err error) {
	if c.by.Role == run.Unknown {
		c.by, err = people.Visitor(ctx, c.by, c.at)
	}
	return err
}

// parser finds the commands in a chat's messages.
type parser struct {
	chat     *conversation
	offered  func() *catalog.Set
	settings func() home.Settings
	chainOf  func(ref string) run.Chain
	cfg      func() *config.Config
	prefixes []string
	began    time.Time // when the term did
}

// read returns a message as a command, which has no words unless they are a person's own, or on
// the bus an agent's task for this docket. It fetches an inherited message, and only that can fail.
func (p parser) read(ctx context.Context, m teams.Message, inherited bool) (_ *command, err error) {
	chat := p.chat
	c := &command{
		message: m, id: chat.causeOf(m), at: chat.clock.ticketOfChat(m.Created),
		origin:    run.Origin{Name: chat.name, Message: m.ID, Thread: chat.threadOf(m), URL: chat.in.Link(m)},
		inherited: inherited, old: inherited || chat.clock.localOfChat(m.Created).Before(p.began),
	}
	if inherited {
		if m, err = chat.account.Client.Message(ctx, chat.in, m.Root, m.ID); errors.Is(err, teams.ErrNoAccess) {
			return c, nil // it is deleted
		} else if err != nil {
			return c, err
		}
	}
	c.message, c.body = m, m.Body
	footer, posted := account.FooterOf(m)
	to, rest, addressed := bus.Addressee(m.Body)
	alias := addressed && !posted && slices.ContainsFunc(p.triggers(), func(t catalog.Trigger) bool {
		return t.Trigger.Called && t.Trigger.Word == to
	})
	switch {
	case chat.bus != nil && posted:
		c.agent, _ = chat.bus.Message(m.ID)
		to, c.body, c.named, c.origin.Hop = c.agent.To, c.agent.Body, true, c.agent.Hop
		c.chain = p.chainOf(string(footer.Refs[0]))
		c.chain.Hop = c.agent.Hop
	case chat.bus != nil && addressed:
		c.body, c.named = rest, true
	case alias:
		c.body = rest
	}
	if alias || c.named && to == chat.bus.Config.Name {
		c.called = to
	}
	foreign := posted && !c.named || c.named && c.called == "" || c.agent.Re != ""
	if foreign || m.From.ID == "" || m.Deleted || m.Forwarded {
		return c, nil
	}
	p.parse(c, c.body)
	heard := m.Edited && c.old // An earlier term may have heard it as it was, and then nothing is owed.
	if c.words.Word == "" && !c.named {
		p.remarkOf(c)
	} else if heard || p.cfg().Ignores(c.words) {
		c.words, c.word, c.triggers = run.Command{}, host.Word{}, nil
	}
	return c, nil
}

// parse reads a command's words. What is said to an agent by name is the argument of the
// trigger that has its name, unless it is a command itself.
func (p parser) parse(c *command, body teams.Body) {
	words, ok := syntax.Parse(account.TicketText(body), p.prefixes)
	if !ok && c.called != "" {
		words, ok = syntax.Parse(account.TicketText(prepend("!"+c.called+" ", body)), []string{"!"})
		words.Prefix, words.Line = p.prefixes[0], "@"+strings.TrimPrefix(words.Line, "!")
	}
	prefixed := ok
	if !prefixed {
		words, ok = syntax.Parse(account.TicketText(body), []string{""})
	}
	triggers := slices.DeleteFunc(p.triggers(), func(t catalog.Trigger) bool {
		return t.Trigger.Word != words.Word || !prefixed && !t.Trigger.Bare ||
			c.at.Add(time.Second).Before(p.settings().Triggers[t.Key])
	})
	if !ok || !prefixed && len(triggers) == 0 {
		return
	}
	triggers = host.LiveFirst(triggers, func(t catalog.Trigger) bool { return t.Playbook.Shadow() })
	c.words, c.word, c.triggers = words, host.Word{}, triggers
	if !p.starts(c) {
		c.word, _ = host.LookUp(words.Word)
	}
}

// starts reports whether a command's word starts a playbook, here or on tickets.
func (p parser) starts(c *command) bool {
	return len(c.triggers) > 0 || slices.ContainsFunc(p.offered().Triggers, func(t catalog.Trigger) bool {
		return t.Trigger.Type == run.OnCommand && t.Trigger.Word == c.words.Word
	})
}

// triggers returns the chat triggers that listen here.
func (p parser) triggers() []catalog.Trigger {
	return slices.DeleteFunc(slices.Clone(p.offered().Triggers), func(t catalog.Trigger) bool {
		return t.Trigger.Type != run.OnChat || len(t.Trigger.In) > 0 && !slices.Contains(t.Trigger.In, p.chat.name)
	})
}

// offers returns a line for each of those triggers that allows a person, or with nil for all.
func (p parser) offers(who *run.Person) []string {
	lines := []string{}
	for _, t := range p.triggers() {
		line := p.prefixes[0] + t.Trigger.Word + " " + t.Trigger.Usage
		if t.Trigger.Bare {
			line = strings.TrimPrefix(line, p.prefixes[0])
		}
		if t.Trigger.Called || p.chat.bus != nil && t.Trigger.Word == p.chat.bus.Config.Name {
			line = "@" + t.Trigger.Word + " " + t.Trigger.Usage
		}
		if t.Trigger.List+t.Trigger.Ticket == "" {
			line += " <ticket's link>"
		}
		if what := t.Playbook.Description(); what != "" {
			line += " — " + what
		}
		if who == nil || who.In(t.Trigger.Allow) {
			lines = append(lines, text.OneLine(line))
		}
	}
	return lines
}
