package home

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/internal/retry"
	"docket/internal/sorting"
	"docket/statebus"
)

// Tag marks the home ticket.
const Tag = "docket-home"

// Title is what the home ticket is first called.
const Title = "docket"

const description = `docket keeps its own state in the comments of this ticket: what it has seen, which runs are open, and every playbook version that it has run.

Please do not delete this ticket, and do not edit or delete docket's comments on it.

Type !status here to see what docket is doing, !pause to hold all runs, and !resume to let them go on.`

// find returns the configured home, or else the oldest ticket with the tag, or else a
// home that has lost it.
func find(ctx context.Context, o Options) (home clickup.Task, found bool, err error) {
	if o.Ticket != "" {
		home, err = o.task(ctx, o.Ticket)
		return home, err == nil, err
	}
	homes, err := tagged(ctx, o)
	if err != nil {
		return home, false, err
	}
	if len(homes) == 0 {
		o.Log.Info("no ticket has the home's tag; looking through the lists for one that has lost it")
		return written(ctx, o, time.Time{}, func(clickup.Task, sheet) bool { return true })
	}
	return homes[0], true, nil
}

// tagged returns the tickets in docket's lists that have the tag, oldest first.
func tagged(ctx context.Context, o Options) ([]clickup.Task, error) {
	page, err := retry.Get(ctx, retry.Background, statebus.LogPassing(o.Log), func() (clickup.Page, error) {
		return o.Client.Tasks(ctx, clickup.Query{Tags: []string{Tag}})
	})
	homes := slices.DeleteFunc(page.Tasks, func(t clickup.Task) bool { return !slices.Contains(o.Lists, t.List.ID) })
	sorting.Sort(homes, older)
	return homes, err
}

func older(a, b clickup.Task) int {
	return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
}

func findOrCreate(ctx context.Context, o Options) (home clickup.Task, created bool, err error) {
	for {
		home, found, err := find(ctx, o)
		if found || err != nil {
			return home, false, err
		}
		if home, err = create(ctx, o); !statebus.Passing(err) {
			return home, true, err
		}
		// It may have been created all the same.
		if err := retry.Sleep(ctx, o.Settle+o.Poll); err != nil {
			return home, false, err
		}
	}
}

func create(ctx context.Context, o Options) (clickup.Task, error) {
	home, err := o.Client.CreateTask(ctx, o.Lists[0], clickup.NewTask{Name: Title, Description: description, Tags: []string{Tag}})
	if err != nil {
		return home, fmt.Errorf("creating the home ticket in list %s: %w", o.Lists[0], err)
	}
	if !slices.Contains(home.Tags, Tag) {
		return home, fmt.Errorf("this token may not tag tickets, so docket could not find its new home ticket again: set clickup.home to %s", home.ID)
	}
	o.Log.Info("created the home ticket; set clickup.home to its id, so that docket stops if it is ever lost",
		zap.String("ticket", home.ID), zap.String("url", home.URL))
	return home, nil
}

// rival returns the home to use in place of one that is still empty, with or without its
// tag: one that is in use, or an older one. Two dockets may have made one each at the same
// time, the index may have hidden one, or somebody may have tagged another ticket.
func rival(ctx context.Context, o Options, empty clickup.Task) (clickup.Task, bool, error) {
	if o.Ticket != "" {
		return empty, false, nil
	}
	since := empty.Created.Add(-o.Overlap) // A home that was given up before then stays so.
	home, found, err := written(ctx, o, since, func(t clickup.Task, s sheet) bool {
		return t.ID != empty.ID && s.Date.After(since) && (s.Lease == nil || older(t, empty) < 0)
	})
	if found || err != nil {
		return home, found, err
	}
	homes, err := tagged(ctx, o)
	if err != nil || len(homes) == 0 {
		return empty, false, err
	}
	return homes[0], older(homes[0], empty) < 0, nil
}

// giveUp keeps a spare home from being found again. If that fails, the next start only takes longer.
func giveUp(ctx context.Context, o Options, spare, home clickup.Task, created bool) {
	var err error
	if created {
		o.Log.Info("there is an older home ticket, so the new one is deleted; set clickup.home to the older one's id", zap.String("ticket", home.ID))
		err = o.Client.DeleteTask(ctx, spare.ID)
	} else {
		o.Log.Info("another ticket is the home, so this one loses its tag", zap.String("ticket", spare.ID), zap.String("home", home.ID))
		err = o.Client.Untag(ctx, spare.ID, Tag)
	}
	if err != nil {
		o.Log.Warn("a spare home ticket is left over", zap.String("ticket", spare.ID), zap.Error(err))
	}
}

// Establish returns an empty home for a new install. It takes one that an
// interrupted attempt has left, and refuses if the lists hold one that was used.
func Establish(ctx context.Context, o Options) (clickup.Task, error) {
	home, created, err := findOrCreate(ctx, o)
	if created && home.ID != "" {
		return home, nil // even without its tag, since the caller puts it in the config
	}
	if err != nil {
		return home, err
	}
	page, err := o.read(ctx, home.ID, time.Time{})
	if slices.ContainsFunc(page.Entries, func(e statebus.Entry) bool { return !e.Spoken() }) {
		err = fmt.Errorf("docket is already set up for these lists, with its home ticket at %s: use the docket.yaml and key of that install, or abandon its runs with `docket init --reset-home`", home.URL)
	}
	return home, err
}

// Reset creates an empty home and gives every other the tag of a former home in
// place of a home's. It refuses while a docket holds the old one.
func Reset(ctx context.Context, o Options) (clickup.Task, error) {
	o.Settle = 0 // the old home is expected to be missing
	old, err := tagged(ctx, o)
	if err != nil {
		return clickup.Task{}, err
	}
	if configured, found, _ := find(ctx, o); found {
		old = append(old, configured) // that it is missing is a reason to reset
	}
	for _, t := range old {
		page, _ := o.read(ctx, t.ID, time.Time{}) // likewise
		if l, live := o.holder(append(leases(page.Entries), foreignLeases(page.Entries)...), ""); live {
			return clickup.Task{}, fmt.Errorf("%w: stop it first, and if it is gone already, try again in %s", l.inUse(), o.Lease)
		}
	}
	for _, t := range old {
		_ = o.Client.Tag(ctx, t.ID, formerTag) // It matters only if the new home is lost too.
		if err := o.Client.Untag(ctx, t.ID, Tag); err != nil && !errors.Is(err, clickup.ErrNotFound) {
			return clickup.Task{}, fmt.Errorf("taking the tag %s off the old home ticket %s: %w", Tag, t.ID, err)
		}
	}
	o.Log = zap.NewNop() // the caller says what to do with it
	return create(ctx, o)
}
