package clickupsim

import (
	"cmp"
	"slices"
	"strings"
)

// Checklist is a list of things to do on a task.
type Checklist struct {
	ID, Name string
	Items    []Item
}

// Item is a line of a checklist.
type Item struct {
	ID, Name string
	Resolved bool
}

// AddChecklist gives a task a checklist on which nothing is done yet.
func (p Person) AddChecklist(task, name string, items ...string) {
	p.editTask(task, "checklist", func(t *Task) {
		list := Checklist{t.ID + "-" + p.sim.uuid(), name, each(items, func(name string) Item {
			return Item{ID: p.sim.uuid(), Name: name}
		})}
		t.Checklists = append(slices.Clip(t.Checklists), list)
	})
}

// Tick marks the items of that name on a task's checklists as done.
func (p Person) Tick(task, item string) {
	p.editTask(task, "checklist", func(t *Task) {
		t.Checklists = each(t.Checklists, func(list Checklist) Checklist {
			list.Items = each(list.Items, func(i Item) Item { return Item{i.ID, i.Name, i.Resolved || i.Name == item} })
			return list
		})
	})
}

// copyChecklists gives a duplicate the checklists of its original, under ids of its own.
func (s *Sim) copyChecklists(a actor, from, to *ticket) {
	next := *to.latest()
	for _, list := range from.latest().Checklists {
		list.ID = next.ID + "-" + s.uuid()
		list.Items = each(list.Items, func(item Item) Item { return Item{s.uuid(), item.Name, item.Resolved} })
		next.Checklists = append(next.Checklists, list)
	}
	if next.Checklists != nil {
		s.commit(a, to, next, TaskEdited, "checklist")
	}
}

// checklistOwner returns the id of the task that a checklist's id begins with.
func checklistOwner(checklist string) string {
	task, _, _ := strings.Cut(checklist, "-")
	return task
}

func (s *Sim) putItem(x *exchange) (any, error) {
	var body struct {
		Name     *string
		Resolved *bool
	}
	if err := x.decode(&body); err != nil {
		return nil, err
	}
	for i, list := range x.state.Checklists {
		at := slices.IndexFunc(list.Items, func(item Item) bool { return item.ID == x.params["item"] })
		if list.ID != x.params["checklist"] || at < 0 {
			continue
		}
		list.Items = slices.Clone(list.Items)
		item := &list.Items[at]
		item.Name, item.Resolved = *cmp.Or(body.Name, &item.Name), *cmp.Or(body.Resolved, &item.Resolved)
		next := s.touched(x.actor(), x.ticket, !s.switches.SilentFields)
		next.Checklists = slices.Replace(slices.Clone(next.Checklists), i, i+1, list)
		s.commit(x.actor(), x.ticket, next, TaskEdited, "checklist")
		return object{"checklist": s.wireChecklists(&next)[i]}, nil
	}
	return nil, errNoAccess
}

func (s *Sim) wireChecklists(t *Task) []object {
	all := []object{}
	for i, list := range t.Checklists {
		items, resolved := []object{}, 0
		for n, item := range list.Items {
			resolved += when(item.Resolved, 1)
			items = append(items, object{
				"id": item.ID, "name": item.Name, "orderindex": s.orderIndex(n), "assignee": nil,
				"resolved": item.Resolved, "parent": nil, "date_created": date(t.Created), "children": []string{},
			})
		}
		all = append(all, object{
			"id": list.ID, "task_id": t.ID, "name": list.Name, "date_created": date(t.Created),
			"orderindex": s.orderIndex(i), "resolved": resolved, "unresolved": len(items) - resolved, "items": items,
		})
	}
	return all
}
