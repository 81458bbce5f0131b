package check

import (
	"slices"
	"strings"

	"docket/clickup/clickupsim"
)

// StatusRenamed is the detail of the change by which a ticket's status gets a new name.
const StatusRenamed = "status renamed"

// rename gives a status of a list a new name.
type rename struct {
	moment
	list, to string
}

// layout is what the checkpoint knows of a list.
type layout struct{ Columns []column }

type column struct{ Name string }

// mayPassForRename reports whether a change left a ticket in a column whose new name docket had
// not yet read and saved. That a drag is then missed is a stated limit.
func (a *audit) mayPassForRename(drag change) bool {
	return slices.ContainsFunc(a.renames, func(r rename) bool {
		return r.Seq < drag.Seq && r.list == drag.Task.List && r.to == drag.Task.Status && !a.noticed(r, drag.Moment)
	})
}

// mayPassForDrag reports whether a change took a ticket to another list out of a column whose
// new name docket had not yet read and saved. That is a stated limit too.
func (a *audit) mayPassForDrag(was *clickupsim.Task, move change) bool {
	return was.List != move.Task.List && slices.ContainsFunc(a.renames, func(r rename) bool {
		return r.Seq < move.Seq && r.list == was.List && r.to == was.Status && !a.noticed(r, move.Moment)
	})
}

// noticed reports whether, by some moment, a daemon had read a list after a rename, and had then
// saved a checkpoint with the new name.
func (a *audit) noticed(r rename, by moment) bool {
	return slices.ContainsFunc(a.requests, func(q clickupsim.Request) bool {
		read := strings.HasSuffix(q.URL, "/list/"+r.list) && q.Acknowledged() && q.Handled.Seq > r.Seq
		return read && slices.ContainsFunc(a.Records, func(page *Record) bool {
			return page.Home != nil && page.Home.Root != nil && page.Change.Conn == q.Conn &&
				slices.Contains(page.Home.Root.Layouts[r.list].Columns, column{r.to}) &&
				page.Change.At.After(q.Handled.At.Add(a.Settle)) && page.Change.Seq < by.Seq
		})
	})
}
