package effects

import "docket/playbooks/run"

// Failure returns the result of an effect that was tried, and has ended in err.
func Failure(err error) run.Result { return run.Result{Outcome: run.Errored, Error: err.Error()} }
