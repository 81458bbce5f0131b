package statebus

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"docket/clickup"
	"docket/internal/retry"
	"docket/playbooks/run"
	"docket/statebus/card"
	"docket/statebus/internal/seal"
)

const (
	// wholeRun is the name under which all of a run is spilled, when moving its
	// large values out is not enough. The record keeps an outline.
	wholeRun = "run"

	// maxSpilled is how many values of a run may have an attachment each.
	maxSpilled = 4

	// fewSteps is how many steps stay in a record whose values are in packs.
	fewSteps = 40

	// maxWeight is the size of all the values that a record holds itself, however well they
	// compress: each save compresses them again.
	maxWeight = 256 << 10

	// minCard is the room that a card has at the least.
	minCard = minLimit - 700
)

// uploads remembers which contents a ticket's attachments already hold, so that
// a large output is uploaded once and not with every later step.
type uploads map[[sha256.Size]byte]Blob

func (b *Bus) cardStyle() card.Style {
	style := b.opt.Style
	style.Limit = max(b.Limit()/2, minCard)
	return style
}

// Shows reports whether the card that is written for a run has room for its question.
func (b *Bus) Shows(r run.Run) bool { return card.Shows(r, b.cardStyle()) }

// fit returns a draft of rec and its card that fits into a comment. What does not fit
// moves into attachments, which are uploaded first, so that no record ever names one that
// is not there: a few values each into its own, more into packs, and at last all of it.
func (l *Ledger) fit(ctx context.Context, rec Record, said clickup.Body) (Draft, error) {
	style := l.bus.cardStyle()
	if rec.Run.Question() == nil { // A question has been promised all the room.
		style.Limit -= length(said)
	}
	_, packed := l.packs[rec.Run.ID]
	if packed && rec.Run.State == run.Running && rec.Run.Question() == nil {
		style.Limit = min(style.Limit, minCard) // The more room its outputs have, the fewer packs it takes.
	}
	rec.Kept = len(said)
	d := Draft{append(card.Render(*rec.Run, style), said...), rec}

	if !packed {
		if lean, fits, err := l.spill(ctx, d); fits || err != nil {
			return lean, err
		}
	}
	lean, fits, err := l.pack(ctx, d)
	if errors.Is(err, clickup.ErrStorage) {
		d.Record.Run = detach(*rec.Run)
		for name, v := range large(d.Record.Run) {
			if isFileList(name) || isLog(name) {
				*v = nil
			}
		}
		lean, fits, err = l.pack(ctx, d)
	}
	if fits || err != nil {
		return lean, err
	}

	data, err := marshal(lean.Record)
	if err != nil {
		return Draft{}, err
	}
	blob, err := l.bus.Attach(ctx, l.ticket, data)
	d.Record.Run, d.Record.Spilled = outline(*rec.Run), map[string]Blob{wholeRun: blob}
	return d, err
}

// isFileList reports whether a value can be left out, since the step's archive has it too.
func isFileList(name string) bool { return strings.HasPrefix(name, "files/") }

// isLog reports whether a value can be left out if ClickUp's storage is full. That a step
// has failed matters more than its log.
func isLog(name string) bool { return strings.HasPrefix(name, "log/") }

func (l *Ledger) fits(d Draft) bool {
	size, limit := weight(d.Record.Run), l.bus.Limit()
	if size > maxWeight || size > 8*limit && overflows(d.Record.Run, limit) {
		return false
	}
	body, payload, err := l.bus.unsigned(d.Text, d.Record)
	room := limit - headroom - length(withSentinel(body, ""))
	return err == nil && (seal.Longest(len(payload)) <= room || len(l.bus.keys.Sign(l.ticket, payload)) <= room)
}

// overflows reports whether the large values of r alone take more than n bytes, even when they
// are compressed. It stops there, and so is much quicker than to encode the record.
func overflows(r *run.Run, n int) bool {
	var values []io.Reader
	for _, v := range large(r) {
		values = append(values, bytes.NewReader(*v))
	}
	return seal.Outgrows(io.MultiReader(values...), n)
}

// spill gives the largest values of a run an attachment each. It uploads nothing unless
// a few of those make the record fit.
func (l *Ledger) spill(ctx context.Context, d Draft) (_ Draft, fits bool, _ error) {
	rec := &d.Record
	rec.Run, rec.Spilled = detach(*rec.Run), map[string]Blob{}
	values, moved := maps.Collect(large(rec.Run)), map[string]run.JSON{}
	names := slices.SortedFunc(maps.Keys(values), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(*values[b]), len(*values[a])), cmp.Compare(a, b))
	})
	for ; !l.fits(d); names = names[1:] {
		if len(names) == 0 || len(moved) == maxSpilled && !isFileList(names[0]) {
			return d, false, nil
		}
		name := names[0]
		if !isFileList(name) {
			moved[name], rec.Spilled[name] = *values[name], standIn([]byte(name))
		}
		*values[name] = nil
	}
	for _, name := range slices.Sorted(maps.Keys(moved)) {
		switch blob, err := l.upload(ctx, moved[name]); {
		case err == nil:
			rec.Spilled[name] = blob
		case errors.Is(err, clickup.ErrStorage) && isLog(name):
			delete(rec.Spilled, name)
		default:
			return d, false, err
		}
	}
	return d, len(moved) == 0 || l.fits(d), nil
}

// standIn returns a blob that takes as much room in a record as a real one will.
func standIn(seed []byte) Blob { return Blob{SHA256: blobOf(seed).SHA256, Size: 1_234_567} }

// pack leaves out of a record what its run's packs hold, and writes another pack if the
// rest does not fit. A crash after that leaves an attachment that nothing names.
func (l *Ledger) pack(ctx context.Context, d Draft) (_ Draft, fits bool, _ error) {
	r := d.Record.Run
	have, packed := l.packs[r.ID]
	lean := d
	if packed {
		lean.Record = have.subtract(d.Record)
	}
	if l.fits(lean) {
		return lean, true, nil
	}

	values, steps, err := cut(*r)
	if err != nil {
		return d, false, err
	}
	fitsBeside := func(p packs) bool { return l.fits(Draft{d.Text, p.subtract(d.Record)}) }
	next, will := have.with(values, nil)
	if len(steps) > fewSteps || !fitsBeside(will) {
		next, will = have.with(values, steps)
		if weight(lean.Record.Run) < l.bus.Limit() && !fitsBeside(will) {
			return lean, false, nil // No pack would save it from moving whole.
		}
	}
	data, err := marshal(next)
	if err != nil {
		return d, false, err
	}
	if will.blobs[len(will.blobs)-1], err = l.bus.Attach(ctx, l.ticket, data); err != nil {
		return d, false, err
	}
	put(&l.packs, r.ID, will)
	lean.Record = will.subtract(d.Record)
	return lean, l.fits(lean), nil
}

// headroom covers the fields that Write adds to a record.
const headroom = 80

// outline returns what a ledger needs to know of a run.
func outline(r run.Run) *run.Run {
	return &run.Run{
		ID: r.ID, Number: r.Number, Playbook: r.Playbook, State: r.State, Confidential: r.Confidential,
		Progress: r.Progress, DryRun: r.DryRun,
		Event: run.Event{Type: r.Event.Type, At: r.Event.At}, Started: r.Started, Ended: r.Ended, Lock: r.Lock, Locked: r.Locked,
	}
}

func (l *Ledger) upload(ctx context.Context, data []byte) (Blob, error) {
	sum := sha256.Sum256(data)
	if blob, ok := l.uploads[sum]; ok {
		return blob, nil
	}
	blob, err := l.bus.Attach(ctx, l.ticket, data)
	if err == nil {
		put(&l.uploads, sum, blob)
	}
	return blob, err
}

// Load returns the whole run of a snapshot, with what is in attachments. If
// that is gone, the error is [ErrLost].
func (l *Ledger) Load(ctx context.Context, s Snapshot) (run.Run, error) {
	// Until then, a read may lack what was attached just before the record.
	unsettled := min(s.At.Sub(l.bus.opt.Client.Now()), 0) + l.bus.opt.Settle
	r, err := l.assemble(ctx, s)
	if errors.Is(err, ErrLost) && unsettled > 0 {
		if err = retry.Sleep(ctx, unsettled); err == nil {
			return l.assemble(ctx, s)
		}
	}
	return r, err
}

func (l *Ledger) assemble(ctx context.Context, s Snapshot) (run.Run, error) {
	rec := s.Record
	if blob, ok := rec.Spilled[wholeRun]; ok {
		content, err := l.bus.Fetch(ctx, l.ticket, blob)
		if err != nil {
			return *s.Run, err
		}
		rec = Record{}
		if err := json.Unmarshal(content[blob], &rec); err != nil || rec.Run == nil {
			return *s.Run, errors.Join(ErrLost, err)
		}
	}
	r, err := reread(*rec.Run)
	switch {
	case err != nil:
	case rec.Packed != nil:
		err = l.unpack(ctx, &r, *rec.Packed)
	case len(rec.Spilled) > 0:
		err = l.unspill(ctx, &r, rec.Spilled)
	}
	if err == nil {
		err = l.bus.Archives(l.ticket).relist(ctx, r.Steps)
	}
	return asked(r, s.Date), err
}

func (l *Ledger) unspill(ctx context.Context, r *run.Run, spilled map[string]Blob) error {
	content, err := l.bus.Fetch(ctx, l.ticket, slices.Collect(maps.Values(spilled))...)
	if err != nil {
		return err
	}
	for name, v := range r.Values() {
		if blob, ok := spilled[name]; ok {
			*v = content[blob]
			put(&l.uploads, sha256.Sum256(*v), blob)
		}
	}
	return nil
}

// unpack completes r from its packs, on which its next records then build.
func (l *Ledger) unpack(ctx context.Context, r *run.Run, packed Packed) error {
	p, err := l.bus.fetchPacks(ctx, l.ticket, packed.In)
	if err != nil {
		return err
	}
	newest := l.runs[r.ID]
	if _, known := l.packs[r.ID]; !known && newest != nil && !newest.state.Ended() {
		put(&l.packs, r.ID, p)
	}
	return p.restore(r, packed)
}
