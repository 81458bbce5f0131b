// Package cron starts a run for each firing of each cron trigger, once.
//
// A firing goes through three saves of the checkpoint: that it is due, which
// ticket it has, and that its run is recorded. After a crash it goes on from the
// last of them. A ticket that may have been created is looked for by a marker, and
// the run's id derives from the firing, so neither is made twice.
package cron

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/daemon/internal/catalog"
	"docket/daemon/internal/home"
	"docket/daemon/internal/watch"
	"docket/daemon/internal/worker"
	"docket/internal/retry"
	"docket/playbooks/run"
)

// grace is how late a firing may be and still count as on time. It covers a
// restart on another host with the default lease and settle time.
const grace = 5 * time.Minute

// Run fires the cron triggers until ctx ends.
func Run(ctx context.Context, pool *worker.Pool) {
	select {
	case <-pool.CaughtUp(): // until then, the checkpoint may be wrong about open runs
	case <-ctx.Done():
		return
	}
	var wg sync.WaitGroup
	defer wg.Wait()
	busy := map[string]chan struct{}{}
	for retry.Sleep(ctx, pool.Config.ClickUp.Poll) == nil {
		maps.DeleteFunc(busy, func(_ string, done chan struct{}) bool { return isClosed(done) })
		for _, t := range pool.Catalog.Current().Triggers {
			c := clock{pool, t}
			if t.Trigger.Type != run.OnCron || t.Trigger.List+t.Trigger.Ticket == "" || busy[t.Key] != nil || !c.due() {
				continue
			}
			done := make(chan struct{})
			busy[t.Key] = done
			wg.Go(func() { // one stuck ticket must not hold up the other schedules
				defer close(done)
				if err := c.fire(ctx); err != nil && ctx.Err() == nil {
					c.log().Warn("a firing is not recorded yet; trying again", zap.Error(err))
					_ = retry.Sleep(ctx, 10*pool.Config.ClickUp.Poll) // it stays busy until then
				}
			})
		}
	}
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// clock fires one trigger.
type clock struct {
	*worker.Pool
	t catalog.Trigger
}

func (c clock) log() *zap.Logger { return c.Log.With(zap.String("playbook", c.t.Name())) }

func (c clock) state() home.Firing { return c.Home.Settings().Cron[c.t.Key] }

func (c clock) set(f home.Firing) { c.Home.Set(func(s *home.Settings) { s.Cron[c.t.Key] = f }) }

func (c clock) save(ctx context.Context, f home.Firing) error {
	c.set(f)
	return c.Home.Save(ctx, time.Time{})
}

// due reports whether there is a firing to carry out, and if it is a new one, makes
// it the trigger's state. Of several that were missed, only the latest counts.
func (c clock) due() bool {
	f, now, tr := c.state(), c.Client.Now(), c.t.Trigger
	if f.Open {
		return true
	}
	after := watch.Later(watch.Later(f.At, c.Home.Settings().Triggers[c.t.Key]), now.Add(-max(tr.CatchUp, grace)))
	var at time.Time
	for next := c.t.Schedule.Next(after); !next.IsZero() && !next.After(now); next = c.t.Schedule.Next(next) {
		at = next.UTC()
	}
	if at.IsZero() && !f.Queued {
		return false
	}
	previous, open := c.previous(f)
	switch {
	case !open:
		c.set(home.Firing{At: watch.Later(at, f.At), Open: true})
		return true
	case at.IsZero():
	case tr.Overlap == "queue":
		c.set(home.Firing{At: at, Ticket: f.Ticket, Queued: true})
	default:
		c.set(home.Firing{At: at, Ticket: f.Ticket})
		c.log().Info("skipped a firing, since the run of the last is open", zap.Time("firing", at))
		if previous.Idle {
			c.Home.Notify(fmt.Sprintf("The schedule of %s is skipped for as long as run %d on %s is open.", c.t.Name(), previous.Number, c.Home.Link(f.Ticket)))
		}
	}
	return false
}

// previous returns the open run of the playbook on the last firing's ticket.
func (c clock) previous(f home.Firing) (home.Listing, bool) {
	runs := c.Home.Entry(f.Ticket).Runs
	if i := slices.IndexFunc(runs, func(l home.Listing) bool { return l.Playbook == c.t.Name() && !l.State.Ended() }); i >= 0 {
		return runs[i], true
	}
	return home.Listing{}, false
}

// fire carries out the trigger's open firing, from wherever it has got to.
func (c clock) fire(ctx context.Context) error {
	f := c.state()
	var err error
	if f.Ticket == "" {
		f.Ticket, err = c.ticket(ctx, f)
	}
	if err == nil {
		err = c.save(ctx, f)
	}
	if err == nil {
		err = c.Fire(ctx, f.Ticket, worker.Firing{Trigger: c.t, At: f.At})
	}
	if _, refused := errors.AsType[run.Refusal](err); refused || errors.Is(err, worker.ErrGone) {
		c.Home.Notify(fmt.Sprintf("The schedule of %s could not start a run: %s.", c.t.Name(), err))
	} else if err != nil {
		return err
	}
	return c.save(ctx, home.Firing{At: f.At, Ticket: f.Ticket})
}

// ticket returns the ticket for a firing: the trigger's own, or a new one.
func (c clock) ticket(ctx context.Context, f home.Firing) (string, error) {
	if name := c.t.Trigger.Ticket; name != "" {
		return c.find(ctx, name)
	}
	ticket := run.NewTicket{List: c.t.Trigger.List, Title: c.t.Playbook.Title(c.t.Trigger, f.At)}
	create := run.Effect{Run: c.t.Key, Key: f.At.Format(time.RFC3339), Started: f.At, Ticket: &run.TicketOp{Create: &ticket}}
	performer := c.TicketOps().On(clickup.Task{})
	res := run.Result{Outcome: run.NotDone}
	if f.Tried {
		res = performer.Probe(ctx, create)
	}
	if f.Tried = true; res.Outcome == run.NotDone {
		if err := c.save(ctx, f); err != nil {
			return "", err
		}
		res = performer.Do(clickup.WithClass(ctx, clickup.Write), create)
	}
	switch res.Outcome {
	case run.Done:
		var created struct{ ID string }
		err := json.Unmarshal(res.Output, &created)
		return created.ID, err
	case run.Errored:
		return "", run.Refusal(res.Error)
	default:
		return "", errors.New(res.Error)
	}
}

func (c clock) find(ctx context.Context, name string) (string, error) {
	id, err := clickup.TaskID(name)
	if err != nil {
		return "", run.Refusal(err.Error())
	}
	t, err := c.Client.Task(ctx, id)
	if errors.Is(err, clickup.ErrNotFound) {
		err = run.Refusal("ClickUp has no ticket " + name + " that docket can see")
	}
	return t.ID, err
}
