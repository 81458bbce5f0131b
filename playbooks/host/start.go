package host

import (
	"context"
	"errors"
	"slices"
	"time"

	"docket/playbooks/run"
)

// Event is something that has happened to the ticket, or a schedule's firing.
type Event struct {
	run.Event
	Lists         []run.List // the watched lists that the ticket is in
	Word          string     // command, chat: the control word
	Left, Reached Position   // moved

	// The first of the offers that takes the event starts the run with this id.
	Offers []Offer
	RunID  string
}

// Offer is one trigger of a playbook.
type Offer struct {
	Playbook Playbook
	Trigger  Trigger
}

// Offers returns the triggers of some playbooks.
func Offers(playbooks ...Playbook) (offers []Offer) {
	for _, p := range playbooks {
		for _, t := range p.Triggers() {
			offers = append(offers, Offer{p, t})
		}
	}
	return offers
}

func (o Offer) name() string { return o.Playbook.Ref().Name }

// matching returns the offers that watch for an event.
func matching(offers []Offer, e Event) []Offer {
	return slices.DeleteFunc(slices.Clone(offers), func(o Offer) bool { return !o.Trigger.Match(e) })
}

// Cause is why a run is to start.
type Cause struct {
	ID      string // the run's id
	Number  int
	Trigger Trigger
	Event   run.Event
	Command run.Command // after !run, without the playbook's name
	Earlier *Run        // after !rerun, the run that it goes on from

	Input  run.JSON // an object, for a host that is given the input itself; it overrides the trigger's
	DryRun bool     // as if the command had --dry-run
}

// onEvent starts a run for an event that nobody typed. Only what a person would want
// to put right is refused aloud.
func (h *Host) onEvent(ctx context.Context, e Event) error {
	for _, o := range matching(e.Offers, e) {
		err := h.start(ctx, o.Playbook, Cause{ID: e.RunID, Trigger: o.Trigger, Event: e.Event})
		if refusal, ok := errors.AsType[run.Refusal](err); ok {
			return run.Refusef("Could not start %s. %s", o.name(), refusal)
		}
		switch rival := h.openRun(o.name()); {
		case errors.Is(err, ErrNotMatched), errors.Is(err, ErrCapped) && o.Playbook.Shadow():
		case !errors.Is(err, ErrBusy) || rival.State == run.Running || rival.State == run.Queued:
			return err
		case typeOf(e.Type).noticed:
			return h.inTheWay(rival)
		default:
			return nil // the open run needs a person, so it may stay open for long
		}
	}
	return ErrNotMatched
}

// start records a new run and starts its first step, unless the cause has its run.
func (h *Host) start(ctx context.Context, p Playbook, c Cause) error {
	if h.Run(c.ID) != nil {
		return nil
	}
	scene, err := h.env.World.Scene(ctx, nil, 0)
	if err != nil {
		return err
	}
	recent := 0
	for _, r := range h.runs {
		c.Number = max(c.Number, r.Number)
		if scene.Now.Sub(r.Started) < time.Hour && r.Shadow == p.Shadow() { // Each kind has its own cap.
			recent++
		}
	}
	c.Number++
	scene.Named = h.env.Named
	queued, err := p.Start(c, scene)
	switch open := h.openRun(queued.Playbook.Name); {
	case err != nil:
		return err
	case open != nil && open != c.Earlier:
		return ErrBusy
	case max(recent, h.streak(queued.Event, p.Shadow())) >= h.env.MaxRunsPerHour():
		return ErrCapped
	case h.env.Admit != nil:
		if err := h.env.Admit(ctx, &queued); err != nil {
			return err
		}
	}
	if err := h.replace(ctx, c); err != nil {
		return err
	}
	queued.NoRerun, queued.NoRevise, queued.NoLog = h.shadowed(Rerun), h.shadowed(Revise), h.shadowed("log")
	r := &Run{Run: queued, Book: p}
	if err := h.answer(ctx, r, run.Wake{}); err != nil {
		return err
	}
	h.runs = append(h.runs, r)
	return nil
}

// openRun returns the open run of a playbook, or nil.
func (h *Host) openRun(playbook string) *Run {
	return h.find(func(r *Run) bool { return r.Open() && r.Playbook.Name == playbook })
}

// inTheWay says why the playbook of an open run does not start a second time.
func (h *Host) inTheWay(r *Run) error {
	return run.Refusef("Not started: run %d of %s is still %s, and a ticket has one open run of each playbook. "+
		"Let it finish, or type %scancel %[1]d first.", r.Number, r.Playbook.Name, r.State, h.env.Prefix)
}
