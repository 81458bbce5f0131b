package playbooks

import (
	"context"
	"time"

	"docket/playbooks/host"
	"docket/playbooks/internal/machine"
	"docket/playbooks/run"
)

// Advance applies one signal and goes as far as it can without the world.
//
// If the run changed, it calls Save exactly once, and plans the effects to start
// from the copy that Save returned. A new run always changes, and so does one
// that accepts a [run.Steer]. A [run.Result] for a key that is not in flight is
// ignored. On any error, a [run.Refusal] included, it returns r as it was; it
// never modifies r.
//
// An effect that is not among those in flight is one that lasts and was cancelled. A host
// that is not performing it rejoins it and stops it, before it starts the others.
//
// It applies [run.Scene.Redact] to everything that enters the run.
func (p *Playbook) Advance(ctx context.Context, j run.Journal, s run.Scene, r run.Run, sig run.Signal) (run.Run, []run.Effect, error) {
	if word, ok := sig.(run.Steer); ok {
		var err error
		if sig, err = host.Judge(r, word); err != nil {
			return r, nil, err
		}
	}
	return p.loaded.Plan.Advance(ctx, j, s, r, sig)
}

// Disown escalates a run whose stored state cannot be trusted, or whose playbook
// cannot be loaded. Afterwards nothing is in flight or waited for, the run keeps
// its lock, and it accepts only cancel.
func Disown(r run.Run, reason string, now time.Time) run.Run { return machine.Disown(r, reason, now) }

// Cancel ends a run without asking who may, for a host that has no playbook for it.
func Cancel(r run.Run, by run.Person, reason string, now time.Time) run.Run {
	return machine.Cancel(r, by, reason, now)
}
