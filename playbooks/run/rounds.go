package run

import (
	"slices"
	"time"
)

// MaxRounds is the highest max of a repeat.
const MaxRounds = 50

// Rounds is how far a repeat has come. The steps below it are those of its current round, and
// have the same paths in each.
type Rounds struct {
	Number int `json:"number"` // of the current round, from 1
	Max    int `json:"max"`    // each round past it was granted by a person

	// Revision is set from a !revise until the steps beside its approval have come to rest.
	Revision *Revision `json:"revision,omitempty"`
	// Over says that the current round has ended, and that it takes a retry to begin another.
	Over bool `json:"over,omitempty"`

	Previous []PastStep  `json:"previous,omitempty"` // the steps of the last round that has ended
	Earlier  []PastRound `json:"earlier,omitempty"`  // the latest few of those rounds, oldest first

	// Spent is what the items of a forEach have spent of their budgets in earlier rounds, the
	// latest first. Only the outermost repeat has it.
	Spent []Spent `json:"spent,omitempty"`
}

// Revision is a person's wish for another round.
type Revision struct {
	Step   string `json:"step"` // the approval that they answered
	By     Person `json:"by"`
	Words  string `json:"words"`  // the start of what they wrote
	Output JSON   `json:"output"` // what the next round sees as the approval's output
}

// PastStep is what a step has left for the next round.
type PastStep struct {
	Path   string `json:"path"`
	Status Status `json:"status,omitempty"` // empty if only its files can be read
	Output JSON   `json:"output,omitempty"`
	Stored Stored `json:"stored,omitzero"`

	// The record that ends a round already starts the next, so only these tell how its last step went.
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	Note    string    `json:"note,omitempty"`
}

// PastRound is why a round was not the last.
type PastRound struct {
	Number int    `json:"number"`
	Why    string `json:"why"`             // "test failed", "sent back by Ana"
	Words  string `json:"words,omitempty"` // of a [Revision]
}

// PreviousSteps returns the steps of the last round that has ended, as far as they are kept.
func (r Rounds) PreviousSteps() []Step {
	steps := make([]Step, len(r.Previous))
	for i, p := range r.Previous {
		steps[i] = Step{
			Path: p.Path, Status: p.Status, Output: p.Output, Stored: p.Stored,
			Started: p.Started, Ended: p.Ended, Note: p.Note,
		}
	}
	return steps
}

// WithPrevious returns the run's steps, and before each repeat those of its previous round.
func (r *Run) WithPrevious() (steps []Step) {
	for _, s := range r.Steps {
		steps = append(append(steps, s.Rounds.PreviousSteps()...), s)
	}
	return steps
}

// values is [Run.Values] for the repeat with a path.
func (r *Rounds) values(path string, yield func(string, *JSON) bool) bool {
	for i := range r.Previous {
		p := &r.Previous[i]
		name := "previous/" + path + "/" + p.Path
		if !yield(name+"/output", &p.Output) || !yield(name+"/files", &p.Stored.Files) || !yield("log/"+name, &p.Stored.Tail) {
			return false
		}
	}
	return r.Revision == nil || yield("revision/"+path, &r.Revision.Output)
}

// Clone returns a copy whose values can be replaced without touching r's.
func (r Rounds) Clone() Rounds {
	r.Previous = slices.Clone(r.Previous)
	if r.Revision != nil {
		r.Revision = new(*r.Revision)
	}
	return r
}

// Granted returns how many rounds past its max a repeat has had.
func (r Rounds) Granted() int { return max(r.Number-r.Max, 0) }
