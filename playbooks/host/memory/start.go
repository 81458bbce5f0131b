package memory

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"docket/playbooks/host"
	"docket/playbooks/internal/tickets"
	"docket/playbooks/run"
)

// Start lets the given comment or event happen. If that is turned down, the error is
// a [run.Refusal].
func (h *Host) Start(ctx context.Context) error {
	e, typed := h.cause()
	h.happen(&e)
	if e.Type == run.OnCommented || e.Type == run.OnCommand && typed.Word != "" {
		h.write("", e.By, Comment{Text: e.Text})
	}
	p := firstRun{Playbook: h.playbook, given: h.given, id: fmt.Sprintf("local%x", h.now.UnixNano())}
	if e.Type == run.OnCommand && typed.Word == "" { // it is run by its name, whatever the ticket's list
		p.byName, typed = true, run.Command{Prefix: "!", Word: "run", Line: cmp.Or(e.Text, "!run "+p.Ref().Name)}
		if h.given.By+h.given.Event.By == "" { // Somebody who may is also in the chat.
			e.By.Chat = run.ChatGroup
		}
	}
	h.playbook = p
	defer func() {
		h.playbook = p.Playbook
		for _, r := range h.rules.Runs() {
			r.Book = p.Playbook
		}
	}()

	if e.Type.Typed() {
		c := h.command(typed, e.By)
		c.Chat = e.Chat
		if p.byName {
			manual := p.Manual()
			manual.Word, manual.Lists = typed.Word, nil
			c.Offers = []host.Offer{{Playbook: p, Trigger: manual}}
		} else if e.Type == run.OnChat {
			c.Offers = h.watching(e, AnyList)
		}
		return h.handle(ctx, c)
	}
	e.Lists, e.Offers = h.lists(h.Own().List), h.watching(e, h.Own().List)
	err := h.handle(ctx, e)
	switch name := p.Ref().Name; {
	case !errors.Is(err, host.ErrNotMatched):
		return err
	case len(e.Offers) == 0:
		return run.Refusef("No trigger of %s fires on this %s event.", name, e.Type)
	default: // the daemon would say nothing
		return run.Refusef("%s did not start: the when or allow of its trigger on line %d does not hold.",
			name, e.Offers[0].Trigger.Pos.Line)
	}
}

// firstRun is a playbook whose run gets what no command or event can give it.
type firstRun struct {
	Playbook
	given  Given
	id     string
	byName bool // nobody has typed anything
}

func (p firstRun) Start(c host.Cause, s run.Scene) (run.Run, error) {
	c.ID, c.DryRun = p.id, p.given.DryRun
	if p.given.Input != nil {
		c.Input, _ = json.Marshal(p.given.Input) // it was read as JSON's types
	}
	if p.byName {
		c.Command = run.Command{}
	}
	return p.Playbook.Start(c, s)
}

// cause returns the given event, and the command if it is one.
func (h *Host) cause() (host.Event, run.Command) {
	g, given := h.given, h.given.Event
	e := run.Event{
		Type: cmp.Or(given.Type, run.OnCommand), At: h.now.UTC(), Text: cmp.Or(g.Comment, given.Text),
		From: given.From, FromList: given.FromList, Fields: given.Fields, Tag: given.Tag,
	}
	if task, ok := strings.CutPrefix(e.Text, "@"); ok && e.Type == run.OnChat {
		if _, isCommand := h.options.Parse(e.Text); !isCommand { // it is for an agent by name
			e.Text = "!" + task
		}
	}
	typed, isCommand := h.options.Parse(e.Text)
	if e.Type == run.OnChat && !isCommand {
		words, _ := h.options.Parse("!" + e.Text)
		if slices.ContainsFunc(h.playbook.Triggers(), func(t host.Trigger) bool { return t.Bare && t.Word == words.Word }) {
			typed, typed.Prefix = words, ""
		}
	}
	if e.Type == run.OnCommand && !isCommand && g.Comment != "" {
		e.Type = run.OnCommented
	}
	if e.Type.Typed() || e.Type == run.OnCommented || e.Type == run.OnCreated {
		e.By = h.people.find(cmp.Or(g.By, given.By))
	}
	if e.Type == run.OnChat {
		typed.Line, _, _ = strings.Cut(given.Text, "\n")
		e.Text, e.Chat = typed.Line, run.Origin{Name: given.In, Message: "1"}
		for _, t := range h.playbook.Triggers() {
			if t.Word == typed.Word && len(t.In) > 0 {
				e.Chat.Name = cmp.Or(e.Chat.Name, t.In[0])
			}
		}
		e.By = h.people.inChat(e.By, e.Chat)
	}
	return host.Event{Event: e, Word: typed.Word}, typed
}

// placed returns g with the ticket that a schedule or a chat would bring, as far as g
// does not describe another.
func (h *Host) placed(g Given) Given {
	e, _ := h.cause()
	offers := h.watching(e, AnyList)
	if len(offers) == 0 {
		return g
	}
	t := offers[0].Trigger
	g.Ticket.ID = cmp.Or(g.Ticket.ID, t.Ticket)
	if t.List != "" {
		g.Ticket.List = cmp.Or(g.Ticket.List, List{Name: t.List})
		g.Ticket.Title = cmp.Or(g.Ticket.Title, h.playbook.TitleFor(t, e.Event))
	}
	return g
}

// happen changes the ticket as an event says, and completes the event from it.
func (h *Host) happen(e *host.Event) {
	switch own, g := h.tickets[0], h.given; e.Type {
	case run.OnMoved:
		h.apply(Ticket{Status: g.Event.To, StatusType: g.Ticket.statusType(), List: List{ID: g.Event.ToList}})
		e.To, e.ToList = own.Status, own.List.Name
		e.Left = host.Position{List: run.List{Name: e.FromList}, Status: e.From, StatusType: TypeOf(e.From)}
		e.Reached = host.Position{List: own.List, Status: own.Status, StatusType: own.StatusType}
	case run.OnUpdated:
		own.Tags = tickets.Tagged(own.Tags, e.Tag)
	case run.OnCreated:
		if g.Ticket.Creator == "" {
			own.Creator = e.By
		}
		e.By = own.Creator
	}
}

// watching returns the playbook's triggers that watch for an event in a list.
func (h *Host) watching(e host.Event, list run.List) []host.Offer {
	e.Lists = h.lists(list)
	return slices.DeleteFunc(host.Offers(h.playbook), func(o host.Offer) bool { return !o.Trigger.Match(e) })
}

// lists returns the watched lists that a ticket in the given one is in. One for which
// no list is given is in all that the playbook's triggers name.
func (h *Host) lists(own run.List) []run.List {
	lists := []run.List{own}
	for _, t := range h.playbook.Triggers() {
		if own == AnyList && len(t.Lists) > 0 {
			lists = append(lists, run.List{ID: t.Lists[0], Name: t.Lists[0]})
		}
	}
	return lists
}
