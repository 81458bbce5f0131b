package chat

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"docket/daemon/internal/chat/account"
	"docket/playbooks/host"
	syntax "docket/statebus/command"
	"docket/teams"
)

// A remark is what a person writes in a run's thread, and is no command. It takes the way of
// a command to the run's ticket, where it is copied and may answer a plain question. Unless
// something is wrong with it, docket says nothing to it.

// remarkOf makes a remark of a command that has no words, if it replies to anything.
func (p parser) remarkOf(c *command) {
	words := strings.TrimSpace(account.TicketText(c.body).Words())
	if words != "" && p.chat.parentOf(c.message) != "" {
		c.words, c.plain = syntax.AsAnswer(words, p.prefixes[0]), host.Plain{Text: words}
		c.word, _ = host.LookUp(host.AnswerWord)
		c.triggers, c.remark = nil, true
	}
}

// parentOf returns the message that m replies to or quotes, or "".
func (chat *conversation) parentOf(m teams.Message) string {
	if len(m.Quotes) > 0 && !chat.in.Threaded() {
		return m.Quotes[0]
	}
	return m.Root
}

// maxHops is how many quotes are followed to find the run that a message is about.
const maxHops = 4

// runOf returns the card of the run in whose thread a message stands. In a chat without
// threads, that is a chain of quotes. If the thread is that of a command which ClickUp has
// yet to take, it returns the id of that message instead.
func (r router) runOf(ctx context.Context, m teams.Message) (_ listedCard, pending string, err error) {
	for range maxHops {
		parent := r.chat.parentOf(m)
		if parent == "" {
			break
		}
		if r.queues.any(func(o *command, _ string) bool { return o.starts(parent) || o.follows == parent }) {
			return listedCard{}, parent, nil
		}
		cards := r.board.cards()
		if l := latestUnder(cards, parent); l.ticket != "" || r.chat.in.Threaded() || len(cards) == 0 {
			return l, "", nil
		}
		m, err = r.chat.account.Client.Message(ctx, r.chat.in, "", parent)
		if errors.Is(err, teams.ErrNoAccess) {
			break
		} else if err != nil {
			return listedCard{}, "", err
		}
	}
	return listedCard{}, "", nil
}

// starts reports whether the command is a given message, and may start a run.
func (c *command) starts(message string) bool { return c.message.ID == message && !c.remark }

// latestUnder returns the run whose thread a message is. Of several, a live one comes first,
// and then the one that has started last.
func latestUnder(cards []listedCard, message string) listedCard {
	under := slices.DeleteFunc(slices.Clone(cards), func(l listedCard) bool {
		return !slices.Contains([]string{l.card.Origin, l.card.Message, l.card.Thread}, message) && !l.card.Invited(message)
	})
	if len(under) == 0 {
		return listedCard{}
	}
	return slices.MaxFunc(under, func(a, b listedCard) int {
		return cmp.Or(rank(a.live())-rank(b.live()), a.run.Started.Compare(b.run.Started))
	})
}

// demote makes a remark of a bare word in the thread of a live run, where it is just a word.
func (r router) demote(ctx context.Context, c *command) error {
	l, pending, err := r.runOf(ctx, c.message)
	if pending != "" || l.ticket != "" && l.live() {
		r.parser.remarkOf(c)
	}
	return err
}

// routeRemark returns the ticket that a remark is for, or "" if it has to wait for its run.
// A chat that is only told of a run has no say on its ticket, but for an answer.
func (r router) routeRemark(ctx context.Context, c *command) (string, error) {
	l, pending, err := r.runOf(ctx, c.message)
	switch {
	case err != nil:
		return "", err
	case c.ticket != "": // Its route is saved.
	case pending != "":
		c.follows = pending
	case l.ticket == "", l.card.Origin == "" && !l.takes(c.word):
		return "", errNotOurs
	default:
		c.ticket = l.ticket
	}
	c.plain.Run = l.card.Run
	return c.ticket, r.identify(ctx, c)
}

// follow finds the ticket of a remark, once the command that it replies to is dealt with.
func (s *sender) follow(ctx context.Context, c *command) error {
	err := waitFor(ctx, s.queues.changed, func() bool {
		return !slices.ContainsFunc(s.queues.all, func(e *queued) bool { return e.command.starts(c.follows) })
	})
	if err != nil {
		return err
	}
	l := latestUnder(s.cards(), c.follows)
	if l.ticket == "" {
		return errNotOurs
	}
	c.ticket, c.plain.Run = l.ticket, l.card.Run
	return nil
}
