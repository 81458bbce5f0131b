package inbox

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/daemon/internal/home"
	"docket/daemon/internal/watch"
	"docket/internal/retry"
	"docket/statebus"
)

const (
	// maxStrays bounds what a crash costs in a busy workspace: half a minute of quota.
	maxStrays = 50
	// triesPerStray is how often one is read in vain before it is let go.
	triesPerStray = 3
)

// strays are tickets outside the watched lists that may have a run all the same.
// A run that started just before a crash is not in the checkpoint, so once its
// ticket has been moved away, only the ticket itself tells of it.
type strays struct {
	home  *home.Home
	log   *zap.Logger
	since time.Time // the watermark at the start; the checkpoint has every older run

	mu     sync.Mutex
	noted  []string
	unread []string // they hold the watermark back
}

func newStrays(h *home.Home, log *zap.Logger) *strays {
	return &strays{home: h, log: log, since: h.Watermark()}
}

// note is shown the rows that are of no other interest. Only the first walk has strays.
func (s *strays) note(row watch.Row, walked time.Time) {
	if !s.home.Crashed || !walked.Equal(s.since) || row.Updated.Before(s.since) || !row.Created.Before(s.home.Claimed) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.noted) < maxStrays && !slices.Contains(s.noted, row.ID) {
		s.noted, s.unread = append(s.noted, row.ID), append(s.unread, row.ID)
	}
}

func (s *strays) left() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.unread)
}

// hold returns the watermark that the strays allow, if all else allows the given one.
func (s *strays) hold(mark time.Time) time.Time {
	if len(s.left()) > 0 {
		return s.since
	}
	return mark
}

// read calls found for the strays that have a run, and returns when none is left. One
// that ClickUp fails on is tried again after each walk, so an outage uses up no tries.
func (s *strays) read(ctx context.Context, poll time.Duration, lastWalk func() time.Time, found func(string, time.Time)) {
	failed := map[string][]time.Time{} // by ticket, the walks after which it has
	for (lastWalk().Equal(s.since) || len(s.left()) > 0) && retry.Sleep(ctx, poll) == nil {
		for _, ticket := range s.left() {
			walk := lastWalk()
			if slices.ContainsFunc(failed[ticket], walk.Equal) {
				continue
			}
			page, err := s.home.Bus.Read(clickup.WithClass(ctx, clickup.Read), ticket, s.since)
			failed[ticket] = append(failed[ticket], walk)
			switch {
			case ctx.Err() != nil, statebus.Passing(err) && len(failed[ticket]) < triesPerStray:
				continue
			case err != nil:
				s.log.Info("could not look for runs on a ticket outside the lists",
					zap.String("ticket", ticket), zap.Error(err))
			case slices.ContainsFunc(page.Entries, s.isOurRun):
				found(ticket, s.since)
			}
			s.mu.Lock()
			s.unread = slices.DeleteFunc(s.unread, func(other string) bool { return other == ticket })
			s.mu.Unlock()
		}
	}
}

// isOurRun looks at the playbook too, since another docket in the workspace may have the same key.
func (s *strays) isOurRun(e statebus.Entry) bool {
	return e.Record != nil && e.Record.Run != nil && slices.Contains(s.home.Versions(), e.Record.Run.Playbook)
}
