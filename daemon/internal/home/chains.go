package home

import (
	"context"
	"slices"
	"time"

	"docket/playbooks/run"
)

const (
	// chainsFor is how long behind the horizon the checkpoint keeps what it knows of a
	// chain, and loopsFor the same for one in which a playbook has come round again.
	chainsFor = time.Hour
	loopsFor  = 7 * 24 * time.Hour
)

// Chain counts the runs that one run has led to. It is in the entry of that run's ticket.
type Chain struct {
	Head    string    `json:"head"`
	Members []Member  `json:"members,omitempty"`
	Cut     string    `json:"cut,omitempty"`   // the id of the first run that was not started,
	CutOn   string    `json:"cutOn,omitempty"` // and its ticket, which has the notice
	Active  time.Time `json:"active"`
}

// Member is a run of a chain.
type Member struct {
	ID    string `json:"id"`
	Loops bool   `json:"loops,omitempty"` // a run of its own playbook has led to it
	Made  int    `json:"made,omitempty"`  // the tickets that it has created where triggers watch
}

// Touch says that a run is about to change a ticket, or has.
type Touch struct {
	Effect string    `json:"effect"` // its key
	Chain  run.Chain `json:"chain"`
	At     time.Time `json:"at"`

	// Marker is how a ticket or message is known that has no id yet. Such a touch is
	// in the settings, and every other in its ticket's entry.
	Marker string `json:"marker,omitempty"`

	// Marks has a key for each trigger that the change may fire. The values are what the
	// change has led to, once Updated has the ticket's date_updated from then.
	Marks   map[string]string `json:"marks,omitempty"`
	Updated time.Time         `json:"updated,omitzero"`
}

// Birth is the last run that a ticket's creation has started.
type Birth struct {
	Run     string    `json:"run"`
	Chain   run.Chain `json:"chain"` // of what that run causes
	Started time.Time `json:"started"`
}

// Closing says that an effect is about to close a ticket that has a due date.
type Closing struct {
	Effect string    `json:"effect"`
	Due    time.Time `json:"due"`
	At     time.Time `json:"at"`
}

// Traces is what an entry holds about the things that runs have caused. Its slices
// are replaced, never changed.
type Traces struct {
	Chains  []Chain `json:"chains,omitempty"`
	Touches []Touch `json:"touches,omitempty"`
	Birth   Birth   `json:"birth,omitzero"`
	Closing Closing `json:"closing,omitzero"`
}

// Without returns a copy of items that lacks some. It is nil if none is left.
func Without[T Chain | Touch](items []T, drop func(T) bool) []T {
	return append([]T(nil), slices.DeleteFunc(slices.Clone(items), drop)...)
}

func (t *Traces) prune(horizon time.Time) {
	old := func(at time.Time) bool { return at.Add(chainsFor).Before(horizon) }
	t.Touches = pruneTouches(t.Touches, horizon)
	t.Chains = Without(t.Chains, func(c Chain) bool {
		loops := slices.ContainsFunc(c.Members, func(m Member) bool { return m.Loops })
		return old(c.Active) && (!loops || c.Active.Add(loopsFor).Before(horizon))
	})
	if old(t.Birth.Started) {
		t.Birth = Birth{}
	}
	if old(t.Closing.At) {
		t.Closing = Closing{}
	}
}

func pruneTouches(touches []Touch, horizon time.Time) []Touch {
	return Without(touches, func(t Touch) bool { return t.At.Add(chainsFor).Before(horizon) })
}

// SaveDue saves the date on which a ticket is due before an effect closes it.
func (h *Home) SaveDue(ctx context.Context, ticket string, e run.Effect, due time.Time) error {
	now := h.opt.Client.Now().UTC().Truncate(time.Millisecond)
	h.Update(ticket, func(entry *Entry) { entry.Closing = Closing{e.Key, due.UTC(), now} })
	return h.Save(ctx, time.Time{})
}

// SavedDue returns what [Home.SaveDue] was given for an effect, or zero.
func (h *Home) SavedDue(ticket string, e run.Effect) time.Time {
	if c := h.Entry(ticket).Closing; c.Effect == e.Key {
		return c.Due
	}
	return time.Time{}
}
