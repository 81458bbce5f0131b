package compare

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"docket/clickup"
	"docket/daemon"
	"docket/playbooks/run"
)

// The reasons for which a ticket is left out.
const (
	byPlaybook = "a real run of the playbook has had its say there"
	tooEarly   = "people have not decided yet"
	untold     = "what people had chosen no longer shows"
)

// namedLists returns the watched lists that the playbook's triggers name.
func (c *comparison) namedLists() (named []clickup.List) {
	for _, t := range c.Playbook.Triggers() {
		for _, name := range slices.Concat(t.ToList, t.Lists, []string{t.List}) {
			if name != "" {
				named = append(named, clickup.Fitting(c.reader.Lists(), name)...)
			}
		}
	}
	return named
}

// lists returns the playbook's lists: those that it names, or else all. If it moves tickets,
// they are also those in which the tickets may have ended up.
func (c *comparison) lists() ([]clickup.List, error) {
	watched, lists := c.reader.Lists(), c.namedLists()
	for _, t := range c.Playbook.Triggers() {
		if names := slices.Concat(t.ToList, t.Lists); len(lists) == 0 && len(names) > 0 {
			return nil, fmt.Errorf("docket watches no list %q; correct the trigger on line %d, or add the list to clickup.lists",
				names[0], t.Pos.Line)
		}
	}
	if len(lists) == 0 {
		lists = watched
	}
	for _, p := range c.possible {
		switch to := textOf(p); {
		case p.Part != run.PartList:
		case to == "":
			lists = append(lists, watched...)
		case len(clickup.Fitting(watched, to)) == 0 && strings.Trim(to, "0123456789") == "":
			lists = append(lists, clickup.List{ID: to, Name: "list " + to})
		default:
			lists = append(lists, clickup.Fitting(watched, to)...)
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(lists), func(l clickup.List) bool {
		again := seen[l.ID]
		seen[l.ID] = true
		return again
	}), nil
}

func idsOf(lists []clickup.List) (ids []string) {
	for _, l := range lists {
		ids = append(ids, l.ID)
	}
	return ids
}

// findShadowRuns takes the newest shadow run of each ticket on which people have decided too.
// A command can start one in any list, so it looks in all.
func (c *comparison) findShadowRuns(ctx context.Context) error {
	name := c.Playbook.Ref().Name
	if shadowed, err := c.reader.Shadowed(ctx, name); !shadowed {
		return err
	}
	changed := func(t clickup.Task) time.Time { return t.Updated }
	for t, err := range c.reader.Newest(ctx, idsOf(c.reader.Lists()), changed) {
		if err != nil || t.Updated.Before(c.reader.Since(name)) {
			return err
		}
		c.Progress("Reading shadow runs", len(c.samples), c.Last)
		runs, err := c.reader.Runs(ctx, t, name)
		if err != nil {
			return err
		}
		if err := c.takeShadowRun(ctx, t, runs); err != nil || len(c.samples) == c.Last {
			return err
		}
	}
	return nil
}

func (c *comparison) takeShadowRun(ctx context.Context, t clickup.Task, runs []daemon.RunReport) error {
	var newest run.Run
	for _, found := range runs {
		r := found.Run
		whole := found.Problem == "" && (r.State == run.Succeeded || r.State == run.Failed)
		if r.Shadow && whole && r.Number > newest.Number {
			newest = r
		}
	}
	if !newest.Shadow {
		return nil
	}
	c.shadow = true
	s := c.newSample(t)
	s.take(newest)
	s.given, s.until = c.givenFor(s, newest), newest.Started
	decided := func(v verdict) bool { return v.decided }
	switch {
	case hasRealRun(runs):
		c.leftOut[byPlaybook]++
	case t.Done.IsZero() && !slices.ContainsFunc(c.judge(s, slices.Concat(c.possible, s.changes)), decided):
		c.leftOut[tooEarly]++
	default:
		return c.keep(ctx, s)
	}
	return nil
}

func hasRealRun(runs []daemon.RunReport) bool {
	return slices.ContainsFunc(runs, func(r daemon.RunReport) bool { return !r.Run.DryRun })
}

// closedTickets returns the last that people have closed. For a playbook that sets a status,
// those that are done count too, since there is only one way to be closed.
func (c *comparison) closedTickets(ctx context.Context, lists []clickup.List) (found []clickup.Task, _ error) {
	closed := func(t clickup.Task) time.Time {
		done := t.Status.Type == clickup.StatusDone && c.sets(run.PartStatus, run.PartStatusType)
		if t.Status.Type != clickup.StatusClosed && !done {
			return time.Time{}
		}
		return finished(t)
	}
	for t, err := range c.reader.Newest(ctx, idsOf(lists), closed) {
		if err != nil {
			return nil, err
		}
		c.Progress("Finding closed tickets", len(found), c.Last)
		runs, err := c.reader.Runs(ctx, t, c.Playbook.Ref().Name)
		switch {
		case err != nil:
			return nil, err
		case hasRealRun(runs):
			c.leftOut[byPlaybook]++
		default:
			found = append(found, t)
		}
		if len(found) == c.Last {
			break
		}
	}
	return found, nil
}

// finished returns the latest time at which people can have decided on a closed ticket.
func finished(t clickup.Task) time.Time {
	dates := slices.DeleteFunc([]time.Time{t.Done, t.Closed}, time.Time.IsZero)
	return slices.MinFunc(append(dates, t.Updated), time.Time.Compare)
}
