package statebus

import (
	"context"
	"slices"

	"docket/statebus/card"
)

// This file retires the last card of a failed run once a later run has superseded it. That
// card holds the run's newest record, so it cannot be folded. It only loses its advice.

// successor returns the number of the first run in page that keeps a failed one from being
// retried for good, or 0. The preview of a rerun does not, and an outline may be one.
func successor(failed *held, page Page) (number int) {
	for _, e := range page.Entries {
		if e.Record == nil || e.Record.Run == nil {
			continue
		}
		r := e.Record.Run
		follows := r.Playbook.Name == failed.playbook && r.Number > failed.number
		if follows && !(Snapshot{Record: *e.Record}).preview() && (number == 0 || r.Number < number) {
			number = r.Number
		}
	}
	return number
}

// mayRetire reports whether c is the last card of a superseded run, and ours to edit: only
// the process that has posted a newest record may touch it.
func (l *Ledger) mayRetire(c *whole) bool {
	newest, t := l.runs[c.id], l.records[c.Comment]
	return c.successor != 0 && c.Comment == l.writerOf(c.id).slot.Comment &&
		c.Comment == newest.Comment && c.Rank == newest.Rank && !t.altered && !t.gone
}

// retire draws a card again without its advice, above the same snapshot at the same rank.
// The comment is given up first, so that this edit undoes no other, however late it lands.
func (l *Ledger) retire(ctx context.Context, c *whole) error {
	s := c.snapshot()
	r := *s.Run
	if s.Abridged() {
		var err error
		if r, err = l.Load(ctx, s); err != nil {
			return err
		}
	}
	d := l.writers[r.ID]
	slot := d.slot
	d.slot = Slot{}

	rec, style := s.Record, l.bus.cardStyle()
	rec.Spent, style.Mention = true, nil
	body, err := l.bus.encode(l.ticket, slices.Concat(card.Superseded(r, style, c.successor), c.kept), rec)
	switch {
	case err != nil:
		return err
	case length(body) > l.bus.Limit(): // ClickUp might cut off the record.
		return ErrTooLong
	}
	if err := l.bus.edit(ctx, l.ticket, slot, body); err != nil {
		return err
	}
	l.noteFolded(c)
	return nil
}
