package run

import (
	"slices"
	"time"
)

// Escalation widens a question that has been open for too long.
type Escalation struct {
	At   time.Time `json:"at"`
	To   []string  `json:"to"`             // who may answer from then on, besides those who were asked
	Told bool      `json:"told,omitempty"` // they have been called
}

// Admits reports whether a person may answer the question at a date. The zero date
// stands for now.
func (w *Wait) Admits(p Person, at time.Time) bool {
	e := w.Escalation
	escalated := len(e.To) > 0 && (!at.Before(e.At) || at.IsZero() && e.Told)
	return p.In(w.By) || escalated && p.In(e.To)
}

// Audience returns the names of all to whom the question has been put by now.
func (w *Wait) Audience() []string {
	switch {
	case !w.Escalation.Told:
		return w.By
	case len(w.By) == 0:
		return slices.Concat(w.Escalation.To, []string{"members"})
	}
	return slices.Concat(w.By, w.Escalation.To)
}

// Calls returns how often people have been called to the question since it was put.
func (w *Wait) Calls() int {
	if w.Escalation.Told {
		return w.Reminders + 1
	}
	return w.Reminders
}

// EscalatesAt returns when further people are to be called, or zero for never.
func (w *Wait) EscalatesAt() time.Time {
	if w.Escalation.Told {
		return time.Time{}
	}
	return w.Escalation.At
}

// IDs returns the ids of some people.
func IDs(people []Person) (ids []string) {
	for _, p := range people {
		ids = append(ids, p.ID)
	}
	return ids
}

// Labels returns names as people are to read them: an id gives way to the name that
// known has for it.
func Labels(names []string, known []Person) []string {
	labels := slices.Clone(names)
	for _, p := range known {
		if i := slices.Index(names, p.ID); i >= 0 {
			labels[i] = p.String()
		}
	}
	return labels
}
