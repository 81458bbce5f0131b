// Package cron starts a run for each firing of each cron trigger, once.
//
// A firing goes through three saves of the checkpoint: that it is due, which
// ticket it has, and that its run is recorded. After a crash it goes on from the
// last of them. A ticket that may have been created is looked for by a marker, and
// the run's id derives from the firing, so neither is made twice.
//
// Each schedule is tended on a goroutine of its own, and waits for no ticket but its own.
package cron

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/daemon/internal/catalog"
	"docket/daemon/internal/home"
	"docket/daemon/internal/ticketop"
	"docket/daemon/internal/worker"
	"docket/internal/retry"
	"docket/internal/times"
	"docket/playbooks/run"
)

// grace is how late a firing may be and still count as on time. It covers a
// restart on another host with the default lease and settle time.
const grace = 5 * time.Minute

// Scheduler fires the cron triggers during one term. It needs all of its fields.
type Scheduler struct {
	Home interface {
		Settings() home.Settings
		Set(func(*home.Settings))
		Save(context.Context, time.Time) error
		Entry(ticket string) home.Entry
		Link(ticket string) string
		Notify(string)
	}
	Workers interface {
		Look(ctx context.Context, ticket string) error
		Fire(ctx context.Context, ticket string, f worker.Firing) error
	}
	ClickUp interface {
		Now() time.Time
		Task(ctx context.Context, id string) (clickup.Task, error)
	}
	Creator      run.Performer // creates tickets
	Log          *zap.Logger
	Poll, Settle time.Duration
}

// Run fires the triggers that are on offer until ctx ends.
func (s Scheduler) Run(ctx context.Context, offered func() *catalog.Set) {
	var wg sync.WaitGroup
	defer wg.Wait()
	var busy, caughtUp sync.Map // sets of the triggers' keys
	for retry.Sleep(ctx, s.Poll) == nil {
		for _, t := range offered().Triggers {
			if t.Trigger.Type != run.OnCron || t.Trigger.List+t.Trigger.Ticket == "" || t.Unpublished {
				continue
			}
			if _, taken := busy.LoadOrStore(t.Key, true); taken {
				continue
			}
			wg.Go(func() {
				defer busy.Delete(t.Key)
				if _, ok := caughtUp.Load(t.Key); ok || s.attempt(ctx, t, s.catchUp) {
					caughtUp.Store(t.Key, true)
					if s.due(t) {
						s.attempt(ctx, t, s.fire)
					}
				}
			})
		}
	}
}

// attempt repeats some work until it is done or no longer on time, which it says on the home
// ticket. Its pauses are long enough for a ticket whose creation is in doubt to show.
func (s Scheduler) attempt(ctx context.Context, t catalog.Trigger,
	work func(context.Context, catalog.Trigger) error) bool {
	limited, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	for limited.Err() == nil {
		err := work(limited, t)
		if err == nil || ctx.Err() != nil {
			return err == nil
		}
		s.Log.Warn("a schedule is held up; trying again", zap.String("playbook", t.Name()), zap.Error(err))
		_ = retry.Sleep(ctx, max(10*s.Poll, s.Settle)) // the loop looks at ctx
	}
	where := "its ticket or list, " + t.Trigger.Ticket + t.Trigger.List
	if ticket := s.state(t).Ticket; ticket != "" {
		where = s.Home.Link(ticket)
	}
	if ctx.Err() == nil {
		s.Home.Notify(fmt.Sprintf("The schedule of %s is held up, because ClickUp keeps failing on %s. "+
			"docket goes on trying, and other schedules fire as usual.", t.Name(), where))
	}
	return false
}

// catchUp reads the ticket of the last firing, since its run may have ended or been retried
// after the checkpoint was saved. Only a run that is listed as open is waited for.
func (s Scheduler) catchUp(ctx context.Context, t catalog.Trigger) error {
	ticket := s.state(t).Ticket
	if len(s.Home.Entry(ticket).Runs) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, grace/10)
	defer cancel()
	err := s.Workers.Look(ctx, ticket)
	if _, open := s.previous(t); open {
		return err
	}
	return nil
}

func (s Scheduler) state(t catalog.Trigger) home.Firing { return s.Home.Settings().Cron[t.Key] }

func (s Scheduler) set(t catalog.Trigger, f home.Firing) {
	s.Home.Set(func(to *home.Settings) { to.Cron[t.Key] = f })
}

func (s Scheduler) save(ctx context.Context, t catalog.Trigger, f home.Firing) error {
	s.set(t, f)
	return s.Home.Save(ctx, time.Time{})
}

// due reports whether there is a firing to carry out, and if it is a new one, makes
// it the trigger's state. Of several that were missed, only the latest counts.
func (s Scheduler) due(t catalog.Trigger) bool {
	f, now := s.state(t), s.ClickUp.Now()
	if f.Open {
		return true
	}
	armed := s.Home.Settings().Triggers[t.Key]
	if armed.IsZero() { // It is being withdrawn, and its last firing is forgotten already.
		return false
	}
	after := times.Later(times.Later(f.At, armed), now.Add(-max(t.Trigger.CatchUp, grace)))
	var at time.Time
	for next := t.Schedule.Next(after); !next.IsZero() && !next.After(now); next = t.Schedule.Next(next) {
		at = next.UTC()
	}
	switch previous, open := s.previous(t); {
	case !open && (f.Queued || !at.IsZero()):
		s.set(t, home.Firing{At: times.Later(at, f.At), Open: true})
		return true
	case at.IsZero():
	case t.Trigger.Overlap == "queue":
		s.set(t, home.Firing{At: at, Ticket: f.Ticket, Queued: true})
	default:
		s.set(t, home.Firing{At: at, Ticket: f.Ticket})
		s.Log.Info("skipped a firing, since the run of the last is open",
			zap.String("playbook", t.Name()), zap.Time("firing", at))
		if previous.Idle {
			s.Home.Notify(fmt.Sprintf("The schedule of %s is skipped for as long as run %d on %s is open. "+
				"That run is waiting, and its card says for what.",
				t.Name(), previous.Number, s.Home.Link(f.Ticket)))
		}
	}
	return false
}

// previous returns the open run of the playbook on the last firing's ticket.
func (s Scheduler) previous(t catalog.Trigger) (home.Listing, bool) {
	runs := s.Home.Entry(s.state(t).Ticket).Runs
	i := slices.IndexFunc(runs, func(l home.Listing) bool { return l.Playbook == t.Name() && !l.State.Ended() })
	if i < 0 {
		return home.Listing{}, false
	}
	return runs[i], true
}

// fire carries out the trigger's open firing, from wherever it has got to.
func (s Scheduler) fire(ctx context.Context, t catalog.Trigger) (err error) {
	f := s.state(t)
	if f.Ticket == "" {
		f.Ticket, err = s.ticket(ctx, t, f)
	}
	if err == nil {
		err = s.save(ctx, t, f)
	}
	if err == nil {
		err = s.Workers.Fire(ctx, f.Ticket, worker.Firing{Trigger: t, At: f.At})
	}
	if _, refused := errors.AsType[run.Refusal](err); refused || errors.Is(err, worker.ErrGone) {
		s.Home.Notify(fmt.Sprintf("The schedule of %s could not start a run: %s.", t.Name(), strings.TrimSuffix(err.Error(), ".")))
	} else if err != nil {
		return err
	}
	s.set(t, home.Firing{At: f.At, Ticket: f.Ticket})
	_ = s.Home.Save(ctx, time.Time{}) // if this fails, the next save has it
	return nil
}

// ticket returns the ticket for a firing: the trigger's own, or a new one.
func (s Scheduler) ticket(ctx context.Context, t catalog.Trigger, f home.Firing) (string, error) {
	name := t.Trigger.Ticket
	if name == "" {
		op := &run.TicketOp{Create: &run.NewTicket{List: t.Trigger.List, Title: t.Playbook.Title(t.Trigger, f.At)}}
		e := run.Effect{Run: t.Key, Key: f.At.Format(time.RFC3339), Started: f.At, Ticket: op}
		return ticketop.CreateOnce(ctx, s.Creator, e, f.Tried, func() error {
			return s.save(ctx, t, home.Firing{At: f.At, Open: true, Tried: true})
		})
	}
	id, err := clickup.TaskID(name)
	if err != nil {
		return "", run.Refusal(err.Error())
	}
	task, err := s.ClickUp.Task(ctx, id)
	if errors.Is(err, clickup.ErrNotFound) {
		err = run.Refusal("ClickUp has no ticket " + name + " that docket can see")
	}
	return task.ID, err
}
