package kinds

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"time"

	"docket/internal/lazy"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// A wait that has http or run looks again and again. Its record says only that it waits,
// so a look that finds nothing leaves the run as it was.

const (
	defaultEvery = 30 * time.Second
	longestLook  = 5 * time.Minute // for a script; a request has its own limit
	lastLook     = 5 * time.Second // what a look gets, however near the timeout is
)

// Looks reports whether the wait looks at the world with a request or a script.
func (w *Wait) Looks() bool { return w.HTTP != nil || w.Run != nil }

// looker returns the kind that makes one look, and what people call that.
func (w *Wait) looker() (step.Kind, string) {
	if w.HTTP != nil {
		return w.HTTP, "request"
	}
	return w.Run, "script"
}

func (w *Wait) checkLook(l step.Lint) step.Traits {
	if w.HTTP != nil {
		checkHarmless(l, w.HTTP)
	}
	kind, _ := w.looker()
	l.ReadOnly = false // The method has just been judged, in a wait's own words.
	traits := kind.Check(l)
	traits.Access, traits.Waits, traits.Looks = step.Reads, true, true

	hasKey := func(p eval.Path) bool { return len(p) > 1 && p[0] == "output" }
	w.json = w.Run != nil && l.Schema == nil && (reads(w.Until, hasKey) || reads(w.FailWhen, hasKey))
	if w.json || l.Schema != nil {
		traits.Output = l.Schema.Type()
	}
	seeing := l.With("output", traits.Output)
	seeing.Condition(w.Until)
	seeing.Condition(w.FailWhen)
	return traits
}

func checkHarmless(l step.Lint, h *HTTP) {
	at := cmp.Or(h.Method.Pos, l.Pos)
	switch method := h.method(); method {
	case http.MethodPut, http.MethodPatch, http.MethodDelete:
		l.Faults.Errorf(at, "a wait sends its request again and again, and a %s writes; send it in an http step before the wait", method)
	case http.MethodPost:
		if !l.ReadOnly {
			l.Faults.Errorf(at, "a wait sends its request again and again, and a POST may write; if this one only asks, give the step access: read-only")
		}
	}
}

// reads reports whether a condition, which may be nil, reads a path with some property.
func reads(condition *eval.Expr, has func(eval.Path) bool) bool {
	return condition != nil && slices.ContainsFunc(condition.Paths(), has)
}

// poll goes on waiting until a look has found what it waits for, or the last one has not.
func (w *Wait) poll(c *step.Call) (step.Move, error) {
	if result, ok := c.Signal.(run.Result); ok {
		return w.judge(c, result)
	}
	kind, _ := w.looker()
	move, err := kind.Next(c)
	if err != nil {
		return step.Move{}, err
	}
	look, wait := move.Do, c.Wait
	if wait == nil {
		wait = &run.Wait{For: run.ForLook, Interval: cmp.Or(w.Every, defaultEvery), Question: "waiting " + w.aim()}
	}
	look.Timeout = cmp.Or(look.Timeout, longestLook)
	if !wait.Until.IsZero() {
		look.Timeout = min(look.Timeout, max(wait.Until.Sub(c.Now).Round(time.Second), lastLook))
	}
	return step.Move{Wait: wait, Look: look}, nil
}

// aim completes "wait …".
func (w *Wait) aim() string {
	_, look := w.looker()
	aim := "for its " + look + " to succeed"
	if w.Until != nil {
		aim = "until " + w.Until.Words(true, eval.Env{})
	}
	return aim + ", looking every " + strict.FormatDuration(cmp.Or(w.Every, defaultEvery))
}

// hopeless matches the error of a script whose program is missing or cannot be executed.
var hopeless = lazy.Regexp(`^exit status 12[67]\b|^cannot run `)

// judge decides what a look has found.
//
// A look that fails is one more reason to wait, since that is how a service that is starting
// answers. Only a condition that is written for it sees such a look: one that reads a
// reply's status, or failWhen if a script has printed something.
func (w *Wait) judge(c *step.Call, r run.Result) (step.Move, error) {
	if w.Run != nil && hopeless.MatchString(r.Error) {
		return step.Move{}, step.Failed(r)
	}
	output, unreadable := w.outputOf(c, r)
	readable := unreadable == nil
	succeeded := readable && r.Outcome == run.Done
	env := c.Env.With("output", output)
	env.Now = c.Now
	holds := func(condition *eval.Expr) (bool, error) {
		isStatus := func(p eval.Path) bool { return slices.Equal(p, eval.Path{"output", "status"}) }
		switch {
		case condition == nil || !readable:
			return false, nil
		case succeeded:
			return condition.Holds(env)
		case w.HTTP != nil && reads(condition, isStatus), w.Run != nil && condition == w.FailWhen && output != "":
			holds, _ := condition.Holds(env) // An error page lacks the keys of a good reply.
			return holds, nil
		}
		return false, nil
	}

	failed, err := holds(w.FailWhen)
	if failed {
		return step.Move{}, &step.Failure{Reason: w.FailWhen.Why(true, env), Evidence: lastSeen(r)}
	}
	done := succeeded && w.Until == nil
	if err == nil && !done {
		done, err = holds(w.Until)
	}
	if e, ok := errors.AsType[*eval.Error](err); ok {
		return step.Move{}, &step.Failure{
			Reason: "cannot evaluate " + e.Source, Detail: e.Detail, Evidence: lastSeen(r), Final: true,
		}
	}
	switch until := c.Wait.Until; {
	case done:
		return step.Move{Output: output}, nil
	case !until.IsZero() && !c.Now.Before(until):
		return step.Move{}, w.expired(c, r, unreadable)
	}
	return step.Move{Wait: c.Wait}, nil
}

// outputOf reads what a look has brought, whether or not it has succeeded.
func (w *Wait) outputOf(c *step.Call, r run.Result) (any, error) {
	r.Outcome = run.Done
	if w.HTTP != nil || w.json {
		return step.Output(r)
	}
	reading := *c
	reading.Signal = r
	move, err := w.Run.Next(&reading)
	return move.Output, err
}

func (w *Wait) expired(c *step.Call, last run.Result, unreadable error) error {
	_, look := w.looker()
	reason := "its " + look + " did not succeed"
	if w.Until != nil {
		reason = "it waited until " + w.Until.Words(true, c.Env) + ", and that did not happen"
	}
	f := &step.Failure{
		State: run.Escalated, Detail: last.Error, Evidence: lastSeen(last),
		Reason: reason + " within " + strict.FormatDuration(cmp.Or(w.Timeout, c.Timeout)),
	}
	if f.Detail == "" && unreadable != nil {
		f.Detail = unreadable.Error()
	}
	return f
}

// lastSeen returns what a look has brought, as evidence.
func lastSeen(r run.Result) []run.Evidence {
	if r.Outcome != run.Done && r.Log != "" {
		return []run.Evidence{{Label: "last look", Text: r.Log, Log: true}}
	}
	return []run.Evidence{{Label: "last look", Text: string(r.Output)}}
}
