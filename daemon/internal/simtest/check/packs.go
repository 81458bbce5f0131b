package check

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Packed says which parts of a record's run are in packs.
type Packed struct {
	In          struct{ SHA256 string }
	Without, At []int
}

type pack struct {
	Below []struct{ SHA256 string }
	Index []struct {
		Name       string
		Pack, Part int
	}
	Parts []json.RawMessage
}

// unpack gives a record's run the steps that are in packs, and sees that its values are there.
func (h *History) unpack(r *Run, packed *Packed) error {
	open := func(sum string) (p pack, _ error) {
		content, ok := h.blobs[sum]
		if !ok {
			return p, errors.New("it names a pack that was not uploaded before it")
		}
		err := json.Unmarshal(content, &p)
		return p, err
	}
	newest, err := open(packed.In.SHA256)
	if err != nil {
		return err
	}
	var packs []pack
	for _, blob := range newest.Below {
		p, err := open(blob.SHA256)
		if err != nil {
			return err
		}
		packs = append(packs, p)
	}
	packs = append(packs, newest)

	var steps []Step
	for i, entry := range newest.Index {
		if entry.Pack >= len(packs) || entry.Part >= len(packs[entry.Pack].Parts) {
			return fmt.Errorf("no pack holds its %q", entry.Name)
		}
		if strings.HasPrefix(entry.Name, "step/") && !slices.Contains(packed.Without, i) {
			var s Step
			if err := json.Unmarshal(packs[entry.Pack].Parts[entry.Part], &s); err != nil {
				return err
			}
			steps = append(steps, s)
		}
	}
	for i, at := range packed.At {
		steps = slices.Insert(steps, at, r.Steps[i])
	}
	r.Steps = steps
	return nil
}
