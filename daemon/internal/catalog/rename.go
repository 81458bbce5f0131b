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
//
// A row is not usable if no column has its status's name any more: that may have come and gone
// between two reads of the list, and the next walk brings a newer row. One that is too old for
// the walk goes by the column that is known to have had the name.
func (c *Catalog) Recognize(ctx context.Context, row watch.Row) (usable bool, err error) {
	if !c.fits(row) {
		err = c.withLayouts(ctx, func() error { return c.reread(ctx, row) })
	}
	layout, kept := c.home.Settings().Layouts[row.List.ID]
	if c.client.Now().Sub(row.Updated) > c.home.Overlap()/2 {
		row.Status = layout.Current(row.Status)
	}
	return !kept || layout.Has(row.Status), err
}

func (c *Catalog) fits(row watch.Row) bool {
	layout, kept := c.home.Settings().Layouts[row.List.ID]
	return !kept || layout.Fits(row.Task)
}

// reread brings the layout of a row's list up to date. It saves a rename before marks are
// revised for it, or else a crash could leave those marks without their reason.
func (c *Catalog) reread(ctx context.Context, row watch.Row) error {
	id := row.List.ID
	last := c.odd[id]
	asked := last.list == row.List.Name && last.status == row.Status.Name
	if c.fits(row) || asked && time.Since(last.asked) < askAgain {
		return nil
	}
	was := c.home.Settings().Layouts[id]
	list, err := c.folder.Scope.Reload(ctx, id)
	if err == nil {
		at := watch.Later(row.Read, row.Updated)
		if was.RenamedSince(at) { // The row is too old to date the next rename.
			at = c.client.Now()
		}
		err = c.noteLayout(ctx, c.Current(), list, at, row.Updated)
	}
	if err != nil && !errors.Is(err, clickup.ErrNotFound) {
		return err
	}
	c.odd[id] = oddName{row.List.Name, row.Status.Name, time.Now()}
	if !slices.Equal(was.Columns, c.home.Settings().Layouts[id].Columns) {
		_ = c.home.Save(ctx, time.Time{}) // If this fails, the next save has it.
	}
	return nil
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
		gains := trigger.Gains(list, was, now, at, settled)
		q, needed := trigger.Query(list)
		if gains == nil || !needed {
			continue
		}
		q.Statuses = nil // the index may still have the old names
		err := c.walk(ctx, q, func(t clickup.Task) {
			if t.List.ID == list.ID {
				t.List.Name, t.Status = list.Name, now.Current(t.Status)
			}
			switch gained, sure := gains(t); {
			case gained && sure:
				c.mark(trigger.Lens, t)
			case gained && !watch.Fades(trigger.Mark(t)):
				c.home.Update(t.ID, func(e *home.Entry) {
					e.Mark(trigger.Key, watch.Doubt(e.Look.Marks[trigger.Key]))
				})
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
