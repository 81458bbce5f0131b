package ticketop

import (
	"context"
	"encoding/json"
	"errors"

	"docket/playbooks/run"
)

// CreateOnce performs an effect that creates a ticket and belongs to no run, and returns the
// ticket's id. If that may have been tried, it looks for the ticket first. It calls before
// ahead of a new try. The error is a [run.Refusal] if another try would fare no better.
func CreateOnce(ctx context.Context, p run.Performer, e run.Effect, tried bool, before func() error) (string, error) {
	res := run.Result{Outcome: run.NotDone}
	if tried {
		res = p.Probe(ctx, e)
	}
	if res.Outcome == run.NotDone {
		if err := before(); err != nil {
			return "", err
		}
		res = p.Do(ctx, e)
	}
	switch res.Outcome {
	case run.Done:
		var created struct{ ID string }
		err := json.Unmarshal(res.Output, &created)
		return created.ID, err
	case run.Errored:
		return "", run.Refusal(res.Error)
	}
	return "", errors.New(res.Error)
}
