package clickup

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
)

// NewTask describes a task to create. Only Name is required.
type NewTask struct {
	Name        string
	Description string // Markdown
	Status      string
	Parent      string // ClickUp's own id of a task in the same list
	Tags        []string
	Assignees   []string // user ids

	Details Details // for its priority and its due date
	Fields  []Field // from [Client.Fields], each with a Value as [Client.SetField] takes it
}

func (t NewTask) body() (taskBody, error) {
	body, err := t.Details.body()
	if err != nil {
		return nil, err
	}
	body["name"] = t.Name
	for key, value := range map[string]string{"markdown_content": t.Description, "status": t.Status, "parent": t.Parent} {
		if value != "" {
			body[key] = value
		}
	}
	if len(t.Tags) > 0 {
		body["tags"] = t.Tags
	}
	if len(t.Assignees) > 0 {
		if body["assignees"], err = userNumbers(t.Assignees); err != nil {
			return nil, err
		}
	}
	fields, err := firstValues(t.Fields)
	if len(fields) > 0 {
		body["custom_fields"] = fields
	}
	return body, err
}

// firstValue is a custom field of a task that is being created.
type firstValue struct {
	ID string `json:"id"`
	fieldWrite
}

func firstValues(fields []Field) (values []firstValue, _ error) {
	for _, f := range fields {
		var value json.RawMessage
		value, f.Value = f.Value, nil // A write adds to what the field has, which is nothing.
		if unset(value) {
			continue
		}
		write, err := f.write(value)
		if err != nil {
			return nil, err
		}
		values = append(values, firstValue{f.ID, write})
	}
	return values, nil
}

// CreateTask creates a task in a list.
func (c *Client) CreateTask(ctx context.Context, list string, t NewTask) (Task, error) {
	body, err := t.body()
	if err != nil {
		return Task{}, err
	}
	created, err := c.task(ctx, call{method: http.MethodPost, path: []string{"v2", "list", list, "task"}, json: body})
	if err == nil && strings.Contains(t.Description, "](") {
		created.Markdown = t.Description
	}
	return created, err
}

// Fields returns the custom fields that a list's tasks have.
func (c *Client) Fields(ctx context.Context, list string) ([]Field, error) {
	var reply struct{ Fields []wireField }
	k := get("v2", "list", list, "field")
	if err := c.do(ctx, k, &reply); err != nil {
		return nil, err
	}
	if reply.Fields == nil {
		return nil, k.unreadable("fields")
	}
	return each(reply.Fields, wireField.field), nil
}
