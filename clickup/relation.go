package clickup

import (
	"context"
	"net/http"
)

// wireRelations is what ties a task to others. Both ends list the same entry.
type wireRelations struct {
	Dependencies []struct {
		Task text `json:"task_id"`
		On   text `json:"depends_on"`
	}
	Links []struct {
		Task text `json:"task_id"`
		To   text `json:"link_id"`
	} `json:"linked_tasks"`
}

func (w wireRelations) blockers(of text) (ids []string) {
	for _, d := range w.Dependencies {
		if d.On != "" && d.On != of {
			ids = append(ids, string(d.On))
		}
	}
	return ids
}

func (w wireRelations) links(of text) (ids []string) {
	for _, l := range w.Links {
		for _, end := range []text{l.Task, l.To} {
			if end != "" && end != of {
				ids = append(ids, string(end))
			}
		}
	}
	return ids
}

// Link links two tasks. It takes only ClickUp's own ids.
func (c *Client) Link(ctx context.Context, id, other string) error {
	return c.do(ctx, c.onTask(http.MethodPost, id, "link", other), nil)
}

// Block makes a task wait on a blocker. It takes only ClickUp's own ids.
func (c *Client) Block(ctx context.Context, id, blocker string) error {
	k := c.onTask(http.MethodPost, id, "dependency")
	k.json = map[string]string{"depends_on": blocker}
	return c.do(ctx, k, nil)
}
