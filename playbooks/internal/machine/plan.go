// Package machine moves a run from one state to the next. It names no kind of
// step, reads no clock and does nothing to the world but save.
//
// [Plan.Advance] lays the stored run over its plan as a tree, hears one signal,
// and then drives every step as far as it can go without the world. An attempt
// at a step goes through fixed stages, and its cursor says where it stands:
//
//	backoff → checkout → act → check → push → stop rules
//
// Whatever a stage does follows from the cursor and the kind's memo alone. So
// the effect that a step starts, the one that is planned from the saved copy and
// the one that is repeated after a crash all come from the same code.
//
// A step that cannot go on gets a [run.Trouble]. From then on no step starts,
// and once those under way have finished, the run halts on the gravest trouble.
package machine

import (
	"slices"
	"time"

	"docket/playbooks/internal/checks"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// Plan is a playbook, ready to run. It never changes, so runs can share it.
type Plan struct {
	Ref       run.Ref
	Folder    run.Folder
	Vars      map[string]any
	Steps     []*Step
	Budget    Budget
	OnFailure Block
	Finally   Block

	CancelWhen   *eval.Expr
	Concurrency  int
	Lock         *eval.Template
	Workspace    *Workspace
	EscalateTo   eval.People
	Announce     []string
	Progress     run.Progress
	Logs         run.Logs
	Confidential bool
	Class        run.Class

	History bool        // its runs keep a [run.History]
	Paths   []eval.Path // all that its expressions read outside its steps
	Shadow  bool
}

// Budget limits a run or a step. Zero is no limit.
type Budget struct {
	Steps     int
	Work      time.Duration
	ToolCalls int
	Tokens    int
	Cost      run.Money
}

// Step is one step of a plan: its kind, and all that goes around any kind.
type Step struct {
	ID       string
	Title    string
	Kind     step.Kind
	Children []*Step
	Used     *Used // set if they are the steps of another playbook
	Loop     *Loop // set if they run in rounds
	step.Traits

	// Source is all that defines it, its children aside. A rerun takes its result over only
	// while that is the same, and never if it is empty.
	Source string

	Paths    []eval.Path // all that its expressions and its input read
	Reads    []string    // the steps that its expressions name
	ReadOnly bool
	Free     bool // it is docket's own, and does not count as a step
	Result   bool // its output is that of the playbook

	When     Condition
	From     []string
	Optional []string // those among From that are left out if they have no output
	Input    *eval.Schema
	Schema   *eval.Schema
	Env      map[string]*eval.Template
	Secrets  map[string]string // the secret's name by variable
	Runner   string            // where its scripts run; empty means here

	Instructions string
	Repairs      int // how often a draft that is found wanting goes back to it

	Checks []checks.Check
	Stops  []checks.Stop

	Retries         int
	Backoff         time.Duration
	Timeout         time.Duration
	Expiry          run.State // what a wait that expires makes of the run; empty escalates it
	Budget          Budget
	ContinueOnError bool
	Skippable       bool
	Recover         step.Recovery
	Probe           step.Kind // plans the script for [step.Probe]
}

// Condition decides whether a step runs.
type Condition interface {
	Holds(eval.Env) (bool, error)
	String() string
}

// HoldsApproval reports whether going past the step would pass over an approval.
func (s *Step) HoldsApproval() bool {
	return s.Approves || slices.ContainsFunc(s.Children, (*Step).HoldsApproval)
}

func (s *Step) mayFail() bool { return s.ContinueOnError && !s.HoldsApproval() }
