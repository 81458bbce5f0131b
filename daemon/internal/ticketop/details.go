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
