package chat

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"docket/clickup"
	"docket/daemon/internal/catalog"
	"docket/internal/retry"
	"docket/internal/text"
	"docket/playbooks"
	"docket/playbooks/run"
	"docket/statebus"
)

// maxTitle is how long the title of a new ticket may be, in bytes.
const maxTitle = 200

// ticket returns the id of the ticket that route has named, or creates one.
func (r *room) ticket(ctx context.Context, o *order, name string) (string, error) {
	id := idOf(name)
	switch {
	case name == "":
		return r.create(ctx, o)
	case id == r.routed(o.message), id == r.Home.Task.ID, len(r.Home.Entry(id).Runs) > 0:
		return id, nil
	}
	ctx = clickup.WithClass(ctx, clickup.Answer)
	read := func() (clickup.Task, error) { return r.Client.Task(ctx, id) }
	t, err := retry.Get(ctx, retry.Background, statebus.LogPassing(r.log), read)
	// A stale read may not know a ticket that was made just before the message.
	if errors.Is(err, clickup.ErrNotFound) && retry.Sleep(ctx, o.At.Add(r.voice.Settle).Sub(r.Client.Now())) == nil {
		t, err = retry.Get(ctx, retry.Background, statebus.LogPassing(r.log), read)
	}
	own := len(o.Triggers) > 0 && o.Triggers[0].Trigger.Ticket != ""
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err == nil && (own || len(r.Scope.Of(t)) > 0 || len(r.Home.Entry(t.ID).Runs) > 0):
		return t.ID, nil
	case r.isBus() && !o.named && len(o.Triggers) == 0:
		return "", errNotOurs
	}
	return "", refuse("docket watches no ticket %s. Check the link, and that the ticket is in one of docket's lists.", name)
}

// create makes the ticket of an order, unless that has been done, or the order
// would not start a run on it.
func (r *room) create(ctx context.Context, o *order) (string, error) {
	t, ticket, err := r.draft(o)
	if err != nil {
		return "", err
	}
	e := run.Effect{Run: r.Home.Task.ID, Key: o.ID, Started: o.At, Ticket: &run.TicketOp{Create: &ticket}}
	performer := r.TicketOps().On(clickup.Task{})
	res := run.Result{Outcome: run.NotDone}
	if r.tried[o.ID] || r.predates(o.message) {
		res = performer.Probe(ctx, e)
	}
	if res.Outcome == run.NotDone {
		if err := r.spend(o.By); err != nil {
			return "", err
		}
		r.tried[o.ID] = true
		res = performer.Do(ctx, e)
	}
	var created struct{ ID string }
	switch res.Outcome {
	case run.Done:
		err = json.Unmarshal(res.Output, &created)
	case run.Errored:
		err = refuse("docket could not create a ticket for %s: %s.", t.Name(), res.Error)
	default:
		return "", errors.New(res.Error)
	}
	delete(r.tried, o.ID)
	return created.ID, err
}

// draft returns the first of an order's triggers that would start a run, and its ticket.
func (r *room) draft(o *order) (catalog.Trigger, run.NewTicket, error) {
	var first error
	for _, t := range o.Triggers {
		if t.Trigger.List == "" {
			continue
		}
		event := o.Event(run.OnChat)
		ticket := run.NewTicket{List: t.Trigger.List, Title: text.Bytes.Head(r.Redact(t.Playbook.TitleFor(t.Trigger, event)), maxTitle)}
		list, _ := r.Scope.Find(t.Trigger.List)
		known, _ := r.Scope.Known(list)
		scene := run.Scene{
			Now: o.At, Secrets: r.Config.Secrets, Services: r.Config.Services, Redact: r.Redact,
			Ticket: run.Ticket{Title: ticket.Title, List: run.List{ID: known.ID, Name: known.Name}, Tags: []string{}, Assignees: []run.Person{}},
		}
		trial, err := t.Playbook.Start(playbooks.Cause{ID: o.ID, Number: 1, Trigger: t.Trigger, Event: event, Command: o.Command}, scene)
		if errors.Is(err, playbooks.ErrNotMatched) {
			err = refuse("Not started: the condition of %s does not hold. It is the trigger's \"when\" in the playbook %s.", o.typed(), t.Name())
		}
		if err == nil {
			ticket.Description = r.description(o, trial.Confidential)
			return t, ticket, nil
		} else if first == nil {
			first = err
		}
	}
	return catalog.Trigger{}, run.NewTicket{}, first
}

// description returns the Markdown that says where a ticket came from.
func (r *room) description(o *order, confidential bool) string {
	source := "From [a message in Teams](" + o.Origin.URL + "), in the chat " + r.name + "."
	if confidential {
		return source
	}
	said := text.Bytes.Head(r.Redact(o.By.String()+": "+o.Command.Line+"\n"+o.Command.Note), 8000)
	return source + "\n\n    " + strings.ReplaceAll(strings.TrimSpace(said), "\n", "\n    ") // as code, it stays text
}

// spend counts a new ticket against its author. A ticket's cap on runs cannot stop
// a loop that makes a ticket each time.
func (r *room) spend(by run.Person) error {
	recent := slices.DeleteFunc(r.created[by.ID], func(t time.Time) bool { return time.Since(t) >= time.Hour })
	if r.created[by.ID] = recent; len(recent) >= r.Config.MaxRunsPerHour && by.Role != run.Agent { // the bus has its own limit
		return refuse("Not started: you have had %d tickets created from this chat in an hour. Try again later, or raise maxRunsPerHour.", len(recent))
	}
	r.created[by.ID] = append(recent, time.Now())
	return nil
}
