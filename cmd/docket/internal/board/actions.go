package board

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"docket/teams/teamssim"
)

// request is what the page sends with an action. Each uses some of the fields.
type request struct {
	As     string `json:"as"` // a person's name
	Ticket string `json:"ticket"`
	List   string `json:"list"`
	Chat   string `json:"chat"`
	Parent string `json:"parent"` // the comment or message that is answered
	Name   string `json:"name"`   // of a ticket, status, tag or field
	Text   string `json:"text"`
}

// An action is something that a person does in ClickUp or Teams. It returns the
// id of what it created, if anything.
type action func(w *world, p person, r request) (id string, err error)

var actions = map[string]action{
	"create":  (*world).create,
	"comment": (*world).comment,
	"say":     (*world).say,
	"drag":    edit(func(p person, r request) { p.clickup.Drag(r.Ticket, r.Name) }),
	"move":    edit(func(p person, r request) { p.clickup.Move(r.Ticket, r.List) }),
	"tag":     edit(func(p person, r request) { p.clickup.Tag(r.Ticket, r.Name) }),
	"untag":   edit(func(p person, r request) { p.clickup.Untag(r.Ticket, r.Name) }),
	"assign":  (*world).assign,
	"field": edit(func(p person, r request) {
		if r.Text == "" {
			p.clickup.SetField(r.Ticket, r.Name, nil)
		} else {
			p.clickup.SetField(r.Ticket, r.Name, r.Text)
		}
	}),
}

// edit makes an action of a change that only the simulator can refuse.
func edit(do func(person, request)) action {
	return func(_ *world, p person, r request) (string, error) {
		if r.Name == "" && r.List == "" {
			return "", errors.New("the name is empty")
		}
		do(p, r)
		return "", nil
	}
}

func (w *world) act(do action, r request) (string, error) {
	p, ok := w.person(r.As)
	if !ok {
		return "", fmt.Errorf("nobody here is called %q", r.As)
	}
	var refusal error
	p.clickup = p.clickup.Or(func(err error) { refusal = fmt.Errorf("ClickUp refuses that (%w)", errors.Unwrap(err)) })
	r.Name = strings.TrimSpace(r.Name)
	id, err := do(w, p, r)
	return id, errors.Join(err, refusal)
}

var errBlank = errors.New("there is nothing to send")

func (w *world) create(p person, r request) (string, error) {
	if r.Name == "" {
		return "", errors.New("a ticket needs a title")
	}
	return p.clickup.Create(ticketIn(r.List, r.Name, r.Text)), nil
}

func (w *world) assign(p person, r request) (string, error) {
	whom, ok := w.person(r.Name)
	if !ok {
		return "", fmt.Errorf("nobody here is called %q", r.Name)
	}
	p.clickup.Assign(r.Ticket, whom.clickup.ID)
	return "", nil
}

func (w *world) comment(p person, r request) (string, error) {
	switch {
	case strings.TrimSpace(r.Text) == "":
		return "", errBlank
	case r.Parent != "":
		return p.clickup.Reply(r.Parent, r.Text), nil
	}
	return p.clickup.Comment(r.Ticket, r.Text), nil
}

func (w *world) say(p person, r request) (string, error) {
	c, ok := w.chat(r.Chat, p.Name)
	switch {
	case !ok:
		return "", fmt.Errorf("there is no chat called %q", r.Chat)
	case p.Guest:
		return "", fmt.Errorf("%s is a guest in ClickUp, and has no account in Teams", p.Name)
	case strings.TrimSpace(r.Text) == "":
		return "", errBlank
	case r.Parent != "" && !slices.ContainsFunc(w.teams.Messages(c.Conversation), func(m teamssim.Message) bool { return m.ID == r.Parent }):
		return "", errors.New("the message to answer is gone")
	}
	return p.teams.Reply(c.Conversation, r.Parent, r.Text), nil
}
