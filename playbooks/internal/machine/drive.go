package machine

import (
	"maps"
	"slices"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// lane drives steps in order, and reports whether all of them are finished.
func (a *advance) lane(steps []*node) bool {
	for _, n := range steps {
		if a.drive(n); !n.finished() {
			return false
		}
	}
	return true
}

// drive moves a step on until it is finished or needs the world.
func (a *advance) drive(n *node) {
	a.confirm(n)
	before, spent := n.Step, *a.spent()
	for !n.finished() && !n.troubled() && !n.inFlight() && !n.waiting() {
		if !n.begun() && (a.halting || a.run.State == run.Paused || a.calledOff()) {
			return
		}
		switch a.step(n) {
		case moved:
		case held:
			if before.Status == run.StepPending && !n.isParent() {
				// It has not touched the world, so as far as the record goes it has not started.
				a.unspend(n, spent)
				n.Step = before
			}
			return
		case stuck:
			return
		}
	}
}

// progress is what came of trying to move a step.
type progress int

const (
	moved progress = iota
	held           // the gate does not let its effect start
	stuck          // it waits for its children, or for its turn
)

func (a *advance) step(n *node) progress {
	stage := n.Cursor.Stage
	if stage == "" || stage == run.StageBackoff {
		return a.begin(n)
	}
	if inLine(&n.Step) {
		n.Note = ""
	}
	n.Status = run.StepRunning
	switch {
	case stage == run.StageAct && n.loops():
		return a.rounds(n)
	case stage == run.StageAct && n.isParent():
		return a.children(n)
	case stage == run.StageCheck && n.Cursor.Checks == len(n.def.Checks) && n.objected():
		n.sendBack()
	case stage == run.StageCheck && n.objected() && n.def.Checks[n.Cursor.Checks].HTTP != nil:
		n.Cursor.Checks++
	case stage == run.StageCheck && n.Cursor.Checks == len(n.def.Checks) && a.commits(n):
		n.Cursor.Stage = run.StagePush
	case stage == run.StageCheck && n.Cursor.Checks == len(n.def.Checks):
		a.succeed(n)
	default:
		move, err := a.next(n)
		switch {
		case err != nil && n.Cursor.Lost && stage == run.StageAct:
			a.interrupt(n, err)
		case stage == run.StageCheck && a.object(n, err):
			n.Cursor.Checks++
		case err != nil:
			a.fail(n, err)
		case move.Do != nil:
			return a.issue(n, move)
		case stage == run.StageCheck:
			n.Cursor.Checks++
		default:
			return a.apply(n, move)
		}
	}
	return moved
}

// begin starts an attempt at a step, unless the step is to be left out.
func (a *advance) begin(n *node) progress {
	n.Basis.Ticket = a.ticketRead(n)
	if n.Cursor.Stage == "" && a.leaveOut(n) {
		return moved
	}
	stage := run.StageAct
	if a.checksOut(n) && first(a.nodes(), func(n *node) bool { return n.Cursor.Stage == run.StageCheckout }) != nil {
		return stuck
	} else if a.needsCheckout(n) {
		stage = run.StageCheckout
	}
	if err := a.afford(n); err != nil {
		a.fail(n, err)
		return moved
	}
	a.spend(n)
	n.Status, n.Started, n.Ended, n.Note, n.Output = run.StepRunning, a.now, never, "", nil
	n.Attempt, n.Simulated, n.Stored = n.Attempt+1, false, run.Stored{}
	n.Cursor = run.Cursor{Stage: stage, Since: a.now, Retries: n.Cursor.Retries}
	if err := a.checkInput(n); err != nil {
		a.fail(n, err)
	} else if n.isParent() {
		a.fork(n)
	} else if !n.def.Continues {
		n.Memo = nil
	}
	return moved
}

// leaveOut settles a step that is not to run: its when is false or has a fault,
// or this is a dry run. It is the one place where a dry run differs.
func (a *advance) leaveOut(n *node) bool {
	blind := a.run.DryRun && slices.ContainsFunc(n.def.Reads, func(id string) bool { return a.find(n, id).wasDescribed() })
	if blind && (!a.run.Shadow || a.undecided(n)) {
		a.describe(n)
		return true
	}
	if n.def.When != nil {
		if holds, err := n.def.When.Holds(a.env(n)); err != nil {
			a.fail(n, err)
			return true
		} else if !holds {
			a.skip(n, "skipped, because "+a.whyNot(n))
			return true
		}
	}
	if blind || a.run.DryRun && (!n.def.ReadOnly || n.def.Waits) {
		a.describe(n)
		return true
	}
	return false
}

func (n *node) wasDescribed() bool { return n != nil && n.Described }

func (a *advance) describe(top *node) {
	if a.run.Shadow {
		if err := a.foresee(top); err != nil {
			a.fail(top, err)
			return
		}
	}
	verb := "would "
	if a.run.Shadow && a.undecided(top) {
		verb = "might "
	}
	a.skip(top, "")
	for n := range walk([]*node{top}) {
		n.Described = true
		if a.run.Shadow && n.def.ReadOnly && !n.def.Waits { // Its card tells only of what people would notice.
			continue
		}
		var env eval.Env
		if !a.run.Confidential {
			env = a.env(n)
			env.Unknown = func(paths []eval.Path) bool { return a.readsDescribed(n, paths) }
		}
		n.Note = a.line(verb + n.def.Kind.Describe(env) + computed(n.def, env))
	}
}

// computed ends the description of a script with the variables that the run gives it.
func computed(s *Step, env eval.Env) string {
	var vars []string
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if s.Script && len(s.Env[name].Exprs()) > 0 {
			vars = append(vars, name+"="+s.Env[name].Sketch(env))
		}
	}
	if vars == nil {
		return ""
	}
	return ", with " + strings.Join(vars, " ")
}

// skip passes over a step, and over all that is unfinished below it.
func (a *advance) skip(top *node, note string) {
	for n := range walk([]*node{top}) {
		if !n.finished() {
			n.Status, n.Cursor, n.Trouble, n.Wait, n.Memo = run.StepSkipped, run.Cursor{}, nil, nil, nil
			n.Taken = run.Taken{}
			n.Stored.Files, n.Stored.FilesIn = nil, run.Archive{}
		}
	}
	top.Note = a.line(note)
}

// skipRest skips the steps of a lane that have not finished.
func (a *advance) skipRest(lane []*node) {
	for _, n := range lane {
		if !n.finished() {
			a.skip(n, "")
		}
	}
}

// commits reports whether what a step changes in the workspace is to be pushed.
func (a *advance) commits(n *node) bool {
	return a.inWorkspace(n) && n.def.Script && !n.def.ReadOnly
}

// apply records the move of a step's kind. An effect is left for drive to issue.
func (a *advance) apply(n *node, move step.Move) progress {
	err := a.remember(n, move.Memo)
	a.mayReopen(move.Awaited...)
	if a.tally(n, move); move.Note != "" {
		n.Note, n.Cursor.Noted = a.line(move.Note), false
	}
	switch {
	case err != nil:
	case move.Do != nil:
		n.Status, n.Wait = run.StepRunning, nil
	case move.Wait.Asks() && first(a.nodes(), func(o *node) bool { return o != n && o.asking() }) != nil:
		// With one question at a time, an answer cannot be meant for another.
		n.Status, n.Wait, n.Note = run.StepPending, nil, "is asked once the open question is settled"
		return stuck
	case move.Wait != nil:
		err = a.wait(n, *move.Wait)
	case move.Invalid != nil:
		err = move.Invalid
	default:
		if err = a.pin(n, move.Shown); err == nil {
			err = a.acted(n, move.Output)
		}
	}
	if err != nil && !a.object(n, err) {
		a.fail(n, err)
	}
	return moved
}

// inLine reports whether a step has begun and stands still, as it does while another
// step's question is open. Its note then says no more than that.
func inLine(s *run.Step) bool { return s.Status == run.StepPending && s.Cursor.Stage == run.StageAct }

// acted takes a step's output, and goes on to its checks.
func (a *advance) acted(n *node, output any) error {
	value, stored, err := a.admit("its output", output)
	if err != nil {
		return err
	}
	if err := n.def.Schema.Validate(value); err != nil {
		return &step.Failure{
			Reason: "its output does not match its schema", Detail: err.Error(), Finding: true,
			Evidence: []run.Evidence{{Label: "output", Text: string(stored)}},
		}
	}
	n.Status, n.Wait, n.Output = run.StepRunning, nil, stored
	n.Cursor.Stage, n.Cursor.Checks = run.StageCheck, 0
	return nil
}

// succeed ends a step whose checks have passed, unless a stop rule applies.
func (a *advance) succeed(n *node) {
	for i := 0; i < len(n.def.Stops) && !n.Described; i++ {
		if err := n.def.Stops[i].Apply(a.env(n)); err != nil {
			a.fail(n, err)
			return
		}
	}
	if n.def.Judges && n.def.Schema.Type() != nil && !a.run.Confidential {
		n.Note = a.verdict(n)
	} else if n.def.Result && !a.run.Confidential {
		output, _ := n.output()
		n.Note = a.summary(output)
	}
	if n.def.Waits { // What counts is the ticket that has ended the wait.
		n.Basis.Ticket = a.ticketRead(n)
	}
	n.Status, n.Ended, n.Cursor, n.Memo = run.StepSucceeded, a.now, run.Cursor{}, nil
}
