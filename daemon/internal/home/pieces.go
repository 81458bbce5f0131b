package home

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"fmt"
	"slices"

	"docket/statebus"
)

const (
	// maxPieces is how many comments one page may fill. Each costs a request at every save.
	maxPieces = 32

	// A piece's comment has some text and a signature, and base64 makes 4 characters
	// of every 3 bytes.
	pieceOverhead, bytesPer100Chars = 600, 70
)

// piece is a cut of a page that no single comment holds. The pieces of a page have
// the same rank, and count only if all of them are there.
type piece struct {
	Index int    `json:"index"`
	Of    int    `json:"of"`
	Data  []byte `json:"data"` // of the page's deflated JSON
}

// cut returns the pieces of a page, for comments of so many characters.
func (p page) cut(limit int) ([]page, error) {
	// Neither the level nor a write to memory can fail.
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.DefaultCompression)
	_, _ = w.Write(p.json())
	_ = w.Close()

	cuts := slices.Collect(slices.Chunk(packed.Bytes(), (limit-pieceOverhead)*bytesPer100Chars/100))
	if len(cuts) > maxPieces {
		return nil, fmt.Errorf("a part of the checkpoint would fill %d comments, and %d is the most: "+
			"raise clickup.commentLimit, or split the playbooks over several dockets", len(cuts), maxPieces)
	}
	pages := make([]page, len(cuts))
	for i, data := range cuts {
		pages[i].Piece = &piece{Index: i, Of: len(cuts), Data: data}
	}
	return pages, nil
}

// joined returns the sheets, and one more for each page whose pieces are all among them.
func joined(all []sheet) []sheet {
	pieces := map[statebus.Rank]map[int]sheet{}
	for _, s := range all {
		if s.Piece == nil {
			continue
		}
		if pieces[s.Record.Rank] == nil {
			pieces[s.Record.Rank] = map[int]sheet{}
		}
		pieces[s.Record.Rank][s.Piece.Index] = s
	}
	for _, set := range pieces {
		if set[0].Piece == nil || len(set) < set[0].Piece.Of {
			continue
		}
		whole := sheet{Entry: set[0].Entry}
		var packed bytes.Buffer
		for i := range len(set) {
			packed.Write(set[i].Piece.Data)
			whole.comments = append(whole.comments, set[i].ID)
		}
		if json.NewDecoder(flate.NewReader(&packed)).Decode(&whole.page) == nil {
			all = append(slices.Clip(all), whole)
		}
	}
	return all
}
