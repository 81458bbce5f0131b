// Package memory takes the place of the daemon and the ticket system for one
// run, in memory. docket test and docket run are both built on it.
//
// A [Host] holds the run, its ticket, any other tickets and a clock, and does
// nothing by itself. Its driver lets people speak and time pass, takes the
// effects that the run wants performed, and brings their results back. The run
// goes through the same step machine as on a real ticket, and through JSON
// between any two signals.
package memory

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"docket/playbooks/run"
)

// Playbook is what a host needs of a playbook.
type Playbook interface {
	// Open starts a run by the first trigger that takes the opening. If none
	// does, the error is a [run.Refusal] that says why.
	Open(o Opening, s run.Scene) (run.Run, error)
	Advance(ctx context.Context, j run.Journal, s run.Scene, r run.Run, sig run.Signal) (run.Run, []run.Effect, error)
	// People returns every person and group that the playbook names.
	People() []string
}

// Opening is what is meant to start a run.
type Opening struct {
	Event   run.Event
	Command run.Command // without a word, the playbook is run by its name
	Input   run.JSON
	DryRun  bool
}

// Options configures a [Host]. Only Parse is required.
type Options struct {
	Parse  func(comment string) (run.Command, bool)
	Now    time.Time           // where the clock starts
	Groups map[string][]string // everybody is in a group that this does not define

	Secrets  map[string]string
	Services run.Services
	Redact   func(string) string
	MaxSteps int // how many effects may be in flight; 0 is any number

	Saved  func(run.Run) // is shown each new state
	Posted func(Post)    // is shown all else that would appear on a ticket
}

// Host runs one run. It is not safe for concurrent use.
type Host struct {
	Board

	playbook Playbook
	options  Options
	given    Given
	run      run.Run
	due      []run.Effect
}

// New returns a host whose run has not started.
func New(p Playbook, g Given, o Options) *Host {
	h := &Host{playbook: p, options: o, given: g}
	h.people = newDirectory(p.People(), o.Groups, g.Groups)
	h.now, h.posted = cmp.Or(time.Time(g.Event.At), o.Now), o.Posted
	h.seed(g)
	return h
}

// Run returns the run as it was last saved. Its State is empty until it starts.
func (h *Host) Run() run.Run { return h.run }

// Now returns the time on the host's clock.
func (h *Host) Now() time.Time { return h.now }

// Start lets the given comment or event happen. If that starts no run, the error
// is a [run.Refusal].
func (h *Host) Start(ctx context.Context) error {
	r, err := h.playbook.Open(h.opening(), h.scene())
	if err != nil {
		return err
	}
	h.run = r
	return h.Signal(ctx, run.Wake{})
}

// Take returns the effects that the run has started since the last call. Those
// on tickets and chats are for [Board.Perform].
func (h *Host) Take() []run.Effect {
	inFlight := slices.Collect(h.run.InFlight())
	due := slices.DeleteFunc(h.due, func(e run.Effect) bool { return !slices.Contains(inFlight, e.Key) })
	h.due = nil
	return due
}

// Steer gives the run a control word from a person, or from somebody who may if
// by is empty. The error for a word that the run turns down is a [run.Refusal].
func (h *Host) Steer(ctx context.Context, by string, c run.Command) error {
	if h.run.State == "" {
		return run.Refusal(fmt.Sprintf("There is nothing to %s: no run has started.", c.Word))
	}
	// On a ticket, an argument can pick one run of several.
	if len(c.Args) > 0 && c.Word != "answer" && slices.Contains([]string{"1", "#1", h.run.Playbook.Name}, c.Args[0].Value) {
		c.Args = c.Args[1:]
	}
	who := h.people.find(by)
	if by == "" && c.Word == "approve" {
		who = h.people.approver(h.run)
	}
	h.now = h.now.Add(time.Millisecond) // a word counts only after what it replies to
	return h.Signal(ctx, run.Steer{Command: c, By: who, At: h.now})
}

// Reply gives the run the reply of the agent that it has waited longest for. If it
// waits for none, the error is a [run.Refusal].
func (h *Host) Reply(ctx context.Context, text string, failed bool) error {
	w := h.run.AwaitedReply()
	if w == nil {
		return run.Refusal("The run waits for no agent's reply.")
	}
	return h.Signal(ctx, run.Replied{To: w.Message, From: w.Agent, Text: text, URL: "https://chat.example/reply", Failure: failed})
}

// Pass moves the clock forward, and stops at each of the run's deadlines on the
// way. It returns early when one of them has started an effect.
func (h *Host) Pass(ctx context.Context, until time.Time) error {
	for due := h.run.Deadline(); !due.IsZero() && !due.After(until); due = h.run.Deadline() {
		if due.After(h.now) {
			h.now = due
		}
		if err := h.Signal(ctx, run.Wake{}); err != nil || len(h.due) > 0 {
			return err
		}
		if h.run.Deadline().Equal(due) { // a halted run lets no deadline pass
			break
		}
	}
	if until.After(h.now) {
		h.now = until
	}
	return nil
}

// Change changes a ticket as a person would, and lets the run see it.
func (h *Host) Change(ctx context.Context, t Ticket) error {
	h.apply(t)
	if h.run.State == "" {
		return nil
	}
	return h.Signal(ctx, run.Wake{})
}

// Signal gives the run a signal, such as the result of an effect, and then all
// that follows from it at once.
func (h *Host) Signal(ctx context.Context, sig run.Signal) error {
	for sig != nil {
		r, effects, err := h.playbook.Advance(ctx, journal{h}, h.scene(), h.run, sig)
		if err != nil {
			return err
		}
		h.run, h.due = r, append(h.due, effects...)
		_, finished := sig.(run.Result)
		if sig = nil; finished && r.Held != "" { // only now is its slot free
			sig = run.Wake{}
		} else if closed := h.closed(); closed != nil {
			sig = run.Closed{Tickets: closed}
		}
	}
	return nil
}

// closed returns the tickets that the run waits for in vain, since they are closed.
func (h *Host) closed() (names []string) {
	for _, w := range h.run.Waits() {
		for _, name := range w.Tickets {
			if h.ticket(name).Closed {
				names = append(names, name)
			}
		}
	}
	return names
}

func (h *Host) scene() run.Scene {
	s := run.Scene{Now: h.now, Ticket: h.Own(), Secrets: h.options.Secrets, Services: h.options.Services, Redact: h.options.Redact}
	if most := h.options.MaxSteps; most > 0 {
		s.Gate = &slots{most - len(slices.Collect(h.run.InFlight()))}
	}
	return s
}

// slots is a gate that limits the effects in flight. With no other run, every
// lock is free.
type slots struct{ free int }

func (*slots) Lock(string) string { return "" }

func (s *slots) Start(string) string {
	if s.free--; s.free < 0 {
		return "waiting for a free slot"
	}
	return ""
}

type journal struct{ *Host }

func (j journal) Save(_ context.Context, r run.Run) (saved run.Run, _ error) {
	data, err := json.Marshal(r)
	if err = errors.Join(err, json.Unmarshal(data, &saved)); err != nil {
		return r, err
	}
	for _, w := range saved.Waits() {
		if w.Asks() && w.Asked.IsZero() {
			w.Asked = j.now.UTC()
		}
	}
	if j.options.Saved != nil {
		j.options.Saved(saved)
	}
	return saved, nil
}
