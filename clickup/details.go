package clickup

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Details is a change to what a task says of itself. A nil part stays as it is, and an
// empty one is cleared.
type Details struct {
	Name        *string
	Description *string // Markdown
	Priority    *string // as in [Task]
	Due         *string // a day, or a time with or without its offset

	Calendar Calendar // by which Due is read
}

// priorities has each priority at the number by which it is written, less one.
var priorities = []string{"urgent", "high", "normal", "low"}

// taskBody is a request to create or change a task. Its keys can be absent, null or set.
type taskBody map[string]any

func (d Details) body() (taskBody, error) {
	body := taskBody{}
	if d.Name != nil {
		body["name"] = *d.Name
	}
	if d.Description != nil && *d.Description == "" {
		body["description"] = " " // ClickUp ignores an empty one.
	} else if d.Description != nil {
		body["markdown_content"] = *d.Description
	}
	if d.Priority != nil {
		body["priority"] = nil
		if i := slices.Index(priorities, *d.Priority); i >= 0 {
			body["priority"] = i + 1
		} else if *d.Priority != "" {
			return nil, fmt.Errorf("there is no priority %.40q; use one of %s", *d.Priority, strings.Join(priorities, ", "))
		}
	}
	if d.Due != nil && *d.Due == "" {
		body["due_date"] = nil
	} else if d.Due != nil {
		due, err := d.Calendar.encode(*d.Due)
		if err != nil {
			return nil, fmt.Errorf("the due date cannot be %.40q: %w", *d.Due, err)
		}
		body["due_date"], body["due_date_time"] = due.Value, due.Options["time"]
	}
	return body, nil
}

// SetDetails changes a task's details in one request, and returns the task.
func (c *Client) SetDetails(ctx context.Context, id string, d Details) (Task, error) {
	body, err := d.body()
	if err != nil {
		return Task{}, err
	}
	k := c.onTask(http.MethodPut, id)
	k.json = body
	t, err := c.task(ctx, k)
	if err == nil && d.Description != nil && strings.Contains(*d.Description, "](") {
		t.Markdown = *d.Description
	}
	return t, err
}

// ShownBy reports whether a task has these details. ClickUp rewrites a description, so the
// answer for one may be a wrong no.
func (d Details) ShownBy(t Task) bool {
	return (d.Name == nil || strings.TrimSpace(*d.Name) == strings.TrimSpace(t.Name)) &&
		(d.Description == nil || describes(*d.Description, t)) &&
		(d.Priority == nil || *d.Priority == t.Priority) &&
		(d.Due == nil || d.Calendar.means(*d.Due, t.Due))
}

func describes(markdown string, t Task) bool {
	words := func(src string) []string { return strings.Fields(longMarkdown(src).Words()) }
	return slices.Equal(words(markdown), words(cmp.Or(t.Markdown, t.Description)))
}

// means reports whether a date is what ClickUp keeps of a day or a time that was written.
func (c Calendar) means(written string, date time.Time) bool {
	want, err := c.encode(written)
	switch {
	case err != nil || date.IsZero():
		return written == "" && date.IsZero()
	case want.Options == nil: // It is a day, whatever hour ClickUp gave it.
		return c.dayOf(date) == written
	}
	return want.Value == date.UnixMilli()
}

// Local returns a date as people read it, or nil for the zero time.
func (c Calendar) Local(date time.Time) *time.Time {
	if date.IsZero() {
		return nil
	}
	return new(date.In(c.zone()))
}
