package run

import "time"

// Ending is how a run is to end once its finally steps are done. It is zero until
// they begin.
type Ending struct {
	State State     `json:"state"` // what those steps see as run.outcome
	At    time.Time `json:"at"`
	Halt  *Halt     `json:"halt,omitempty"` // why; it moves to the run when that ends
	Spent Spent     `json:"spent,omitzero"` // of the budget of those steps
}

// Closing reports whether all that is left of the run is its finally steps.
func (r *Run) Closing() bool { return r.Ending.State != "" && !r.State.Ended() }

// Undone returns "onFailure" or "finally" if steps of that block have run, and may have
// undone what the steps before them did. It is for a run that has ended or escalated.
func (r *Run) Undone() string {
	// The first release only took the remedies away.
	if r.UndoneBy == "" && r.State == Failed && r.Failure != nil && r.Halt != nil &&
		len(r.Failure.Next) > len(r.Halt.Next) {
		return "onFailure"
	}
	return r.UndoneBy
}

// Watch is what a run remembers of its playbook's cancelWhen.
type Watch struct {
	Holds bool   `json:"holds,omitempty"` // it was true at the last look
	Fault string `json:"fault,omitempty"` // why it could not be evaluated then

	// Rereads says that it, or a wait under way, reads tags, fields or the list. A change to
	// those may leave the ticket's date alone, so a host must read the ticket now and then.
	Rereads bool `json:"rereads,omitempty"`

	// Edited is when the run last changed what it reads, and Updated the ticket's date
	// after that. They tell whether a later look at the ticket can miss that change.
	Edited  time.Time `json:"edited,omitzero"`
	Updated time.Time `json:"updated,omitzero"`
}
