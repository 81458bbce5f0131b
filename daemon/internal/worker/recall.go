package worker

import (
	"context"
	"time"

	"docket/playbooks/host"
)

// recallAnswer makes sure that the answer to a cause of a date is known, if it has one.
func (w *Worker) recallAnswer(ctx context.Context, id string, date time.Time) error {
	ledger := w.history.Ledger
	if through, _ := ledger.Skipped(); through.IsZero() || w.started(id) {
		return nil
	}
	if err := ledger.ReadAnswer(ctx, id, date); err != nil {
		return err
	}
	return w.prepare(ctx)
}

// recallRuns gives the host the runs that an input needs, among those that were left out of
// a long ticket.
func (w *Worker) recallRuns(ctx context.Context, in host.Input) error {
	ledger := w.history.Ledger
	for asked := 0; ; {
		if _, last := ledger.Skipped(); last == 0 {
			return nil
		}
		number := w.host.Lacks(in)
		if number == 0 || number == asked {
			return nil
		}
		asked = number
		if err := ledger.ReadRun(ctx, number); err != nil {
			return err
		}
		if err := w.prepare(ctx); err != nil {
			return err
		}
	}
}

// recallQuestions reads the open questions again before a command answers one, if they stand
// so far down that an edit may have gone unseen.
func (w *Worker) recallQuestions(ctx context.Context, c host.Command) error {
	if word, _ := host.LookUp(c.Word); !word.Answers {
		return nil
	}
	for _, r := range w.host.Runs() {
		if q := r.Question(); q != nil && r.Open() {
			if err := w.history.Ledger.ReadCards(ctx, r.ID, q.Asked, c.At); err != nil {
				return err
			}
		}
	}
	return nil
}

// loadOutgrown reads what a new bookmark takes, if the ticket may be due for one.
func (w *Worker) loadOutgrown(ctx context.Context) error {
	if w.isHome() || !w.history.Ledger.Outgrown(w.horizon()) {
		return nil
	}
	return w.load(ctx)
}

// rest leaves a ticket whose mail is dealt with as cheap as it can be: to keep in memory, and
// for a successor to read.
func (w *Worker) rest(context.Context) error {
	ledger := w.history.Ledger
	w.todo.Rows, w.todo.results = nil, nil // They are empty, and their arrays are not.
	w.history.Shed()
	if w.isHome() { // A start reads all of it anyway.
		return nil
	}
	if ledger.Crowded() && w.unsettled.IsZero() {
		w.unsettled = w.env.now()
	}
	w.history.Bookmark()
	return nil
}
