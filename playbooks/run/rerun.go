package run

import "cmp"

// Rerun says that a run goes on from an earlier one, after a !rerun.
type Rerun struct {
	Of    int    `json:"of"`             // the earlier run's number
	Event Event  `json:"event"`          // what started the first run in this line
	Word  string `json:"word,omitempty"` // of the trigger that let this one start

	// Preview marks a dry run that goes on from a real one. No run goes on from it.
	Preview bool `json:"preview,omitempty"`
}

// Cause returns the event that the run's expressions see. In a rerun that is still the
// first run's, but with this run's starter.
func (r *Run) Cause() Event {
	if r.Rerun == nil {
		return r.Event
	}
	e := r.Rerun.Event
	e.By = r.Event.By
	return e
}

// Taken says that a step's result is that of an earlier run. A forEach that has not begun
// has it too, while its items and the steps below it are that run's.
type Taken struct {
	Run int `json:"run"` // the number of the run that did the work

	// If is set until the run comes to the step, if it read a step that is to run again.
	// It is the digest of what it read there, which must come out the same.
	If string `json:"if,omitempty"`
}

// Basis is what a step went by, as far as the rest of its run does not tell. It is zero
// in a record of the first release.
type Basis struct {
	Ticket string `json:"ticket,omitempty"` // the digest of what it read of the ticket
	Commit string `json:"commit,omitempty"` // the commit on top of which it has pushed
}

// Origin returns the chat message that the run's steps reply to: the one that started it,
// or else the one that started the first run in its line.
func (r *Run) Origin() Origin { return cmp.Or(r.Event.Chat, r.Cause().Chat) }
