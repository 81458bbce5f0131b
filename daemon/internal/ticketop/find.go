package ticketop

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"docket/clickup"
	"docket/internal/sorting"
	"docket/playbooks/run"
)

// find returns the tickets that are in any of the lists, in any of the statuses
// and have any of the tags, oldest first. A limit keeps the first that it meets,
// which within a list are those that have gone unchanged the longest.
func (o *operation) find(ctx context.Context, s run.Search) ([]run.Ticket, error) {
	if s.Parent != "" {
		parent, err := o.another(ctx, s.Parent)
		if err != nil {
			return nil, err
		}
		s.Parent = parent.ID
		if len(s.Lists) == 0 {
			s.Lists = []string{parent.List.ID}
		}
	}
	queries, err := o.queries(ctx, s)
	if err != nil {
		return nil, err
	}
	f := findings{tickets: map[string]run.Ticket{}, search: s, fields: map[string]run.JSON{}}
	tries := policy
	if len(s.Lists) == 0 && s.Assignee != "" { // or any one list could hold up every such search
		tries.Within = 3 * time.Minute
	}
	for _, q := range queries {
		if err := tries.Do(ctx, clickup.Transient, func() error { return o.gather(ctx, q, &f) }); err != nil {
			return nil, err
		}
	}
	if len(f.tickets) == 0 && o.doubts == 0 && slices.ContainsFunc(queries, o.outdated(ctx)) {
		return nil, doubtf("a status has been renamed")
	}
	if err := f.unknownField(); err != nil {
		return nil, err
	}
	tickets := slices.AppendSeq([]run.Ticket{}, maps.Values(f.tickets))
	sorting.Sort(tickets, func(a, b run.Ticket) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID)) })
	return tickets, nil
}

// outdated returns a test for a query that names a status which its list no longer has.
func (o *operation) outdated(ctx context.Context) func(clickup.Query) bool {
	return func(q clickup.Query) bool {
		if len(q.Statuses) == 0 {
			return false
		}
		l, err := o.Lists.Reload(ctx, q.Lists[0])
		gone := func(name string) bool { return !slices.Contains(statusNames(l), name) }
		return err == nil && slices.ContainsFunc(q.Statuses, gone)
	}
}

// queries returns one query for each list that has any of the statuses. ClickUp
// answers a misspelt status with no tickets, so each must exist in some list.
func (o *operation) queries(ctx context.Context, s run.Search) ([]clickup.Query, error) {
	var assignees []string
	if s.Assignee != "" {
		var err error
		if assignees, err = o.userIDs([]string{s.Assignee}); err != nil {
			return nil, err
		}
	}
	if len(s.Lists) == 0 && s.Assignee != "" {
		for _, l := range o.Lists.Watched() {
			s.Lists = append(s.Lists, l.ID)
		}
	} else if len(s.Lists) == 0 {
		if err := o.target(ctx, ""); err != nil {
			return nil, err
		}
		s.Lists = []string{o.task.List.ID}
	}
	var queries []clickup.Query
	var existing []string
	unknown := slices.Clone(s.Statuses)
	for _, name := range s.Lists {
		l, err := o.list(ctx, name)
		if err != nil {
			return nil, err
		}
		existing = append(existing, statusNames(l)...)
		unknown = slices.DeleteFunc(unknown, func(name string) bool { _, ok := l.Status(name); return ok })
		if q := o.query(l, s); len(s.Statuses) == 0 || len(q.Statuses) > 0 {
			q.Assignees = assignees
			queries = append(queries, q)
		}
	}
	if len(unknown) > 0 {
		slices.Sort(existing)
		return nil, doubtf("there is no status %q to search; the statuses are %s", unknown[0], quoted(slices.Compact(existing)))
	}
	return queries, nil
}

func (o *operation) query(l clickup.List, s run.Search) clickup.Query {
	q := clickup.Query{Lists: []string{l.ID}, Shared: true, Open: !s.Closed, Odd: func(err error) {
		fmt.Fprintln(&o.log, "left out:", err)
	}}
	for _, name := range s.Statuses {
		if status, ok := l.Status(name); ok {
			q.Statuses = append(q.Statuses, status.Name)
			q.Open = q.Open && status.Type != clickup.StatusClosed // naming it asks for it
		}
	}
	q.Tags = clickup.TagSpellings(s.Tags...)
	return q
}

// runs returns where the other runs stand for one person.
func (o *operation) runs(ctx context.Context, name string) ([]run.Standing, error) {
	people := o.People([]string{name})
	if len(people) != 1 {
		return nil, fmt.Errorf("%q is not one person in the workspace; use a mail address or a user id", name)
	}
	return o.Runs(ctx, people[0], o.effect.Run)
}

type findings struct {
	tickets map[string]run.Ticket
	search  run.Search
	size    int // as JSON

	met    bool                // the queries have listed a ticket, wanted or not,
	fields map[string]run.JSON // and these are the fields of all that they have listed
}

func (f *findings) full() bool { return f.search.Limit > 0 && len(f.tickets) >= f.search.Limit }

// unknownField refuses a search by a field that no ticket has, since that would find none for ever.
func (f *findings) unknownField() error {
	for _, name := range slices.Sorted(maps.Keys(f.search.Field)) {
		if _, ok := (run.Ticket{Fields: f.fields}).Field(name); !ok && f.met {
			known := slices.Sorted(maps.Keys(f.fields))
			return fmt.Errorf("there is no field %q to search; the fields are %s", name, quoted(known))
		}
	}
	return nil
}

func (o *operation) gather(ctx context.Context, q clickup.Query, f *findings) error {
	if f.full() {
		return nil
	}
	for t, err := range o.Client.Walk(ctx, q) {
		if err != nil {
			return err
		} else if slices.Contains(t.Tags, o.HomeTag) || o.tooNew(t.Created) || !o.Until.IsZero() && t.ID == o.own.ID {
			continue
		}
		ticket := o.Convert(t)
		f.met = true
		maps.Copy(f.fields, ticket.Fields)
		if !f.search.Admits(ticket) {
			continue
		}
		if _, known := f.tickets[t.ID]; !known {
			data, err := json.Marshal(ticket)
			if err != nil {
				return err
			}
			f.size += len(data) + len(",")
		}
		if f.size >= run.MaxOutput {
			return fmt.Errorf("more tickets match than the %d that fit in a step's output; narrow the search or set a limit", len(f.tickets))
		}
		if f.tickets[t.ID] = ticket; f.full() {
			break
		}
	}
	return nil
}
