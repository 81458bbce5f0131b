package machine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"docket/internal/retry"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// longestBackoff ends the doubling of the pause between attempts.
const longestBackoff = time.Hour

// failure reads any error as a failure. One from an expression is final, since
// a missing value must never pass for a result.
func failure(err error) step.Failure {
	if f, ok := errors.AsType[*step.Failure](err); ok {
		return *f
	}
	if e, ok := errors.AsType[*eval.Error](err); ok {
		return step.Failure{Reason: "cannot evaluate " + e.Source, Detail: e.Detail, Final: true, Reads: e.Reads}
	}
	return step.Failure{Reason: err.Error(), Final: true}
}

func forgivable(t *run.Trouble) bool { return t.State == run.Failed && !t.Final }

// fail ends an attempt that has no output, or one that a rule objects to.
func (a *advance) fail(n *node, err error) {
	f := failure(err)
	if _, spent := a.timeLeft(n); spent != nil && n.heard && f.State == "" && !f.Final {
		f.Reason, f.Detail, f.Final = spent.Error(), f.Error(), true
		f.Spent = !n.def.Bookkeeping
	}
	t := a.trouble(n, f)
	t.Fix, t.Futile = a.outlook(n, f)
	if spent := a.afford(n); spent != nil && forgivable(t) && n.Cursor.Retries < n.def.Retries {
		t.Reason += "; " + spent.Error()
	}
	if !a.storesLog(n, t) {
		a.giveUp(n, t)
	}
}

// giveUp ends an attempt in trouble, unless another attempt or the next step may follow.
func (a *advance) giveUp(n *node, t *run.Trouble) {
	switch n.Wait = nil; {
	case forgivable(t) && a.backOff(n, t.Reason):
		a.keepAttempt(n, t)
	case a.keepsDiff(n, t):
	case forgivable(t) && n.def.mayFail():
		a.goOn(n, t.Reason)
	case t.State == run.Succeeded:
		note := n.Note // It may say who has approved.
		a.stand(n, run.StepSucceeded, t)
		n.Note = note
	default:
		a.stand(n, run.StepFailed, t)
	}
}

// interrupt hands a step to a person, because nobody knows what it did.
func (a *advance) interrupt(n *node, why error) {
	f := failure(why)
	f.State, f.Reason = run.Escalated, "it was interrupted, and "+f.Reason
	note := n.Note
	a.stand(n, run.StepInterrupted, a.trouble(n, f))
	n.Note = note
}

func (a *advance) stand(n *node, status run.Status, t *run.Trouble) {
	n.Status, n.Trouble, n.Cursor, n.Note, a.halting = status, t, run.Cursor{}, "", true
	if !n.Started.IsZero() && status != run.StepInterrupted {
		n.Ended = a.now
	}
}

// backOff arranges another attempt, if the step has one left.
func (a *advance) backOff(n *node, reason string) bool {
	made := n.Cursor.Retries
	if made >= n.def.Retries || a.afford(n) != nil {
		return false
	}
	n.Status, n.Cursor = run.StepPending, run.Cursor{Stage: run.StageBackoff, Retries: made + 1}
	n.Note = a.line(reason + "; trying again")
	if first := n.def.Backoff; first > 0 {
		pause := retry.Policy{First: first, Longest: max(first, longestBackoff)}.Delay(made + 1)
		n.Status, n.Wait = run.StepWaiting, &run.Wait{For: run.ForTime, Until: a.now.Add(pause)}
	}
	return true
}

// goOn finishes a step that failed but may.
func (a *advance) goOn(n *node, reason string) {
	n.Status, n.Ended, n.Cursor, n.Memo = run.StepFailed, a.now, run.Cursor{}, nil
	n.Note = a.line(reason + "; the run goes on")
}

// reset makes a troubled step pending again.
func (n *node) reset() {
	if n.takeUp() {
		return
	}
	n.Status, n.Trouble, n.Note, n.Output, n.Started, n.Ended = run.StepPending, nil, "", nil, never, never
}

// gravity orders troubles. What a person must decide comes first, so that
// nothing is cleaned up after a step that may or may not have acted.
var gravity = []run.State{run.Escalated, run.Failed, run.Rejected, run.Succeeded}

// rank puts a futile trouble before others of its gravity, since they cannot save the run.
func rank(t *run.Trouble) int {
	if t.Futile {
		return 2*slices.Index(gravity, t.State) - 1
	}
	return 2 * slices.Index(gravity, t.State)
}

func (a *advance) troubles() []*node {
	troubled := every(a.nodes(), (*node).troubled)
	slices.SortStableFunc(troubled, func(x, y *node) int {
		return cmp.Compare(rank(x.Trouble), rank(y.Trouble))
	})
	return troubled
}

// halt stops the run on its gravest trouble.
func (a *advance) halt() {
	withdraw(a.nodes())
	troubled := a.troubles()
	n := troubled[0]
	t := *n.Trouble
	h := &run.Halt{At: a.now, Step: n.Path, Reason: t.Reason + alsoTroubled(troubled[1:]), By: t.By, Evidence: t.Evidence}
	a.showAbove(troubled)
	if t.State == run.Escalated || t.State == run.Failed {
		h.Next, h.Fix, h.Futile = a.remedies(n), t.Fix, t.Futile
		a.notify(h)
	}
	switch {
	case t.State == run.Escalated && a.run.Shadow:
		a.endUnattended(h)
		return
	case t.State == run.Escalated:
		a.end(t.State, h)
		return
	case t.State == run.Succeeded && a.block() == nil:
		for n := range a.nodes() {
			if n.Trouble, n.Cursor = nil, (run.Cursor{}); !n.begun() {
				n.Status = run.StepSkipped
			}
		}
		h.Evidence = nil
	}
	a.leave(t.State, h)
}

// showAbove gives each parent that is under way the status of the gravest
// trouble below it. One with none stands still.
func (a *advance) showAbove(troubled []*node) {
	for _, parent := range every(a.nodes(), (*node).underWay) {
		parent.Status = run.StepPending
	}
	for _, n := range slices.Backward(troubled) {
		if n.Trouble.Outdated { // Its status is that of its result.
			continue
		}
		for parent := range n.parent.lineage() {
			parent.Status = n.Status
		}
	}
}

// alsoTroubled names the other steps that !retry would run again.
func alsoTroubled(others []*node) string {
	const most = 5
	var names []string
	for _, n := range others {
		if retryable(n) {
			names = append(names, fmt.Sprintf("%s (%s)", n.name(), n.Status))
		}
	}
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("%d more", len(names)-most))
	}
	if len(names) == 0 {
		return ""
	}
	return "; also " + strings.Join(names, ", ")
}

func retryable(n *node) bool {
	return n.troubled() && !n.Trouble.Outdated && (n.Trouble.State == run.Failed || n.Trouble.State == run.Escalated)
}
