package chat

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"docket/clickup"
	"docket/daemon/config"
	"docket/daemon/internal/chat/account"
	"docket/internal/retry"
	"docket/playbooks/host"
	"docket/playbooks/run"
	"docket/playbooks/strict"
	"docket/statebus"
	"docket/teams"
)

// afterglow is how long people may go on as if a run stood where it did before.
const afterglow = 5 * time.Minute

// router chooses the ticket that a command is for. What a word means, and for which run
// there, is for the ticket's host to say.
type router struct {
	chat   *conversation
	parser parser
	board  interface {
		cards() []listedCard
		catchUp(context.Context, time.Duration, func(listedCard) bool) error
		hasRuns(ticket string) bool
	}
	queues *queues
	people directory
	cfg    *config.Config
}

// route returns the ticket that a command is for, by id or address, or "" for a new one.
// It may answer the command instead, or return a refusal.
func (r router) route(ctx context.Context, c *command) (string, error) {
	if c.words.Word == "" {
		return "", errNotOurs
	}
	if c.bare() {
		if err := r.demote(ctx, c); err != nil {
			return "", err
		}
	}
	if c.remark {
		return r.routeRemark(ctx, c)
	}
	if err := r.identify(ctx, c); err != nil {
		return "", err
	}
	near, foreign, err := r.thread(ctx, c.message)
	if err != nil {
		return "", err
	}
	var own, list string // what its trigger names
	if len(c.triggers) > 0 {
		own, list = c.triggers[0].Trigger.Ticket, c.triggers[0].Trigger.List
	}
	// In a run's thread, a link after a word that steers is part of what is said.
	link, rest := r.chat.links.cut(c.body)
	if c.bare() && list != "" { // It is ordinary talk, in which a link is no address.
		link, near = "", ""
	}
	if link != "" && own == "" && (near == "" || !c.word.Steers()) {
		near, foreign = link, false
		r.parser.parse(c, rest)
	}
	switch {
	case c.ticket != "":
		return c.ticket, nil
	case foreign && !c.named && len(c.triggers) == 0:
		return "", errNotOurs
	case c.word.Name == "" && !r.parser.starts(c) && (near == "" || near == link):
		return "", r.unknown(c, link)
	}
	switch err := r.admit(c); {
	case err != nil:
		return "", err
	case own != "":
		return own, nil
	case near != "" || list != "":
		return near, nil
	case c.word.Steers():
		return r.only(ctx, c)
	case c.word.Overview != host.NoOverview:
		return "", r.overview(ctx, c)
	case len(c.triggers) == 0 && r.chat.bus != nil && !c.named:
		return "", errNotOurs
	}
	return "", run.Refusef("%s needs a ticket. Write it again with the ticket's link.", c.typed())
}

// identify finds out who has written a command, as far as Teams knows.
func (r router) identify(ctx context.Context, c *command) error {
	if c.agent.From != "" {
		c.by = r.people.Agent(c.agent.From)
		return nil
	}
	author, err := r.chat.account.Author(ctx, r.chat.in, c.message)
	c.by = run.Person{ID: visitorPrefix + author.ID, Name: author.Name, Email: author.Email, Role: run.Unknown}
	c.by.Chat = r.chat.name
	return err
}

// admit returns why a command is not to be carried out, wherever it would go.
func (r router) admit(c *command) error {
	var names []string
	for _, t := range c.triggers {
		names = append(names, t.Name())
	}
	switch names = slices.Compact(names); {
	case c.message.Edited:
		return run.Refusef("This message was edited, so docket has not acted on it. Write it again as a new one.")
	case r.chat.clock.clickup().Sub(c.at) > r.cfg.CommandMaxAge:
		return run.Refusef("%s from %s is too late, so docket has not run it. Write it again if it still applies.",
			c.typed(), c.at.In(r.cfg.Timezone).Format("Mon 2 Jan 15:04 MST"))
	case len(names) > 1:
		return run.Refusef("%s could mean the playbook %s. Write %s, the one that you want, and a ticket's link.",
			c.typed(), strict.Or(names), c.words.Prefix+host.ByName)
	case c.agent.From != "":
		return admitTask(r.chat.bus, c.agent)
	}
	return nil
}

// unknown answers a word that docket does not know, if it is close to one that would do something.
// Link is that of a ticket, if one has been taken out of its arguments.
func (r router) unknown(c *command, link string) error {
	var words []string
	for _, t := range r.parser.triggers() {
		words = append(words, t.Trigger.Word)
	}
	cards := r.board.cards()
	for _, w := range host.Words() {
		if slices.ContainsFunc(cards, func(l listedCard) bool { return l.takes(w) }) {
			words = append(words, w.Name)
		}
	}
	switch near, ok := strict.Nearest(c.words.Word, words); {
	case c.named:
		return run.Refusef("%s does not take that. %s", r.chat.bus.Config.Name, r.offer(nil))
	case !ok || near == c.words.Word || c.message.Edited || r.chat.bus != nil:
		return errNotOurs
	default:
		meant := strings.TrimSpace(c.words.Prefix + near + c.words.Tail() + " " + link)
		return run.Refusef("There is no %s. Did you mean %s", c.typed(), run.EndHint(meant, "?"))
	}
}

// thread returns the ticket of the run in whose thread a message stands, or whose
// post it quotes. Foreign says that it replies to another docket.
func (r router) thread(ctx context.Context, m teams.Message) (ticket string, foreign bool, err error) {
	parent := r.chat.parentOf(m)
	if parent == "" {
		return "", false, nil
	}
	for _, l := range r.board.cards() {
		switch c := l.card; {
		case parent != c.Origin && parent != c.Message && parent != c.Thread && !c.Invited(parent):
		case ticket != "" && ticket != l.ticket:
			return "", false, nil
		default:
			ticket = l.ticket
		}
	}
	if ticket != "" {
		return ticket, false, nil
	}
	quoted, err := r.chat.account.Client.Message(ctx, r.chat.in, "", parent)
	if err != nil && !errors.Is(err, teams.ErrNoAccess) {
		return "", false, err
	}
	if _, posted := account.FooterOf(quoted); !posted {
		link, _ := r.chat.links.cut(quoted.Body)
		return link, false, nil
	}
	// The posts of a run without a card name no ticket.
	if l, _, err := r.runOf(ctx, quoted); l.card.Hidden || err != nil {
		return l.ticket, false, err
	}
	// A post's own ticket is in its last lines, after any that its text mentions.
	link, _ := r.chat.links.cut(quoted.Body[max(len(quoted.Body)-2, 0):])
	if r.chat.bus == nil || r.board.hasRuns(idOf(link)) {
		return idOf(link), false, nil
	}
	return "", true, nil
}

// only returns the one ticket whose run a control word can mean, when nothing in
// its message says. It asks rather than guesses.
func (r router) only(ctx context.Context, c *command) (string, error) {
	_ = r.board.catchUp(ctx, patience, func(listedCard) bool { return true }) // what is not read stays unsure
	cards := meantBy(c, r.board.cards())
	var chosen listedCard
	var choices []string
	for _, l := range cards {
		if l.takes(c.word) {
			chosen = l
		}
		if l.takes(c.word) || l.unsure {
			choices = append(choices, l.line(r.chat.links))
		}
	}
	// Whoever was too slow for one question must not answer the other.
	rival := slices.ContainsFunc(cards, func(l listedCard) bool {
		settled := l.card.Closed.After(chosen.card.Put) && c.message.Created.Sub(l.card.Closed) < afterglow
		settled = settled && chosen.ticket != ""
		return l.ticket != chosen.ticket && (l.takes(c.word) || l.unsure || c.word.Answers && settled)
	})
	// A command that is under way may give a run that takes the word, but no question that was shown.
	rival = rival || !c.word.Answers && r.queues.any(func(o *command, queue string) bool {
		return queue != chosen.ticket && o.word.Overview == host.NoOverview && c.at.Sub(o.at) < afterglow
	})
	shared := r.chat.bus != nil && !c.named // every docket on the bus would take it for its own
	switch elsewhere := c.message.Root != "" || len(c.message.Quotes) > 0; {
	case chosen.ticket == "" && shared:
		return "", errNotOurs
	case chosen.ticket == "" && !rival:
		return "", run.Refusef("No run in this chat takes %s now. "+
			"For another, write it again with the link of its ticket.", c.typed())
	case rival || shared || elsewhere:
		return "", run.Refusef("Which run do you mean? "+
			"Write %s again as a reply to its card, or with the link of its ticket.\n%s",
			c.typed(), strings.Join(choices, "\n"))
	}
	return chosen.ticket, nil
}

// meantBy returns the cards of the playbook that a control word names, or else all.
func meantBy(c *command, cards []listedCard) []listedCard {
	args := c.words.Args
	other := func(l listedCard) bool { return !strings.EqualFold(l.run.Playbook.Name, args[0].Value) }
	if len(args) > 0 && args[0].Key == "" && !c.word.Value {
		if named := slices.DeleteFunc(slices.Clone(cards), other); len(named) > 0 {
			return named
		}
	}
	return cards
}

// overview answers a word that is about the chat as a whole.
func (r router) overview(ctx context.Context, c *command) error {
	err := retry.Background.Do(ctx, statebus.Passing, func() error { return c.recognise(ctx, r.people) })
	if err != nil {
		return err
	}
	if !c.by.In(nil) && len(r.parser.offers(&c.by)) == 0 {
		return run.Refusef("Only members of the ClickUp workspace, "+
			"and whoever a playbook allows by name, may use %s.", c.typed())
	}
	answer, open := "No run that this chat shows is open.", ""
	for _, l := range r.board.cards() {
		if l.visible() && !l.run.State.Ended() {
			open += "\n" + l.line(r.chat.links)
			answer = "The open runs that this chat shows:" + open
		}
	}
	if c.word.Overview == host.OfPlaybooks {
		answer = r.offer(&c.by) + "\nAll control words work here as on a ticket: " +
			"reply to a run's card, or add the ticket's link, as in " + c.typed() + " LINK."
		if r.parser.offered().Refused > 0 { // its word gets no answer here, like another bot's
			answer += "\nIf one is missing: a playbook file has faults, which docket's home ticket and log list."
		}
	}
	c.answer.Text = clickup.Text(answer)
	return nil
}

func (r router) offer(who *run.Person) string {
	if lines := r.parser.offers(who); len(lines) > 0 {
		return "You can start:\n" + strings.Join(lines, "\n")
	}
	return "There is no playbook that you can start in this chat."
}
