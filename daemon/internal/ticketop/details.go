package ticketop

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"docket/clickup"
	"docket/playbooks/run"
)

func (o *operation) setDetails(d run.Details) (action, error) {
	if slices.Contains(o.task.Tags, o.HomeTag) {
		return nil, fmt.Errorf("ticket %s is docket's home, so no step may edit it", o.task.ID)
	}
	details := clickup.Details{Name: d.Title, Description: d.Description, Priority: d.Priority, Due: d.Due, Calendar: o.Calendar}
	request := func(ctx context.Context) (clickup.Task, error) { return o.Client.SetDetails(ctx, o.task.ID, details) }
	return o.update(request, details.ShownBy), nil
}

// check looks for every item before the first is ticked off.
func (o *operation) check(names []string) (action, error) {
	var changes []change
	for _, name := range names {
		fitting := clickup.Fitting(o.task.Items(), name)
		if err := clickup.Ambiguous("checklist items", name, fitting); err != nil {
			return nil, doubt{err}
		} else if len(fitting) == 0 {
			known := namesOf(o.task.Items(), func(i clickup.Item) string { return i.Name })
			return nil, doubtf("the ticket has no checklist item %q; its items are %s", name, quoted(known))
		}
		item := fitting[0]
		changes = append(changes, change{
			write: func(ctx context.Context) error {
				err := o.Client.Check(ctx, item)
				if errors.Is(err, clickup.ErrNotFound) {
					return doubtf("the checklist item %q has been deleted", item.Name)
				}
				return err
			},
			shows: func(t clickup.Task) bool {
				return slices.ContainsFunc(t.Items(), func(i clickup.Item) bool { return i.ID == item.ID && i.Checked })
			},
		})
	}
	return edit{o, changes}, nil
}

// relation is a way in which a ticket is tied to others.
type relation struct {
	write func(c *clickup.Client, ctx context.Context, id, other string) error
	ends  func(clickup.Task) []string
	fix   string // what to look for if ClickUp refuses
}

var (
	links  = relation{(*clickup.Client).Link, func(t clickup.Task) []string { return t.Links }, "see whether docket's account may edit both"}
	blocks = relation{(*clickup.Client).Block, func(t clickup.Task) []string { return t.BlockedBy },
		"see whether that one waits on this one already"}
)

// relate reads each of the others first, for ClickUp's own id and to stay in the workspace.
// It leaves out the ties that are there, since ClickUp may refuse to make one twice.
func (o *operation) relate(ctx context.Context, r relation, others []string) (action, error) {
	if err := o.refresh(ctx); err != nil {
		return nil, err
	}
	var changes []change
	tied := slices.Clone(r.ends(o.task))
	for _, name := range others {
		other, err := o.another(ctx, name)
		switch {
		case err != nil:
			return nil, err
		case other.ID == o.task.ID:
			return nil, fmt.Errorf("ticket %s cannot be tied to itself; name another", other.ID)
		case slices.Contains(tied, other.ID):
			continue
		}
		tied = append(tied, other.ID)
		changes = append(changes, change{
			write: func(ctx context.Context) error {
				err := doubtful(r.write(o.Client, ctx, o.task.ID, other.ID))
				if _, refused := errors.AsType[doubt](err); refused {
					return doubtf("ClickUp refuses the tie to ticket %s (%w); %s", other.ID, err, r.fix)
				}
				return err
			},
			shows: func(t clickup.Task) bool { return slices.Contains(r.ends(t), other.ID) },
		})
	}
	return edit{o, changes}, nil
}

// another reads a ticket that is not the one acted on.
func (o *operation) another(ctx context.Context, idOrURL string) (clickup.Task, error) {
	defer func(actedOn clickup.Task) { o.task = actedOn }(o.task)
	o.task = o.own
	err := o.target(ctx, idOrURL)
	return o.task, err
}
