package home

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"docket/clickup"
	"docket/internal/retry"
	"docket/playbooks/run"
	"docket/statebus"
)

// ErrUnpublished means that the home does not have a playbook version.
var ErrUnpublished = errors.New("it is not among the published playbooks")

// Published says where the bundle of a playbook version is.
type Published struct {
	run.Ref
	About
	Bundle  statebus.Blob `json:"bundle"`
	File    string        `json:"file,omitempty"`   // in the playbook folder
	Offered time.Time     `json:"offered,omitzero"` // when that file last came to hold this version
}

type publication struct {
	Published
	comment     string
	previousKey bool
	fresh       bool // it was attached in this term
}

// publications returns what is published, newest first.
func (h *Home) publications() []publication {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.published)
}

// Versions returns every published version, newest first.
func (h *Home) Versions() (refs []run.Ref) {
	listed := map[run.Ref]bool{}
	for _, p := range h.publications() {
		if !listed[p.Ref] {
			listed[p.Ref] = true
			refs = append(refs, p.Ref)
		}
	}
	return refs
}

func (h *Home) publication(ref run.Ref) (publication, bool) {
	all := h.publications()
	if i := slices.IndexFunc(all, func(p publication) bool { return p.Digest == ref.Digest }); i >= 0 {
		return all[i], true
	}
	return publication{}, false
}

// LastOf returns the version that a file held when it was last good.
func (h *Home) LastOf(file string) (ref run.Ref, found bool) {
	var last time.Time
	for _, p := range h.publications() {
		if p.File == file && p.Offered.After(last) {
			ref, last, found = p.Ref, p.Offered, true
		}
	}
	return ref, found
}

// Publish stores the playbook version that a file holds, unless it is there under
// the current key. No run may start with it before that. A crash leaves at worst a
// spare copy.
func (h *Home) Publish(ctx context.Context, file string, ref run.Ref, about About, bundle []byte) (err error) {
	old, found := h.publication(ref)
	attached := slices.ContainsFunc(h.Task.Attachments, func(a clickup.Attachment) bool { return a.Name == old.Bundle.Name() })
	stored := found && !old.previousKey && (attached || old.fresh)
	if last, _ := h.LastOf(file); stored && last == ref {
		return nil
	}
	ctx = clickup.WithClass(ctx, clickup.Write)
	p := Published{Ref: ref, About: about, Bundle: old.Bundle, File: file, Offered: h.opt.Client.Now().UTC().Truncate(time.Millisecond)}
	if !stored {
		if p.Bundle, err = h.Bus.Attach(ctx, h.Task.ID, bundle); err != nil {
			return err
		}
	}
	return h.announce(ctx, p)
}

// announce posts the record of a publication, in place of any earlier one.
func (h *Home) announce(ctx context.Context, p Published) error {
	text := fmt.Sprintf("Published the playbook %s %s. To read it: docket show %[1]s@%[2]s", p.Name, p.Version)
	slot, err := h.Bus.Write(ctx, h.Task.ID, statebus.Slot{}, page{Published: &p}.draft(text, 0))
	if err != nil {
		return err
	}
	if old, found := h.publication(p.Ref); found {
		h.discard(old.comment)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.published = slices.DeleteFunc(h.published, func(o publication) bool { return o.Digest == p.Digest })
	h.published = slices.Insert(h.published, 0, publication{Published: p, comment: slot.Comment, fresh: true})
	return nil
}

// Bundle returns a published version as it was stored.
func (h *Home) Bundle(ctx context.Context, ref run.Ref) ([]byte, error) {
	p, found := h.publication(ref)
	if !found {
		return nil, ErrUnpublished
	}
	// What the host of the files refuses cannot be told from what a gateway does, so it gets some time.
	began, logged := time.Now(), statebus.LogPassing(h.opt.Log)
	passing := func(err error) bool {
		return logged(err) || !errors.Is(err, statebus.ErrLost) && time.Since(began) < h.opt.Settle
	}
	content, err := retry.Get(ctx, retry.Background, passing, func() (map[statebus.Blob][]byte, error) {
		return h.Bus.Fetch(ctx, h.Task.ID, p.Bundle)
	})
	switch {
	case errors.Is(err, statebus.ErrLost):
		return nil, fmt.Errorf("%w: %w", ErrUnpublished, err)
	case errors.Is(err, clickup.ErrNotFound):
		return nil, missing(h.Task.ID)
	}
	return content[p.Bundle], err
}
