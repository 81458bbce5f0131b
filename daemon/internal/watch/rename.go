package watch

import (
	"cmp"
	"slices"
	"time"

	"docket/clickup"
	"docket/playbooks/run"
)

// Revise returns the mark that a look at a date would have taken, had everything been
// called then what it is called now. The layouts go by their lists' ids.
func (l Lens) Revise(mark string, looked time.Time, row Row, layouts map[string]Layout) string {
	switch {
	case len(l.Lists(row.Task)) == 0:
		return mark
	case l.Trigger.Type == run.OnUpdated:
		return l.withIDs(mark, row.Task)
	}
	was, t := parsePlace(mark), row.Task
	layout := layouts[cmp.Or(was.list, row.List.ID)]
	switch {
	case was.status.Name == "":
		if !l.cameByRename(row, layout) {
			return mark
		}
	case looked.Before(layout.Since) && was.status.Type == row.Status.Type && !l.exists(was.status):
		// The column went before there was a layout, so this is most likely the same.
	default:
		t.Status = layout.after(looked, was.status)
	}
	now := l.placeOf(t)
	now.list = was.list
	return now.String()
}

// exists reports whether any watched list has a status of that name.
func (l Lens) exists(s clickup.Status) bool {
	return slices.ContainsFunc(l.scope.Watched(), func(list clickup.List) bool {
		_, ok := list.Status(s.Name)
		return ok
	})
}

// cameByRename reports whether a ticket may have been in its column already when that was
// given a name which the trigger watches. Without a mark, only the row before can say no.
func (l Lens) cameByRename(row Row, layout Layout) bool {
	former, was := layout.before(row.Updated, row.Status), clickup.Fold(row.Was)
	stayed := was == "" || was == clickup.Fold(former.Name) || was == clickup.Fold(row.Status.Name)
	return stayed && l.marksStatus(row.Status) && !l.marksStatus(former)
}

// Gains returns a test for the tickets that the trigger has come to watch only through
// the renames of a date, or nil if there are none. Those that have changed since settled
// are left to [Lens.Revise], since they may have been dragged.
func (l Lens) Gains(list clickup.List, was, now Layout, at, settled time.Time) func(clickup.Task) bool {
	if was.Since.IsZero() || !l.Trigger.Compares() {
		return nil
	}
	former := clickup.List{ID: list.ID, Name: was.Name}
	named := slices.Concat(l.Trigger.ToList, l.Trigger.FromList)
	if l.Covers(list) && !l.Covers(former) || Among(list, named...) && !Among(former, named...) {
		return func(clickup.Task) bool { return true }
	}
	gained := func(s clickup.Status) bool { return l.marksStatus(s) && !l.marksStatus(now.before(at, s)) }
	if !slices.ContainsFunc(list.Statuses, gained) {
		return nil
	}
	return func(t clickup.Task) bool {
		return t.List.ID == list.ID && gained(t.Status) && t.Updated.Before(settled)
	}
}
