package files

import (
	"context"
	"io"
	"slices"
	"time"

	"docket/playbooks/internal/archive"
	"docket/playbooks/run"
)

// stoppedLogsWithin bounds how long logs hold up the record that stops their steps.
const stoppedLogsWithin = 5 * time.Second

// WithStoppedLogs stores the logs of the steps that were in flight before, and are now
// cancelled or interrupted. It returns the steps with those logs named.
//
// Such a step has no result that could bring its log, and its record is written before it
// is killed, so the log is the one so far. One that cannot be stored stops nothing, and a
// crash before the record leaves a spare archive.
func (k Keeper) WithStoppedLogs(ctx context.Context, before, now []run.Step) []run.Step {
	ctx, cancel := context.WithTimeout(ctx, stoppedLogsWithin)
	defer cancel()
	for _, was := range before {
		left := k.Pending.find(was.Effect)
		if left == nil || left.logs == run.NoLogs || left.log.Size() == 0 && left.peek.Load() == nil {
			continue
		}
		i := slices.IndexFunc(now, func(s run.Step) bool { return s.Path == was.Path })
		if i < 0 || !stopped(now[i]) {
			continue
		}
		soFar := func(w io.Writer) error { return left.soFar(ctx, w, k.redact) }
		if stored, err := k.put(ctx, archive.Content{Log: soFar}); err == nil {
			now = slices.Clone(now)
			now[i].Stored.LogIn = stored.LogIn
		}
	}
	return now
}

// stopped reports whether a step was cut short. One that only waits for its files to be
// stored is not, and its log goes with those.
func stopped(s run.Step) bool {
	storing := s.Trouble != nil && s.Trouble.Resume.Stage == run.StageStore
	return s.Status == run.StepCancelled || s.Status == run.StepInterrupted && !storing
}
