package ticketop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"docket/clickup"
	"docket/playbooks/run"
)

// target makes o.task the ticket with that id or URL, or the run's own.
func (o *operation) target(ctx context.Context, idOrURL string) (err error) {
	id := o.own.ID
	if idOrURL != "" {
		if id, err = clickup.TaskID(idOrURL); err != nil {
			return err
		}
	}
	if id == o.own.ID && o.own.List.ID != "" && o.doubts == 0 {
		return nil
	}
	return o.read(ctx, id)
}

// another reads a ticket that is not the one acted on.
func (o *operation) another(ctx context.Context, idOrURL string) (clickup.Task, error) {
	defer func(actedOn clickup.Task, sent run.JSON) { o.task, o.sent = actedOn, sent }(o.task, o.sent)
	o.task = o.own
	err := o.target(ctx, idOrURL)
	return o.task, err
}

// refresh reads the run's own ticket if it is known only from the poll.
func (o *operation) refresh(ctx context.Context) error {
	known := o.task
	if known.ID != o.own.ID || o.doubts > 0 {
		return nil
	}
	err := o.read(ctx, known.ID)
	if o.task.Updated.Before(known.Updated) {
		o.task = known
	}
	return err
}

// read makes o.task the ticket as ClickUp shows it now.
func (o *operation) read(ctx context.Context, id string) error {
	var sent run.JSON
	t, err := persist(ctx, func() (t clickup.Task, err error) {
		t, sent, err = o.Client.TaskJSON(ctx, id)
		return t, err
	})
	switch {
	case errors.Is(err, clickup.ErrNotFound):
		return doubtf("cannot read ticket %s: %w", id, clickup.ErrNotFound)
	case err != nil:
		return err
	case t.Workspace != "" && o.own.Workspace != "" && t.Workspace != o.own.Workspace:
		return fmt.Errorf("ticket %s is in another workspace", id)
	}
	o.task, o.sent = t, sent
	return nil
}

// maxRelisted is how many lists are read again in search of one that has a new name. They
// are the first: those of folders and spaces come last, and are kept up to date anyway.
const maxRelisted = 20

// listID returns the id of the one watched list that a name fits, or of any that is given by id.
func (o *operation) listID(ctx context.Context, idOrName string) (string, error) {
	watched := o.Lists.Watched()
	if o.doubts > 0 && !numeric(idOrName) && len(clickup.Fitting(watched, idOrName)) != 1 {
		for i, l := range watched[:min(len(watched), maxRelisted)] {
			if now, err := o.Lists.Reload(ctx, l.ID); err == nil { // otherwise it keeps the name that it had
				watched[i], o.reloaded[l.ID] = now, true
			}
		}
	}
	fitting := clickup.Fitting(watched, idOrName)
	err := clickup.Ambiguous("lists", idOrName, fitting)
	switch {
	case len(fitting) == 1:
		return fitting[0].ID, nil
	case err == nil && numeric(idOrName):
		return idOrName, nil
	case err == nil:
		names := namesOf(watched, func(l clickup.List) string { return l.Name })
		err = fmt.Errorf("docket watches no list %q; its lists are %s, and any other goes by its id", idOrName, quoted(names))
	}
	if o.doubts == 0 {
		return "", doubt{err}
	}
	return "", err
}

// list returns a list with its statuses, reloaded once if they are in doubt.
func (o *operation) list(ctx context.Context, idOrName string) (clickup.List, error) {
	id, err := o.listID(ctx, idOrName)
	if err != nil {
		return clickup.List{}, err
	}
	get := o.Lists.Get
	if o.doubts > 0 && !o.reloaded[id] {
		get, o.reloaded[id] = o.Lists.Reload, true
	}
	l, err := persist(ctx, func() (clickup.List, error) { return get(ctx, id) })
	if errors.Is(err, clickup.ErrNotFound) {
		err = fmt.Errorf("cannot read list %s: %w", id, clickup.ErrNotFound)
	}
	return l, err
}

func noSuchStatus(l clickup.List, name string) error {
	return doubtf("the list %q has no status %q; its statuses are %s", l.Name, name, quoted(statusNames(l)))
}

func statusNames(l clickup.List) []string {
	return namesOf(l.Statuses, func(s clickup.Status) string { return s.Name })
}

func namesOf[T any](items []T, name func(T) string) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return names
}

// userIDs expands mail addresses, ids and groups. Each must name somebody.
func (o *operation) userIDs(names []string) ([]string, error) {
	var ids []string
	for _, name := range names {
		before := len(ids)
		for _, p := range o.People([]string{name}) {
			if numeric(p.ID) {
				ids = append(ids, p.ID)
			}
		}
		if len(ids) == before {
			return nil, fmt.Errorf("nobody in the workspace goes by %q; use a mail address, a user id or a group from docket.yaml", name)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// people turns a name, or a list of names, into a list of user ids. Null stays null.
func (o *operation) people(value run.JSON) (run.JSON, error) {
	var items []run.JSON
	if json.Unmarshal(value, &items) != nil {
		items = []run.JSON{value}
	}
	names := make([]string, len(items))
	for i, item := range items {
		if json.Unmarshal(item, &names[i]) != nil {
			names[i] = string(item) // an id without quotes
		}
	}
	ids, err := o.userIDs(names)
	if err != nil {
		return nil, err
	}
	return json.Marshal(ids)
}

func numeric(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

func quoted(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(namesOf(names, strconv.Quote), ", ")
}
