// Package step is the contract between the machine and the kinds of step.
//
// A [Kind] is a pure function. From its memo and the last signal it returns one
// [Move]: an effect to perform, something to wait for, items to fork over, or
// its output. Asked with no signal, it returns the move that its memo stands
// for, which is how a step starts and how it is picked up after a crash.
//
// A kind knows nothing of order, retries, budgets, checks, permissions, dry runs
// or redaction. The machine does those for all kinds alike.
package step

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"docket/internal/lazy"
	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Kind is what one step does, as its playbook declares it.
type Kind interface {
	// Check runs once, when the playbook loads. It must pass every expression
	// of the step to l, which is also how the machine learns what the step reads.
	Check(l Lint) Traits
	// Next returns the step's next move. An error ends the attempt, except that
	// a [run.Refusal] turns a person's answer down and changes nothing.
	Next(c *Call) (Move, error)
	// Describe completes "would …" for a dry run, with as much as env can tell.
	Describe(env eval.Env) string
}

// Lint is what a kind is checked against.
type Lint struct {
	eval.Scope
	Pos      strict.Pos   // where the step starts
	ReadOnly bool         // the step is declared so
	Strict   bool         // its scripts stop at their first failure
	Schema   *eval.Schema // of the step's output, or nil

	Services *run.Services // nil if there is no config
	Class    run.Class
	Priced   bool      // a budget limits what the step may cost
	Written  run.Usage // the lowest limits that the playbook spells out around the step; 0 where it has none
}

// Access says whether a kind changes the world.
type Access int

// Only the author knows what a script or a request does.
const (
	Declared Access = iota
	Reads
	Writes
)

// Traits is what is known of a step before it runs.
type Traits struct {
	Access Access
	Output *eval.Type

	Script      bool // it runs a program, in the workspace if there is one
	Waits       bool // for people or time, which a dry run does not
	Looks       bool // it waits by looking again and again: see [Move.Look]
	Window      bool // what it waits for passes again
	Approves    bool // it is never skipped or passed over
	Judges      bool // it follows instructions, and can be given findings
	Continues   bool // a new attempt finds the memo of the one before
	Bookkeeping bool // its effects are as slow as the ticket system, so they are not timed as work

	Until string // the condition on the ticket that it waits for, in which nothing is pinned

	Repeats bool       // its children run once for each item,
	Item    *eval.Type // of this type,
	AtOnce  int        // and this many items or children at a time; 0 is all

	People     []strict.At[string] // the people and groups that it names
	Statuses   []strict.At[string] // the statuses that it sets on the run's ticket
	Chats      []strict.At[string] // where it posts or reads; a name is empty if it is not written out
	NotStarter strict.Pos          // set if it must know who started the run
	Needs      []Need
	Edits      []Edit
}

// Need is a model or a tool that a step names, and that only its service knows to exist.
type Need struct {
	Provider, Server string // one of the two
	Name             string // a tool's may end in *
	Pos              strict.Pos
}

// Call is all that a kind may look at.
type Call struct {
	// Signal is nil, or what ends the last move: a [run.Result] that is Done or
	// Errored, the [run.Steer] that settles a question, [run.Closed], or a
	// [run.Wake] when the time has come or the ticket may have changed.
	Signal  run.Signal
	Memo    run.JSON
	Wait    *run.Wait // the last move, if it was to wait
	Now     time.Time
	Started time.Time     // when the attempt did
	Timeout time.Duration // the step's own

	Env     eval.Env // its now() stays the same for the whole attempt
	Live    eval.Env // the same, but with nothing pinned by an approval
	Schema  *eval.Schema
	Secrets map[string]string

	Starter run.Person
	Knows   func(name string) bool // see [run.Scene]

	Attempt  int // from 1
	ReadOnly bool
	Class    run.Class
	Services run.Services
	Called   map[string]int // the run's count of what [Move.Called] names

	Instructions string // with the step's skills
	MayRepair    bool   // an output may yet be sent back
	Findings     string // set from then on; the step is asked with no signal, and its memo as it left it
	Repair       int    // with Findings: which repair this is, from 1,
	Repairs      int    // and how many there may be

	// Inputs returns what the step's input.from names.
	Inputs func() (map[string]any, error)

	// InputFiles returns the files of the steps among them, each in a folder of that name.
	InputFiles func() []run.FileRef
	// Files finds where the files are stored that the value of a key lists.
	Files func(key string, value any) ([]run.FileRef, error)
	// Shell returns the setting for one of the step's scripts: all but Argv.
	Shell func() (*run.Script, error)
}

// Recall reads the memo into v, which stays as it is if there is none.
func (c *Call) Recall(v any) error {
	if len(c.Memo) == 0 {
		return nil
	}
	return json.Unmarshal(c.Memo, v)
}

// Recovery is what happens to an effect that was interrupted.
type Recovery string

// The empty Recovery leaves the choice to the playbook.
const (
	Repeat Recovery = "repeat"
	Ask    Recovery = "ask"
	Probe  Recovery = "probe"
)

// Move is what a step does next. With none of Do, Wait and Fork, it is done.
type Move struct {
	Do      *run.Effect // only its last fields, and perhaps a default Timeout
	Recover Recovery    // for Do; Probe means that its performer can tell by itself
	Wait    *run.Wait
	Look    *run.Effect // for a Wait that is [run.ForLook]; a result of any outcome is its next signal
	Fork    *Fork
	Output  any
	Invalid *Failure // in place of Output, where the memo matters to a repair or to the next attempt

	Claim    run.Claim // for Do: what to reserve as its Allowance
	ToolCall bool      // for Do: it counts as one
	Called   []string  // the tools to count, which is done with the memo

	Doubt     []run.Evidence // for Do: what a person must know to decide, if it is interrupted
	Simulated bool           // no real model answers the step

	Memo    any         // replaces the memo, unless it is nil
	Note    string      // for the card; never a value from the run
	Awaited []string    // the tickets whose closing it has waited for
	Shown   []eval.Path // what a person has approved: these parts of the ticket are pinned
}

// Fork starts a step's children.
type Fork struct{ Items []any }

// Failure is why an attempt ended without an output.
type Failure struct {
	State    run.State // what becomes of the run; empty means that it fails
	Reason   string    // holds no value from the run
	Detail   string    // may, so a confidential run leaves it out
	By       run.Person
	Evidence []run.Evidence // in full: the machine cuts it
	Final    bool           // a fault of the playbook or a spent budget, which another attempt would not mend
	Spent    bool           // a budget is spent, so that not even a person can have it tried again
	Reads    []eval.Path    // all that it depends on, if one expression or secret has caused it
	Finding  bool           // it is about the step's output, and not about the means of judging that
}

func (f *Failure) Error() string {
	if f.Reason == "" || f.Detail == "" {
		return f.Reason + f.Detail
	}
	return f.Reason + ": " + f.Detail
}

// Faultf returns a final failure whose message holds no value from the run.
func Faultf(format string, args ...any) error {
	return &Failure{Reason: fmt.Sprintf(format, args...), Final: true}
}

var impersonal = lazy.Regexp(`^(exit status \d+|timed out after \w+)$`)

// Failed returns the failure that a result reports.
func Failed(r run.Result) *Failure {
	f := &Failure{Detail: cmp.Or(r.Error, "it failed")}
	if impersonal.MatchString(r.Error) {
		f.Reason, f.Detail = r.Error, ""
	}
	if r.Log != "" {
		f.Evidence = []run.Evidence{{Label: "log", Text: r.Log, Log: true}}
	} else if len(r.Output) > 0 {
		f.Evidence = []run.Evidence{{Label: "output", Text: string(r.Output)}}
	}
	return f
}

// Output reads a result whose output is JSON.
func Output(r run.Result) (any, error) {
	if r.Outcome != run.Done {
		return nil, Failed(r)
	}
	v, err := eval.Decode(r.Output)
	if err != nil {
		evidence := []run.Evidence{{Label: "output", Text: string(r.Output)}}
		return nil, &Failure{Reason: "its output is not JSON", Detail: err.Error(), Evidence: evidence}
	}
	return v, nil
}
