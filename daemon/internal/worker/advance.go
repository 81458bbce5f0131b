package worker

import (
	"context"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"docket/daemon/internal/admit"
	"docket/daemon/internal/home"
	"docket/daemon/internal/watch"
	"docket/playbooks"
	"docket/playbooks/run"
	"docket/statebus"
)

// live is a run as its worker holds it.
type live struct {
	run.Run
	rank    statebus.Rank
	written time.Time

	whole    bool                // the run is complete, and playbook has been looked for
	playbook *playbooks.Playbook // nil if it cannot be had
	effects  map[string]*effect  // the running ones, by key

	interrupted bool   // taken over from another process, and not told so yet
	doubt       string // why it must be handed to a person, until that is written
	abandoned   bool   // its newest records are gone, and it will never go on
	inThread    bool   // a threaded reply started it
	mends       int
	awaited     map[string]string   // the ids of the open tickets that it waits for, by name
	overtime    map[int64]time.Time // by a wait's deadline, until when it waits for a chat
}

func (l *live) open() bool { return !l.State.Ended() && !l.abandoned }

// lock returns the lock that the run holds.
func (l *live) lock() string {
	if l.Locked && l.open() && l.rank != (statebus.Rank{}) {
		return l.Lock
	}
	return ""
}

func (w *worker) run(id string) *live {
	if i := slices.IndexFunc(w.runs, func(l *live) bool { return l.ID == id }); i >= 0 {
		return w.runs[i]
	}
	return nil
}

// openRun returns the open run of a playbook, or nil.
func (w *worker) openRun(playbook string) *live {
	if i := slices.IndexFunc(w.runs, func(l *live) bool { return l.open() && l.Playbook.Name == playbook }); i >= 0 {
		return w.runs[i]
	}
	return nil
}

// retryable reports whether l has failed, and is still its playbook's last word.
func (w *worker) retryable(l *live) bool {
	return l.State == run.Failed && !l.abandoned && !slices.ContainsFunc(w.runs, func(o *live) bool {
		return o.Playbook.Name == l.Playbook.Name && (o.Number > l.Number || o.open())
	})
}

func (w *worker) claimant(l *live) admit.Claimant {
	return admit.Claimant{Run: l.ID, Number: l.Number, Ticket: w.id, Started: l.Started}
}

func (w *worker) logOf(l *live) *zap.Logger {
	return w.log.With(zap.String("playbook", l.Playbook.Name), zap.Int("run", l.Number))
}

func (w *worker) now() time.Time { return w.Client.Now().UTC().Truncate(time.Millisecond) }

func (w *worker) scene() run.Scene {
	return run.Scene{Now: w.now(), Ticket: w.view(w.task), Secrets: w.Config.Secrets, Services: w.Config.Services, Redact: w.Redact}
}

// journal saves a run on its ticket.
type journal struct {
	w *worker
	l *live
	o statebus.Occasion
}

func (j journal) Save(ctx context.Context, r run.Run) (run.Run, error) {
	if r.Locked && !j.l.Locked {
		if err := j.w.saveGrant(ctx, j.l, r); err != nil {
			return r, err
		}
	}
	saved, err := j.w.ledger.Save(ctx, r, j.o)
	if err == nil {
		s, _ := j.w.ledger.Run(r.ID)
		j.l.rank, j.l.written = s.Rank, j.w.now()
		j.w.Monitor.Recorded(j.l.Run, saved)
		if saved.State != j.l.State || s.Seq == 1 {
			j.w.logOf(j.l).Info("run " + string(saved.State))
		}
	}
	return saved, err
}

// saveGrant lists a run with the lock that it is about to take, before its record says
// so. A successor thus knows every holder from the home ticket alone.
func (w *worker) saveGrant(ctx context.Context, l *live, r run.Run) error {
	w.Home.Update(w.id, func(e *home.Entry) {
		old, _ := e.Listing(r.ID)
		e.List(home.Listing{
			Rank: l.rank, ID: r.ID, Number: r.Number, Playbook: r.Playbook.Name, Version: r.Playbook.Version,
			State: r.State, Written: w.now(), Keep: old.Keep, Lock: r.Lock,
		})
	})
	return w.Home.Save(ctx, time.Time{})
}

// advance gives a run a signal, records what comes of it, and only then starts
// the effects. A crash between the two leaves a step that counts as interrupted.
func (w *worker) advance(ctx context.Context, l *live, sig run.Signal, o statebus.Occasion) error {
	if err := w.know(ctx, time.Time{}); err != nil {
		return err
	}
	finishing := 0
	if res, ok := sig.(run.Result); ok && l.stop(res.Key) {
		finishing = 1
	}
	scene := w.scene()
	scene.Gate = w.desk.Gate(w.claimant(l), finishing, l.Held)
	scene.Purse = w.Purse.For(w.claimant(l))
	scene.Unheard = func(wait run.Wait) bool { return w.unheard(l, wait) }
	defer w.reconcile(l)

	next, effects, err := l.playbook.Advance(ctx, journal{w, l, o}, scene, l.Run, sig)
	if err != nil {
		return err
	}
	l.Run = next
	for _, e := range effects {
		w.launch(ctx, l, e)
	}
	return nil
}

// overwrite records a state that the step machine did not arrive at by a signal.
func (w *worker) overwrite(ctx context.Context, l *live, r run.Run, o statebus.Occasion) error {
	saved, err := journal{w, l, o}.Save(ctx, r)
	if err == nil {
		l.Run = saved
		w.reconcile(l)
	}
	return err
}

// resume tells a run that was taken over that its effects were interrupted.
func (w *worker) resume(ctx context.Context, l *live) error {
	if !l.interrupted || l.playbook == nil {
		return nil
	}
	err := w.advance(ctx, l, run.Resume{}, statebus.Occasion{})
	l.interrupted = err != nil
	return err
}

// reconcile brings effects, locks and the checkpoint in line with a run's record.
// A lock is given up only when the steps that ran under it are dead.
func (w *worker) reconcile(l *live) {
	inFlight := slices.Collect(l.InFlight())
	for key, e := range l.effects {
		if !slices.Contains(inFlight, key) {
			e.cancel(run.ErrCalledOff) // all at once, since each can take seconds to die
		}
	}
	detached := 0
	for key, e := range l.effects {
		if !slices.Contains(inFlight, key) {
			l.stop(key)
		} else if e.detached.Load() {
			detached++
		}
	}
	recorded := l.rank != statebus.Rank{}
	standing := admit.Standing{Lock: l.lock(), Effects: len(l.effects), Detached: detached, Held: recorded && l.open() && l.Held != ""}
	w.desk.Update(w.claimant(l), standing)
	w.Purse.Keep(l.ID, slices.Collect(maps.Keys(l.effects)))
	if !l.open() {
		w.Forget(l.ID)
	}
	listed, _ := w.Home.Entry(w.id).Listing(l.ID)
	switch {
	case !recorded, l.abandoned && listed.Lock != "":
		w.Home.Update(w.id, func(e *home.Entry) { e.Unlist(l.ID) })
	case !l.abandoned:
		w.show(l)
		w.list(l)
	}
}

// list enters a run in the checkpoint.
func (w *worker) list(l *live) {
	listing := home.Listing{
		Rank: l.rank, ID: l.ID, Number: l.Number, Playbook: l.Playbook.Name, Version: l.Playbook.Version,
		State: l.State, Written: l.written, Lock: l.lock(),
	}
	if l.open() {
		busy := l.State == run.Running || l.State == run.Queued || len(slices.Collect(l.InFlight())) > 0 || len(awaitedBy(l)) > 0 || l.AwaitedReply() != nil
		listing.Idle, listing.Deadline = !busy, l.deadline()
	}
	// A failed run is listened to for a !retry. A reply does not grow too late as
	// a comment does, so its run must be known for as long as it could start one.
	if l.State == run.Failed || l.inThread {
		listing.Keep = l.written.Add(w.Config.CommandMaxAge)
	}
	horizon := w.Home.Horizon(w.Home.Entry(w.id))
	w.Home.Update(w.id, func(e *home.Entry) {
		old, listed := e.Listing(l.ID)
		if listed && old.Rank == l.rank {
			listing.Written = old.Written
		}
		if listing.Keep = watch.Later(listing.Keep, old.Keep); listed || l.open() || watch.Later(listing.Written, listing.Keep).After(horizon) {
			e.List(listing)
		}
	})
}

// takeResults hands the results of effects to their runs.
func (w *worker) takeResults(ctx context.Context) error {
	for len(w.todo.results) > 0 {
		res := w.todo.results[0]
		if l := w.run(res.runID); l != nil && l.open() && l.playbook != nil && l.doubt == "" {
			if err := w.advance(ctx, l, res.Result, statebus.Occasion{}); err != nil {
				return err
			}
		}
		w.todo.results = w.todo.results[1:]
	}
	return nil
}

// wakeRuns lets every open run look at the clock, the ticket and the gate. It comes
// after the commands, so that one typed during a downtime is in time.
func (w *worker) wakeRuns(ctx context.Context) error {
	for _, l := range w.runs {
		if !l.open() || l.playbook == nil {
			continue
		}
		err := w.resume(ctx, l)
		if err == nil {
			err = w.checkReplies(ctx, l)
		}
		if err == nil && w.todo.wake {
			err = w.advance(ctx, l, run.Wake{}, statebus.Occasion{})
		}
		if err == nil {
			err = w.checkAwaited(ctx, l)
		}
		if err != nil {
			return err
		}
	}
	w.todo.wake, w.todo.closed = false, nil
	return nil
}
