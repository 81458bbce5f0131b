package ticketop

import (
	"context"
	"errors"

	"docket/clickup"
	"docket/playbooks/run"
)

// requests returns the action for a change that brings its own requests. It leaves out
// those whose work shows already, since ClickUp may refuse to do a thing twice.
func (o *operation) requests(ctx context.Context, e run.TicketEdit) (action, error) {
	if err := o.refresh(ctx); err != nil {
		return nil, err
	}
	all, err := e.Requests(o.Convert(o.task), func(idOrURL string) (run.Ticket, error) {
		other, err := o.another(ctx, idOrURL)
		return o.Convert(other), err
	})
	if err != nil {
		return nil, err
	}
	var changes []change
	for _, r := range all {
		if r.Shows(o.sent) {
			continue
		}
		changes = append(changes, change{
			write: func(ctx context.Context) error {
				err := doubtful(o.Client.Send(ctx, r.Method, r.Path, r.Body))
				if _, refused := errors.AsType[doubt](err); refused {
					return doubtf("ClickUp refuses %s (%w); %s", r.What, err, r.Fix)
				}
				return err
			},
			shows: func(clickup.Task) bool { return r.Shows(o.sent) },
		})
	}
	return edit{o, changes}, nil
}
