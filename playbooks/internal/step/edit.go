package step

import (
	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

// Edit is a part of a step that changes the run's own ticket.
type Edit struct {
	Possible []run.Change // all that it can come to; one without a value stands for any
	Paths    []eval.Path  // what its expressions read
	Render   func(eval.Env) ([]run.Change, error)
}
