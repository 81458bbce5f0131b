package catalog

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"docket/clickup"
	"docket/daemon/internal/home"
	"docket/daemon/internal/watch"
)

// askAgain is how long a name that ClickUp's list does not have is taken for a stale one.
const askAgain = time.Minute

// oddName is a name in a row for which its list was read again.
type oddName struct {
	list, status string
	asked        time.Time
}

// Recognize reads the list of a row again if the row shows that something there has been
// renamed. It comes before [Catalog.Compare], which would take a rename for a move.
func (c *Catalog) Recognize(ctx context.Context, row watch.Row) error {
	id := row.List.ID
	fits := func() bool {
		layout, kept := c.home.Settings().Layouts[id]
		return !kept || layout.Fits(row.Task)
	}
	if fits() {
		return nil
	}
	return c.withLayouts(ctx, func() error {
		last := c.odd[id]
		if fits() || last.list == row.List.Name && last.status == row.Status.Name && time.Since(last.asked) < askAgain {
			return nil
		}
		list, err := c.folder.Scope.Reload(ctx, id)
		if err == nil {
			err = c.noteLayout(ctx, c.Current(), list, watch.Later(row.Read, row.Updated), row.Updated)
		}
		if err != nil && !errors.Is(err, clickup.ErrNotFound) {
			return err
		}
		c.odd[id] = oddName{row.List.Name, row.Status.Name, time.Now()}
		return nil
	})
}

// withLayouts calls f when nobody else is changing the layouts.
func (c *Catalog) withLayouts(ctx context.Context, f func() error) error {
	select {
	case c.layoutTurn <- struct{}{}:
		defer func() { <-c.layoutTurn }()
		return f()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// noteLayouts keeps a layout for each watched list, if any trigger needs them.
func (c *Catalog) noteLayouts(ctx context.Context, set *Set, at time.Time) error {
	return c.withLayouts(ctx, func() error {
		var lists []clickup.List
		if slices.ContainsFunc(set.Triggers, func(t Trigger) bool { return t.Trigger.Compares() }) {
			lists = c.folder.Scope.Watched()
		}
		for _, list := range lists {
			if err := c.noteLayout(ctx, set, list, at, at); err != nil {
				return err
			}
		}
		layouts := maps.Clone(c.home.Settings().Layouts)
		maps.DeleteFunc(layouts, func(id string, _ watch.Layout) bool {
			return !slices.ContainsFunc(lists, func(l clickup.List) bool { return l.ID == id })
		})
		if len(layouts) < len(c.home.Settings().Layouts) {
			c.home.Set(func(s *home.Settings) { s.Layouts = layouts })
		}
		return nil
	})
}

// noteLayout enters a list's names in the checkpoint, as found at a date. It first marks the
// tickets that match a trigger only through a rename, so after a crash both are done again.
func (c *Catalog) noteLayout(ctx context.Context, set *Set, list clickup.List, at, settled time.Time) error {
	at = at.UTC().Truncate(time.Millisecond)
	was := c.home.Settings().Layouts[list.ID]
	now, changed := was.Next(list, at)
	if !changed {
		return nil
	}
	for _, trigger := range set.Triggers {
		gained := trigger.Gains(list, was, now, at, settled)
		q, needed := trigger.Query(list)
		if gained == nil || !needed {
			continue
		}
		q.Statuses = nil // the index may still have the old names
		err := c.walk(ctx, q, func(t clickup.Task) {
			if t.List.ID == list.ID {
				t.List.Name, t.Status = list.Name, now.Current(t.Status)
			}
			if gained(t) {
				c.mark(trigger.Lens, t)
			}
		})
		if err != nil {
			return err
		}
	}
	now = now.MarkedBy(at, c.client.Now().UTC().Truncate(time.Millisecond))
	c.home.Set(func(s *home.Settings) { s.Layouts[list.ID] = now })
	return nil
}
