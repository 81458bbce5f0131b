package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"docket/daemon/internal/home"
	"docket/playbooks"
	"docket/playbooks/run"
	"docket/statebus"
)

// maxMends is how often one run's record is put back. More means that ClickUp
// itself spoils it, and every try would notify people.
const maxMends = 5

// load reads the ticket's whole history, if that has not been done, and takes up
// every run that has a newer record than the worker knows of. Nothing is written
// on a ticket before that.
func (w *worker) load(ctx context.Context) error {
	if err := w.ledger.ReadAll(ctx); err != nil {
		return err
	}
	if w.ledger.Future() {
		return errFuture
	}
	if w.runs == nil {
		w.runs = []*live{}
		if damaged := w.ledger.Damaged(); len(damaged) > 0 {
			w.suspect = damaged[len(damaged)-1].Date
		}
	}
	entry := w.Home.Entry(w.id)
	for _, s := range w.ledger.Runs() {
		if l := w.run(s.Run.ID); l == nil || s.Compare(l.rank) > 0 {
			if err := w.adopt(ctx, s, entry); err != nil {
				return err
			}
		}
	}
	for _, listed := range entry.Runs {
		switch {
		case w.run(listed.ID) != nil:
		case listed.Rank == statebus.Rank{}:
			w.reconcile(missingRun(listed)) // it was granted a lock, and never began
		default:
			w.take(missingRun(listed))
		}
	}
	return nil
}

// adopt takes up a run from its newest record, as far as that can be trusted.
func (w *worker) adopt(ctx context.Context, s statebus.Snapshot, entry home.Entry) error {
	l := &live{Run: *s.Run, rank: s.Rank, written: s.At}
	trust := w.Home.Trust(entry, w.ledger, s)
	if l.abandoned = trust.Over; !trust.Over {
		l.doubt = trust.Reason
	}
	if trust.Listed != nil {
		l.rank = trust.Listed.Rank
	}
	if l.open() || l.doubt != "" || entry.Owes(l.ID) && !l.abandoned {
		if err := w.complete(ctx, l); err != nil {
			return err
		}
		l.interrupted = true
	}
	if listed := trust.Listed; listed != nil {
		l.State, l.Lock, l.Locked = listed.State, listed.Lock, listed.Lock != ""
	}
	w.take(l)
	return nil
}

// missingRun stands in for a listed run of which no record is left.
func missingRun(listed home.Listing) *live {
	l := &live{Run: listed.Outline(), rank: listed.Rank, written: listed.Written, abandoned: listed.State.Ended(), whole: true}
	if !l.abandoned {
		l.doubt = home.Missing
	}
	return l
}

// take makes l the worker's state of its run.
func (w *worker) take(l *live) {
	if i := slices.IndexFunc(w.runs, func(o *live) bool { return o.ID == l.ID }); i >= 0 {
		w.runs[i].stopAll()
		w.runs = slices.Delete(w.runs, i, i+1)
	}
	w.runs = append(w.runs, l)
	slices.SortStableFunc(w.runs, func(a, b *live) int { return a.Number - b.Number })
	w.todo.wake = true
	if l.doubt == "" {
		w.reconcile(l)
	}
}

// complete fetches what a run keeps in attachments, and its playbook. If either
// is lost, the run is in doubt.
func (w *worker) complete(ctx context.Context, l *live) error {
	s, recorded := w.ledger.Run(l.ID)
	if l.whole || !recorded {
		return nil
	}
	r, err := w.ledger.Load(ctx, s)
	if l.Run = r; errors.Is(err, statebus.ErrLost) {
		l.doubt = err.Error()
	} else if err != nil {
		return err
	}
	l.playbook, err = w.Catalog.Pinned(ctx, l.Playbook)
	if errors.Is(err, home.ErrUnpublished) {
		l.doubt = fmt.Sprintf("%s %s cannot be loaded: %s", l.Playbook.Name, l.Playbook.Version, err)
	} else if err != nil {
		return err
	}
	if l.Disowned && len(w.ledger.Doubts(s)) == 0 && s.Rank == l.rank {
		l.doubt = "" // people have been told
	}
	l.whole = true
	return nil
}

// mend hands the runs that are in doubt to a person, and writes again those whose
// record somebody has spoilt while this worker knew better.
func (w *worker) mend(ctx context.Context) error {
	for _, l := range w.runs {
		s, _ := w.ledger.Run(l.ID)
		var doubts []string
		if s.Run != nil {
			for _, d := range w.ledger.Doubts(s) {
				doubts = append(doubts, d.Comment)
			}
		}
		o := statebus.Occasion{Answers: doubts, Above: l.rank}
		var err error
		switch {
		case l.doubt != "":
			err = w.disown(ctx, l, o)
		case !l.open() || l.mends >= maxMends:
		case l.playbook != nil && w.questionAltered(l) && (len(doubts) > 0 || w.ledger.Gone(s)):
			l.mends++
			err = w.advance(ctx, l, run.AskAgain{}, o)
		case len(doubts) > 0 || w.ledger.Gone(s):
			l.mends++
			w.logOf(l).Warn("a record was deleted or edited; writing it again")
			err = w.overwrite(ctx, l, l.Run, o)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) disown(ctx context.Context, l *live, o statebus.Occasion) error {
	w.logOf(l).Warn("the run cannot be trusted", zap.String("reason", l.doubt))
	for _, d := range w.ledger.Damaged() {
		if !slices.Contains(o.Answers, d.Comment) {
			o.Answers = append(o.Answers, d.Comment)
		}
	}
	err := w.overwrite(ctx, l, playbooks.Disown(l.Run, l.doubt, w.now()), o)
	if err == nil {
		l.doubt = ""
	}
	return err
}

// questionAltered reports whether people may have read something else than what a
// run is asking them.
func (w *worker) questionAltered(l *live) bool {
	for _, wait := range l.Waits() {
		if wait.Asks() && !wait.Asked.IsZero() && w.ledger.Altered(l.ID, wait.Asked) {
			return true
		}
	}
	return false
}

// listeningSince returns the date from which threads may hold words for a run, or
// limit if that is earlier.
func (w *worker) listeningSince(limit time.Time) time.Time {
	for _, l := range w.runs {
		if (l.open() || w.retryable(l)) && !l.Event.At.IsZero() && l.Event.At.Before(limit) {
			limit = l.Event.At
		}
	}
	return limit
}
