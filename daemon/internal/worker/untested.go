package worker

import (
	"context"

	"docket/daemon/internal/watch"
)

// untested is what a ticket owes to triggers whose playbook still waits for its test cases.
// The worker tries them again at every poll. Until then it counts as behind, so a successor
// finds the same events.
type untested struct {
	waits   bool
	row     *watch.Row // the last, if its creation or its change is what waits
	created []string   // the keys of the created triggers that have had their turn meanwhile
}

// keep has the last of some rows looked at again.
func (u *untested) keep(rows []watch.Row) { u.waits, u.row = true, new(rows[len(rows)-1]) }

// takeUntested brings back the row that was kept, unless a newer one has come. It follows the
// read of the comments, for which that row is no reason.
func (w *Worker) takeUntested(context.Context) error {
	if u := w.untested; u.row != nil && len(w.todo.Rows) == 0 {
		w.todo.Rows = []watch.Row{*u.row}
	}
	w.untested.waits, w.untested.row = false, nil
	return nil
}
