package kinds

import (
	"fmt"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/strict"
)

// Repeat runs its children in order, round after round. The machine holds them, and counts
// the rounds.
type Repeat struct {
	Max   strict.At[int] `yaml:"max,required" min:"1" max:"50" help:"The most rounds. Past them the run escalates, and !retry grants one more."`
	Until *eval.Expr     `yaml:"until" help:"Ends the rounds if it is true after one. By default true, so that only !revise starts another."`
}

// Check implements [step.Kind]. Until reads the children, so it is checked after them.
func (r *Repeat) Check(step.Lint) step.Traits { return step.Traits{Access: step.Reads, AtOnce: 1} }

// Next implements [step.Kind].
func (*Repeat) Next(*step.Call) (step.Move, error) { return step.Move{Fork: &step.Fork{}}, nil }

// Describe implements [step.Kind].
func (r *Repeat) Describe(eval.Env) string {
	return fmt.Sprintf("run its steps in up to %d rounds", r.Max.Value)
}
