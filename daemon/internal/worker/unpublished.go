package worker

import (
	"context"

	"docket/daemon/internal/watch"
)

// unpublished is what a ticket owes to triggers whose playbook has yet to be published.
// The worker tries them again at every poll. Until then it counts as behind, so a successor
// finds the same events.
type unpublished struct {
	waits   bool
	row     *watch.Row // the last, if its creation or its change is what waits
	created []string   // the keys of the created triggers that have had their turn meanwhile
}

// keep has the last of some rows looked at again.
func (u *unpublished) keep(rows []watch.Row) { u.waits, u.row = true, new(rows[len(rows)-1]) }

// takeUnpublished brings back the row that was kept, unless a newer one has come. It follows the
// read of the comments, for which that row is no reason.
func (w *Worker) takeUnpublished(context.Context) error {
	if u := w.unpublished; u.row != nil && len(w.todo.Rows) == 0 {
		w.todo.Rows = []watch.Row{*u.row}
	}
	w.unpublished.waits, w.unpublished.row = false, nil
	return nil
}
