package home

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/internal/retry"
	"docket/statebus"
)

const (
	renewals = 3 // a lease is renewed this often within its length
	margins  = 8 // and given up this fraction of it early, for writes on their way

	releaseTimeout = 10 * time.Second
)

// ErrDeposed ends a term: the lease has lapsed, or another docket has taken it.
var ErrDeposed = errors.New("lost the lease")

// holding is a lease of our own. But for Valid, one goroutine owns it.
type holding struct {
	lease
	opt    Options
	ticket string
	slot   statebus.Slot
	read   time.Time // when the last read of the home began
	spoken chan struct{}
	end    atomic.Int64 // by the wall clock, which also runs while the machine sleeps
}

// Valid reports whether no other docket can have taken over yet.
func (h *holding) Valid() bool { return h.left() > 0 }

func (h *holding) left() time.Duration { return time.Until(time.Unix(0, h.end.Load())) }

func (h *holding) outranked(all []lease) bool {
	return slices.ContainsFunc(all, func(l lease) bool { return l.Holder != h.Holder && l.outranks(h.lease) })
}

// extend writes that the lease is good for d from now.
func (h *holding) extend(ctx context.Context, d time.Duration) error {
	end := time.Now().Add(d - h.opt.Lease/margins)
	h.Until = h.opt.Client.Now().Add(d).UTC().Truncate(time.Millisecond)
	err := h.write(ctx, fmt.Sprintf("docket is running on %s as process %d. Lease %d, good until %s UTC.",
		h.Host, h.PID, h.epoch, h.Until.Format(time.DateTime)))
	if err == nil {
		h.end.Store(end.UnixNano())
	}
	return err
}

func (h *holding) write(ctx context.Context, text string) (err error) {
	h.seq++
	d := page{Lease: &h.lease}.draft(text, h.seq)
	d.Record.Epoch = h.epoch
	h.slot, err = h.opt.Bus.Write(ctx, h.ticket, h.slot, d)
	return err
}

// release gives the lease up, if that can be done quickly. It works after ctx has
// ended, since that is when it is needed.
func (h *holding) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(clickup.WithClass(context.WithoutCancel(ctx), clickup.Lease), releaseTimeout)
	defer cancel()
	h.end.Store(0)
	h.Until = time.Time{}
	if err := h.write(ctx, fmt.Sprintf("docket on %s has stopped. Lease %d is released.", h.Host, h.epoch)); err != nil {
		h.opt.Log.Warn("could not release the lease; it will run out", zap.Error(err))
	}
}

// renew reads before it writes, so that it never renews over a higher claim.
func (h *holding) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, h.left())
	defer cancel()
	page, err := h.opt.read(ctx, h.ticket, h.read.Add(-h.opt.Settle))
	if err != nil {
		return err
	}
	for _, e := range page.Entries {
		if e.Spoken() && !e.Date.Before(h.read.Add(-h.opt.Settle)) && len(h.spoken) == 0 {
			h.spoken <- struct{}{}
		}
	}
	if h.read = page.Began; h.outranked(leases(page.Entries)) {
		return fmt.Errorf("%w to another docket", ErrDeposed)
	}
	return h.extend(ctx, h.opt.Lease)
}

// Hold renews the lease until ctx ends or it cannot, and returns why. All steps and
// writes must then stop at once.
func (h *Home) Hold(ctx context.Context) error {
	ctx = clickup.WithClass(ctx, clickup.Lease)
	l := h.lease
	for {
		// Renew when a part of the lease is used up, however long the last renewal took.
		spare := h.opt.Lease - h.opt.Lease/margins - h.opt.Lease/renewals
		if err := retry.Sleep(ctx, l.left()-spare); err != nil {
			return err
		}
		was := l.slot.Comment
		err := l.renew(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case !l.Valid():
			return fmt.Errorf("%w: it could not be renewed in time", ErrDeposed)
		case err != nil:
			return err
		case l.slot.Comment != was:
			h.discard(was)
		}
	}
}

// Spoken delivers a value when a renewal has come across a recent comment of a person's.
func (h *Home) Spoken() <-chan struct{} { return h.lease.spoken }

// Held reports whether the lease still stands. A step must not start without it.
func (h *Home) Held() bool { return h.lease.Valid() }

// Release gives the lease up. Hold must have returned, and all steps have ended.
func (h *Home) Release(ctx context.Context) { h.lease.release(ctx) }
