package catalog

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"docket/clickup"
	"docket/daemon/internal/home"
	"docket/daemon/internal/watch"
	"docket/internal/retry"
	"docket/internal/times"
	"docket/playbooks/run"
	"docket/statebus"
)

// since is the time from which new triggers fire, and new lists are watched.
type since struct{ triggers, lists time.Time }

// arm takes the marks for every trigger and list that the checkpoint does not
// know, and then enters them there. After a crash it is simply done again.
func (c *Catalog) arm(ctx context.Context, set *Set, from since) error {
	if c.primesColumns(set) {
		c.restatus(ctx) // Marks and layouts must have the same names, and those may be old by now.
	}
	if err := c.noteLayouts(ctx, set, from.triggers); err != nil {
		return fmt.Errorf("reading the tickets of a renamed list or status: %w", err)
	}
	was := c.home.Settings()
	if was.Reprime {
		was.Triggers = nil
	}
	triggers, lists := map[string]time.Time{}, map[string]time.Time{}
	for _, t := range set.Triggers {
		triggers[t.Key] = known(was.Triggers, t.Key, from.triggers)
	}
	c.home.UpdateAll(func(e *home.Entry) {
		maps.DeleteFunc(e.Look.Marks, func(key, _ string) bool { return was.Triggers[key].IsZero() })
	})
	for _, list := range c.folder.Scope.Watched() {
		lists[list.ID] = known(was.Lists, list.ID, from.lists)
		var lenses []watch.Lens
		for _, t := range set.Triggers {
			if was.Triggers[t.Key].IsZero() || was.Lists[list.ID].IsZero() {
				lenses = append(lenses, t.Lens)
			}
		}
		begun := func(l watch.Lens) time.Time { return times.Later(triggers[l.Key], lists[list.ID]) }
		if err := c.prime(ctx, list, lenses, begun); err != nil {
			return fmt.Errorf("reading the tickets of list %s: %w", list.ID, err)
		}
	}
	if !maps.Equal(triggers, was.Triggers) || !maps.Equal(lists, was.Lists) || was.Reprime {
		c.home.Set(func(s *home.Settings) {
			s.Triggers, s.Lists, s.Reprime = triggers, lists, false
			maps.DeleteFunc(s.Cron, func(key string, _ home.Firing) bool { return triggers[key].IsZero() })
		})
	}
	return nil
}

// primesColumns reports whether a moved trigger has yet to take its marks.
func (c *Catalog) primesColumns(set *Set) bool {
	was := c.home.Settings()
	return slices.ContainsFunc(set.Triggers, func(t Trigger) bool {
		return t.Trigger.Type == run.OnMoved && (was.Reprime || was.Triggers[t.Key].IsZero())
	})
}

func known(dates map[string]time.Time, key string, otherwise time.Time) time.Time {
	if t, ok := dates[key]; ok {
		return t
	}
	return otherwise.UTC().Truncate(time.Millisecond)
}

// prime marks the tickets of a list that match new triggers already.
func (c *Catalog) prime(ctx context.Context, list clickup.List, lenses []watch.Lens, begun func(watch.Lens) time.Time) error {
	queries := map[string]clickup.Query{}
	for _, l := range lenses {
		if q, needed := l.Query(list); needed {
			queries[fmt.Sprint(q.Open, q.Statuses, q.Tags)] = q
		}
	}
	for _, key := range slices.Sorted(maps.Keys(queries)) {
		err := c.walk(ctx, queries[key], func(t clickup.Task) {
			for _, l := range lenses {
				if t.Created.Before(begun(l)) {
					c.mark(l, t)
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// walk visits each ticket that a query finds, and waits out an outage.
func (c *Catalog) walk(ctx context.Context, q clickup.Query, visit func(clickup.Task)) error {
	q.Again = retry.Background.Again(ctx, statebus.LogPassing(c.log))
	for t, err := range c.client.Walk(ctx, q) {
		if err != nil {
			return err
		}
		visit(t)
	}
	return nil
}

// mark enters a ticket's lasting mark in the checkpoint, so that it is no event.
func (c *Catalog) mark(l watch.Lens, t clickup.Task) {
	if m := l.Mark(t); m != "" && !watch.Fades(m) {
		c.home.Update(t.ID, func(e *home.Entry) {
			e.Mark(l.Key, m)
			e.Primed = t.Updated
		})
	}
}

// Since returns the time before which nothing on a ticket fires the trigger.
func Since(s home.Settings, t Trigger, task clickup.Task) time.Time {
	return times.Later(s.Triggers[t.Key], Watched(s, t.Lists(task)))
}

// Watched returns since when any of the lists has been watched. It is zero if
// there are none, and far ahead while they are not armed.
func Watched(s home.Settings, lists []string) time.Time {
	var first time.Time
	for _, id := range lists {
		t, armed := s.Lists[id]
		if !armed {
			t = time.Unix(1<<40, 0)
		}
		first = times.Earlier(first, t)
	}
	return first
}
