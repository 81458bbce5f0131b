// Package host holds every rule about the runs of one ticket.
//
// A [Host] has one way in. [Host.Handle] takes a [Command] that somebody typed,
// an [Event] on the ticket, a [Signal] such as an effect's result, a [Tick], or
// news of [Damage]. It finds the run that is meant, or starts one, and drives
// it: the step machine takes a signal, the journal saves what comes of that,
// and only then do effects start and stop.
//
// A host starts no goroutine, reads no clock, and knows neither ClickUp nor
// Teams. The daemon, docket run and docket test differ only in the [Env] that
// they give it; package memory is the one that the last two use.
//
// Four tables are each the only place that knows its subject: the control words
// ([Words]), the triggers ([TriggerTypes]), the effects, and the operations on
// tickets. Parsing, help, validation, dispatch and advice all derive from them.
package host

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"docket/playbooks/host/files"
	"docket/playbooks/run"
)

// Env is what a host is plugged into.
type Env struct {
	Journal Journal
	Catalog Catalog
	World   World
	Effects Effects
	Files   func() files.Keeper

	Ticket         string // the ticket's id
	Prefix         string // of the control words that it suggests unasked
	MaxRunsPerHour func() int

	// Named is the [run.Scene.Named] of its refusals.
	Named func(names []string) []run.Person

	// Admit, if set, has the last word on a run that is about to start, and gives it its
	// chain. Its error may be a [run.Refusal] or [ErrNotMatched].
	Admit func(context.Context, *run.Run) error
}

// A Journal keeps the records of the ticket's runs.
type Journal interface {
	// Save makes next the durable state of r, and returns it as a later host would
	// read it. If answers is set, the record names the input at hand as dealt with.
	Save(ctx context.Context, r *Run, next run.Run, answers bool) (run.Run, error)
	// Load fetches what is missing of a run that was adopted after it had failed,
	// and abandons the run if that is lost.
	Load(ctx context.Context, r *Run) error
	// Altered reports whether people may have read something else than the question.
	Altered(r *Run, question run.Wait) bool
}

// A Catalog knows the playbooks from which runs start.
type Catalog interface {
	// Offered returns them, and whether others are left out for their faults.
	Offered() (playbooks []Playbook, incomplete bool)
	// Coming returns those that will be offered if their test cases pass.
	Coming() []Playbook
}

// Playbook is one version of a playbook, as package playbooks loads it.
type Playbook interface {
	Ref() run.Ref
	Description() string
	Triggers() []Trigger
	Manual() Trigger
	HasRounds() bool
	Shadow() bool
	Start(Cause, run.Scene) (run.Run, error)
	Advance(context.Context, run.Journal, run.Scene, run.Run, run.Signal) (run.Run, []run.Effect, error)
}

// World is the ticket's surroundings: the clock, the gate, other tickets and chats.
type World interface {
	// Scene returns the clock and the ticket. Given a run, it also has the gate for
	// one advance of it, in which so many of its effects have just finished.
	Scene(ctx context.Context, r *Run, finished int) (run.Scene, error)
	// Update is told of a run after every advance, whether or not that was saved.
	// By then the effects that the run no longer wants are gone.
	Update(r *Run)
	// Reply returns the reply that a wait is for, if it has come.
	Reply(run.Wait) (run.Replied, bool)
	// Closed returns the news of some tickets that a run waits for.
	Closed(ctx context.Context, tickets []string) (run.Closed, error)
	// Paused says why no run may start a step, or is empty.
	Paused() string
}

// Effects performs the effects of the ticket's runs. Each result comes back as a [Signal].
type Effects interface {
	Start(r *Run, e run.Effect)
	// Stop calls effects off by their keys, and returns when they are gone.
	Stop(r *Run, keys ...string)
}

// Host holds the runs of one ticket. It is not safe for concurrent use.
type Host struct {
	env  Env
	runs []*Run // by number
}

// New returns a host that has no runs.
func New(env Env) *Host { return &Host{env: env} }

// Input is a [Command], an [Event], a [Signal], a [Tick] or [Damage].
type Input interface{ input() }

func (Command) input() {}
func (Event) input()   {}
func (Signal) input()  {}
func (Tick) input()    {}
func (Damage) input()  {}

// The reasons, besides a [run.Refusal], why an input starts no run.
var (
	// ErrNotMatched says that no trigger fires on the event: it watches for something
	// else, its when is false, or it does not listen to the comment's author.
	ErrNotMatched = errors.New("the trigger does not match")
	// ErrBusy says that a run of the playbook is at work, so the event may be worth
	// handling again when that has ended.
	ErrBusy = errors.New("a run of the playbook is open")
	// ErrCapped says that the ticket has had [Env.MaxRunsPerHour].
	ErrCapped = errors.New("too many runs in an hour")
)

// Handle deals with one input, and returns when all that follows from it is saved.
//
// Unless a run's record has answered the input, it is for the caller to post the
// answer, or the text of an error that is a [run.Refusal]. After an error of the
// journal or the world, or a crash, the same input can be handled again.
func (h *Host) Handle(ctx context.Context, in Input) (Answer, error) {
	switch in := in.(type) {
	case Command:
		return h.onCommand(ctx, in)
	case Event:
		return nil, h.onEvent(ctx, in)
	case Signal:
		return nil, h.onSignal(ctx, in)
	case Tick:
		return nil, h.onTick(ctx, in)
	case Damage:
		return nil, h.onDamage(ctx, in)
	}
	return nil, fmt.Errorf("a host cannot handle a %T", in)
}

// Answer is what a host says to a command that changes no run.
type Answer []Line

// Line is a paragraph of an answer, or an item in a list.
type Line struct {
	Item bool
	Code string // something to type, which comes before the text
	Text string
	Card *run.Run // if set, the line is the first of this run's card

	Link  run.Link // a file, which comes after the text
	Block string   // if set, the line is these lines as they are, of which the last matter most
}

// Run is a run as its host holds it.
type Run struct {
	run.Run
	Book        Playbook // the version that it started with; nil if that cannot be had
	Interrupted bool     // it was taken over from another host, and has not been told
	Abandoned   bool     // its newest records are gone, so it will never go on
	Abridged    bool     // it has ended, and may lack steps until the journal has loaded it

	running []string        // the keys of the effects that this host has started for it
	looks   map[string]look // by the path of the step
}

// Open reports whether the run has yet to end, and can.
func (r *Run) Open() bool { return !r.State.Ended() && !r.Abandoned }

// Runs returns the ticket's runs by number. The caller must not change the list.
func (h *Host) Runs() []*Run { return h.runs }

// Run returns the run with an id, or nil.
func (h *Host) Run(id string) *Run { return h.find(func(r *Run) bool { return r.ID == id }) }

func (h *Host) find(is func(*Run) bool) *Run {
	if i := slices.IndexFunc(h.runs, is); i >= 0 {
		return h.runs[i]
	}
	return nil
}

// loadSteps gives a run the steps that it may lack.
func (h *Host) loadSteps(ctx context.Context, r *Run) error {
	if !r.Abridged {
		return nil
	}
	return h.env.Journal.Load(ctx, r)
}

// Adopt takes up a run from its record, in place of any state that the host has of
// it. The caller stops the effects of that state.
func (h *Host) Adopt(r *Run) {
	h.runs = append(slices.DeleteFunc(h.runs, func(old *Run) bool { return old.ID == r.ID }), r)
	slices.SortStableFunc(h.runs, func(a, b *Run) int { return a.Number - b.Number })
}

// Steerable reports whether a control word can still move r: it is open, or it has
// failed and is its playbook's last run.
func (h *Host) Steerable(r *Run) bool {
	return r.Open() || r.State == run.Failed && !r.Abandoned && h.find(func(other *Run) bool {
		return other.Playbook.Name == r.Playbook.Name && (other.Number > r.Number && !other.isPreview() || other.Open())
	}) == nil
}

// RunID derives a run's id from its cause. Two hosts, or one before and after a
// crash, thus give one cause one run, even if neither sees the other's record.
func (h *Host) RunID(cause ...string) string {
	sum := sha256.Sum256([]byte(h.env.Ticket + "\n" + strings.Join(cause, "\n")))
	return hex.EncodeToString(sum[:8])
}
