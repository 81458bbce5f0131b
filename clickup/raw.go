package clickup

import (
	"context"
	"encoding/json"
)

// TaskJSON is [Client.Task], and also returns the task as ClickUp has sent it.
func (c *Client) TaskJSON(ctx context.Context, id string) (Task, json.RawMessage, error) {
	k := c.getTask(id)
	var raw json.RawMessage
	if err := c.do(ctx, k, &raw); err != nil {
		return Task{}, nil, err
	}
	var reply wireTask
	_ = decode(raw, &reply) // It is JSON, and what it lacks shows next.
	t, err := reply.whole(k)
	return t, raw, err
}

// Send makes a request for which the client has no method. The path is its unescaped
// segments after /api, and the body may be nil.
func (c *Client) Send(ctx context.Context, method string, path []string, body json.RawMessage) error {
	k := call{method: method, path: path}
	if body != nil {
		k.json = body
	}
	return c.do(ctx, k, nil)
}
