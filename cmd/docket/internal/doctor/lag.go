package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"docket/clickup"
	"docket/internal/retry"
	"docket/playbooks/strict"
)

const (
	samples = 3
	// steady is how many reads in a row must show a write, since one may be lucky.
	steady = 3
	// headroom is how many times the longest lag a setting should allow for. A few
	// samples are unlikely to hold the worst.
	headroom = 4
	// longestLag ends the wait for a write to show.
	longestLag = 3 * time.Minute
)

func (e *exam) lag(ctx context.Context) {
	var reads, index time.Duration
	for range samples {
		r, i, err := e.sampleLag(ctx)
		if e.failed(err) {
			return
		}
		reads, index = max(reads, r), max(index, i)
	}
	e.scratch.lag = reads

	c := e.cfg.ClickUp
	settle := e.judgeLag("reads of a ticket and its comments", reads, "settle", c.Settle)
	overlap := e.judgeLag("the search for changed tickets", index, "overlap", c.Overlap)
	// These must stay longer than settle.
	if settle > c.Settle && c.Lease < 2*settle {
		e.recommend("lease", 4*settle)
	}
	if settle > c.Settle && overlap < 2*settle {
		e.recommend("overlap", 4*settle)
	}
}

// judgeLag compares a lag with the setting that allows for it, and returns what
// that should be.
func (e *exam) judgeLag(what string, lag time.Duration, key string, allowed time.Duration) time.Duration {
	seen := fmt.Sprintf("%s showed %d changes at once", what, samples)
	if lag > 0 {
		seen = fmt.Sprintf("%s lagged by %s or more", what, lag.Round(time.Millisecond))
	}
	setting := fmt.Sprintf("clickup.%s (%s)", key, strict.FormatDuration(allowed))
	wanted := (headroom * lag).Truncate(time.Second) + time.Second
	switch {
	case headroom*lag <= allowed:
		e.ok("%s, within %s", seen, setting)
		return allowed
	case lag < allowed:
		e.warn(seen+", which leaves little room in "+setting, e.recommend(key, wanted))
	default:
		e.fail(seen+", which is beyond "+setting, e.recommend(key, wanted))
	}
	return wanted
}

// sampleLag changes the ticket and returns how long reads stayed behind.
func (e *exam) sampleLag(ctx context.Context) (reads, index time.Duration, err error) {
	client, id := e.survey.Client, e.scratch.ID
	posted, err := e.post(ctx, "How soon is this listed?")
	if err != nil {
		return 0, 0, err
	}
	var comments, ticket time.Duration
	group, ctx := errgroup.WithContext(ctx)
	measure := func(lag *time.Duration, shows func() (bool, error)) {
		written := time.Now()
		group.Go(func() (err error) {
			*lag, err = staleFor(ctx, written, shows)
			return err
		})
	}
	measure(&comments, func() (bool, error) {
		page, _, err := client.Comments(ctx, id, clickup.Cursor{})
		return slices.ContainsFunc(page, func(c clickup.Comment) bool { return c.ID == posted.ID }), err
	})
	if err = e.drag(ctx); err == nil {
		now := e.scratch.Task
		current := func(t clickup.Task) bool {
			return t.ID == id && strings.EqualFold(t.Status.Name, now.Status.Name) && !t.Updated.Before(now.Updated)
		}
		measure(&ticket, func() (bool, error) {
			t, err := client.Task(ctx, id)
			return current(t), err
		})
		measure(&index, func() (bool, error) {
			page, err := client.Tasks(ctx, clickup.Query{Lists: []string{now.List.ID}, Since: now.Updated})
			return slices.ContainsFunc(page.Tasks, current), err
		})
	}
	if failed := group.Wait(); err == nil {
		err = failed
	}
	return max(comments, ticket), index, err
}

// staleFor reads until a write shows steadily, and returns how long after it the
// last read began that did not show it. The real lag is no shorter than that.
func staleFor(ctx context.Context, written time.Time, shows func() (bool, error)) (stale time.Duration, err error) {
	for streak := 0; streak < steady && stale < longestLag; {
		var age time.Duration
		shown, err := fetch(ctx, func() (bool, error) {
			age = time.Since(written)
			return shows()
		})
		if err != nil && !errors.Is(err, clickup.ErrNotFound) { // which is how a stale read sees a new ticket
			return 0, err
		}
		if streak++; !shown {
			streak, stale = 0, max(age, time.Millisecond)
		}
		if err := retry.Sleep(ctx, max(age/3, 100*time.Millisecond)); err != nil {
			return 0, err
		}
	}
	return stale, nil
}
