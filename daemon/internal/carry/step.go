package carry

import (
	"context"
	"errors"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/daemon/internal/admit"
	"docket/daemon/internal/home"
	"docket/playbooks/host"
	"docket/playbooks/host/files"
	"docket/playbooks/run"
	"docket/statebus"
)

// Origin is what a step keeps of the term in which it began.
type Origin struct {
	Run      run.Run // as recorded with the step in flight
	Claimant admit.Claimant
	Bus      *statebus.Bus
	Log      *zap.Logger
	Redact   func(string) string
	Used     func(run.Usage) // is called once, when the step ends
}

// state says who is to hear of a step's result.
type state int

const (
	attended state = iota // a worker of this term
	adrift                // nobody yet, since that worker's term has ended
	orphaned              // the people on its ticket
)

// Step is one effect, from its start until its result is on the ticket.
type Step struct {
	Origin
	key, path string
	logs      run.Logs
	lasts     bool
	all       *Steps
	cancel    context.CancelCauseFunc

	done    chan struct{}
	result  run.Result // once done is closed
	stopped bool       // likewise: it was cut short
	logged  bool       // for the goroutine that performs it
	stored  run.Result // for whoever awaits it: the result, with the files that are stored by now

	// The mutex of all guards the rest.
	state   state
	acting  bool // It has got so far that the end of a term no longer stops it.
	carried bool // It has outlasted a term.
	tell    func(run.Activity)
	vacate  func() // gives back the slot that it has in a later term
}

// Begin starts to perform an effect that [run.Effect.RunsOn].
func (s *Steps) Begin(o Origin, e run.Effect, p host.Performers) *Step {
	ctx, cancel := context.WithCancelCause(clickup.WithClass(s.life, clickup.Write))
	st := &Step{
		Origin: o, key: e.Key, path: e.Step, logs: e.Logs, lasts: e.Lasts, all: s,
		cancel: cancel, done: make(chan struct{}), tell: e.Tell,
	}
	if e.Tell != nil {
		e.Tell = st.passOn
	}
	p.Local = watched{p.Local, st}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.steps[e.Key] = st
	s.wg.Go(func() {
		defer cancel(nil)
		st.result = p.Perform(ctx, e)
		st.stored, st.stopped = st.result, cutShort(ctx, st.result)
		st.Used(st.result.Used)
		st.logEnd(st.result, st.stopped)
		close(st.done)
		st.occupy(nil)
	})
	return st
}

func cutShort(ctx context.Context, r run.Result) bool {
	return ctx.Err() != nil && r.Outcome == run.Uncertain
}

// watched notes when a step begins to act. One that is still fetching its files has not,
// and must not start without the lease.
type watched struct {
	run.Performer
	step *Step
}

func (w watched) Do(ctx context.Context, e run.Effect) run.Result {
	// A Job goes on by itself, and any docket can follow it. Only its result is worth keeping.
	if !e.Lasts {
		w.step.act(ctx)
	}
	result := w.Performer.Do(ctx, e)
	w.step.act(ctx)
	w.step.logEnd(result, cutShort(ctx, result)) // To store its files takes until ClickUp is back.
	return result
}

// logEnd says once how a step has ended for which no worker waits. If ClickUp stays away,
// nothing else ever does.
func (st *Step) logEnd(result run.Result, stopped bool) {
	if !st.logged && !st.is(attended) {
		st.logged = true
		st.Log.Info("step " + outcome(result, stopped) + " after its lease was lost")
	}
}

func (st *Step) act(ctx context.Context) {
	st.all.mu.Lock()
	defer st.all.mu.Unlock()
	st.acting = st.acting || ctx.Err() == nil
}

func (st *Step) passOn(a run.Activity) {
	st.all.mu.Lock()
	tell := st.tell
	st.all.mu.Unlock()
	if tell != nil {
		tell(a)
	}
}

// Await returns the step's result. If ctx ends first it stops the step, unless that is for
// the loss of the lease. The result then says only what it is known to have used.
func (st *Step) Await(ctx context.Context) run.Result {
	select {
	case <-st.done:
		return st.stored
	case <-ctx.Done():
	}
	cause := context.Cause(ctx)
	st.all.mu.Lock()
	kept := st.ended() || st.acting && errors.Is(cause, home.ErrDeposed)
	if !kept {
		st.cancel(cause)
	}
	st.all.mu.Unlock()
	if !kept {
		<-st.done
		st.all.forget(st)
	}
	result := run.Result{Key: st.key, Outcome: run.Uncertain}
	if st.ended() {
		result.Used = st.result.Used
	}
	return result
}

// Resume is [Step.Await] for a later term, in which ClickUp may take the files that it did not.
func (st *Step) Resume(ctx context.Context, keeper files.Keeper) run.Result {
	result := st.Await(ctx)
	if ctx.Err() != nil || result.FileFault == nil {
		return result
	}
	st.stored = keeper.StoreAgain(ctx, result) // A further term must not store them again.
	return st.stored
}

func (st *Step) stop(cause error) {
	st.cancel(cause)
	<-st.done
}

func (st *Step) is(s state) bool {
	st.all.mu.Lock()
	defer st.all.mu.Unlock()
	return st.state == s
}

func (st *Step) ended() bool {
	select {
	case <-st.done:
		return true
	default:
		return false
	}
}

// occupy gives back the step's slot, and keeps another in its place if vacate is not nil.
func (st *Step) occupy(vacate func()) {
	st.all.mu.Lock()
	old := st.vacate
	st.vacate = vacate
	st.all.mu.Unlock()
	if old != nil {
		old()
	}
	if vacate != nil && st.ended() {
		st.occupy(nil)
	}
}

// fate is what a record of its run says of a step.
type fate int

const (
	inFlight  fate = iota
	recorded       // The write that holds its result has landed after all.
	undecided      // It counts as interrupted, and waits for a person.
	passed         // The run is cancelled, or a person has had the step skipped or repeated.
)

func (st *Step) fateIn(r *run.Run) fate {
	was, now := st.in(&st.Run), st.in(r)
	doubted := now.Status == run.StepInterrupted || now.Cursor.Lost || now.Status == ""
	dropped := now.Status == run.StepCancelled || now.Status == run.StepSkipped || now.Attempt != was.Attempt
	switch {
	case now.Effect == st.key:
		return inFlight
	case !doubted && !dropped && st.ended() && !st.stopped:
		return recorded
	case doubted && r.State != run.Cancelled && r.Ending.State == st.Run.Ending.State:
		return undecided
	}
	return passed
}

// overtakenIn reports whether a cancellation has come before the result of a carried step.
func (st *Step) overtakenIn(r *run.Run) bool {
	st.all.mu.Lock()
	defer st.all.mu.Unlock()
	return st.carried && st.in(r).Status == run.StepCancelled
}

// in returns the step as a run has it, or the zero step.
func (st *Step) in(r *run.Run) run.Step { return r.Step(st.path) }
