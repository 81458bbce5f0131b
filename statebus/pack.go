package statebus

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"docket/clickup"
	"docket/playbooks/run"
)

// A run with many large values, or with many steps, keeps them in packs: attachments that
// each hold many parts. Its record names only the newest pack, whose index says where every
// part is, and itself holds just what has changed since. So a pack is written only when
// that outgrows a comment, and a record does not grow with its run.

const (
	// fullPack is the size from which a pack's parts stay where they are. Smaller packs
	// are merged into new ones, so that a restart has few to download.
	fullPack = 64 << 10

	stepPart = "step/" // and a path make the name of a step's part

	// packedName stands in Spilled for no attachment at all. A docket that knows no packs
	// looks for it in vain, and so does not take a part of the run for the whole.
	packedName = "packed"
)

// Packed says which parts of a record's run are in packs. This is a stored format.
type Packed struct {
	In Blob `json:"in"` // the newest pack

	Without []int          `json:"without,omitempty"` // the entries of its index that no longer hold
	Also    map[string]int `json:"also,omitempty"`    // values with the content of an entry, by name
	At      []int          `json:"at,omitempty"`      // the places of the record's own steps among all
	Result  bool           `json:"result,omitempty"`  // the run's result is one of the parts
}

// pack is the content of one attachment.
type pack struct {
	Below []Blob     `json:"below,omitempty"` // the earlier packs that Index refers to
	Index []part     `json:"index"`           // steps are in their order
	Parts []run.JSON `json:"parts,omitempty"`
}

// part is a large value of a run, or a step without its large values.
type part struct {
	Name  string `json:"name"`
	Pack  int    `json:"pack"` // counts through Below, and then the pack itself
	Place int    `json:"part"` // among the Parts of that

	data run.JSON
}

// packs is what the packs of one run hold. The zero value is none.
type packs struct {
	blobs  []Blob // oldest first
	sizes  []int  // of the parts in each
	index  []part
	byName map[string]int
}

func newPacks(blobs []Blob, sizes []int, index []part) packs {
	p := packs{blobs, sizes, index, make(map[string]int, len(index))}
	for i, entry := range index {
		p.byName[entry.Name] = i
	}
	return p
}

// find returns the entry that holds data, or -1. A value may have another name there,
// as the outputs of a round have in the next.
func (p packs) find(name string, data run.JSON, isValue bool) int {
	if i, ok := p.byName[name]; ok && bytes.Equal(p.index[i].data, data) {
		return i
	} else if !isValue {
		return -1
	}
	return slices.IndexFunc(p.index, func(entry part) bool { return bytes.Equal(entry.data, data) })
}

// cut returns the parts of a run: its large values, and all steps but the one that asks
// something, which readers without the key must see.
func cut(r run.Run) (values, steps []part, _ error) {
	lean := detach(r)
	for name, v := range large(lean) {
		values, *v = append(values, part{Name: name, data: *v}), nil
	}
	for i := range lean.Steps {
		s := &lean.Steps[i]
		if s.Wait.Asks() {
			continue
		}
		data, err := marshal(s)
		if err != nil {
			return nil, nil, err
		}
		steps = append(steps, part{Name: stepPart + s.Path, data: data})
	}
	return values, steps, nil
}

// with returns the pack that is to follow p so that they hold just the given parts, and
// what they then are. The last of their blobs is left for the caller to fill in.
func (p packs) with(values, steps []part) (pack, packs) {
	index, size := slices.Concat(values, steps), 0
	for i := range index {
		entry := &index[i]
		if at := p.find(entry.Name, entry.data, i < len(values)); at >= 0 {
			entry.Pack, entry.Place = p.index[at].Pack, p.index[at].Place
		} else {
			entry.Pack, size = len(p.blobs), size+len(entry.data)
		}
	}
	kept := len(p.blobs)
	for ; kept > 0 && p.sizes[kept-1] < fullPack && p.sizes[kept-1] <= size; kept-- {
		size += p.sizes[kept-1]
	}

	next, renumbered := pack{Index: index}, map[int]int{}
	var sizes []int
	for old := range kept {
		if slices.ContainsFunc(index, func(entry part) bool { return entry.Pack == old }) {
			renumbered[old] = len(next.Below)
			next.Below, sizes = append(next.Below, p.blobs[old]), append(sizes, p.sizes[old])
		}
	}
	for i := range index {
		entry := &index[i]
		if entry.Pack < kept {
			entry.Pack = renumbered[entry.Pack]
			continue
		}
		entry.Pack = len(next.Below)
		entry.Place = slices.IndexFunc(next.Parts, func(data run.JSON) bool { return bytes.Equal(data, entry.data) })
		if entry.Place < 0 {
			entry.Place, next.Parts = len(next.Parts), append(next.Parts, entry.data)
		}
	}
	return next, newPacks(append(slices.Clone(next.Below), standIn(nil)), append(sizes, next.size()), index)
}

func (k pack) size() (n int) {
	for _, data := range k.Parts {
		n += len(data)
	}
	return n
}

// subtract returns rec without what the packs hold.
func (p packs) subtract(rec Record) Record {
	lean, holds := detach(*rec.Run), make([]bool, len(p.index))
	packed := &Packed{In: p.blobs[len(p.blobs)-1], Also: map[string]int{}}
	for name, v := range large(lean) {
		switch i := p.find(name, *v, true); {
		case i < 0:
		case p.index[i].Name == name:
			holds[i], *v = true, nil
		default:
			packed.Also[name], *v = i, nil
		}
	}
	packed.Result = lean.Output == nil && rec.Run.Output != nil

	steps, last := lean.Steps, -1
	lean.Steps = []run.Step{}
	for at := range steps {
		if i := p.findStep(&steps[at]); i > last {
			holds[i], last = true, i
		} else {
			lean.Steps, packed.At = append(lean.Steps, steps[at]), append(packed.At, at)
		}
	}
	for i := range holds {
		if !holds[i] {
			packed.Without = append(packed.Without, i)
		}
	}
	rec.Run, rec.Packed, rec.Spilled = lean, packed, map[string]Blob{packedName: {}}
	return rec
}

func (p packs) findStep(s *run.Step) int {
	if _, ok := p.byName[stepPart+s.Path]; !ok {
		return -1
	}
	data, _ := marshal(s) // After an error nothing is found, and its record fails to encode.
	return p.find(stepPart+s.Path, data, false)
}

// restore reverses [packs.subtract] on the run of a record.
func (p packs) restore(r *run.Run, packed Packed) error {
	var steps []run.Step
	values := map[string]run.JSON{}
	for i, entry := range p.index {
		switch _, stale := slices.BinarySearch(packed.Without, i); {
		case stale:
		case entry.isStep():
			steps = append(steps, run.Step{})
			if err := json.Unmarshal(entry.data, &steps[len(steps)-1]); err != nil {
				return errors.Join(ErrLost, err)
			}
		default:
			values[entry.Name] = entry.data
		}
	}
	for name, i := range packed.Also {
		values[name] = p.index[i].data
	}
	for i, at := range packed.At {
		steps = slices.Insert(steps, at, r.Steps[i])
	}
	r.Steps = steps
	setValues(r, values)
	return nil
}

func (entry part) isStep() bool { return strings.HasPrefix(entry.Name, stepPart) }

// fetchPacks downloads the newest pack of a run, and those that it refers to.
func (b *Bus) fetchPacks(ctx context.Context, ticket string, newest Blob) (packs, error) {
	task, err := b.opt.Client.Task(ctx, ticket)
	if err != nil {
		return packs{}, err
	}
	head, err := b.downloadPack(ctx, task.Attachments, newest)
	if err != nil {
		return packs{}, err
	}
	var sizes []int
	var parts [][]run.JSON
	for _, blob := range head.Below {
		k, err := b.downloadPack(ctx, task.Attachments, blob)
		if err != nil {
			return packs{}, err
		}
		sizes, parts = append(sizes, k.size()), append(parts, k.Parts)
	}
	sizes, parts = append(sizes, head.size()), append(parts, head.Parts)
	for i, entry := range head.Index {
		head.Index[i].data = parts[entry.Pack][entry.Place]
	}
	return newPacks(append(head.Below, newest), sizes, head.Index), nil
}

func (b *Bus) downloadPack(ctx context.Context, attachments []clickup.Attachment, blob Blob) (k pack, _ error) {
	data, err := b.download(ctx, attachments, blob)
	if err != nil {
		return k, err
	}
	if err := json.Unmarshal(data, &k); err != nil {
		return k, errors.Join(ErrLost, err)
	}
	return k, nil
}
