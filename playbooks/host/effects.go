package host

import (
	"context"
	"fmt"
	"runtime/debug"

	"docket/playbooks/host/files"
	"docket/playbooks/internal/effects"
	"docket/playbooks/run"
)

// Performers are a host's ways to act on the world. Any of them may be nil.
type Performers struct {
	Local   run.Performer // for all that happens on this machine or on a runner
	Tickets run.Performer
	Chats   run.Performer

	Files files.Keeper // goes around them, if it has a store
}

// Perform has an effect done by the performer that takes it, or probed if it says so.
// It returns when that does, with a result that has the effect's key.
//
// An effect that nobody takes fails. So does one whose performer panics, unless it
// may have acted by then: that is [run.Uncertain], like any other interruption.
func (p Performers) Perform(ctx context.Context, e run.Effect) (result run.Result) {
	defer func() {
		if cause := recover(); cause != nil {
			result = run.Result{
				Outcome: failed(e), Used: e.Allowance, Log: string(debug.Stack()),
				Error: fmt.Sprintf("docket has a bug, please report it: %v", cause),
			}
			if !effects.Reads(&e) {
				result.Outcome = run.Uncertain
			}
		}
		result.Key = e.Key
	}()

	if p.Files.Store == nil {
		return p.dispatch(ctx, e)
	}
	return p.Files.Perform(ctx, e, p.dispatch)
}

func (p Performers) dispatch(ctx context.Context, e run.Effect) run.Result {
	row := effects.Of(&e)
	performer := map[effects.Performer]run.Performer{
		effects.Local: p.Local, effects.Tickets: p.Tickets, effects.Chats: p.Chats,
	}[row.By]
	switch {
	case performer == nil:
		why := fmt.Sprintf("this docket is not set up to perform the %s effect of step %s", row.Name, e.Step)
		return run.Result{Outcome: failed(e), Error: why}
	case e.Probe:
		return performer.Probe(ctx, e)
	}
	return performer.Do(ctx, e)
}

// failed returns the outcome of an effect that this process could not perform.
func failed(e run.Effect) run.Outcome {
	if e.Probe || e.Rejoin { // An earlier try may have acted, whatever becomes of this one.
		return run.Uncertain
	}
	return run.Errored
}

// Tells reports whether an effect says what it is busy with, if its Tell is set.
func Tells(e run.Effect) bool { return effects.Of(&e).Tells || e.Runner() != "" }
