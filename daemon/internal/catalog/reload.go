package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/internal/retry"
)

const (
	// relistEvery is how often folders and spaces are asked for new lists. It is
	// within the default overlap, so the walk still finds their first tickets.
	relistEvery = 5 * time.Minute
	// restatusEvery is how often each list is asked for its statuses.
	restatusEvery = time.Hour
)

// Follow loads the playbooks again whenever they or the lists change, until ctx
// ends. It looks once in every period, and waits until two looks agree, so that
// a file which is still being written is not published.
func (c *Catalog) Follow(ctx context.Context, period time.Duration) {
	ctx = clickup.WithClass(ctx, clickup.Sweep)
	relisted, restatused := time.Now(), time.Now()
	listedAt, last := c.client.Now(), c.stamp
	var listsSince time.Time
	for retry.Sleep(ctx, period) == nil {
		if time.Since(relisted) >= relistEvery {
			now, before := c.client.Now(), c.folder.Scope.Watched()
			c.warn(ctx, c.folder.Scope.Refresh(ctx))
			isNew := func(l clickup.List) bool {
				return !slices.ContainsFunc(before, func(old clickup.List) bool { return old.ID == l.ID })
			}
			if slices.ContainsFunc(c.folder.Scope.Watched(), isNew) {
				listsSince = listedAt
			}
			relisted, listedAt = time.Now(), now
		}
		if time.Since(restatused) >= restatusEvery {
			c.restatus(ctx)
			restatused = time.Now()
		}
		stamp := c.look()
		if (stamp != c.stamp || c.verdictIsIn()) && stamp == last {
			if c.warn(ctx, c.reload(ctx, listsSince)) {
				last = ""
				_ = retry.Sleep(ctx, 10*period) // the loop looks at ctx
				continue
			}
			listsSince = time.Time{}
		}
		last = stamp
	}
}

// Recheck makes [Catalog.Follow] hold the playbooks against the config anew.
func (c *Catalog) Recheck() { c.recheck.Add(1) }

// look returns a stamp that changes whenever the playbooks are to be loaded again.
func (c *Catalog) look() string { return fmt.Sprint(c.folder.stamp(), c.recheck.Load()) }

func (c *Catalog) reload(ctx context.Context, listsSince time.Time) error {
	// Somebody who adds a column and a playbook for it does both at once.
	if files, _ := c.folder.Read(); anyMisfit(files) {
		c.restatus(ctx)
	}
	now := c.client.Now()
	if listsSince.IsZero() {
		listsSince = now
	}
	return c.load(ctx, since{triggers: now, lists: listsSince})
}

func anyMisfit(files []File) bool {
	for _, f := range files {
		if f.Misfit {
			return true
		}
	}
	return false
}

func (c *Catalog) restatus(ctx context.Context) {
	for _, l := range c.folder.Scope.Watched() {
		_, err := c.folder.Scope.Reload(ctx, l.ID)
		if errors.Is(err, clickup.ErrNotFound) {
			c.home.Notify("The list " + l.ID + " (" + l.Name + ") is deleted or out of docket's reach. Take it out of the config before docket next starts.")
		}
		c.warn(ctx, err)
	}
}

// warn logs err, and reports whether there was one.
func (c *Catalog) warn(ctx context.Context, err error) bool {
	if err != nil && ctx.Err() == nil {
		c.log.Warn("could not bring the playbooks up to date", zap.Error(err))
	}
	return err != nil
}
