package run

import (
	"fmt"
	"time"
)

// A Signal tells a run that something happened.
type Signal interface{ signal() }

// Wake makes a run look again: it is new, a deadline has passed, its ticket has
// changed, or its host may now let a step start. It is harmless at any time.
type Wake struct{}

// Resume says that a new host has taken over, so every effect in flight was
// interrupted, unless it Lasts. It also starts what the gate now allows, but lets no deadline
// pass, so that an answer given in time can still be heard.
type Resume struct{}

// Steer is a control word from a person, for one run. If it does not count, the
// answer is a [Refusal].
type Steer struct {
	Command Command // without the argument that picked the run
	By      Person
	At      time.Time // the date of their comment
	Current Ref       // the version of the run's playbook that is on offer, if any is

	Named func(names []string) []Person // for a refusal; see [Scene.Named]
}

// AskAgain says that the questions on the ticket are no longer as docket wrote
// them. The run puts them anew and forgets the approvals given so far.
type AskAgain struct{}

// Closed is news of the tickets that [ForClosed] waits list.
type Closed struct {
	Tickets []string // are now closed
	Unseen  []string // do not exist as far as the host can see, so they will never be
}

// Outcome is how an effect ended.
type Outcome int

// The outcomes of an effect.
const (
	Done      Outcome = iota // it happened
	Errored                  // it was tried, and it failed
	NotDone                  // a probe found that it has not happened
	Uncertain                // nobody knows, which is handled like an interruption
)

// Result is the outcome of the effect with the given key.
type Result struct {
	Key     string
	Outcome Outcome
	Output  []byte // a script's stdout, and JSON for every other effect
	Error   string // one sentence: "exit status 3", "timed out after 10m"
	Log     string // the last 64 KiB or so of what it printed
	Used    Usage  // of its Allowance, which stays spent in full if the outcome is Uncertain

	Ticket *Ticket `json:"-"` // as a Watched effect has left it

	Closure Closure `json:",omitzero"` // of an effect that sets a status

	// A performer hands its files over as Yield. Its host stores them, and gives the run
	// Stored in their place, or FileFault. Held says that the host still has files or a
	// log of the effect that it can be asked to store. Stored.Tail is not yet cut or redacted.
	Yield     Yield      `json:"-"`
	Stored    Stored     `json:",omitzero"`
	FileFault *FileFault `json:",omitempty"`
	Held      bool       `json:",omitempty"`
}

func (Wake) signal()     {}
func (Resume) signal()   {}
func (Steer) signal()    {}
func (AskAgain) signal() {}
func (Closed) signal()   {}
func (Result) signal()   {}

// Refusal is the error for a command or event that changes nothing. Its text is
// the answer to give, and says what would work instead.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Refusef returns a [Refusal] with a formatted text.
func Refusef(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }
