package check

import (
	"encoding/json"
	"slices"
)

// joinPieces makes the record that completes a page stand for all of it.
func (h *History) joinPieces(r *Record) {
	p := r.Home.Piece
	if p == nil {
		return
	}
	if h.pieces[r.Rank] == nil {
		h.pieces[r.Rank] = map[int][]byte{}
	}
	h.pieces[r.Rank][p.Index] = p.Data
	if len(h.pieces[r.Rank]) < p.Of {
		return
	}
	var packed []byte
	for i := range p.Of {
		packed = append(packed, h.pieces[r.Rank][i]...)
	}
	page, err := h.keys.inflate(packed)
	if err != nil || json.Unmarshal(page, r.Home) != nil {
		h.faults = append(h.faults, Violation{Saved, r.Change.Moment, "the pieces of a page do not fit together"})
	}
}

// floods finds a checkpoint with more shards than there are tickets.
func (a *audit) floods() {
	for _, r := range a.Records {
		if r.Home != nil && r.Home.Shard != nil && r.Home.Shard.Of > len(a.tickets) {
			a.flag(Saved, r.Change.Moment, "it has %d shards for %d tickets", r.Home.Shard.Of, len(a.tickets))
			return
		}
	}
}

// unsaved finds a watermark that has stopped.
func (a *audit) unsaved() {
	if !a.homeDamaged() && !slices.ContainsFunc(a.Records, func(r *Record) bool {
		return r.Home != nil && r.Home.Root != nil && a.now.Sub(r.Home.Root.Watermark) < 2*a.Overlap
	}) {
		a.flag(Saved, moment{Seq: never, At: a.now}, "its watermark is over %s old", 2*a.Overlap)
	}
}
