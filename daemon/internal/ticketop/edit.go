package ticketop

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"docket/clickup"
	"docket/internal/retry"
	"docket/playbooks/run"
)

// edit is a number of changes that each show on the ticket once they are made.
type edit struct {
	*operation
	changes []change
}

type change struct {
	write   func(context.Context) error
	shows   func(clickup.Task) bool
	replies bool // write leaves the changed ticket in the operation
}

func (e edit) do(ctx context.Context) error {
	if len(e.changes) == 0 {
		return nil
	}
	if err := e.Chains.Editing(ctx, e.effect, e.task); err != nil {
		return err
	}
	for _, c := range e.changes {
		err := e.ensure(ctx,
			func() error { return c.write(ctx) },
			func() (bool, error) {
				err := e.read(ctx, e.task.ID)
				return c.shows(e.task), err
			})
		if err != nil {
			return err
		}
	}
	// A tag, a field or a move may leave date_updated alone, and then no poll shows it.
	if !e.changes[0].replies {
		if t, sent, err := e.Client.TaskJSON(ctx, e.task.ID); err == nil {
			e.task, e.sent = t, sent
		}
	}
	needed := e.effect.Watched || e.effect.Ticket.Edit != nil // The next step may wait for the blockers.
	if needed && !e.shown() && retry.Sleep(ctx, e.Settle) == nil {
		_ = e.read(ctx, e.task.ID) // The change is made, whether or not it can be seen.
	}
	if e.shown() {
		e.changed()
	}
	return nil
}

// done relies on the read that a probe begins with.
func (e edit) done(context.Context) (bool, error) { return e.shown(), nil }

func (e edit) shown() bool {
	return !slices.ContainsFunc(e.changes, func(c change) bool { return !c.shows(e.task) })
}

// update is an edit of one request, which ClickUp answers with the changed ticket.
func (o *operation) update(request func(context.Context) (clickup.Task, error), shows func(clickup.Task) bool) edit {
	write := func(ctx context.Context) error {
		t, err := request(ctx)
		if err == nil {
			o.replied(t)
		}
		return err
	}
	return edit{o, []change{{write: write, shows: shows, replies: true}}}
}

// replied takes the ticket from the reply to a write, which lacks its Markdown.
func (o *operation) replied(t clickup.Task) {
	if t.Description == o.task.Description {
		t.Markdown = o.task.Markdown
	}
	o.task = t
}

func (o *operation) move(ctx context.Context, idOrName string) (action, error) {
	if slices.Contains(o.task.Tags, o.HomeTag) {
		return nil, fmt.Errorf("ticket %s is docket's home, so no step may move it", o.task.ID)
	}
	to, err := o.list(ctx, idOrName)
	return edit{o, []change{{
		write: func(ctx context.Context) error { return doubtful(o.Client.Move(ctx, o.task, to)) },
		shows: func(t clickup.Task) bool { return t.List.ID == to.ID },
	}}}, err
}

// doubtful marks the refusal of a request that was built from what is known of the ticket.
func doubtful(err error) error {
	if e, ok := errors.AsType[*clickup.Error](err); ok && e.Status == http.StatusBadRequest {
		return doubt{err}
	}
	return err
}

func (o *operation) tag(tags []string, on bool, write func(ctx context.Context, id, tag string) error) edit {
	var changes []change
	for _, tag := range tags {
		same := func(other string) bool { return clickup.Fold(other) == clickup.Fold(tag) }
		changes = append(changes, change{
			write: func(ctx context.Context) error {
				if i := slices.IndexFunc(o.task.Tags, same); i >= 0 {
					return write(ctx, o.task.ID, o.task.Tags[i])
				}
				return write(ctx, o.task.ID, tagName(tag))
			},
			shows: func(t clickup.Task) bool { return slices.ContainsFunc(t.Tags, same) == on },
		})
	}
	return edit{o, changes}
}

// tagName returns a tag as ClickUp spells it.
func tagName(tag string) string { return norm.NFC.String(strings.ToLower(strings.TrimSpace(tag))) }

func (o *operation) assign(names []string, on bool, write func(context.Context, string, []string) (clickup.Task, error)) (action, error) {
	ids, err := o.userIDs(names)
	if len(ids) == 0 {
		return edit{o, nil}, err
	}
	request := func(ctx context.Context) (clickup.Task, error) { return write(ctx, o.task.ID, ids) }
	shows := func(t clickup.Task) bool {
		return !slices.ContainsFunc(ids, func(id string) bool {
			return slices.ContainsFunc(t.Assignees, func(u clickup.User) bool { return u.ID == id }) != on
		})
	}
	return o.update(request, shows), nil
}

// setFields checks every value before the first is written.
func (o *operation) setFields(ctx context.Context, values map[string]run.JSON) (action, error) {
	var changes []change
	for _, name := range slices.Sorted(maps.Keys(values)) {
		field, value, err := o.field(o.task.Fields, name, values[name])
		if err == nil && field.Type == "users" { // The write names those to remove, so it must know who is there.
			err = o.read(ctx, o.task.ID)
			field, _ = o.task.Field(field.ID)
		}
		if err != nil {
			return nil, err
		}
		changes = append(changes, change{
			write: func(ctx context.Context) error { return doubtful(o.Client.SetField(ctx, o.task.ID, field, value)) },
			shows: func(t clickup.Task) bool {
				now, _ := t.Field(field.ID)
				holds, err := now.In(field.Calendar).Holds(value)
				return err == nil && holds
			},
		})
	}
	return edit{o, changes}, nil
}

// field returns the one of a ticket's fields with that name, and value in the form that it takes.
func (o *operation) field(fields []clickup.Field, name string, value run.JSON) (clickup.Field, run.JSON, error) {
	field, ok := clickup.Task{Fields: fields}.Field(name)
	if err := clickup.Ambiguous("fields", name, clickup.Fitting(fields, name)); err != nil {
		return field, nil, doubt{err}
	} else if !ok {
		names := namesOf(fields, func(f clickup.Field) string { return f.Name })
		return field, nil, doubtf("the ticket has no field %q; its fields are %s", name, quoted(names))
	}
	if field.Type == "users" {
		var err error
		if value, err = o.people(value); err != nil {
			return field, nil, fmt.Errorf("the field %q cannot be set: %w", field.Name, err)
		}
	}
	field = field.In(o.Calendar)
	if _, err := field.Holds(value); err != nil {
		return field, nil, doubt{err}
	}
	return field, value, nil
}
