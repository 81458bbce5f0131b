package ticketop

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"docket/clickup"
	"docket/daemon/internal/people"
	"docket/playbooks/run"
)

// action is what an operation comes to, once its names have been looked up.
type action interface {
	do(ctx context.Context) error
	// done reports whether it has happened.
	done(ctx context.Context) (bool, error)
}

// plan says which requests each row of the table in playbooks/internal/tickets comes to.
// It finds the ticket to act on first, unless the operation has none.
func (o *operation) plan(ctx context.Context) (action, error) {
	op := o.effect.Ticket
	switch {
	case op == nil:
		return nil, errors.New("this is no ticket effect")
	case o.claimsHome(op):
		return nil, fmt.Errorf("the tag %s marks docket's home ticket, so no step may add or remove it", o.HomeTag)
	case op.Create != nil:
		return &creation{o, *op.Create}, nil
	case op.Find != nil:
		return reading{o, func() (any, error) { return o.find(ctx, *op.Find) }}, nil
	case op.Runs != "":
		return reading{o, func() (any, error) { return o.runs(ctx, op.Runs) }}, nil
	}
	if err := o.target(ctx, op.ID); err != nil {
		return nil, err
	}
	if op.Status+op.Close != "" { // Somebody may have closed it since the last poll.
		if err := o.refresh(ctx); err != nil {
			return nil, err
		}
	}
	switch {
	case op.Get:
		return reading{o, func() (any, error) { return o.Convert(o.task), nil }}, nil
	case op.Comments != nil:
		return reading{o, func() (any, error) { return o.thread(ctx, *op.Comments) }}, nil
	case op.Download != nil:
		return reading{o, func() (any, error) { return o.download(ctx, *op.Download) }}, nil
	case op.Comment != "":
		return note{o, people.Markdown(op.Comment, op.Mentions, o.People)}, nil
	case op.Command != "":
		return note{o, clickup.Text(op.Command)}, nil
	case op.Attach != nil:
		return o.attach(op.Attach), nil
	case op.Status != "":
		return o.setStatus(ctx, op.Status)
	case op.Close != "":
		return o.close(ctx, clickup.StatusType(op.Close))
	case op.Move != "":
		return o.move(ctx, op.Move)
	case op.Tag != nil:
		return o.tag(op.Tag, true, o.Client.Tag), nil
	case op.Untag != nil:
		return o.tag(op.Untag, false, o.Client.Untag), nil
	case op.Field != nil:
		return o.setFields(ctx, op.Field)
	case op.Assign != nil:
		return o.assign(op.Assign, true, o.Client.Assign)
	case op.Unassign != nil:
		return o.assign(op.Unassign, false, o.Client.Unassign)
	case op.Details != nil:
		return o.setDetails(*op.Details)
	case op.Tick != nil:
		return o.check(op.Tick)
	case op.Edit != nil:
		return o.requests(ctx, op.Edit)
	}
	return nil, errors.New("the ticket step has nothing to do; its value may have come out empty")
}

// claimsHome reports whether an operation could change which ticket the next
// docket takes for its home, and so lose every open run.
func (o *operation) claimsHome(op *run.TicketOp) bool {
	tags := slices.Concat(op.Tag, op.Untag)
	if op.Create != nil {
		tags = op.Create.Tags
	}
	return slices.Contains(namesOf(tags, tagName), o.HomeTag)
}

// reading is an operation that changes nothing, and so has never happened.
type reading struct {
	*operation
	get func() (output any, _ error)
}

func (r reading) do(context.Context) (err error) {
	r.output, err = r.get()
	return err
}

func (reading) done(context.Context) (bool, error) { return false, nil }

// note is a comment or a command.
type note struct {
	*operation
	body clickup.Body
}

func (n note) do(ctx context.Context) error { return n.Notes.Post(ctx, n.task.ID, n.effect, n.body) }

func (n note) done(ctx context.Context) (bool, error) {
	return persist(ctx, func() (bool, error) { return n.Notes.Posted(ctx, n.task.ID, n.effect) })
}
