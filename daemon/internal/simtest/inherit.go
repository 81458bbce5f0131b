package simtest

import (
	"slices"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon/internal/simtest/check"
)

// Stored is a ticket as an earlier docket has left it.
type Stored struct {
	Task     clickupsim.Task
	Comments []clickupsim.Comment
}

// Inherit fills the workspace with what an earlier docket had written by some time, and sets
// the clock to that. The sources are those of the playbooks that it had. The checker takes all
// this as given, and judges what comes of it.
func (w *World) Inherit(at time.Time, tickets []Stored, sources []string) {
	w.T.Helper()
	w.Sim.SetOffset(time.Until(at))
	var past check.Past
	for _, t := range tickets {
		if err := w.Sim.Restore(t.Task, t.Comments); err != nil {
			w.T.Fatal(err)
		}
		past.Tasks, past.Comments = append(past.Tasks, t.Task), append(past.Comments, t.Comments...)
	}
	slices.SortStableFunc(past.Comments, func(a, b clickupsim.Comment) int { return a.Date.Compare(b.Date) })
	past.Playbooks = sources
	for _, n := range past.Notes() {
		w.Sim.Note(check.Predecessor, n.String())
	}
}
