package statebus

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"docket/clickup"
	"docket/playbooks/run"
	"docket/statebus/card"
)

// maxAnswers is how many answers a run's record carries forward. Each is also
// in the comment that gave it, so this only matters once that is deleted.
const maxAnswers = 32

// Occasion is what a record of a run says besides the run.
type Occasion struct {
	Answers []string
	Seen    *Sighting
	Above   Rank // a rank that the record must exceed, besides those in the ledger

	// Said stands under the card for as long as that comment is edited. It quotes a
	// command that the ticket does not show by itself.
	Said clickup.Body

	Post bool // the record is posted, even where an edit would do

	Was  *run.Run   // the run as it was last saved, if it was
	By   run.Person // who has typed the command that the record answers,
	Word string     // and its control word
}

// progress is what decides between a post and an edit.
type progress struct {
	state               run.State
	finished, reminders int
	rounds              int  // of all its repeats, after the first of each
	asks                bool // it has a question that no comment has put yet
}

func progressOf(r run.Run) progress {
	p := progress{state: r.State}
	for _, s := range r.Steps {
		if s.Status == run.StepSucceeded || s.Status == run.StepFailed {
			p.finished++
		}
		p.rounds += max(s.Rounds.Number-1, 0)
	}
	for _, w := range r.Waits() {
		p.reminders += w.Calls()
		p.asks = p.asks || w.Asks() && w.Asked.IsZero()
	}
	return p
}

// worthALook reports whether people should be notified of the step from was to p.
func (p progress) worthALook(was progress, mode run.Progress) bool {
	switch {
	case p.asks || p.reminders > was.reminders:
		return true
	case p.state == was.state:
	case p.state == run.Succeeded:
		return mode != run.Quiet
	case p.state.Ended() || p.state == run.Escalated:
		return true
	}
	return mode == run.Append && (p.finished > was.finished || p.rounds != was.rounds)
}

// runWriter is what this process remembers of writing one run.
type runWriter struct {
	slot   Slot
	said   clickup.Body
	closed *Closed
	was    progress
	seq    int // of the last record that it tried to write
}

// writerOf returns a copy of a run's writer, which is zero until this process writes the run.
func (l *Ledger) writerOf(run string) runWriter { return *cmp.Or(l.writers[run], &runWriter{}) }

// maxKept is the length of the longest lines that may stand under a card.
const maxKept = 1500

// prepare decides whether the run's next record is posted, and what stands under its
// card. A card whose question is closed goes on as the run's card, with the question
// below it: whoever has answered needs no notification.
func (w *runWriter) prepare(r run.Run, o Occasion, post bool) {
	var closed *Closed
	said := slices.Concat(w.said, o.Said)
	if q := closedQuestion(o.Was, r); q != nil {
		closed = &Closed{Asked: q.Asked, Outcome: card.Outcome(*o.Was, r, o.By, o.Word)}
		said = slices.Concat(w.said, clickup.Body{card.Asked(*q, closed.Outcome)}, o.Said)
	}
	switch {
	case post || w.slot == Slot{}:
	case closed == nil && len(o.Answers) == 0:
		return
	case closed != nil && r.Progress != run.Append && length(said) <= maxKept:
		w.said = said
		if !w.slot.Date.Equal(closed.Asked) { // This is a reminder, and an earlier card shows it too.
			w.closed = closed
		}
		return
	}
	w.slot, w.said, w.closed = Slot{}, o.Said, closed
}

// closedQuestion returns the question that a run had, if it no longer stands as it was put.
func closedQuestion(was *run.Run, r run.Run) *run.Wait {
	if was == nil || was.Question() == nil {
		return nil
	}
	if q := r.Question(); q != nil && q.Asked.Equal(was.Question().Asked) {
		return nil
	}
	return was.Question()
}

// Save writes a run's new state and its card, and returns the run as a later
// reader will get it. It posts if a person should look, or if the record answers
// something other than a question. Otherwise it edits the run's newest comment.
//
// Once Save has returned nil, no docket goes back to an earlier state. After an
// error or a crash, either state may be the one that counts.
func (l *Ledger) Save(ctx context.Context, r run.Run, o Occasion) (run.Run, error) {
	r, err := reread(r)
	if err != nil {
		return r, err
	}
	last, _ := l.Run(r.ID)
	w, now := l.writerOf(r.ID), progressOf(r)
	w.prepare(r, o, o.Post || l.Gone(last) || !r.Shadow && now.worthALook(w.was, r.Progress))
	rec := Record{Run: &r, Closed: w.closed, Seen: last.Seen, Answers: slices.Concat(last.Answers, o.Answers)}
	rec.Answers = rec.Answers[max(0, len(last.Answers)-maxAnswers):]
	if o.Seen != nil {
		rec.Seen = o.Seen
	}
	w.seq = max(w.seq, last.Seq, o.Above.Seq) + 1
	rec.Rank = Rank{Epoch: l.bus.term.Epoch, Seq: w.seq}

	draft, err := l.writeRun(urgency(ctx, o.Answers), &w.slot, rec, w.said)
	if err != nil {
		// The next try may be for another state, and an edit of this one may yet land.
		put(&l.writers, r.ID, &runWriter{was: w.was, seq: w.seq})
		return r, err
	}
	w.was = now
	put(&l.writers, r.ID, &w)
	l.wrote(w.slot, draft)
	if r.State.Ended() {
		delete(l.packs, r.ID)
	}
	r, err = reread(r)
	return asked(r, w.slot.Date), err
}

// writeRun writes rec, in a smaller form each time that ClickUp's limit turns
// out to be lower than we thought.
func (l *Ledger) writeRun(ctx context.Context, slot *Slot, rec Record, said clickup.Body) (Draft, error) {
	for {
		limit := l.bus.Limit()
		draft, err := l.fit(ctx, rec, said)
		if err == nil {
			*slot, err = l.bus.Write(ctx, l.ticket, *slot, draft)
		}
		if !errors.Is(err, ErrTooLong) || l.bus.Limit() == limit {
			return draft, err
		}
	}
}

// urgency lets a record that answers somebody go before the records of steps.
func urgency(ctx context.Context, answers []string) context.Context {
	if len(answers) > 0 {
		return clickup.WithClass(ctx, clickup.Answer)
	}
	return clickup.WithClass(ctx, clickup.Write)
}

// Say writes a notice: a record without a run.
func (l *Ledger) Say(ctx context.Context, slot Slot, d Draft) (Slot, error) {
	slot, err := l.bus.Say(urgency(ctx, d.Record.Answers), l.ticket, slot, d)
	if err == nil {
		l.wrote(slot, d)
	}
	return slot, err
}

// wrote adds a record of our own, which a read may not show for a while.
func (l *Ledger) wrote(slot Slot, d Draft) {
	d.Record.At = l.bus.opt.Client.Now()
	body := slices.Concat(d.Text, clickup.Text(label))
	l.add(Entry{Comment: clickup.Comment{ID: slot.Comment, Date: slot.Date, Body: body}, Record: &d.Record})
	l.records[slot.Comment].unread = true
}

// asked dates the questions that r puts for the first time. Such a record is
// always posted, so the date of its comment is when people could first see it.
func asked(r run.Run, date time.Time) run.Run {
	for _, w := range r.Waits() {
		if w.Asks() && w.Asked.IsZero() {
			w.Asked = date.UTC()
		}
	}
	return r
}
