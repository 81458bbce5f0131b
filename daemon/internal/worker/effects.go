package worker

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/daemon/internal/carry"
	"docket/daemon/internal/history"
	"docket/daemon/internal/home"
	"docket/playbooks/host"
	"docket/playbooks/host/files"
	"docket/playbooks/run"
	"docket/statebus"
)

// pollsPerActivity is how seldom a card says what a step is busy with: every 30 s
// by default. Each time costs a request, and so it happens only with quota to spare.
const pollsPerActivity = 10

// effects performs a ticket's effects beside its worker, and mails it their results.
// It is the ticket's [host.Effects].
type effects struct {
	term   context.Context // effects outlast the try that starts them
	env    *Env
	ticket *ticket
	log    *zap.Logger
	store  *statebus.Archives

	running map[string]*effect // by key
	wg      sync.WaitGroup
}

// effect is an effect that is being performed.
type effect struct {
	run      string
	cancel   context.CancelCauseFunc
	done     chan struct{}
	detached atomic.Bool // it would go on without this process
}

func (s *effects) Start(r *host.Run, e run.Effect) {
	env := s.env
	if !env.Home.Held() {
		env.Depose(fmt.Errorf("%w: it ran out", home.ErrDeposed))
		return
	}
	ctx, cancel := context.WithCancelCause(clickup.WithClass(s.term, clickup.Write))
	running := &effect{run: r.ID, cancel: cancel, done: make(chan struct{})}
	s.running[e.Key] = running

	performers := host.Performers{Local: env.Local, Tickets: env.Tickets.On(s.ticket.Task), Files: s.keeper()}
	if env.Chats != nil {
		performers.Chats = env.Chats.Performer(s.ticket.id, r.Run)
	}
	if host.Tells(e) {
		e.Tell = s.follow(running)
	}
	what, level := "step", zap.InfoLevel
	if e.Probe {
		what = "probe"
	} else if e.Look {
		what, level = "look", zap.DebugLevel
	}
	begins := "started"
	if e.Rejoin && !e.Lasts {
		begins = "rejoined"
	}
	log := s.log.With(history.Fields(r)...).With(zap.String("step", e.Step))
	c := claimant(r, s.ticket.id)
	if e.Look {
		c.Limit = 0 // It has a slot, and no place.
	}
	perform := s.performance(r, e, performers, log)
	s.wg.Go(func() {
		defer close(running.done)
		defer env.Slots.Occupy(ctx, c, e.Rejoin)()
		log.Log(level, what+" "+begins)
		began := time.Now()
		result := perform(ctx)
		env.DailyCap.Settle(e.Key, spent(e, result))
		if ctx.Err() != nil {
			if !env.Carried.UnderWay(e.Key) {
				log.Log(level, what+" stopped")
			}
			return
		}
		log.Log(level, what+" ended", zap.Duration("took", time.Since(began)), zap.Bool("done", result.Outcome == run.Done))
		env.Inbox.Send(s.ticket.id, Mail{results: []host.Signal{{Run: e.Run, Signal: result}}})
	})
}

// spent returns what an effect has used. If it was cut short and cannot say, as a Job that is
// deleted cannot, that is all that was reserved.
func spent(e run.Effect, r run.Result) run.Usage {
	if r.Outcome == run.Uncertain && r.Used == (run.Usage{}) {
		return e.Allowance
	}
	return r.Used
}

// performance returns the function that performs an effect, or that waits for it if it has
// been running since an earlier term.
func (s *effects) performance(r *host.Run, e run.Effect, p host.Performers, log *zap.Logger) func(context.Context) run.Result {
	env := s.env
	env.Carried.Follow(&r.Run) // Nothing starts beside a step that the run has gone past.
	if step := env.Carried.Rejoin(e); step != nil {
		return func(ctx context.Context) run.Result { return step.Resume(ctx, p.Files) }
	}
	origin := carry.Origin{
		Run: r.Run, Claimant: claimant(r, s.ticket.id), Bus: env.Home.Bus, Log: log, Redact: env.Redact,
		Used: func(used run.Usage) { env.Monitor.Used(e.Playbook.Name, used) },
	}
	return func(ctx context.Context) run.Result {
		switch {
		case e.Rejoin && !e.Lasts:
			return run.Result{Key: e.Key, Outcome: run.Uncertain, Error: "docket stopped"}
		case e.RunsOn && ctx.Err() == nil:
			return env.Carried.Begin(origin, e, p).Await(ctx)
		}
		result := p.Perform(ctx, e)
		origin.Used(result.Used)
		return result
	}
}

func (s *effects) keeper() files.Keeper {
	return files.Keeper{Store: s.store, Pending: s.env.Pending, Limit: s.env.Latest().MaxFileBytes, Redact: s.env.Redact}
}

// hurriedKeeper is for the worker's own goroutine, which a command keeps waiting.
func (s *effects) hurriedKeeper() files.Keeper {
	k := s.keeper()
	k.Store = s.store.Hurried()
	return k
}

// follow passes on the latest of what an effect tells, until it is done.
func (s *effects) follow(e *effect) (tell func(run.Activity)) {
	var latest atomic.Pointer[run.Activity]
	s.wg.Go(func() {
		for {
			select {
			case <-e.done:
				return
			case <-time.After(pollsPerActivity * s.env.Config.ClickUp.Poll):
			}
			if latest.Load() != nil && s.env.Client.Spare() {
				s.env.Inbox.Send(s.ticket.id, Mail{activities: []host.Signal{{Run: e.run, Signal: *latest.Swap(nil)}}})
			}
		}
	})
	return func(a run.Activity) {
		if !a.Detached {
			latest.Store(&a)
			return
		}
		e.detached.Store(true)
		s.env.Inbox.Send(s.ticket.id, Mail{Wake: true}) // so that a drain hears of it
	}
}

func (s *effects) Stop(_ *host.Run, keys ...string) { s.stop(run.ErrCalledOff, keys) }

// abandon stops a run's effects as a shutdown would, so those that last go on.
func (s *effects) abandon(id string) {
	keys, _ := s.of(id)
	s.stop(nil, keys)
}

// stop ends effects all at once, since each can take seconds to die, and waits for that.
func (s *effects) stop(cause error, keys []string) {
	keys = slices.DeleteFunc(keys, func(key string) bool { return s.running[key] == nil })
	for _, key := range keys {
		s.running[key].cancel(cause)
	}
	for _, key := range keys {
		<-s.running[key].done
		delete(s.running, key)
	}
}

// of returns the keys of a run's effects, and how many of them are detached.
func (s *effects) of(id string) (keys []string, detached int) {
	for key, e := range s.running {
		if e.run != id {
			continue
		}
		keys = append(keys, key)
		if e.detached.Load() {
			detached++
		}
	}
	return keys, detached
}
