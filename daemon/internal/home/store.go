package home

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"docket/statebus"
)

// stored is the written form of the root or of a shard. Whoever has the turn owns all
// of it but the dirty flag.
type stored struct {
	rank     statebus.Rank
	comments []string        // all that hold it, or may
	slots    []statebus.Slot // those of this term that do
	spare    []statebus.Slot // those of this term that hold an outranked version
	dirty    bool
}

// store writes a page in place of its last version. One that is too long for a
// comment is cut into pieces, if the caller allows that.
func (h *Home) store(ctx context.Context, at *stored, text string, p page, mayCut bool) error {
	err := h.write(ctx, at, text, []page{p})
	for limit := 0; mayCut && errors.Is(err, statebus.ErrTooLong) && limit != h.Bus.Limit(); {
		limit = h.Bus.Limit() // a refusal lowers it
		var pieces []page
		if pieces, err = p.cut(limit); err == nil {
			err = h.write(ctx, at, text, pieces)
		}
	}
	return err
}

// write writes one page over its last version. Several cannot be edited at once, so
// they go over the version before that, and a crash leaves the last one whole.
func (h *Home) write(ctx context.Context, at *stored, text string, pages []page) error {
	h.seq++
	target := &at.spare
	if len(pages) == 1 && len(at.slots) == 1 {
		target = &at.slots
	}
	for i, p := range pages {
		if i == len(*target) {
			*target = append(*target, statebus.Slot{})
		}
		shown := text
		if p.Piece != nil {
			shown += fmt.Sprintf(" (Piece %d of %d.)", i+1, len(pages))
		}
		slot, err := h.Bus.Write(ctx, h.Task.ID, (*target)[i], p.draft(shown, h.seq))
		(*target)[i] = slot
		if err != nil {
			return err
		}
		if !slices.Contains(at.comments, slot.Comment) {
			at.comments = append(at.comments, slot.Comment)
		}
	}
	at.rank = statebus.Rank{Epoch: h.Bus.Term().Epoch, Seq: h.seq}
	at.slots, at.spare = (*target)[:len(pages)], at.slots
	if len(pages) == 1 {
		at.spare = nil
	}
	kept := slices.Concat(at.slots, at.spare)
	at.comments = slices.DeleteFunc(at.comments, func(id string) bool {
		outranked := !slices.ContainsFunc(kept, func(s statebus.Slot) bool { return s.Comment == id })
		if outranked {
			h.discard(id)
		}
		return outranked
	})
	return nil
}
