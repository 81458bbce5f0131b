package ticketop

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"docket/clickup"
	"docket/playbooks/run"
)

// creation creates a ticket. Its description ends in a marker by which it is found again.
type creation struct {
	*operation
	ticket run.NewTicket
}

// marker is letters and digits only, so that Markdown leaves it alone.
func (c *creation) marker() string {
	sum := sha256.Sum256([]byte(c.effect.Run + "\x00" + c.effect.Key))
	return fmt.Sprintf("dk%x", sum[:8])
}

func (c *creation) do(ctx context.Context) error {
	list, task, err := c.prepare(ctx)
	if err != nil {
		return err
	}
	if err := c.Chains.Creating(ctx, c.effect, c.marker(), list.ID); err != nil {
		return err
	}
	write := func() error {
		t, err := c.Client.CreateTask(ctx, list.ID, task)
		if errors.Is(err, clickup.ErrStatus) {
			return noSuchStatus(list, task.Status)
		}
		c.task = t
		return err
	}
	if err := c.ensure(ctx, write, func() (bool, error) { return c.done(ctx) }); err != nil {
		return err
	}
	c.changed()
	return nil
}

func (c *creation) prepare(ctx context.Context) (list clickup.List, task clickup.NewTask, err error) {
	t := c.ticket
	if strings.TrimSpace(t.Title) == "" {
		return list, task, errors.New("the new ticket's title is empty")
	}
	task = clickup.NewTask{Name: t.Title, Description: strings.TrimLeft(t.Description+"\n\nCreated by docket, reference "+c.marker(), "\n")}
	task.Tags = namesOf(t.Tags, tagName)
	if task.Assignees, err = c.userIDs(t.Assign); err != nil {
		return list, task, err
	}
	// A schedule creates its ticket from none, and names the list.
	if t.Parent != "" || t.List == "" {
		if err = c.target(ctx, t.Parent); err != nil {
			return list, task, err
		}
	}
	if list, err = c.list(ctx, cmp.Or(t.List, c.task.List.ID)); err != nil {
		return list, task, err
	}
	if t.Parent != "" {
		if task.Parent = c.task.ID; list.ID != c.task.List.ID {
			return list, task, doubtf("a subtask must be in its parent's list, which is %q and not %q", c.task.List.Name, list.Name)
		}
	}
	if t.Status != "" {
		status, ok := list.Status(t.Status)
		if !ok {
			return list, task, noSuchStatus(list, t.Status)
		}
		task.Status = status.Name
	}
	task.Details.Calendar = c.Calendar
	if t.Priority != "" {
		task.Details.Priority = &t.Priority
	}
	if t.Due != "" {
		task.Details.Due = &t.Due
	}
	task.Fields, err = c.fields(ctx, list)
	return list, task, err
}

// fields returns the new ticket's fields with their values. They go into the request that
// creates it, so that no trigger sees it without them.
func (c *creation) fields(ctx context.Context, in clickup.List) (set []clickup.Field, _ error) {
	if len(c.ticket.Field) == 0 {
		return nil, nil
	}
	known, err := persist(ctx, func() ([]clickup.Field, error) { return c.Client.Fields(ctx, in.ID) })
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(c.ticket.Field)) {
		field, value, err := c.field(known, name, c.ticket.Field[name])
		if err != nil {
			return nil, err
		}
		field.Value = value
		set = append(set, field)
	}
	return set, nil
}

// done looks in every list, since the ticket may have been moved at once.
func (c *creation) done(ctx context.Context) (bool, error) {
	ctx, marker := clickup.WithClass(ctx, clickup.Read), c.marker()
	return persist(ctx, func() (bool, error) {
		for t, err := range c.Client.Walk(ctx, clickup.Query{Since: c.effect.Started.Add(-clockSlack)}) {
			if err != nil {
				return false, err
			}
			if strings.Contains(t.Description, marker) {
				c.task = t
				return true, nil
			}
		}
		return false, nil
	})
}
