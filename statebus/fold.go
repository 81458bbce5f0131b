package statebus

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/internal/times"
	"docket/playbooks/run"
	"docket/statebus/card"
)

const (
	// foldWithin is how long one fold may keep a ticket from its other work.
	foldWithin = 10 * time.Second
	// maxFolds is how often the folding of one card is tried.
	maxFolds = 5
)

// whole is a card of ours that is not folded, and all that folding it takes.
type whole struct {
	*held
	kept clickup.Body // the lines under the card that outlast it

	outranked bool      // a read has shown a later record of its run
	successor int       // the number of the run that has superseded its own, which has failed
	due       time.Time // by then every read shows either; zero until one has
	tries     int
}

// noteCard remembers the card in a comment of ours until it is folded.
func (l *Ledger) noteCard(e Entry) {
	rec, t := *e.Record, l.records[e.ID]
	if rec.Closed != nil {
		put(&l.outcomes, question{rec.runID(), rec.Closed.Asked.UnixMilli()}, rec.Closed.Outcome)
	}
	switch {
	case rec.Folded != nil || rec.Spent:
		t.card, t.folded = nil, cmp.Or(t.folded, l.bus.opt.Client.Now())
	case rec.Run == nil:
	case t.card != nil && rec.Compare(t.card.Rank) <= 0:
	case !t.folded.IsZero() && l.began.Before(t.folded.Add(l.bus.opt.Settle)):
		// The read may be stale. After that time, a late edit has undone the fold.
	case rec.Run.Progress == run.Append && !(Snapshot{Record: rec}).invites():
		t.card = nil
	default:
		h := l.runs[rec.Run.ID]
		if h.Comment != e.ID || h.Rank != rec.Rank || h.folded {
			h = hold(Snapshot{rec, e.ID, e.Date})
			h.stow()
		}
		t.card = &whole{held: h, kept: lastLines(e.Body, rec.Kept)}
	}
}

// cards yields those that are not folded, by the ids of their comments.
func (l *Ledger) cards(yield func(string, *whole) bool) {
	for id, t := range l.records {
		if t.card != nil && !yield(id, t.card) {
			return
		}
	}
}

// noteFolded is told of a card that we have just folded.
func (l *Ledger) noteFolded(c *whole) {
	t := l.records[c.Comment]
	t.card, t.folded = nil, l.bus.opt.Client.Now()
}

// question names one asking, by its run and the date of its comment.
type question struct {
	run   string
	asked int64
}

// lastLines returns the n lines above a comment's sentinel.
func lastLines(body clickup.Body, n int) clickup.Body {
	lines := slices.DeleteFunc(slices.Clone(body), func(l clickup.Line) bool { return len(l.Spans) == 0 })
	if n <= 0 || n >= len(lines) {
		return nil
	}
	return slices.Clone(lines[len(lines)-1-n : len(lines)-1])
}

// noteOutranked starts the clock of each card that a record in page outranks or supersedes.
// It takes a read, and not our own write, to know that the later record has arrived whole.
func (l *Ledger) noteOutranked(page Page) {
	shown := map[string]Rank{}
	for _, e := range page.Entries {
		if rec := e.Record; rec != nil && rec.Run != nil && rec.Compare(shown[rec.Run.ID]) > 0 {
			shown[rec.Run.ID] = rec.Rank
		}
	}
	for _, c := range l.cards {
		due := l.bus.opt.Client.Now().Add(l.bus.opt.Settle)
		switch {
		case c.outranked:
		case c.Compare(shown[c.id]) < 0:
			c.outranked, c.due = true, due
		case c.successor == 0 && c.state == run.Failed:
			if n := successor(c.held, page); n != 0 {
				c.successor, c.due = n, due
			}
		}
	}
}

// foldable returns the cards that are to be folded when they are due, oldest first.
//
// Any process may fold an outranked card: whoever posted it has moved on for good, so
// no edit that is still on its way there holds the newest record. But a restart writes
// nothing by itself, so this process must have written the run. Once it has written any
// run here, it also takes the others' cards that invite a reply.
func (l *Ledger) foldable() (cards []*whole) {
	for id, c := range l.cards {
		newest, t := l.runs[c.id], l.records[id]
		w, written := l.writerOf(c.id), l.writers[c.id] != nil
		switch {
		case c.due.IsZero() || c.tries >= maxFolds:
		case l.mayRetire(c):
			cards = append(cards, c)
		case !c.outranked:
		case !written && (!c.invites || len(l.writers) == 0):
		case id == newest.Comment || id == w.slot.Comment || l.gone(newest.Comment) || newest.folded:
		case t.altered || t.gone: // It holds somebody's own words by now.
		case newest.stillAsks(c.Date): // An approval is checked against this text.
		default:
			cards = append(cards, c)
		}
	}
	slices.SortFunc(cards, func(a, b *whole) int { return cmp.Or(a.Compare(b.Rank), a.Date.Compare(b.Date)) })
	return cards
}

// NextFold returns when [Ledger.FoldCards] next has something to do, or zero.
func (l *Ledger) NextFold() (first time.Time) {
	for _, c := range l.foldable() {
		first = times.Earlier(first, c.due)
	}
	return first
}

// FoldCards cuts outranked cards down to a line or two, for as long as quota is spare.
// Nothing depends on that: after a failure or a crash, a card may stay whole.
func (l *Ledger) FoldCards(ctx context.Context) {
	client := l.bus.opt.Client
	for _, c := range l.foldable() {
		if client.Now().Before(c.due) {
			continue
		}
		if !client.Spare() {
			return
		}
		err := l.fold(ctx, c)
		if err == nil {
			continue
		}
		l.bus.opt.Log.Debug("could not fold a card", zap.String("comment", c.Comment), zap.Error(err))
		if !Passing(err) && !errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, context.Canceled) {
			c.tries = maxFolds // It is deleted, or was posted with another user's token.
			continue
		}
		c.tries++
		c.due = client.Now().Add(time.Minute << c.tries / 2)
		return
	}
}

// fold edits a card. It never posts, which would notify people.
func (l *Ledger) fold(ctx context.Context, c *whole) error {
	ctx, cancel := context.WithTimeout(clickup.WithClass(ctx, clickup.Sweep), foldWithin)
	defer cancel()
	if l.mayRetire(c) {
		return l.retire(ctx, c)
	}
	s := c.snapshot()
	r := *s.Run
	if s.outlined() || s.Packed != nil && r.Progress == run.Append {
		var err error
		if r, err = l.Load(ctx, s); err != nil {
			return err
		}
	}
	d := l.folded(c, s.Record, r)
	body, err := l.bus.encode(l.ticket, append(d.Text, c.kept...), d.Record)
	if err == nil {
		err = l.bus.edit(ctx, l.ticket, Slot{c.Comment, c.Date}, body)
	}
	if err == nil {
		l.noteFolded(c)
	}
	return err
}

// folded returns what becomes of the card of r. Under progress: append it stays whole,
// and loses only its invitation.
func (l *Ledger) folded(c *whole, rec Record, r run.Run) Draft {
	q, outcome := r.Question(), ""
	if q != nil {
		outcome = cmp.Or(l.outcomes[question{r.ID, cmp.Or(q.Asked, c.Date).UnixMilli()}], "no longer open")
	}
	if r.Progress == run.Append {
		style := l.bus.cardStyle()
		rec.Spent, style.Unheard, style.Outcome, style.Mention = true, true, outcome, nil
		return Draft{card.Render(r, style), rec}
	}
	text := card.Folded(r, l.isFirst(c))
	if q != nil {
		text = append(text, card.Asked(*q, outcome))
	}
	return Draft{text, Record{Rank: c.Rank, Answers: rec.Answers, Seen: rec.Seen, Folded: &Folded{
		Run: r.ID, Number: r.Number, Playbook: r.Playbook.Name, Version: r.Playbook.Version,
		Confidential: r.Confidential,
	}}}
}

// isFirst reports whether no earlier comment shows a card's run.
func (l *Ledger) isFirst(c *whole) bool {
	for _, t := range l.records {
		if t.run == c.id && t.date.Before(c.Date) {
			return false
		}
	}
	return true
}

// snapshot returns the stand-in for a run of which a folded record is the newest. All
// that is known of its state is that it has gone on from there.
func (f *Folded) snapshot(e Entry) Snapshot {
	s := Snapshot{*e.Record, e.ID, e.Date}
	s.At, s.Run = e.Date, &run.Run{
		ID: f.Run, Number: f.Number, Playbook: run.Ref{Name: f.Playbook, Version: f.Version},
		State: run.Running, Confidential: f.Confidential, Started: e.Date,
	}
	return s
}
