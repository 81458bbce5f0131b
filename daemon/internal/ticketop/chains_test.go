package ticketop_test

import (
	"context"
	"time"

	"docket/clickup"
	"docket/playbooks/run"
)

// unchained is for a workspace where no trigger watches.
type unchained struct{}

func (unchained) Editing(context.Context, run.Effect, clickup.Task) error    { return nil }
func (unchained) Creating(context.Context, run.Effect, string, string) error { return nil }
func (unchained) Changed(run.Effect, clickup.Task)                           {}
func (unchained) Ended(run.Effect)                                           {}

// dues keeps due dates in memory, by the effect's key.
type dues map[string]time.Time

func (d dues) SaveDue(_ context.Context, _ string, e run.Effect, due time.Time) error {
	d[e.Key] = due
	return nil
}

func (d dues) SavedDue(_ string, e run.Effect) time.Time { return d[e.Key] }
