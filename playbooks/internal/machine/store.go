package machine

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"docket/internal/text"
	"docket/playbooks/internal/effects"
	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

// A host stores an effect's files and log before it reports the result, which so costs no
// record of its own. A step enters the stage store only to have that made up for: its files
// could not be stored, or it has failed after an effect that seemed to need no log.

// heardLog is what the result that is being heard says of its step's log.
type heardLog struct {
	tail    string // of all that the attempt has printed
	settled bool   // as much of it is stored as ever will be
	remark  string // on what could not be stored
}

func faultOf(r run.Result) run.FileFaultKind {
	if r.FileFault == nil {
		return 0
	}
	return r.FileFault.Kind
}

// keep notes what the host has stored of an effect whose outcome is known.
func (a *advance) keep(n *node, r run.Result) {
	if r.Stored.Files != nil || n.def.Script && n.Cursor.Stage == run.StageAct {
		n.Stored.Files, n.Stored.FilesIn = r.Stored.Files, r.Stored.FilesIn
	}
	n.Stored.LogIn = cmp.Or(r.Stored.LogIn, n.Stored.LogIn)
	if n.Cursor.Stage != run.StageStore {
		n.Cursor.Unstored = ""
		if r.Held {
			n.Cursor.Unstored = r.Key
		}
	}
	failed := r.Outcome == run.Errored
	n.log = heardLog{tail: a.redact(cmp.Or(r.Stored.Log(), r.Log)), settled: failed || r.Stored.LogIn != run.Archive{}}
	if r.FileFault != nil && (failed || faultOf(r) == run.LogUnstored) {
		n.log.remark = a.fileFailure(r.FileFault).Reason
	}
}

// concludedWithFiles is concluded, unless the effect's files stand in the step's way.
func (a *advance) concludedWithFiles(n *node, r run.Result) error {
	if r.Outcome == run.Done && faultOf(r) == run.FilesRefused {
		return a.fileFailure(r.FileFault)
	}
	err := a.concluded(n, r)
	goesOn := err == nil && (n.Cursor.Stage == run.StageCheck || n.Cursor.Stage == run.StageAct) && !n.waiting()
	switch {
	case !goesOn || r.Outcome != run.Done:
	case faultOf(r) == run.FilesUnstored:
		n.Cursor.After, n.Cursor.Stage = n.Cursor.Stage, run.StageStore
		a.unstored(n, r.FileFault)
	case faultOf(r) == run.LogUnstored:
		n.Note = a.line(r.FileFault.Reason)
	}
	return err
}

// unstored hands a step to a person that has done its work, and must not do it again.
func (a *advance) unstored(n *node, fault *run.FileFault) {
	a.standBy(n, run.StepInterrupted, n.Cursor, "it has done its work, but "+fault.Reason)
	n.Trouble.Fix = "The step is not run again. Its files stay on docket's disk until docket stops."
}

// lacksFiles hands a step to a person that cannot fetch or attach its files. A plain rerun
// would take the same files over, so the card names the step that makes them.
func (a *advance) lacksFiles(n *node, at run.Cursor, fault *run.FileFault) {
	a.standBy(n, run.StepFailed, at, "it cannot go on, because "+fault.Reason)
	if fault.Step != "" && !a.run.NoRerun {
		n.Trouble.Fix = "A rerun with --from " + fault.Step + " makes them anew."
	}
}

// standBy escalates a step so that a retry takes it up at the given cursor.
func (a *advance) standBy(n *node, status run.Status, at run.Cursor, why string) {
	at.Probing, at.Doing, at.Reserved = false, "", run.Usage{}
	a.stand(n, status, &run.Trouble{State: run.Escalated, Reason: text.Head(a.redact(why), reasonLength), Resume: at})
}

// takeUp lets a step that stands by go on, and reports whether it is one.
func (n *node) takeUp() bool {
	if n.Trouble == nil || n.Trouble.Resume.Stage == "" {
		return false
	}
	n.Status, n.Cursor, n.Trouble, n.Ended = run.StepRunning, n.Trouble.Resume, nil, never
	return true
}

// storesLog keeps the log of a step that is failing. It reports whether the host must be
// asked for that first, in which case the attempt ends when it has answered.
func (a *advance) storesLog(n *node, t *run.Trouble) bool {
	if t.State != run.Failed && t.State != run.Escalated {
		return false
	}
	if n.heard {
		a.keepTail(n, t)
	}
	known := n.heard && (n.log.settled || !n.Stored.Partial)
	if known || n.Cursor.Unstored == "" || n.Cursor.Stage == run.StageStore {
		return false
	}
	n.Status, n.Wait, n.Cursor.Stage, n.Cursor.Failure = run.StepRunning, nil, run.StageStore, t
	return true
}

func (a *advance) keepTail(n *node, t *run.Trouble) {
	if tail := n.log.tail; tail != "" && a.keepsTail(n) {
		n.Stored.Tail = eval.Encode(text.Tail(tail, run.MaxTail))
		n.Stored.Partial = utf8.RuneCountInString(tail) > run.MaxTail
	}
	if n.log.remark != "" {
		t.Reason += "; also, " + a.redact(n.log.remark)
		n.log.remark = ""
	}
}

// keepsTail reports whether the record is to hold the end of a step's log. With logs: none
// it does only if a step may read that, by name or as part of the previous round.
func (a *advance) keepsTail(n *node) bool {
	return a.plan.Logs != run.NoLogs || n.loop() != nil || slices.ContainsFunc(a.plan.AllSteps(), (*Step).readsLog)
}

// readsLog reports whether a step, or one below it, reads the log of any step.
func (s *Step) readsLog() bool {
	return s.readsOfSteps("log") || slices.ContainsFunc(s.Children, (*Step).readsLog) ||
		s.Used != nil && s.Used.Output != nil && s.Used.Output.readsLog()
}

// storing returns the effect of the stage store.
func (n *node) storing() *run.Effect {
	return &run.Effect{Other: effects.Store{Of: n.Cursor.Unstored, Failed: n.Cursor.Failure != nil}}
}

// stored hears the result of that effect.
func (a *advance) stored(n *node, r run.Result) {
	a.keep(n, r)
	if noteIsOfLoss(n.Step) {
		n.Note, n.Cursor.Noted = "", false
	}
	switch {
	case n.Cursor.Failure != nil:
		t := *n.Cursor.Failure
		a.keepTail(n, &t)
		a.giveUp(n, &t)
	case faultOf(r) == run.FilesUnstored:
		a.unstored(n, r.FileFault)
	case faultOf(r) == run.FilesRefused:
		a.fail(n, a.fileFailure(r.FileFault))
	case faultOf(r) == run.FilesMissing || r.Outcome != run.Done:
		why := "it has done its work, but docket has stopped since, and its files were lost before they were stored"
		a.standBy(n, run.StepInterrupted, run.Cursor{}, why)
	default:
		n.Cursor.Stage, n.Cursor.After = n.Cursor.After, ""
	}
}
