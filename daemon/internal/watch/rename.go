package watch

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"docket/clickup"
	"docket/playbooks/run"
)

// doubtful begins the mark of a ticket that was found in a column when its rename was noticed,
// but may have been dragged there. Its next row decides, even if a crash comes between.
const doubtful = "?"

// Doubt returns a ticket's mark with that doubt.
func Doubt(mark string) string { return doubtful + strings.TrimPrefix(mark, doubtful) }

// CutDoubt undoes [Doubt].
func CutDoubt(mark string) (_ string, doubted bool) { return strings.CutPrefix(mark, doubtful) }

// Revise returns the mark that a look at a date would have taken, had everything been
// called then what it is called now. The layouts go by their lists' ids.
func (l Lens) Revise(
	mark string, doubted bool, looked time.Time, row Row, layouts map[string]Layout,
) string {
	switch {
	case len(l.Lists(row.Task)) == 0:
		return mark
	case l.Trigger.Type == run.OnUpdated:
		return l.withIDs(mark, row.Task)
	}
	was, t := parsePlace(mark), row.Task
	layout := layouts[cmp.Or(was.list, row.List.ID)]
	status := layout.after(looked, was.status)
	suspects := []Layout{layout}
	if doubted { // The doubt may be from a list that the ticket has left since.
		suspects = slices.Collect(maps.Values(layouts))
	}
	renamed := func(in Layout) bool { return l.cameByRename(row, in, doubted) }
	switch {
	case (status.Name == "" || !l.marksStatus(status)) && slices.ContainsFunc(suspects, renamed):
	case status.Name == "":
		return mark
	case looked.Before(layout.Since) && was.status.Type == row.Status.Type && !l.exists(was.status):
		// The column went before there was a layout, so this is most likely the same.
	default:
		t.Status = status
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
func (l Lens) cameByRename(row Row, layout Layout, doubted bool) bool {
	since := row.Updated
	if doubted {
		since = time.Time{} // It was there then, however new this row is.
	}
	names := layout.names(since, row.Status)
	stayed := row.Was == "" || slices.ContainsFunc(names, func(s clickup.Status) bool {
		return clickup.Fold(s.Name) == clickup.Fold(row.Was)
	})
	return stayed && l.gained(names)
}

// gained reports whether the trigger watches a column by the first of its names, and not by
// all. A column that has got its old name back counts, since its tickets have lost their marks.
func (l Lens) gained(names []clickup.Status) bool {
	unwatched := func(s clickup.Status) bool { return !l.marksStatus(s) }
	return l.marksStatus(names[0]) && slices.ContainsFunc(names, unwatched)
}

// Gains returns a test for the tickets that the trigger has come to watch only through
// the renames of a date, or nil if there are none. It is not sure of those that have
// changed since settled, which may have been dragged, nor in a column whose name has been given
// up before: a mark has the date of its ticket's last look, and would seem to mean the old one.
func (l Lens) Gains(
	list clickup.List, was, now Layout, at, settled time.Time,
) func(clickup.Task) (gained, sure bool) {
	if was.Since.IsZero() || !l.Trigger.Compares() {
		return nil
	}
	former := clickup.List{ID: list.ID, Name: was.Name}
	named := slices.Concat(l.Trigger.ToList, l.Trigger.FromList)
	if l.Covers(list) && !l.Covers(former) || Among(list, named...) && !Among(former, named...) {
		return func(clickup.Task) (bool, bool) { return true, true }
	}
	gained := func(s clickup.Status) bool { return l.gained(now.names(at, s)) }
	if !slices.ContainsFunc(list.Statuses, gained) {
		return nil
	}
	return func(t clickup.Task) (bool, bool) {
		sure := t.Updated.Before(settled) && !now.gaveUp(t.Status)
		return t.List.ID == list.ID && gained(t.Status), sure
	}
}
