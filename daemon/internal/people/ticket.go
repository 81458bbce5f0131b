package people

import (
	"bytes"

	"docket/clickup"
	"docket/playbooks/run"
)

// Ticket returns a ticket as playbooks see it, with the people on it.
func (d *Directory) Ticket(t clickup.Task) run.Ticket {
	v := run.Ticket{
		ID: t.ID, URL: t.URL, Title: t.Name, Description: t.Words(), Parent: t.Parent, Priority: t.Priority,
		Status: t.Status.Name, StatusType: string(t.Status.Type), Closed: t.Status.Type == clickup.StatusClosed,
		List: run.List{ID: t.List.ID, Name: t.List.Name}, Creator: d.Person(t.Creator),
		Tags: append([]string{}, t.Tags...), Assignees: []run.Person{}, Fields: d.fields(t.Fields),
		Created: t.Created.UTC(), Updated: t.Updated.UTC(),
		CustomID: t.CustomID, Start: d.Calendar.Local(t.Start), Due: d.Calendar.Local(t.Due),
		Checklists: checklists(t.Checklists), BlockedBy: append([]string{}, t.BlockedBy...),
	}
	for _, u := range t.Assignees {
		v.Assignees = append(v.Assignees, d.Person(u))
	}
	return v
}

func checklists(lists []clickup.Checklist) []run.Checklist {
	all := []run.Checklist{}
	for _, l := range lists {
		items := []run.ChecklistItem{}
		for _, item := range l.Items {
			items = append(items, run.ChecklistItem{ID: item.ID, Name: item.Name, Checked: item.Checked})
		}
		all = append(all, run.Checklist{ID: l.ID, Name: l.Name, Items: items})
	}
	return all
}

// fields returns the values of fields by their names. Fields that share a name each go
// by their [clickup.Label], and by that name only if at most one value is among them.
func (d *Directory) fields(fields []clickup.Field) map[string]run.JSON {
	byName, values := map[string][]clickup.Field{}, map[string]run.JSON{}
	for _, f := range fields {
		byName[f.Name] = append(byName[f.Name], f.In(d.Calendar))
	}
	for name, namesakes := range byName {
		agreed := true
		values[name] = unset
		for _, f := range namesakes {
			value := unset
			if f.Value != nil {
				agreed = agreed && (bytes.Equal(values[name], unset) || bytes.Equal(values[name], f.Value))
				value, values[name] = f.Value, f.Value
			}
			if len(namesakes) > 1 {
				values[clickup.Label(f)] = value
			}
		}
		if !agreed {
			delete(values, name)
		}
	}
	return values
}

var unset = run.JSON("null")
