package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/daemon/internal/home"
	"docket/daemon/internal/ticketop"
	"docket/daemon/internal/watch"
	"docket/playbooks/host"
	"docket/playbooks/run"
	"docket/statebus"
)

// effect is an effect that is being performed.
type effect struct {
	cancel   context.CancelCauseFunc
	done     chan struct{}
	detached atomic.Bool // it would go on without this process
}

// launch performs an effect beside the worker, and mails it the result.
func (w *worker) launch(ctx context.Context, l *live, e run.Effect) {
	if !w.Home.Held() {
		w.Depose(fmt.Errorf("%w: it ran out", home.ErrDeposed))
		return
	}
	l.stop(e.Key)
	ctx, cancel := context.WithCancelCause(ctx)
	running := &effect{cancel: cancel, done: make(chan struct{})}
	if l.effects == nil {
		l.effects = map[string]*effect{}
	}
	l.effects[e.Key] = running

	performers := host.Performers{Local: w.Performer, Tickets: w.TicketOps().On(w.task)}
	if w.Chats != nil {
		performers.Chats = w.Chats.Performer(w.id, l.Run)
	}
	if e.Ticket != nil {
		ctx = clickup.WithClass(ctx, clickup.Write)
	}
	if host.Tells(e) {
		e.Tell = w.follow(e.Run, running)
	}
	verb := "step"
	if e.Probe {
		verb = "probe"
	}
	log := w.logOf(l).With(zap.String("step", e.Step))
	w.wg.Go(func() {
		defer close(running.done)
		log.Info(verb + " started")
		began := time.Now()
		res := performers.Perform(ctx, e)
		w.Purse.Settle(e.Key, res.Used)
		w.Monitor.Used(e.Playbook.Name, res.Used)
		if ctx.Err() != nil {
			log.Info(verb + " stopped")
			return
		}
		log.Info(verb+" ended", zap.Duration("took", time.Since(began)), zap.Bool("done", res.Outcome == run.Done))
		w.send(w.id, mail{results: []result{{e.Run, res}}})
	})
}

// stop ends an effect, waits until it is gone, and reports whether there was one.
func (l *live) stop(key string) bool {
	e, ok := l.effects[key]
	if ok {
		e.cancel(run.ErrCalledOff)
		<-e.done
		delete(l.effects, key)
	}
	return ok
}

// stopAll stops the effects as a shutdown would, so those that last go on.
func (l *live) stopAll() {
	for _, e := range l.effects {
		e.cancel(nil)
	}
	for key := range l.effects {
		l.stop(key)
	}
}

// TicketOps returns the performer of effects on tickets. What it changes is looked
// at straight away, so that a status which is set and set again is still a move.
func (p *Pool) TicketOps() *ticketop.Performer {
	return &ticketop.Performer{
		Client: p.Client, Lists: p.Scope, People: p.People.Named, Convert: p.view, Settle: p.Config.ClickUp.Settle,
		Notes: notes{p.Home.Bus},
		Runs:  p.standings, HomeTag: home.Tag,
		Changed: func(t clickup.Task) { p.Offer(p.row(t)) },
	}
}

// row returns a ticket that was read by its id as a row.
func (p *Pool) row(t clickup.Task) watch.Row {
	return watch.Row{Task: t, Read: p.Client.Now(), Fresh: true}
}

// notes posts the comments of ticket steps. Each has a record, so it is never
// taken for a person's, and can be found by its step's key after a crash.
type notes struct{ bus *statebus.Bus }

func (n notes) Post(ctx context.Context, ticket string, e run.Effect, body clickup.Body) error {
	d := statebus.Draft{Text: body, Record: statebus.Record{Effect: e.Key}}
	if text := e.Ticket.Command; text != "" {
		d.Record.Order = &statebus.Order{Playbook: e.Playbook.Name, Text: text}
		d.Text = clickup.Body{{Spans: []clickup.Span{{Text: "The playbook " + e.Playbook.Name + " says:"}}}}
		for _, line := range clickup.Text(text) {
			line.Kind = clickup.Quote
			d.Text = append(d.Text, line)
		}
	}
	_, err := n.bus.Say(ctx, ticket, statebus.Slot{}, d)
	return err
}

func (n notes) Posted(ctx context.Context, ticket string, e run.Effect) (bool, error) {
	_, found, err := n.bus.Find(ctx, ticket, e.Started, func(r statebus.Record) bool { return r.Effect == e.Key })
	return found, err
}

// view returns a ticket as playbooks see it.
func (p *Pool) view(t clickup.Task) run.Ticket {
	v := run.Ticket{
		ID: t.ID, URL: t.URL, Title: t.Name, Description: t.Description, Parent: t.Parent, Priority: t.Priority,
		Status: t.Status.Name, StatusType: string(t.Status.Type), Closed: t.Status.Type == clickup.StatusClosed,
		List: run.List{ID: t.List.ID, Name: t.List.Name}, Creator: p.People.Person(t.Creator),
		Tags: append([]string{}, t.Tags...), Assignees: []run.Person{}, Fields: map[string]run.JSON{},
		Created: t.Created.UTC(), Updated: t.Updated.UTC(),
	}
	for _, u := range t.Assignees {
		v.Assignees = append(v.Assignees, p.People.Person(u))
	}
	for _, f := range t.Fields {
		// Two fields can share a name, and then the one with a value is meant.
		if f.Value != nil {
			v.Fields[f.Name] = f.Value
		} else if v.Fields[f.Name] == nil {
			v.Fields[f.Name] = json.RawMessage("null")
		}
	}
	return v
}
