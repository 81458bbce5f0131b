package ticketop

import (
	"context"

	"docket/clickup"
	"docket/playbooks/run"
	"docket/statebus"
)

// SignedNotes posts the comments of ticket steps. Each has a record, so it is never
// taken for a person's, and can be found by its step's key after a crash.
type SignedNotes struct{ Bus *statebus.Bus }

// Post posts the comment of an effect.
func (n SignedNotes) Post(ctx context.Context, ticket string, e run.Effect, body clickup.Body) error {
	d := statebus.Draft{Text: body, Record: statebus.Record{Effect: e.Key}}
	if text := e.Ticket.Command; text != "" {
		d.Record.Order = &statebus.Order{Playbook: e.Playbook.Name, Text: text}
		d.Record.Chain = e.Chain
		d.Text = clickup.Body{{Spans: []clickup.Span{{Text: "The playbook " + e.Playbook.Name + " says:"}}}}
		for _, line := range clickup.Text(text) {
			line.Kind = clickup.Quote
			d.Text = append(d.Text, line)
		}
	}
	_, err := n.Bus.Say(ctx, ticket, statebus.Slot{}, d)
	return err
}

// Posted reports whether the comment of an effect is there.
func (n SignedNotes) Posted(ctx context.Context, ticket string, e run.Effect) (bool, error) {
	_, found, err := n.Bus.Find(ctx, ticket, e.Started, func(r statebus.Record) bool { return r.Effect == e.Key })
	return found, err
}
