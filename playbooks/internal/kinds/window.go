package kinds

import (
	"cmp"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/schedule"
	"docket/playbooks/strict"
)

func (w *Wait) checkWindow(l step.Lint) {
	l.Templates(w.Window, w.Timezone)
	if zone, written := w.Timezone.Literal(); written {
		if _, err := schedule.Zone(zone); err != nil {
			l.Faults.Errorf(w.Timezone.Pos(), "%v", err)
		}
	}
	if spec, written := w.Window.Literal(); written {
		if _, err := schedule.ParseWindow(spec, ""); err != nil {
			l.Faults.Errorf(w.Window.Pos(), "%v", err)
		}
	}
}

// enter waits until the clock is inside the window. It looks at the clock again when it
// wakes, since docket may have been down for as long as the window was open.
func (w *Wait) enter(c *step.Call) (step.Move, error) {
	r := step.Renderer{Env: c.Env}
	spec, zone := r.Line("window", w.Window), r.Line("timezone", w.Timezone)
	if r.Err != nil {
		return step.Move{}, r.Err
	}
	window, err := schedule.ParseWindow(spec, zone)
	if err != nil {
		return step.Move{}, &step.Failure{Reason: "its window cannot be read", Detail: err.Error(), Final: true}
	}
	if window.Matches(c.Now) {
		return waited, nil
	}
	// The card of a confidential run may show only what the playbook says.
	var known eval.Env
	if !c.Class.Above(run.Internal) {
		known = c.Env
	}
	wait := run.Wait{For: run.ForTime, Until: window.Next(c.Now), Question: "waiting " + w.opening(known)}
	if timeout := cmp.Or(w.Timeout, c.Timeout); timeout > 0 {
		end := c.Started.Add(timeout)
		if !c.Now.Before(end) {
			reason := "its window did not open within " + strict.FormatDuration(timeout)
			return step.Move{}, &step.Failure{State: run.Escalated, Reason: reason}
		} else if end.Before(wait.Until) {
			wait.Until, wait.Question = end, wait.Question+", which opens only after its timeout"
		}
	}
	return step.Move{Wait: &wait}, nil
}

// opening completes "wait …".
func (w *Wait) opening(env eval.Env) string {
	return "for the window “" + w.Window.Sketch(env) + "” in " + cmp.Or(w.Timezone.Sketch(env), "UTC")
}
