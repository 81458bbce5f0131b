package run

import "time"

// Status is where a step stands.
type Status string

// The statuses of a step.
const (
	StepPending     Status = "pending"
	StepRunning     Status = "running"
	StepWaiting     Status = "waiting"
	StepSucceeded   Status = "succeeded"
	StepFailed      Status = "failed"
	StepSkipped     Status = "skipped"
	StepInterrupted Status = "interrupted" // nobody knows whether its effect happened
	StepCancelled   Status = "cancelled"
)

// Step is the state of one step, or of one step for one item of a forEach.
type Step struct {
	Path    string    `json:"path"` // "deploy", "services.api", "services[2].deploy"
	Status  Status    `json:"status"`
	Attempt int       `json:"attempt,omitempty"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	Note    string    `json:"note,omitempty"` // one line for the card: "approved by Ana"
	Output  JSON      `json:"output,omitempty"`
	Stored  Stored    `json:"stored,omitzero"` // its files and its log

	Title string   `json:"title,omitempty"` // see [Run.Name]
	Items []string `json:"items,omitempty"` // what people call those of a forEach

	Rounds Rounds `json:"rounds,omitzero"` // of a repeat

	Taken Taken `json:"taken,omitzero"`
	Basis Basis `json:"basis,omitzero"`

	Effect string `json:"effect,omitempty"` // the key of its effect in flight
	Wait   *Wait  `json:"wait,omitempty"`
	Memo   JSON   `json:"memo,omitempty"` // private to the step's kind

	Cursor    Cursor   `json:"cursor,omitzero"`     // zero unless the step is under way
	Trouble   *Trouble `json:"trouble,omitempty"`   // why the run cannot go past it
	Described bool     `json:"described,omitempty"` // a dry run left it, or a part of it, out
	Spent     Spent    `json:"spent,omitzero"`      // kept only if it has a budget of its own

	Would JSON `json:"would,omitempty"` // a list of [Change], if a shadow run has left it out

	Used      Usage `json:"used,omitzero"`       // over all of its attempts
	Simulated bool  `json:"simulated,omitempty"` // no real model answers it
}

// Stage is a part of an attempt at a step.
type Stage string

// The stages, in their order.
const (
	StageBackoff  Stage = "backoff"  // it waits for the attempt to be due
	StageCheckout Stage = "checkout" // the workspace is fetched
	StageAct      Stage = "act"      // its kind is at work
	StageCheck    Stage = "check"
	StagePush     Stage = "push"

	// StageStore is entered only if a step's files or log could not be stored with its result.
	StageStore Stage = "store"
	// StageDiff is the last of a writing step that fails in a workspace.
	StageDiff Stage = "diff"
)

// Cursor is how far an attempt at a step has come.
type Cursor struct {
	Stage   Stage     `json:"stage"`
	Since   time.Time `json:"since,omitzero"`    // when the attempt began
	Acts    int       `json:"acts,omitempty"`    // the kind's effects that are done
	Checks  int       `json:"checks,omitempty"`  // the checks that have passed
	Retries int       `json:"retries,omitempty"` // the attempts that it made on its own before this one
	Losses  int       `json:"losses,omitempty"`  // how often this attempt was interrupted
	Lost    bool      `json:"lost,omitempty"`    // whether the current effect was
	Noted   bool      `json:"noted,omitempty"`   // the step's note is about that, and goes once an outcome is known
	Probing bool      `json:"probing,omitempty"` // the effect in flight is a probe
	Watched bool      `json:"watched,omitempty"` // it changes what cancelWhen reads
	Doing   string    `json:"doing,omitempty"`   // its latest [Activity], for the card

	Reserved Usage  `json:"reserved,omitzero"`  // for the effect in flight
	Paid     int    `json:"paid,omitempty"`     // what Acts will be once the last tool call that was paid for is done
	Findings string `json:"findings,omitempty"` // what was wrong with its latest draft
	Repaired bool   `json:"repaired,omitempty"` // a draft has been sent back
	Repairs  int    `json:"repairs,omitempty"`  // see [Cursor.SentBack]
	Objected bool   `json:"objected,omitempty"` // Findings are of a repaired draft that is still being checked

	Conflicted bool `json:"conflicted,omitempty"` // its push has met a conflict, and a person has had their say

	Unstored string   `json:"unstored,omitempty"` // the key of the effect whose files or log only its host has
	After    Stage    `json:"after,omitempty"`    // the stage that follows [StageStore],
	Failure  *Trouble `json:"failure,omitempty"`  // unless the attempt ends in this
}

// SentBack returns how many drafts of the attempt have been sent back. The first release
// sent back one at most, and did not count.
func (c Cursor) SentBack() int {
	if c.Repaired {
		return max(c.Repairs, 1)
	}
	return 0
}

// Trouble is a step's reason to halt its run. The run halts once the steps
// beside it have finished.
type Trouble struct {
	State    State      `json:"state"` // what becomes of the run
	Reason   string     `json:"reason,omitempty"`
	By       Person     `json:"by,omitzero"`
	Evidence []Evidence `json:"evidence,omitempty"`
	Final    bool       `json:"final,omitempty"`  // neither retry nor continueOnError applies
	Spent    bool       `json:"spent,omitempty"`  // a budget cannot cover its next call
	Futile   bool       `json:"futile,omitempty"` // another attempt is sure to end the same way
	Fix      string     `json:"fix,omitempty"`    // see [Halt]

	Outdated bool `json:"outdated,omitempty"` // what it has written in an earlier run no longer holds

	// Resume is set if only files stand in the step's way. A retry goes on from there.
	Resume Cursor `json:"resume,omitzero"`
}

// WaitKind says what ends a wait.
type WaitKind string

// The things that a step can wait for.
const (
	ForApproval WaitKind = "approval"
	ForAnswer   WaitKind = "answer"
	ForTime     WaitKind = "time"
	ForTicket   WaitKind = "ticket" // a condition on the run's own ticket
	ForClosed   WaitKind = "closed" // other tickets to be closed
	ForReply    WaitKind = "reply"  // of an agent on the bus
	ForLook     WaitKind = "look"   // a request or a script, made again and again, to find something
)

// Wait is what a step is waiting for.
type Wait struct {
	For      WaitKind `json:"for"`
	Question string   `json:"question,omitempty"` // what people are asked, or told that it waits for
	Form     string   `json:"form,omitempty"`     // how an answer is written, as in "<count> [zone=…]"
	By       []string `json:"by,omitempty"`       // who may answer; empty means any member
	Count    int      `json:"count,omitempty"`    // how many approvals it takes
	Given    []Person `json:"given,omitempty"`    // who has approved so far
	Notes    []string `json:"notes,omitempty"`    // what each of them wrote after the word
	Tickets  []string `json:"tickets,omitempty"`  // the tickets not yet closed
	Agent    string   `json:"agent,omitempty"`    // whose reply it waits for,
	Message  string   `json:"message,omitempty"`  // and to which message

	Files []Link `json:"files,omitempty"` // what is attached to the question

	People     []Person   `json:"people,omitempty"` // what to call those whom expressions have named
	Escalation Escalation `json:"escalation,omitzero"`
	Mentions   []Person   `json:"mentions,omitempty"` // those whom the question calls, each as "@Ana"

	Plain      bool `json:"plain,omitempty"`      // a comment that is no command answers it
	NotStarter bool `json:"notStarter,omitempty"` // the run's starter may not approve
	Revisable  bool `json:"revisable,omitempty"`  // it also takes !revise

	// Asked is the date of the comment that put the question. The machine
	// leaves it zero for a new question, and the journal fills it in.
	Asked time.Time `json:"asked,omitzero"`

	Until     time.Time     `json:"until,omitzero"`
	Remind    time.Time     `json:"remind,omitzero"` // when the next reminder is due
	Reminders int           `json:"reminders,omitempty"`
	Every     time.Duration `json:"every,omitempty"`    // the time between reminders
	Interval  time.Duration `json:"interval,omitempty"` // and that between looks
}

// Asks reports whether the wait is for a person. A nil one is not.
func (w *Wait) Asks() bool { return w != nil && (w.For == ForApproval || w.For == ForAnswer) }
