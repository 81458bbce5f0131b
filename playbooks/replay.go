package playbooks

import (
	"context"

	"docket/playbooks/internal/cases"
	"docket/playbooks/internal/replay"
)

type (
	// PastRun is a stored run, with its ticket and files.
	PastRun = replay.Past
	// ReplayOptions is what a past run is played with.
	ReplayOptions = replay.Options
	// Replayed is what has come of playing a past run.
	Replayed = replay.Result
	// Difference is one way in which a run would go otherwise.
	Difference = replay.Difference
	// Recording is a past run as a test case.
	Recording = replay.Recording
)

// Replay plays a past run against the playbook, on a ticket in memory. Own is the version that
// it ran, or nil if that is lost. The only error is that of ctx.
func (p *Playbook) Replay(ctx context.Context, past PastRun, own *Playbook, o ReplayOptions) (Replayed, error) {
	return replay.Replay(ctx, past, own.stage(), p.stage(), o)
}

// CheckLive returns why the step with an id or a path cannot be executed in a replay, or nil.
func (p *Playbook) CheckLive(step string) error { return replay.CheckLive(p.stage(), step) }

// Record returns a past run of this version as a test case, with example names for people.
func (p *Playbook) Record(ctx context.Context, past PastRun, o ReplayOptions) (Recording, error) {
	return replay.Record(ctx, past, p.stage(), p.source, o)
}

func (p *Playbook) stage() *cases.Stage {
	if p == nil {
		return nil
	}
	stage := cases.NewStage(&p.loaded.Plan, p.withPlan)
	for _, t := range p.loaded.Triggers {
		if t.When != nil {
			stage.Conditions = append(stage.Conditions, t.When)
		}
	}
	if when := p.loaded.Plan.CancelWhen; when != nil {
		stage.Conditions = append(stage.Conditions, when)
	}
	return stage
}
