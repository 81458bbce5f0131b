package daemon

import (
	"context"
	"errors"

	"go.uber.org/zap"

	"docket/daemon/internal/admit"
	"docket/internal/retry"
)

// errDrained ends whatever was under way when draining began outside a term.
var errDrained = errors.New("asked to stop")

// drainLimit returns a context that ends when running steps have had their time to finish.
func (d *daemon) drainLimit(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		select {
		case <-d.Drain:
			_ = retry.Sleep(ctx, d.live.latest().Drain) // Either way, the time is up.
		case <-ctx.Done():
		}
	}()
	return ctx
}

func (d *daemon) draining() bool {
	select {
	case <-d.Drain:
		return true
	default:
		return false
	}
}

// untilDrain calls f with a context that also ends when draining begins. If steps are carried
// from an earlier term, it lasts as long as they may, since only a new term can record them.
func (d *daemon) untilDrain(ctx context.Context, f func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-d.Drain:
			d.carried.Wait(d.patience)
			cancel(errDrained)
		case <-ctx.Done():
		}
	}()
	err := f(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// awaitDrain returns when ctx ends, or draining is asked for and done.
func (d *daemon) awaitDrain(ctx context.Context, slots *admit.Slots) {
	select {
	case <-ctx.Done():
		return
	case <-d.Drain:
	}
	d.monitor.Drain()
	slots.Drain()
	d.Log.Info("draining: no step starts, and the running ones may finish", zap.Duration("drain", d.live.latest().Drain))
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(d.patience, cancel)()
	d.carried.Wait(ctx) // Until their runs have rejoined them, the slots would not wait for them.
	select {
	case <-slots.Drain():
	case <-ctx.Done():
	}
	if d.patience.Err() != nil {
		d.Log.Warn("steps are still running; stopping them, so that they count as interrupted")
	}
}
