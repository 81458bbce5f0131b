package daemon

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/daemon/internal/catalog"
	"docket/daemon/internal/cron"
	"docket/daemon/internal/home"
	"docket/daemon/internal/inbox"
	"docket/daemon/internal/metrics"
	"docket/daemon/internal/watch"
	"docket/daemon/internal/worker"
)

// farewell is how long the last checkpoint and notices may take.
const farewell = 15 * time.Second

// serve runs one term.
func (d *daemon) serve(ctx context.Context) error {
	d.monitor.Claim()
	var h *home.Home
	if err := d.untilDrain(ctx, func(ctx context.Context) (err error) {
		o := d.homeOptions()
		o.Taken = d.carried.Superseded
		h, err = home.Claim(ctx, o)
		return err
	}); err != nil {
		return err
	}

	term, end := context.WithCancelCause(ctx)
	var holder sync.WaitGroup
	holder.Go(func() { end(h.Hold(term)) })
	err := d.work(term, end, h)
	if term.Err() != nil {
		err = context.Cause(term)
	}
	end(nil)
	holder.Wait()

	// A lease that has lapsed needs no release, and ClickUp may be down.
	if h.Held() {
		h.Release(ctx)
	}
	if err == nil {
		d.Log.Info("stopped")
	}
	return err
}

// work does all that the holder of the lease does, until it has drained or the
// term ends. When it returns, no step is running but those that are carried.
func (d *daemon) work(term context.Context, depose func(error), h *home.Home) error {
	var books *catalog.Catalog
	if err := d.untilDrain(term, func(ctx context.Context) (err error) {
		// The install time is saved first: all else on the home is read in its light.
		if err = h.Save(ctx, time.Time{}); err == nil {
			books, err = catalog.Open(ctx, d.folder(), h, d.client, d.Log)
		}
		if err == nil {
			d.chooseSentinels(ctx, h)
			err = h.Save(ctx, time.Time{})
		}
		return err
	}); err != nil {
		return err
	}

	ctx, stop := context.WithCancel(term)
	env, box := d.openWorkers(ctx, h, books, depose)
	var loops sync.WaitGroup
	chats := d.openChats(env, box)
	err := d.untilDrain(ctx, func(ctx context.Context) error {
		if err := h.Save(ctx, time.Time{}); err != nil { // since when each chat is listened to
			return err
		}
		if d.draining() {
			env.Slots.Drain()
		}
		rejoining := d.carried.BeginTerm(env.Slots)
		if err := box.Start(ctx); err != nil {
			return err
		}
		for _, ticket := range rejoining { // The checkpoint may not list their runs yet.
			box.Send(ticket, worker.Mail{Read: true})
		}
		return nil
	})
	if err == nil {
		d.monitor.Serve(func() metrics.Term { return standing(h, books) })
		for _, loop := range append(d.loops(env, box), chats) {
			loops.Go(func() { loop(ctx) })
		}
		d.Log.Info("serving", zap.String("home", h.Task.ID), zap.Int("epoch", h.Bus.Term().Epoch), zap.Int("playbooks", len(books.Current().Playbooks)))
		d.awaitDrain(ctx, env.Slots)
	}
	stop()
	loops.Wait()
	box.Wait()
	if err != nil || term.Err() != nil {
		return err
	}

	last, cancel := context.WithTimeout(term, farewell)
	defer cancel()
	if err := h.Save(last, box.Recorded()); err != nil && !errors.Is(err, context.Canceled) {
		d.Log.Warn("could not save the checkpoint; the next start has more to read", zap.Error(err))
	}
	if err := h.PostNotices(last); err != nil && !errors.Is(err, context.Canceled) {
		d.Log.Warn("could not post the last notices on the home ticket", zap.Error(err))
	}
	return nil
}

// loops returns what runs in the background during a term.
func (d *daemon) loops(env *worker.Env, box *inbox.Inbox) []func(context.Context) {
	c, h, books := d.Config.ClickUp, env.Home, env.Catalog
	poller := &watch.Poller{Client: d.client, Log: d.Log, Sink: box, Polled: d.monitor.Polled, Poll: c.Poll, Settle: c.Settle, Overlap: c.Overlap}
	scheduler := cron.Scheduler{
		Home: h, Workers: box, ClickUp: d.client, Creator: env.Tickets.On(clickup.Task{}),
		Log: d.Log, Poll: c.Poll, Settle: c.Settle,
	}
	watermark := h.Watermark()
	marked := func() []clickup.List {
		return slices.DeleteFunc(d.scope.Watched(), func(l clickup.List) bool {
			return !slices.ContainsFunc(books.Current().Triggers, func(t catalog.Trigger) bool { return t.Trigger.Compares() && t.Covers(l) })
		})
	}
	return []func(context.Context){
		poller.Tick,
		func(ctx context.Context) { poller.Walk(ctx, watermark) },
		func(ctx context.Context) { poller.Scan(ctx, marked) },
		func(ctx context.Context) { poller.Prune(ctx, h) },
		box.Tend,
		func(ctx context.Context) { d.tendJobs(ctx, h) },
		env.DailyCap.Renew,
		func(ctx context.Context) { d.applyReloads(ctx, env) },
		func(ctx context.Context) { scheduler.Run(ctx, books.Current) },
		func(ctx context.Context) { h.Keep(ctx, box.Recorded) },
		func(ctx context.Context) { books.Follow(ctx, c.Poll) },
	}
}
