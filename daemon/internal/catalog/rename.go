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
	"docket/internal/times"
)

// askAgain is how long a name that ClickUp's list does not have is taken for a stale one.
const askAgain = time.Minute

// newFor is how long a column's new name is not relied on, since more renames may follow.
const newFor = time.Hour

// oddName is a name in a row for which its list was read again.
type oddName struct {
	list, status string
	asked        time.Time
}

// Recognize reads the list of a row again if the row shows that something there has been
// renamed. It comes before [Catalog.Compare], which would take a rename for a move.
//
// A row is not usable if its column may no longer have its status's name: that may have come and
// gone between two reads of the list, or have passed to another column, and the next walk brings
// a newer row. One that is too old for the walk goes by the column that is known to have had
// the name, if its ticket is there: another may have borrowed that name unseen.
func (c *Catalog) Recognize(ctx context.Context, row watch.Row) (usable bool, err error) {
	if !c.fits(row) {
		err = c.withLayouts(ctx, func() error { return c.reread(ctx, row) })
	}
	layout, kept := c.home.Settings().Layouts[row.List.ID]
	switch {
	case err != nil || !kept:
		return true, err
	case c.client.Now().Sub(row.Updated) > c.home.Overlap()/2:
		if current := layout.Current(row.Status); !layout.Has(row.Status) && layout.Has(current) {
			row.Status = current
			return c.confirm(ctx, row, layout)
		}
	case layout.Has(row.Status) && layout.NamedSince(row.Updated, row.Status):
		return c.confirm(ctx, row, layout)
	}
	return layout.Has(row.Status), nil
}

// confirm asks for the ticket of a row, and reports whether it can be in the column that now has
// the row's name. It cannot if it is in another and has the same date, since a drag changes that.
func (c *Catalog) confirm(ctx context.Context, row watch.Row, layout watch.Layout) (bool, error) {
	t, err := c.client.Task(ctx, row.ID)
	same := clickup.Fold(layout.Current(t.Status).Name) == clickup.Fold(row.Status.Name)
	return same || !t.Updated.Equal(row.Updated), err
}

// fits reports whether a row gives no reason to read its list again. A ticket that seems to have
// come into a column with a new name is one: that name may have passed on to its own column.
func (c *Catalog) fits(row watch.Row) bool {
	layout, kept := c.home.Settings().Layouts[row.List.ID]
	entered := row.Was != row.Status.Name && layout.NamedSince(row.Read.Add(-newFor), row.Status)
	return !kept || layout.Fits(row.Task) && !entered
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
		at := times.Later(row.Read, row.Updated)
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
			was, kept := c.home.Settings().Layouts[list.ID]
			if _, changed := was.Next(list, at); kept && changed { // A standby's list can be the older of the two.
				var err error
				if list, err = c.folder.Scope.Reload(ctx, list.ID); c.warn(ctx, err) {
					continue // A row will show what has been renamed.
				}
			}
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
