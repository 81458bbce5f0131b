package statebus

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"docket/clickup"
	"docket/playbooks/run"
	"docket/statebus/card"
	"docket/statebus/internal/seal"
)

const (
	// wholeRun is the name under which all of a run is spilled, when moving its
	// large values out is not enough. The record keeps an outline.
	wholeRun = "run"

	// minSpill is the size below which a value is not worth an attachment.
	minSpill = 400
)

// uploads remembers which contents a ticket's attachments already hold, so that
// a large output is uploaded once and not with every later step.
type uploads map[[sha256.Size]byte]Blob

func (b *Bus) cardStyle() card.Style {
	style := b.opt.Style
	style.Limit = max(b.Limit()/2, minLimit-700)
	return style
}

// Shows reports whether the card that is written for a run has room for its question.
func (b *Bus) Shows(r run.Run) bool { return card.Shows(r, b.cardStyle()) }

// fit returns a draft of rec and its card that fits into a comment. It moves the
// largest values of the run into attachments, and uploads those first, so that
// no record ever names one that is not there.
func (l *Ledger) fit(ctx context.Context, rec Record, said clickup.Body) (Draft, error) {
	style := l.bus.cardStyle()
	if rec.Run.Question() == nil { // A question has been promised all the room.
		style.Limit -= length(said)
	}
	text := append(card.Render(*rec.Run, style), said...)
	rec.Kept = len(said)

	lean := *rec.Run
	lean.Steps = slices.Clone(lean.Steps)
	for i, s := range lean.Steps {
		lean.Steps[i].Rounds = s.Rounds.Clone()
	}
	rec.Run, rec.Spilled = &lean, map[string]Blob{}
	fits := func() bool {
		body, err := l.bus.encode(l.ticket, text, rec)
		return err == nil && length(body)+headroom <= l.bus.Limit()
	}

	values := maps.Collect(lean.Values())
	total := 0
	for _, v := range values {
		total += len(*v)
	}
	for _, name := range slices.SortedFunc(maps.Keys(values), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(*values[b]), len(*values[a])), cmp.Compare(a, b))
	}) {
		v := values[name]
		if total <= seal.MaxPayload/16 && fits() {
			return Draft{text, rec}, nil
		}
		if len(*v) < minSpill {
			break
		}
		if strings.HasPrefix(name, "files/") {
			total, *v = total-len(*v), nil // The step's archive has the list too.
			continue
		}
		blob, err := l.upload(ctx, *v)
		if errors.Is(err, clickup.ErrStorage) && strings.HasPrefix(name, "log/") {
			total, *v = total-len(*v), nil // That the step has failed matters more than its log.
			continue
		} else if err != nil {
			return Draft{}, err
		}
		total -= len(*v)
		rec.Spilled[name], *v = blob, nil
	}
	if fits() {
		return Draft{text, rec}, nil
	}

	data, err := marshal(rec)
	if err != nil {
		return Draft{}, err
	}
	blob, err := l.bus.Attach(ctx, l.ticket, data)
	rec.Run, rec.Spilled = outline(lean), map[string]Blob{wholeRun: blob}
	return Draft{text, rec}, err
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
		l.uploads[sum] = blob
	}
	return blob, err
}

// Load returns the whole run of a snapshot, with what is in attachments. If
// that is gone, the error is [ErrLost].
func (l *Ledger) Load(ctx context.Context, s Snapshot) (run.Run, error) {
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
	if err == nil {
		err = l.bus.Archives(l.ticket).relist(ctx, r.Steps)
	}
	if err != nil || len(rec.Spilled) == 0 {
		return asked(r, s.Date), err
	}
	content, err := l.bus.Fetch(ctx, l.ticket, slices.Collect(maps.Values(rec.Spilled))...)
	if err != nil {
		return r, err
	}
	for name, v := range r.Values() {
		if blob, ok := rec.Spilled[name]; ok {
			*v = content[blob]
			l.uploads[sha256.Sum256(*v)] = blob
		}
	}
	return asked(r, s.Date), nil
}

// reread returns r as it comes back from storage. It shares nothing with r.
func reread(r run.Run) (run.Run, error) {
	var out run.Run
	data, err := marshal(r)
	if err == nil {
		err = json.Unmarshal(data, &out)
	}
	return out, err
}
