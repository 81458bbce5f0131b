package run

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// History is what a run would otherwise forget, and a replay needs. It is zero unless the
// playbook has history: true. An entry never changes, so a journal stores a large one once.
type History struct {
	Ticket []JSON `json:"ticket,omitempty"` // each is a [Sight], the first from the run's start
	Steps  []JSON `json:"steps,omitempty"`  // each is a [Step], before it was tried again
	Cut    bool   `json:"cut,omitempty"`    // it has outgrown its limit, and lacks the rest
}

// Sight is the values of its ticket that a run reads, as far as they are news to it.
type Sight struct {
	At     time.Time       `json:"at"`
	Values map[string]JSON `json:"values"` // by the keys of [Ticket]
}

// Sights returns what the run has seen of its ticket, oldest first.
func (h History) Sights() []Sight { return entries[Sight](h.Ticket) }

// Attempts returns the attempts at steps that later ones have replaced, oldest first.
func (h History) Attempts() []Step { return entries[Step](h.Steps) }

func entries[T any](stored []JSON) []T {
	all := make([]T, len(stored))
	for i, entry := range stored {
		_ = json.Unmarshal(entry, &all[i]) // It was encoded from one.
	}
	return all
}

// Clone returns a copy whose entries can be replaced without touching h's.
func (h History) Clone() History {
	return History{slices.Clone(h.Ticket), slices.Clone(h.Steps), h.Cut}
}

// values is [Run.Values] for the history.
func (h *History) values(yield func(string, *JSON) bool) bool {
	for i := range h.Ticket {
		if !yield(fmt.Sprint("history/ticket/", i), &h.Ticket[i]) {
			return false
		}
	}
	for i := range h.Steps {
		if !yield(fmt.Sprint("history/steps/", i), &h.Steps[i]) {
			return false
		}
	}
	return true
}
