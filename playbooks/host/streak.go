package host

import (
	"slices"
	"time"

	"docket/playbooks/run"
)

// pause is how long a ticket must have had no run for an event not to be taken for the
// last one's echo.
const pause = time.Minute

// streak returns how many runs have followed each other without a pause up to an event,
// none of them known to be a person's doing. That is how a loop with an automation looks,
// which the hourly cap misses if its runs are slow. It counts shadow runs, or else the others.
func (h *Host) streak(e run.Event, shadow bool) (n int) {
	for _, r := range slices.Backward(h.runs) {
		if r.Shadow != shadow {
			continue
		}
		impersonal := typeOf(e.Type).Compares || e.By.Role == run.Bot
		if !impersonal || r.Ended.IsZero() || e.At.Sub(r.Ended) > pause {
			break
		}
		n, e = n+1, r.Event
	}
	return n
}

// retriesTooOften refuses a playbook or bot that keeps having a failed step tried again.
// That starts no run, so no other limit would end it.
func (h *Host) retriesTooOften(r *Run, c Command) error {
	if c.Word != "retry" || r.Halt == nil || c.By.IsHuman() {
		return nil
	}
	for _, s := range r.Steps {
		if tries := max(s.Attempt, s.Rounds.Granted()+1); s.Path == r.Halt.Step && tries >= h.env.MaxRunsPerHour() {
			return run.Refusef("Run %d has tried %s %d times. Only a person can have it tried again.",
				r.Number, r.Name(s.Path), tries)
		}
	}
	return nil
}
