package people

import (
	"encoding/json"

	"docket/clickup"
	"docket/playbooks/run"
)

// Ticket returns a ticket as playbooks see it, with the people on it.
func (d *Directory) Ticket(t clickup.Task) run.Ticket {
	v := run.Ticket{
		ID: t.ID, URL: t.URL, Title: t.Name, Description: t.Description, Parent: t.Parent, Priority: t.Priority,
		Status: t.Status.Name, StatusType: string(t.Status.Type), Closed: t.Status.Type == clickup.StatusClosed,
		List: run.List{ID: t.List.ID, Name: t.List.Name}, Creator: d.Person(t.Creator),
		Tags: append([]string{}, t.Tags...), Assignees: []run.Person{}, Fields: map[string]run.JSON{},
		Created: t.Created.UTC(), Updated: t.Updated.UTC(),
	}
	for _, u := range t.Assignees {
		v.Assignees = append(v.Assignees, d.Person(u))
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
