// Package ticketop performs the effects of ticket steps.
//
// ClickUp has no idempotency keys, so every operation is a write and a look that
// tells whether the write has happened. The look is the operation's probe after
// a crash, and it is what comes next when a write's outcome is unknown: wait for
// reads to settle, look, and only then write again. That goes for harmless
// writes too, or one that lands late could undo the next step.
//
// Requests are scarce, so an operation starts from the ticket as it was last
// seen and from the statuses last loaded. Only when those lead nowhere does it
// read them again, and only a read that has had time to settle can fail it.
package ticketop

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"docket/clickup"
	"docket/playbooks/run"
	"docket/statebus"
)

// Lists knows lists and their statuses.
type Lists interface {
	// Get returns any list, perhaps as it was some time ago.
	Get(ctx context.Context, id string) (clickup.List, error)
	// Reload returns a list as it is now.
	Reload(ctx context.Context, id string) (clickup.List, error)
	// Watched returns the lists that steps can call by their names.
	Watched() []clickup.List
}

// Notes writes signed comments, and rides out transient errors itself.
type Notes interface {
	Post(ctx context.Context, ticket string, e run.Effect, body clickup.Body) error
	Posted(ctx context.Context, ticket string, e run.Effect) (bool, error)
}

// Chains is told of the changes that effects make, since those may start other runs.
// An error of Editing or Creating means that the change must not be made.
type Chains interface {
	Editing(ctx context.Context, e run.Effect, t clickup.Task) error
	Creating(ctx context.Context, e run.Effect, marker, list string) error
	Changed(e run.Effect, t clickup.Task)
	Ended(e run.Effect)
}

// Performer performs [run.TicketOp] effects. It keeps no state, and needs all of its fields.
type Performer struct {
	Client  *clickup.Client
	Lists   Lists
	People  func(names []string) []run.Person // expands mail addresses, ids and groups
	Convert func(clickup.Task) run.Ticket
	Person  func(clickup.User) run.Person
	Decode  func(ticket string, c clickup.Comment) statebus.Entry
	Account string // the id of docket's own user
	Notes   Notes
	Chains  Chains
	Dues    Dues
	Runs    func(ctx context.Context, who run.Person, except string) ([]run.Standing, error)
	Changed func(clickup.Task) // is shown a ticket that an operation changed or created
	Settle  time.Duration      // how long a write may take to show in every read
	HomeTag string             // marks the ticket with docket's own state

	Calendar clickup.Calendar // by which dates are written

	// Until, if set, is for a run that looks back. Its reads find no comment, attachment or
	// ticket that was made from then on, and no search finds its own ticket.
	Until time.Time
}

// On returns the performer for a run whose ticket was last seen as t.
//
// It outlasts any outage, whatever an effect's Timeout says. Its Probe believes
// what it reads, so the host calls it no sooner than Settle after the interruption.
func (p *Performer) On(t clickup.Task) run.Performer { return bound{p, t} }

type bound struct {
	performer *Performer
	own       clickup.Task
}

// operation is one effect being performed or probed.
type operation struct {
	*Performer
	effect run.Effect
	own    clickup.Task

	task     clickup.Task    // the ticket acted on, as last read or written
	sent     run.JSON        // that ticket as ClickUp sent it, when it was last read
	doubts   int             // how often what was known has led nowhere
	reloaded map[string]bool // the lists read since the first doubt
	kept     bool            // the ticket is left closed
	log      strings.Builder
	output   any        // of a read
	yield    run.Yield  // the files that it has downloaded
	links    []run.Link // to the stored files that it attaches
}

func (b bound) start(e run.Effect) *operation {
	return &operation{Performer: b.performer, effect: e, own: b.own, task: b.own, reloaded: map[string]bool{}}
}

// Do implements [run.Performer].
func (b bound) Do(ctx context.Context, e run.Effect) run.Result {
	o, ctx := b.start(e), clickup.WithClass(ctx, clickup.Write)
	defer o.Chains.Ended(e)
	err := o.doubting(ctx, func() error {
		a, err := o.plan(ctx)
		if err != nil {
			return err
		}
		return a.do(ctx)
	})
	switch {
	case err == nil:
		return o.succeeded()
	case ctx.Err() != nil || errors.Is(err, errUnknownOutcome):
		return o.ended(run.Uncertain, err)
	}
	result := o.ended(run.Errored, err)
	if o.links != nil && errors.Is(err, clickup.ErrStorage) {
		result.FileFault = &run.FileFault{Kind: run.FilesMissing, Reason: clickup.ErrStorage.Error()}
	}
	return result
}

// Probe implements [run.Performer].
func (b bound) Probe(ctx context.Context, e run.Effect) run.Result {
	o := b.start(e)
	o.doubts++ // nothing from before the interruption counts
	a, err := o.plan(ctx)
	if err != nil {
		return o.ended(run.Uncertain, err)
	}
	switch done, err := a.done(ctx); {
	case err != nil:
		return o.ended(run.Uncertain, err)
	case done:
		return o.succeeded()
	}
	return o.ended(run.NotDone, nil)
}

// changed passes on the ticket as the operation has left it, before anything acts on that.
func (o *operation) changed() {
	o.Chains.Changed(o.effect, o.task)
	o.Changed(o.task)
}

// tooNew reports whether a read must leave out what was made at the given time.
func (p *Performer) tooNew(made time.Time) bool { return !p.Until.IsZero() && !made.Before(p.Until) }

// receipt is the output of a change.
type receipt struct {
	ID     string `json:"id"`
	URL    string `json:"url"`
	Status string `json:"status,omitempty"`
	Note   string `json:"note,omitempty"`

	Files []run.Link `json:"files,omitempty"`
}

// succeeded returns what was read, or else which ticket was changed.
func (o *operation) succeeded() run.Result {
	if o.output == nil {
		r := receipt{ID: o.task.ID, URL: o.task.URL, Files: o.links}
		if op := o.effect.Ticket; op.Status+op.Close != "" {
			r.Status = o.task.Status.Name
		}
		if o.kept {
			r.Note = run.KeptClosed
		}
		o.output = r
	}
	data, err := json.Marshal(o.output)
	if err != nil {
		return o.ended(run.Errored, err)
	}
	r := o.ended(run.Done, nil)
	r.Output, r.Yield = data, o.yield
	if op := o.effect.Ticket; op.Status+op.Close != "" || op.Create != nil {
		closed := o.task.Status.Type == clickup.StatusClosed
		r.Closure = run.Closure{Ticket: o.task.ID, Closed: closed && !o.kept, Kept: o.kept}
	}
	if o.effect.Watched {
		r.Ticket = new(o.Convert(o.task))
	}
	return r
}

func (o *operation) ended(outcome run.Outcome, err error) run.Result {
	r := run.Result{Key: o.effect.Key, Outcome: outcome, Log: o.log.String()}
	if err != nil {
		r.Error = err.Error()
	}
	return r
}
