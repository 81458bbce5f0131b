package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"docket/daemon/internal/home"
	"docket/internal/times"
	"docket/playbooks"
	"docket/playbooks/host"
	"docket/playbooks/run"
	"docket/statebus"
)

// ErrFuture means that a ticket has a record in a format of the future.
var ErrFuture = errors.New("a newer docket has written on it, in a format that this one does not know: upgrade docket")

// Read reads the ticket's current runs, if that has not been done, and calls adopt
// for every run that has a newer record than was known. It calls update, as a host
// would, when a run's lock and listing may follow its record. Nothing is written on a
// ticket before it has been read.
func (h *History) Read(ctx context.Context, adopt, update func(*host.Run)) error {
	if err := h.readLatest(ctx); err != nil {
		return err
	}
	if h.Ledger.Future() {
		return ErrFuture
	}
	for _, d := range h.Ledger.Damaged() {
		if h.runs == nil || !d.Date.After(h.skippedTo) {
			h.suspect = times.Later(h.suspect, d.Date)
		}
	}
	h.skippedTo, _ = h.Ledger.Skipped()
	if h.runs == nil {
		h.runs = map[string]*tracked{}
	}
	take := func(t *tracked) {
		h.runs[t.run.ID] = t
		if t.recorded() {
			adopt(t.run)
		}
		if t.doubt == "" && !t.unwritten {
			update(t.run)
		}
	}
	entry := h.env.Home.Entry(h.ticket)
	newer := func(id string, rank statebus.Rank) bool {
		return h.runs[id] == nil || rank.Compare(h.runs[id].rank) > 0
	}
	for _, s := range h.Ledger.Select(newer) {
		t, err := h.judge(ctx, s, entry)
		if err != nil {
			return err
		}
		take(t)
	}
	for _, listed := range entry.Runs {
		if h.runs[listed.ID] == nil && !h.skipped(listed) {
			take(h.missing(listed, home.Missing))
		}
	}
	for _, t := range h.runs {
		if t.grant != "" && h.Ledger.Current(t.granted) {
			t.grant = "" // no record has taken it
			update(t.run)
		}
	}
	return nil
}

// judge returns a run as its newest record has it, as far as that can be trusted.
func (h *History) judge(ctx context.Context, s statebus.Snapshot, entry home.Entry) (*tracked, error) {
	trust := h.env.Home.Trust(entry, h.Ledger, s)
	if s.Folded != nil {
		t := h.missing(*trust.Listed, trust.Reason)
		if trust.Over && !t.unwritten {
			t.doubt, t.run.Abandoned = "", true
		}
		return t, nil
	}
	r := &host.Run{Run: *s.Run, Abridged: s.Abridged()}
	t := &tracked{run: r, rank: s.Rank, written: s.At, partial: true}
	if listed, _ := entry.Listing(r.ID); listed.Unwritten() && r.Open() {
		err := h.complete(ctx, t)
		t.cancel(listed, cmp.Or(trust.Reason, t.doubt))
		return t, err
	}

	r.Abandoned = trust.Over
	if !trust.Over {
		t.doubt = trust.Reason
	}
	if trust.Listed != nil {
		t.rank, h.lost = trust.Listed.Rank, times.Later(h.lost, trust.Listed.Written)
	}
	var err error
	switch {
	case r.Open() || t.doubt != "" || entry.Owes(r.ID) && !r.Abandoned:
		err, r.Interrupted = h.complete(ctx, t), true
	case h.shown(t, entry) && !r.Abandoned: // A chat's card is drawn from all of the run.
		err = h.load(ctx, t)
	}
	if listed := trust.Listed; listed != nil {
		r.State, r.Lock, r.Locked = listed.State, listed.Lock, listed.Lock != ""
	}
	return t, err
}

// cancel ends a run that was cancelled from the home ticket, and owes it the record that
// says so. With a doubt, that record does not pass for the last word on its steps.
func (t *tracked) cancel(listed home.Listing, doubt string) {
	r := t.run
	if doubt != "" {
		r.Run = playbooks.Disown(r.Run, doubt, listed.Written)
	}
	r.Run = playbooks.Cancel(r.Run, run.Person{Name: listed.CancelledBy},
		"docket could not work on this ticket, so the run was cancelled from the home ticket", listed.Written)
	t.doubt, t.unwritten = "", true
}

// missing stands in for a listed run of which no record holds a snapshot.
func (h *History) missing(listed home.Listing, why string) *tracked {
	t := &tracked{run: &host.Run{Run: listed.Outline()}, rank: listed.Rank, written: listed.Written}
	if t.recorded() {
		h.lost = times.Later(h.lost, listed.Written)
	}
	switch {
	case !t.recorded(): // it was only granted a lock
		t.run.Locked, t.grant, t.granted = false, listed.Lock, listed.Written
	case listed.Unwritten():
		t.run.State = run.Running // only an open run can be cancelled
		t.cancel(listed, why)
	case listed.State.Ended():
		t.run.Abandoned = true
	default:
		t.doubt = why
	}
	return t
}

// Load implements [host.Journal].
func (h *History) Load(ctx context.Context, r *host.Run) error { return h.load(ctx, h.of(r)) }

func (h *History) load(ctx context.Context, t *tracked) error {
	err := h.complete(ctx, t)
	if err == nil && t.doubt != "" && !t.run.Open() {
		t.doubt, t.run.Abandoned = "", true // It has ended, and nothing can go on from it.
	}
	return err
}

// complete fetches what a run keeps in attachments, and its playbook. If either is
// lost, the run is in doubt.
func (h *History) complete(ctx context.Context, t *tracked) error {
	r := t.run
	if !t.partial {
		return nil
	}
	s, recorded := h.Ledger.Run(r.ID)
	if !recorded {
		return nil
	}
	t.weighed = false
	whole, err := h.Ledger.Load(ctx, s)
	switch {
	case errors.Is(err, statebus.ErrLost):
		t.doubt = err.Error()
	case err != nil:
		return err
	}
	r.Run, r.Abridged = whole, false
	switch book, err := h.env.Catalog.Pinned(ctx, r.Playbook); {
	case errors.Is(err, home.ErrUnpublished):
		t.doubt = fmt.Sprintf("%s %s cannot be loaded: %s", r.Playbook.Name, r.Playbook.Version, err)
	case err != nil:
		return err
	default:
		r.Book = book
	}
	if r.Disowned && len(h.Ledger.Doubts(s)) == 0 && s.Rank == t.rank {
		t.doubt = "" // people have been told
	}
	t.partial = false
	return nil
}
