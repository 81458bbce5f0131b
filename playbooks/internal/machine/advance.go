package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"time"

	"docket/playbooks/run"
)

// advance is the work on one run for one signal. It changes only its own copy.
type advance struct {
	plan  *Plan
	scene run.Scene
	now   time.Time
	run   run.Run

	main, cleanup, finally []*node // the last two once the run has come to them

	values map[string]any // input, ticket and the like, once they are needed

	heard    bool         // the signal has the result of a step
	issued   []string     // the keys of the effects to start
	rejoined []string     // those among them that an earlier host has started
	looks    []run.Effect // to start too, though no record names them
	halting  bool         // a step has trouble, so no other starts
	again    bool         // something that was passed over may now go on

	// orphans are cancelled effects that outlive their host. One that has taken the run
	// over must rejoin them to stop them, before a finally step starts.
	orphans []run.Effect

	turnedTrue bool // cancelWhen has
	upToDate   bool // the result has shown the run's commit to be up to date with its branch
}

// Advance applies one signal and goes as far as it can without the world.
//
// It saves the run once if it changed, and only then returns the effects to
// start. A crash before the save loses nothing but the signal. After it, the
// effects count as interrupted, whether or not they were started.
func (p *Plan) Advance(ctx context.Context, j run.Journal, s run.Scene, r run.Run, sig run.Signal) (run.Run, []run.Effect, error) {
	a, err := p.load(s, r)
	if err != nil {
		return r, nil, err
	}
	if err := a.hear(sig); errors.Is(err, errStale) {
		return r, nil, nil
	} else if err != nil {
		return r, nil, err
	}
	next := a.settle()
	if _, steered := sig.(Steer); !steered && a.rejoined == nil && reflect.DeepEqual(next, r) {
		return r, a.looks, nil
	}
	saved, err := j.Save(ctx, a.withSight(next))
	if err != nil {
		return r, nil, err
	}
	effects, err := p.effects(s, saved, a.issued)
	if err != nil {
		return r, nil, fmt.Errorf("planning from the saved run: %w", err)
	}
	for i := range effects {
		effects[i].Rejoin = slices.Contains(a.rejoined, effects[i].Key)
	}
	return saved, slices.Concat(a.orphans, effects, a.looks), nil
}

func (p *Plan) load(s run.Scene, r run.Run) (*advance, error) {
	a := &advance{plan: p, scene: s, now: s.Now.UTC().Round(0), run: r, values: map[string]any{}}
	if r.Disowned {
		return a, nil
	}
	if r.Playbook.Digest != p.Ref.Digest {
		return nil, fmt.Errorf("run %d belongs to another version of %s", r.Number, r.Playbook.Name)
	}
	a.main = grow(p.Steps, nil, 0)
	if r.Failure != nil {
		a.cleanup = grow(p.OnFailure.Steps, nil, 0)
	}
	if r.Ending.State != "" {
		a.finally = grow(p.Finally.Steps, nil, 0)
	}
	left, err := fill(a.all(), r.Steps)
	if err == nil && len(left) > 0 {
		err = fmt.Errorf("the run has a step %s that its playbook does not", left[0].Path)
	}
	return a, cmp.Or(err, a.understand())
}

func (a *advance) nodes() iter.Seq[*node] { return walk(a.current()) }

// halted reports whether only a person can move the run.
func (a *advance) halted() bool { return a.run.State.Ended() || a.run.State == run.Escalated }

// settle drives every step as far as it goes, and returns the run to save.
func (a *advance) settle() run.Run {
	if a.main != nil {
		a.lookAtTicket()
	}
	if a.run.Started.IsZero() {
		a.run.Started = a.now
	}
	if a.calledOff() && !a.heard { // A step that has done its work may finish first.
		a.callOff()
	}
	if a.main == nil { // disowned or cancelled, which needs no plan
		return a.run
	}
	a.run.Held = ""
	for a.again = !a.behind() && a.lock(); a.again; {
		a.again, a.halting = false, first(a.nodes(), (*node).troubled) != nil
		if done := a.lane(a.current()); !a.again {
			a.conclude(done)
		}
	}
	if a.main == nil {
		return a.run
	}
	if a.run.State == run.Succeeded {
		a.run.Output = a.output()
	}
	a.setClocks()
	a.run.Watch.Rereads = a.rereads()
	a.run.Steps = flatten(a.all())
	return a.run
}

// behind reports whether the run must let another end before it begins.
func (a *advance) behind() bool {
	if a.scene.Behind != "" && a.run.State != run.Paused {
		a.run.State, a.run.Held = run.Queued, a.scene.Behind
	}
	return a.scene.Behind != ""
}

// lock reports whether the run holds the lock that it needs, and asks for it if not.
func (a *advance) lock() bool {
	if a.run.Lock == "" || a.run.Locked {
		return true
	}
	if a.run.State == run.Paused {
		return false
	}
	if a.scene.Gate != nil {
		a.run.Held = a.scene.Gate.Lock(a.run.Lock)
	}
	if a.run.Locked = a.run.Held == ""; !a.run.Locked {
		a.run.State = run.Queued
	}
	return a.run.Locked
}

// conclude sets the run's state once no step can move.
func (a *advance) conclude(done bool) {
	busy := first(a.nodes(), (*node).busy) != nil
	switch {
	case a.halting && !busy:
		a.halt()
	case done:
		a.leave(run.Succeeded, nil)
	case a.calledOff():
		a.callOff()
	case a.run.State == run.Paused:
	case a.run.Concurrency > 0 && a.run.Held != "" && !busy:
		a.run.State = run.Queued
	case a.block() == nil && first(walk(a.main), (*node).entered) == nil:
		a.run.State = run.Queued
	case !busy && a.run.Held == "" && first(a.nodes(), (*node).waiting) != nil:
		a.run.State = run.Waiting
	default:
		a.run.State = run.Running
	}
}

// effects plans the effects with the given keys from a saved run.
func (p *Plan) effects(s run.Scene, saved run.Run, keys []string) ([]run.Effect, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	a, err := p.load(s, saved)
	if err != nil {
		return nil, err
	}
	var effects []run.Effect
	for n := range a.nodes() {
		if !n.inFlight() || !slices.Contains(keys, n.Effect) {
			continue
		}
		move, err := a.next(n)
		if err != nil {
			return nil, err
		} else if move.Do == nil {
			return nil, fmt.Errorf("step %s no longer has an effect", n.Path)
		}
		e := a.label(n, *move.Do)
		e.RunsOn = n.runsOn(move)
		effects = append(effects, e)
	}
	return effects, nil
}
