package daemon

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"docket/clickup"
	"docket/daemon/internal/home"
	"docket/daemon/internal/ticketop"
	"docket/internal/retry"
	"docket/internal/sorting"
	"docket/playbooks/run"
)

// Reader reads tickets as a daemon would. It cannot write, and leaves half of the quota.
type Reader struct {
	d    *daemon
	home *home.Home // nil if no docket has served these lists
}

// NewReader connects to ClickUp.
func NewReader(ctx context.Context, o Options) (*Reader, error) {
	d, h, err := lookAsGuest(retry.Foreground(ctx), o)
	if errors.Is(err, ErrNoHome) {
		return &Reader{d: d}, nil
	}
	return &Reader{d, h}, d.explain(err)
}

// Lists returns the watched lists.
func (r *Reader) Lists() []clickup.List { return r.d.scope.Watched() }

// Ticket returns a ticket as playbooks see it.
func (r *Reader) Ticket(t clickup.Task) run.Ticket { return r.d.people.Ticket(t) }

// Named returns the people whom a group, a mail address or a user id stands for.
func (r *Reader) Named(name string) []run.Person { return r.d.people.Named([]string{name}) }

// Newest yields the tickets of some lists by one of their dates, newest first. That date is
// never after their last change, and zero leaves a ticket out.
//
// ClickUp lists the oldest first, so it asks for longer and longer stretches of time.
func (r *Reader) Newest(
	ctx context.Context, lists []string, date func(clickup.Task) time.Time,
) iter.Seq2[clickup.Task, error] {
	const day = 24 * time.Hour
	return func(yield func(clickup.Task, error) bool) {
		now, seen := r.d.client.Now(), map[string]bool{}
		for _, since := range []time.Time{now.Add(-7 * day), now.Add(-60 * day), now.Add(-480 * day), {}} {
			wanted := func(t clickup.Task) bool { return !seen[t.ID] && date(t).After(since) }
			found, err := r.tickets(ctx, clickup.Query{Lists: lists, Since: since}, wanted)
			if err != nil {
				yield(clickup.Task{}, r.d.explain(err))
				return
			}
			sorting.Sort(found, func(a, b clickup.Task) int { return date(a).Compare(date(b)) })
			for _, t := range slices.Backward(found) {
				if !seen[t.ID] && !yield(t, nil) {
					return
				}
				seen[t.ID] = true
			}
		}
	}
}

// tickets returns the wanted ones that are not docket's own.
func (r *Reader) tickets(ctx context.Context, q clickup.Query, wanted func(clickup.Task) bool) ([]clickup.Task, error) {
	return retry.Get(retry.Foreground(ctx), retry.Background, clickup.Transient, func() (found []clickup.Task, _ error) {
		for t, err := range r.d.client.Walk(ctx, q) {
			if err != nil {
				return nil, err
			}
			own := slices.Contains(t.Tags, home.Tag) || t.Name == ScratchTitle || r.home != nil && t.ID == r.home.Task.ID
			if !own && wanted(t) {
				found = append(found, t)
			}
		}
		return found, nil
	})
}

func (r *Reader) versions(playbook string) []run.Ref {
	if r.home == nil {
		return nil
	}
	return slices.DeleteFunc(r.home.Versions(), func(ref run.Ref) bool { return ref.Name != playbook })
}

// Since returns a time before which a playbook has had no run, or zero if it was never published.
func (r *Reader) Since(playbook string) time.Time {
	if len(r.versions(playbook)) == 0 {
		return time.Time{}
	}
	return r.home.Bus.Term().Installed
}

// Shadowed reports whether any published version of a playbook has mode: shadow. It takes
// a request for each that it looks at.
func (r *Reader) Shadowed(ctx context.Context, playbook string) (bool, error) {
	for _, ref := range r.versions(playbook) {
		switch p, err := r.Version(ctx, ref); {
		case errors.Is(err, ErrLostVersion):
		case err != nil:
			return false, err
		case p.Shadow():
			return true, nil
		}
	}
	return false, nil
}

// Runs returns the runs of a playbook on a ticket. It takes no request if there can be none.
func (r *Reader) Runs(ctx context.Context, t clickup.Task, playbook string) ([]RunReport, error) {
	if since := r.Since(playbook); since.IsZero() || t.Updated.Before(since) {
		return nil, nil
	}
	wanted := func(found *run.Run) bool { return found.Playbook.Name == playbook }
	report, err := inspect(retry.Foreground(ctx), r.home, t.ID, wanted)
	if errors.Is(err, clickup.ErrNotFound) { // It has been deleted since it was listed.
		return nil, nil
	}
	return report.Runs, r.d.explain(err)
}

// Until returns the performer for the ticket steps of a dry run on t, which looks like shown
// to them. They find no comment, attachment or ticket that was made from the given time on.
func (r *Reader) Until(until time.Time, t clickup.Task, shown run.Ticket) run.Performer {
	d := r.d
	p := &ticketop.Performer{
		Client: d.client, Lists: d.scope, People: d.people.Named, Calendar: d.people.Calendar,
		Person: d.people.Person, Decode: d.bus.Entry, Account: d.me.ID, HomeTag: home.Tag,
		Chains: noChains{}, Until: until,
		Runs: func(context.Context, run.Person, string) ([]run.Standing, error) { return []run.Standing{}, nil },
		Convert: func(other clickup.Task) run.Ticket {
			if other.ID == t.ID {
				return shown
			}
			return d.people.Ticket(other)
		},
	}
	return p.On(t)
}

// noChains is for operations that can cause no run.
type noChains struct{}

func (noChains) Editing(context.Context, run.Effect, clickup.Task) error    { return clickup.ErrGuest }
func (noChains) Creating(context.Context, run.Effect, string, string) error { return clickup.ErrGuest }
func (noChains) Changed(run.Effect, clickup.Task)                           {}
func (noChains) Ended(run.Effect)                                           {}
