package chat

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"docket/clickup"
	"docket/daemon/config"
	"docket/daemon/internal/catalog"
	"docket/daemon/internal/home"
	"docket/daemon/internal/scope"
	"docket/daemon/internal/ticketop"
	"docket/internal/retry"
	"docket/internal/text"
	"docket/playbooks"
	"docket/playbooks/run"
	"docket/statebus"
)

// maxTitle is how long the title of a new ticket may be, in bytes.
const maxTitle = 200

// finder finds or creates the tickets for a chat's commands. It is safe for concurrent use.
type finder struct {
	chat    *conversation
	home    interface{ Entry(string) home.Entry }
	clickup interface {
		Task(ctx context.Context, id string) (clickup.Task, error)
	}
	scope   *scope.Scope
	creator run.Performer
	cfg     func() *config.Config
	named   func(names []string) []run.Person

	mu      sync.Mutex
	created map[string][]time.Time // when each person had a ticket created, lately
}

// knows reports whether a ticket is docket's business without a look at it.
func (f *finder) knows(id string) bool {
	return id == string(f.chat.refs) || len(f.home.Entry(id).Runs) > 0
}

// find returns the id of the ticket that a command names, or creates one if it names none.
func (f *finder) find(ctx context.Context, c *command, id string) (string, error) {
	if id == "" {
		return f.create(ctx, c)
	}
	ctx = clickup.WithClass(ctx, clickup.Answer)
	t, err := f.clickup.Task(ctx, id)
	if errors.Is(err, clickup.ErrNotFound) { // a stale read may not know a ticket that was made just before
		_ = retry.Sleep(ctx, c.at.Add(f.cfg().ClickUp.Settle).Sub(f.chat.clock.clickup())) // the read looks at ctx
		t, err = f.clickup.Task(ctx, id)
	}
	own := len(c.triggers) > 0 && c.triggers[0].Trigger.Ticket != ""
	switch {
	case err == nil && (own || len(f.scope.Of(t)) > 0 || f.knows(t.ID)):
		return t.ID, nil
	case ctx.Err() != nil || statebus.Passing(err):
		return "", cmp.Or(ctx.Err(), err)
	case f.chat.bus != nil && !c.named && len(c.triggers) == 0:
		return "", errNotOurs
	}
	return "", run.Refusef("docket watches no ticket %s. "+
		"Check the link, and that the ticket is in one of docket's lists.", id)
}

// create makes the ticket of a command, unless that has been done, or the command
// would not start a run on it.
func (f *finder) create(ctx context.Context, c *command) (string, error) {
	t, ticket, err := f.draft(c)
	if err != nil {
		return "", err
	}
	e := run.Effect{Run: string(f.chat.refs), Key: c.id, Started: c.at, Chain: c.chain}
	e.Ticket = &run.TicketOp{Create: &ticket}
	var capped error
	id, err := ticketop.CreateOnce(ctx, f.creator, e, c.old, func() error {
		c.old, capped = true, f.count(c.by)
		return capped
	})
	if why, refused := errors.AsType[run.Refusal](err); refused && capped == nil {
		err = run.Refusef("docket could not create a ticket for %s: %s.", t.Name(), why)
	}
	return id, err
}

// draft returns the first of a command's triggers that would start a run, and its ticket.
func (f *finder) draft(c *command) (_ catalog.Trigger, _ run.NewTicket, first error) {
	event, redact := c.forHost().Event(run.OnChat).Event, f.chat.account.Redact
	for _, t := range c.triggers {
		if t.Trigger.List == "" {
			continue
		}
		title := text.Bytes.Head(redact(t.Playbook.TitleFor(t.Trigger, event)), maxTitle)
		id, _ := f.scope.Find(t.Trigger.List)
		list, _ := f.scope.Known(id)
		in := run.List{ID: id, Name: list.Name}
		view := run.Ticket{
			Title: title, List: in, Tags: []string{}, Assignees: []run.Person{},
			Checklists: []run.Checklist{}, BlockedBy: []string{},
		}
		scene := run.Scene{Now: c.at, Ticket: view, Secrets: f.cfg().Secrets, Services: f.cfg().Services, Redact: redact}
		scene.Named = f.named
		cause := playbooks.Cause{ID: c.id, Number: 1, Trigger: t.Trigger, Event: event, Command: c.words}
		trial, err := t.Playbook.Start(cause, scene)
		if errors.Is(err, playbooks.ErrNotMatched) {
			err = run.Refusef("Not started: the condition of %s does not hold. "+
				"It is the trigger's \"when\" in the playbook %s.", c.typed(), t.Name())
		}
		if err == nil {
			from := f.describe(c, trial.Confidential)
			return t, run.NewTicket{List: t.Trigger.List, Title: title, Description: from}, nil
		}
		first = cmp.Or(first, err)
	}
	return catalog.Trigger{}, run.NewTicket{}, first
}

// describe returns the Markdown that says where a ticket came from.
func (f *finder) describe(c *command, confidential bool) string {
	source := "From [a message in Teams](" + c.origin.URL + "), in the chat " + f.chat.name + "."
	if confidential {
		return source
	}
	said := text.Bytes.Head(f.chat.account.Redact(c.by.String()+": "+c.words.Line+"\n"+c.words.Note), 8000)
	return source + "\n\n    " + strings.ReplaceAll(strings.TrimSpace(said), "\n", "\n    ") // as code, it stays text
}

// count holds a new ticket against its author. A ticket's cap on runs cannot stop
// a loop that makes a ticket each time.
func (f *finder) count(by run.Person) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	recent := slices.DeleteFunc(f.created[by.ID], func(t time.Time) bool { return time.Since(t) >= time.Hour })
	f.created[by.ID] = recent
	if len(recent) >= f.cfg().MaxRunsPerHour && by.Role != run.Agent { // the bus has its own limit
		return run.Refusef("Not started: you have had %d tickets created from this chat in an hour. "+
			"Try again later, or raise maxRunsPerHour.", len(recent))
	}
	f.created[by.ID] = append(recent, time.Now())
	return nil
}
