package clickup

import (
	"context"
	"net/http"
	"slices"
)

// Checklist is a list of things to do on a task.
type Checklist struct {
	ID, Name string
	Items    []Item // those that are nested follow their parent
}

// Item is a line of a checklist.
type Item struct {
	ID, Name  string
	Checklist string // its id
	Checked   bool
}

func (i Item) names() (id, name string) { return i.ID, i.Name }

type wireChecklist struct {
	ID, Name text
	Items    []wireItem
}

type wireItem struct {
	ID, Name text
	Resolved flag
	Children []wireItem // The spec has ids here, and those read as items without one.
}

func (w wireChecklist) checklist() Checklist {
	c := Checklist{ID: string(w.ID), Name: string(w.Name)}
	c.add(w.Items)
	return c
}

func (c *Checklist) add(items []wireItem) {
	for _, w := range items {
		listed := slices.ContainsFunc(c.Items, func(i Item) bool { return i.ID == string(w.ID) })
		if w.ID != "" && !listed {
			c.Items = append(c.Items, Item{string(w.ID), string(w.Name), c.ID, bool(w.Resolved)})
		}
		c.add(w.Children)
	}
}

// Items returns the items of all of a task's checklists.
func (t Task) Items() []Item {
	return slices.Concat(each(t.Checklists, func(c Checklist) []Item { return c.Items })...)
}

// Check ticks off an item of a checklist.
func (c *Client) Check(ctx context.Context, item Item) error {
	path := []string{"v2", "checklist", item.Checklist, "checklist_item", item.ID}
	return c.do(ctx, call{method: http.MethodPut, path: path, json: map[string]bool{"resolved": true}}, nil)
}
