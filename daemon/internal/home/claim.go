package home

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/internal/retry"
	"docket/statebus"
)

// Process identifies a docket to the people who must find it, and to a successor
// on the same host.
type Process struct {
	Host  string
	PID   int
	Alive func(pid int) bool // whether a process of that id exists on this host
}

// Claims is the claims that a process has made, in all of its terms.
type Claims struct {
	holders []string
	first   time.Time
}

func (c *Claims) add(holder string, at time.Time) {
	if c.holders = append(c.holders, holder); len(c.holders) == 1 {
		c.first = at
	}
}

// lease is a claim to the home. Its number is the epoch of its record.
type lease struct {
	Holder  string    `json:"holder"` // random, for one claim
	Host    string    `json:"host"`
	PID     int       `json:"pid"`
	Claimed time.Time `json:"claimed,omitzero"` // if zero, the date of the comment
	Until   time.Time `json:"until,omitzero"`   // zero once it is released

	epoch, seq int
}

// outranks orders claims: the earliest of the highest epoch wins.
func (l lease) outranks(o lease) bool {
	return cmp.Or(cmp.Compare(l.epoch, o.epoch), o.Claimed.Compare(l.Claimed), cmp.Compare(o.Holder, l.Holder)) > 0
}

func (l lease) inUse() error {
	return fmt.Errorf("another docket is running on %s as process %d, since %s UTC", l.Host, l.PID, l.Claimed.UTC().Format(time.DateTime))
}

// leases folds the lease records among some comments into one for each claim.
func leases(entries []statebus.Entry) []lease {
	var all []lease
	for _, s := range sheets(entries) {
		if s.Lease == nil {
			continue
		}
		l := *s.Lease
		l.epoch, l.seq = s.Record.Epoch, s.Record.Seq
		if l.Claimed.IsZero() {
			l.Claimed = s.Date
		}
		i := slices.IndexFunc(all, func(o lease) bool { return o.Holder == l.Holder })
		if i < 0 {
			all = append(all, l)
			continue
		}
		first := slices.MinFunc([]time.Time{l.Claimed, all[i].Claimed}, time.Time.Compare)
		if l.seq > all[i].seq {
			all[i] = l
		}
		all[i].Claimed = first
	}
	return all
}

// holder returns a lease, other than the one named, under which a docket may be
// acting: it won its epoch, has not run out, and is not of a process known dead.
func (o Options) holder(all []lease, except string) (lease, bool) {
	now := o.Client.Now()
	for _, l := range all {
		lost := slices.ContainsFunc(all, func(w lease) bool { return w.epoch == l.epoch && w.outranks(l) })
		if l.Holder != except && !lost && !o.dead(l) && l.Until.After(now) {
			return l, true
		}
	}
	return lease{}, false
}

// dead reports whether nobody acts under a lease any more, as far as this host knows.
func (o Options) dead(l lease) bool {
	switch {
	case l.Host != o.Process.Host:
		return false
	case l.PID != o.Process.PID:
		return !o.Process.Alive(l.PID)
	}
	// A restarted container has its predecessor's process id. So has a second one of
	// the same name, but no predecessor makes a claim after we have made ours.
	c := o.Claims
	return len(c.holders) == 0 || slices.Contains(c.holders, l.Holder) || l.Claimed.Before(c.first.Add(o.Settle))
}

// acquire takes the lease, and returns the home's comments as read after that.
func acquire(ctx context.Context, o Options, task clickup.Task) (*holding, statebus.Page, error) {
	for {
		vacant, err := awaitVacancy(ctx, o, task)
		if err != nil {
			return nil, statebus.Page{}, err
		}
		h := &holding{opt: o, ticket: task.ID, spoken: make(chan struct{}, 1), lease: lease{Holder: rand.Text()[:12], Host: o.Process.Host, PID: o.Process.PID, epoch: 1}}
		for _, s := range sheets(vacant.Entries) {
			h.epoch = max(h.epoch, s.Record.Epoch+1)
		}
		o.Claims.add(h.Holder, o.Client.Now())
		// The claim has to outlast a second read, however long the home has become.
		if err := h.extend(ctx, o.Settle+o.Lease+o.Client.Now().Sub(vacant.Began)); err != nil {
			return nil, statebus.Page{}, fmt.Errorf("claiming the home ticket %s: %w", task.ID, err)
		}
		h.Claimed = h.slot.Date

		// Whatever the last holder or a rival wrote before our claim shows by then.
		o.Log.Info("claimed the lease; waiting for ClickUp's reads to catch up", zap.Int("epoch", h.epoch), zap.Duration("settle", o.Settle))
		var page statebus.Page
		if err = retry.Sleep(ctx, o.Settle); err == nil {
			page, err = o.reread(ctx, task.ID, vacant)
		}
		// Only the winner may judge the home: to a loser, it is being written.
		if err == nil && h.won(page) {
			if err = verify(task, page.Entries); err == nil {
				return h, page, nil
			}
		}
		h.release(ctx)
		if err != nil {
			return nil, statebus.Page{}, err
		}
	}
}

// won reports whether page, read settle after the claim, leaves it standing.
func (h *holding) won(page statebus.Page) bool {
	all := leases(page.Entries)
	if i := slices.IndexFunc(all, func(l lease) bool { return l.Holder == h.Holder }); i >= 0 {
		h.Claimed = all[i].Claimed // a post whose reply was lost may have come first
	}
	// A lease that was renewed unseen, just before we claimed, counts to its end,
	// and its last writes need as long to show as any others.
	o := h.opt
	for i := range all {
		if !all[i].Until.IsZero() {
			all[i].Until = all[i].Until.Add(o.Client.Now().Sub(page.Began) + o.Settle - o.Lease/margins)
		}
	}
	_, rival := o.holder(all, h.Holder)
	h.read = page.Began
	return !rival && !h.outranked(all) && h.Valid()
}

// awaitVacancy returns the home's comments once they show no holder. A holder on
// another host is known to be alive only when it renews.
func awaitVacancy(ctx context.Context, o Options, task clickup.Task) (statebus.Page, error) {
	var first lease
	var since time.Time
	var page statebus.Page
	for {
		var err error
		page, err = o.reread(ctx, task.ID, page)
		if err != nil {
			return page, err
		}
		// What is merely missing may be a stale read, and is judged after the claim.
		if err := verify(task, page.Entries); err != nil && slices.ContainsFunc(page.Entries, func(e statebus.Entry) bool { return e.Err != nil }) {
			return page, err
		}
		l, held := o.holder(leases(page.Entries), "")
		if !held {
			return page, nil
		}
		if o.Taken != nil {
			o.Taken()
		}
		if l.Holder != first.Holder {
			first, since = l, page.Began
			o.Log.Info("waiting for another docket's lease", zap.String("host", l.Host), zap.Int("pid", l.PID), zap.Time("until", l.Until))
		}
		renewed := l.seq > first.seq && l.Until.Add(-o.Lease).After(since)
		if !o.Standby && (renewed || l.Host == o.Process.Host) {
			return page, fmt.Errorf("%w: stop it first, or start this one with --standby", l.inUse())
		}
		if err := retry.Sleep(ctx, min(5*o.Poll, o.Lease/renewals)); err != nil {
			return page, err
		}
	}
}
