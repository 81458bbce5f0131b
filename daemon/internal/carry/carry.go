// Package carry keeps alive the steps that must not die with a term.
//
// A successor never repeats a step whose onInterrupt is ask, so killing that step when the
// lease is lost protects nothing, and leaves its work half done. [Steps] belongs to the
// process. It performs such a step for a worker, and holds it until its run's record has
// moved on. When the term ends first, the step is carried, and one of two things follows:
//
//   - The process wins the lease again, and the record still has the step in flight. The
//     run rejoins it, as it would a Kubernetes Job, and its result is recorded as any other.
//   - Another docket has the lease, or the record has moved on. The step is then an orphan.
//     A notice on its ticket says how it has ended, for the person who must decide.
//
// All of this is in memory. After a crash the step is dead, and counts as interrupted.
package carry

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"docket/daemon/internal/admit"
	"docket/daemon/internal/home"
	"docket/internal/retry"
	"docket/playbooks/run"
)

// Steps is the steps of one process that would outlast their term. It is safe for
// concurrent use.
type Steps struct {
	life    context.Context // Steps and notices outlast every term, and so its context.
	end     context.CancelFunc
	process home.Process
	poll    time.Duration
	wg      sync.WaitGroup

	mu    sync.Mutex
	steps map[string]*Step // by the key of the effect
}

// New returns steps that die when ctx ends. They must be closed.
func New(ctx context.Context, process home.Process, poll time.Duration) *Steps {
	ctx, end := context.WithCancel(ctx)
	return &Steps{life: ctx, end: end, process: process, poll: poll, steps: map[string]*Step{}}
}

func (s *Steps) where(is func(*Step) bool) []*Step {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(s.steps)), func(st *Step) bool { return !is(st) })
}

func (s *Steps) forget(st *Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.steps[st.key] == st {
		delete(s.steps, st.key)
	}
}

// EndTerm notes that the lease is lost, and that all workers have ended.
func (s *Steps) EndTerm() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, st := range s.steps {
		if st.state == attended {
			st.state, st.carried = adrift, true
			st.Log.Warn("the step is not stopped, since nobody would repeat it; its result waits for ClickUp")
		}
	}
}

// BeginTerm counts the steps that are still running against a new term's slots, and returns
// the tickets that have steps to rejoin.
func (s *Steps) BeginTerm(slots *admit.Slots) (tickets []string) {
	for _, st := range s.where(func(*Step) bool { return true }) {
		st.occupy(slots.Carry(st.Claimant))
		tickets = append(tickets, st.Claimant.Ticket)
	}
	return tickets
}

// Adrift reports whether a ticket has a step that its run has yet to rejoin.
func (s *Steps) Adrift(ticket string) bool { return len(s.adriftOn(ticket)) > 0 }

func (s *Steps) adriftOn(ticket string) []*Step {
	return s.where(func(st *Step) bool { return st.state == adrift && st.Claimant.Ticket == ticket })
}

// UnderWay is a run's [run.Scene.UnderWay].
func (s *Steps) UnderWay(key string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.steps[key] != nil && s.steps[key].state != orphaned
}

// Rejoin returns the step of an effect for a worker to await, or nil if there is none.
func (s *Steps) Rejoin(e run.Effect) *Step {
	s.mu.Lock()
	st := s.steps[e.Key]
	if st == nil || st.state == orphaned {
		s.mu.Unlock()
		return nil
	}
	st.state, st.tell = attended, e.Tell
	s.mu.Unlock()
	st.occupy(nil) // Its run has a slot for it now.
	return st
}

// Follow brings the steps of a run in line with its record. When it returns, those that the
// run has gone past are dead. It reports whether an orphan of the run is left running.
func (s *Steps) Follow(r *run.Run) (running bool) {
	for _, st := range s.where(func(st *Step) bool { return st.Claimant.Run == r.ID }) {
		switch fate := st.fateIn(r); {
		case fate == inFlight:
		case st.is(attended) && !st.overtakenIn(r), fate == recorded && st.is(adrift):
			st.stop(run.ErrCalledOff)
			s.forget(st)
		case fate == undecided:
			s.orphan(st)
		default:
			st.stop(run.ErrCalledOff)
			if st.stopped && st.overtakenIn(r) && !st.is(orphaned) {
				s.forget(st) // The card says that it was cancelled, and so it was.
			} else {
				s.orphan(st)
			}
		}
		running = running || st.is(orphaned) && !st.ended()
	}
	return running
}

// Drop stops the steps on a ticket that docket has given up.
func (s *Steps) Drop(ticket string) {
	for _, st := range s.where(func(st *Step) bool { return st.Claimant.Ticket == ticket }) {
		st.stop(run.ErrCalledOff)
		s.forget(st)
	}
}

// Unclaimed makes orphans of the steps on a ticket that its runs have not rejoined.
func (s *Steps) Unclaimed(ticket string) {
	for _, st := range s.adriftOn(ticket) {
		s.orphan(st)
	}
}

// Superseded makes orphans of all carried steps, because another docket has the lease.
func (s *Steps) Superseded() {
	for _, st := range s.where(isCarried) {
		s.orphan(st)
	}
}

func isCarried(st *Step) bool { return st.carried }

func (s *Steps) orphan(st *Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if st.state == orphaned {
		return
	}
	st.state = orphaned
	s.wg.Go(func() {
		defer s.forget(st)
		if err := st.report(s.life); err != nil && !errors.Is(err, context.Canceled) {
			st.Log.Error("could not say on the ticket how the step has ended", zap.Error(err))
		}
	})
}

// Wait returns when the result of every carried step is on its ticket, or ctx ends.
func (s *Steps) Wait(ctx context.Context) { s.waitWhileAny(ctx, isCarried) }

func (s *Steps) waitWhileAny(ctx context.Context, is func(*Step) bool) {
	for len(s.where(is)) > 0 && retry.Sleep(ctx, min(s.poll, time.Second)) == nil {
		continue
	}
}

// Close is for a process that will serve no more. It lets the carried steps end, and then waits
// at most patience for their reports, since a ticket may fail for good. If ctx ends first, it
// stops them, and tries for at most farewell to say so.
func (s *Steps) Close(ctx context.Context, patience, farewell time.Duration) {
	for _, st := range s.where(isCarried) {
		st.Log.Info("docket exits once it has said on the ticket how the step has ended")
	}
	s.Superseded()
	s.waitWhileAny(ctx, func(st *Step) bool { return st.carried && !st.ended() })
	reporting, stop := context.WithTimeout(ctx, patience)
	defer stop()
	s.Wait(reporting)
	for _, st := range s.where(isCarried) {
		st.cancel(nil)
	}
	last, cancel := context.WithTimeout(s.life, farewell)
	defer cancel()
	s.Wait(last)
	s.end()
	s.wg.Wait()
}
