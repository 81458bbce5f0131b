// Package run is the vocabulary that the step machine shares with its hosts.
//
// A [Run] is one execution of one playbook version on one ticket. A [Signal]
// tells it that something happened, and it answers with its next state and the
// [Effect] values to perform. The [Result] of an effect is the next signal.
//
// Everything here is plain data. A Run is also the stored format: its JSON is
// what a record on a ticket holds, so a field may be added, but never renamed,
// removed or given a new meaning. Effects and signals are never stored.
package run

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"time"

	"docket/internal/times"
)

// JSON is a value whose shape the playbook's author decides.
type JSON = json.RawMessage

// State is where a run stands.
type State string

// The open states, then the ended ones.
const (
	Queued    State = "queued"
	Running   State = "running"
	Waiting   State = "waiting"
	Paused    State = "paused"
	Escalated State = "escalated"

	Succeeded State = "succeeded"
	Failed    State = "failed"
	Rejected  State = "rejected"
	Cancelled State = "cancelled"
)

// Ended reports whether a run in this state is over and holds no lock.
func (s State) Ended() bool {
	return s == Succeeded || s == Failed || s == Rejected || s == Cancelled
}

// Progress says how much a run posts.
type Progress string

// A run edits its card between the posts that need a look, unless its playbook
// asks for a comment per step or for as few as possible.
const (
	Edit   Progress = ""
	Append Progress = "append"
	Quiet  Progress = "quiet"
)

// Ref pins one version of a playbook.
type Ref struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Digest  string `json:"digest"` // hex SHA-256 of the playbook and its files
}

// Clashes reports whether its name and version are among those published, with other content.
func (r Ref) Clashes(published []Ref) bool {
	sameVersion := func(p Ref) bool { return p.Name == r.Name && p.Version == r.Version }
	return slices.ContainsFunc(published, sameVersion) && !slices.Contains(published, r)
}

// Run is the whole state of one run. With its playbook, it is enough to go on.
type Run struct {
	ID       string `json:"id"`     // derived from the run's cause
	Number   int    `json:"number"` // counts the runs of one ticket, from 1
	Playbook Ref    `json:"playbook"`
	State    State  `json:"state"`
	Event    Event  `json:"event"` // the cause; Event.By is the starter
	Input    JSON   `json:"input,omitempty"`
	Output   JSON   `json:"output,omitempty"` // its result, once it has succeeded

	// Again is the command that starts a run like this one, without its prefix. It is
	// empty if there is none, and nil in a record of the first release.
	Again *string `json:"again,omitempty"`

	Rerun   *Rerun `json:"rerun,omitempty"`   // set if it goes on from an earlier run
	NoRerun bool   `json:"noRerun,omitempty"` // a playbook has that word, so it is not advised
	Newer   string `json:"newer,omitempty"`   // the other version that was on offer at its last !retry

	NoRevise bool `json:"noRevise,omitempty"` // a playbook has that word, so no approval takes it
	NoLog    bool `json:"noLog,omitempty"`    // a playbook has that word, so it is not advised

	DryRun       bool     `json:"dryRun,omitempty"`
	Confidential bool     `json:"confidential,omitempty"` // outputs are neither shown nor readable
	Progress     Progress `json:"progress,omitempty"`
	Announce     []string `json:"announce,omitempty"` // the chats that are told when it needs a person

	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`

	// Steps lists every step in the order of the card, those not yet reached
	// included. Children follow their parent.
	Steps []Step `json:"steps"`

	Lock   string `json:"lock,omitempty"`   // the lock that the run needs
	Locked bool   `json:"locked,omitempty"` // whether it holds that lock
	Held   string `json:"held,omitempty"`   // why the host lets no step start

	// Halt explains every state but queued, running, waiting and a plain success.
	Halt *Halt `json:"halt,omitempty"`

	// Pinned holds the ticket values that an approval showed. Later steps see
	// these, whatever the ticket says by then.
	Pinned JSON `json:"pinned,omitempty"`

	// Chain is the runs that have led to this one since a person last had a say.
	Chain Chain `json:"chain,omitzero"`
	// Reopens names the closed tickets that it may give a status, since it has closed
	// them or waited for that.
	Reopens []string `json:"reopens,omitempty"`

	Allow    []string       `json:"allow,omitempty"`    // who may steer it, besides its starter
	Disowned bool           `json:"disowned,omitempty"` // its state is not to be trusted, so it can only be cancelled
	Failure  *Halt          `json:"failure,omitempty"`  // what set off its onFailure steps
	Spent    Spent          `json:"spent,omitzero"`     // of its budget
	Cleanup  Spent          `json:"cleanup,omitzero"`   // and of that of its onFailure steps
	Called   map[string]int `json:"called,omitempty"`   // how often models have called each server/tool, and under #NAME what else a kind counts
	Source   Source         `json:"source,omitzero"`    // its workspace, if the playbook has one

	// EscalateTo is whom an escalateTo with expressions came to, when the run started or
	// last halted. They may steer it too.
	EscalateTo []Person `json:"escalateTo,omitempty"`

	NoCard bool `json:"noCard,omitempty"` // the chat that started it is shown only its questions

	Shadow bool `json:"shadow,omitempty"` // it is a dry run because its playbook has mode: shadow

	Concurrency int `json:"concurrency,omitempty"` // how many runs of its playbook work at once

	Approved []Approval `json:"approved,omitempty"` // see [Run.Approvals]

	Watch    Watch  `json:"watch,omitzero"`
	Ending   Ending `json:"ending,omitzero"`
	UndoneBy string `json:"undoneBy,omitempty"` // see [Run.Undone]
	Rewinds  int    `json:"rewinds,omitempty"`  // how often it was retried after onFailure or finally steps

	Restart Restart `json:"restart,omitzero"`
	History History `json:"history,omitzero"`
}

// Restart is the last time that a run was taken up after docket had stopped in the middle of a step.
type Restart struct {
	At    time.Time `json:"at"`
	Step  string    `json:"step"`
	Count int       `json:"count"` // how often that has happened
}

// Spent is what has been used of a budget.
type Spent struct {
	Steps int           `json:"steps,omitempty"`
	Work  time.Duration `json:"work,omitempty"`
	Since time.Time     `json:"since,omitzero"` // the start of work that Work does not hold yet
	Used  Usage         `json:"used,omitzero"`
	Held  Usage         `json:"held,omitzero"` // reserved for effects in flight, or for ones whose results were lost

	// Item is set for a step of a forEach inside a repeat. It is a digest of the step and its
	// item, by which a later round finds what they have spent.
	Item string `json:"item,omitempty"`
}

// Source is where a run's workspace comes from, and how far it has got.
type Source struct {
	Repo   string `json:"repo"`
	Ref    string `json:"ref,omitempty"`
	Branch string `json:"branch"`
	Commit string `json:"commit,omitempty"`
	Owner  string `json:"owner,omitempty"` // in a rerun, the id of the first run in its line

	Foreign string    `json:"foreign,omitempty"` // see [GitOutput]
	Author  Committer `json:"author,omitzero"`
}

// Halt is why a run stopped, the evidence, and what a person can do about it.
type Halt struct {
	At       time.Time  `json:"at"`
	Step     string     `json:"step,omitempty"`
	Reason   string     `json:"reason"`
	By       Person     `json:"by,omitzero"` // who paused, rejected or cancelled
	Evidence []Evidence `json:"evidence,omitempty"`
	Next     []string   `json:"next,omitempty"`   // control words that would be accepted, without a prefix
	Fix      string     `json:"fix,omitempty"`    // a sentence on what must change before another try can work
	Futile   bool       `json:"futile,omitempty"` // a retry is accepted, but sure to end the same way
	Notify   []string   `json:"notify,omitempty"` // people and groups to call
}

// Evidence is a short, labelled excerpt: a step's input, the tail of its log.
type Evidence struct {
	Label string `json:"label"`
	Text  string `json:"text"`
	Log   bool   `json:"log,omitempty"` // its end matters more than its start
}

// Waits yields what the run's steps are waiting for, by step path.
func (r *Run) Waits() iter.Seq2[string, *Wait] {
	return func(yield func(string, *Wait) bool) {
		for i := range r.Steps {
			if s := &r.Steps[i]; s.Wait != nil && !yield(s.Path, s.Wait) {
				return
			}
		}
	}
}

// Question returns what the run is asking people, or nil. It asks one thing at a time.
func (r *Run) Question() *Wait {
	for _, w := range r.Waits() {
		if w.Asks() {
			return w
		}
	}
	return nil
}

// InFlight yields the keys of the effects that the run has started and not yet
// heard back from. A host stops any effect of the run that is not among them.
func (r *Run) InFlight() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, s := range r.Steps {
			if s.Effect != "" && !yield(s.Effect) {
				return
			}
		}
	}
}

// Deadline returns when the run next needs a [Wake], or zero for never.
func (r *Run) Deadline() time.Time {
	var first time.Time
	for _, w := range r.Waits() {
		if w.For == ForLook { // It needs a look, which its host sees to.
			continue
		}
		for _, t := range []time.Time{w.Until, w.Remind, w.EscalatesAt()} {
			if !t.IsZero() {
				first = times.Earlier(first, t)
			}
		}
	}
	return first
}

// Values yields the parts of the run that can be large, each under a name that
// never changes, so that a journal can store them apart from the rest.
func (r *Run) Values() iter.Seq2[string, *JSON] {
	return func(yield func(string, *JSON) bool) {
		if !yield("input", &r.Input) || !yield("pinned", &r.Pinned) || !yield("result", &r.Output) {
			return
		}
		if !r.History.values(yield) {
			return
		}
		for i := range r.Steps {
			s := &r.Steps[i]
			if !yield("output/"+s.Path, &s.Output) || !yield("memo/"+s.Path, &s.Memo) {
				return
			}
			if !yield("files/"+s.Path, &s.Stored.Files) || !yield("log/"+s.Path, &s.Stored.Tail) {
				return
			}
			if !yield("would/"+s.Path, &s.Would) || !s.Rounds.values(s.Path, yield) {
				return
			}
		}
	}
}

// Anew returns the command that starts another run like this one, or "" if no command
// does. After a dry run, it is not one that would act.
func (r *Run) Anew(prefix string) string {
	again := "run " + r.Playbook.Name
	switch {
	case r.Again != nil && *r.Again == "":
		return ""
	case r.Again != nil:
		again = *r.Again
	case r.Event.Type == OnCommand && strings.Contains(r.Event.Text, " "):
		return r.Event.Text // only what was typed has its arguments
	}
	if r.DryRun {
		again += " --dry-run"
	}
	return prefix + again
}

// HowToRestart says in one sentence how to start another run like this one.
func (r *Run) HowToRestart(prefix string) string {
	switch command := r.Anew(prefix); {
	case command == "":
		return "No command starts a run with this input, so a new one must start the way this one did."
	case r.Event.Note != "":
		return "To start a new run, put the same lines as before under the reply " + command + "."
	default:
		return "To start a new run, reply " + command + "."
	}
}
