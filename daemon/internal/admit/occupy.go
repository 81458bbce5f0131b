package admit

import (
	"context"
	"time"

	"docket/internal/retry"
)

// Occupy notes that an effect is being performed, until done is called. A worker can be stuck
// for long on a ticket that fails, so it is from this that its run's slots and place are freed.
//
// The record that such a worker was writing may land after those have gone to another run.
// Its effect then waits here for the next that are free, unless it is under way already.
func (s *Slots) Occupy(ctx context.Context, c Claimant, underWay bool) (done func()) {
	for !s.enter(c, underWay || ctx.Err() != nil) {
		_ = retry.Sleep(ctx, time.Second) // The next round sees that ctx has ended.
	}
	return func() {
		s.change(func() bool {
			s.count(c, -1)
			if s.aside[c.Ticket] && c.Limit > 0 {
				s.places.update(c, Standing{}, true)
			}
			return s.aside[c.Ticket]
		})
	}
}

// enter counts an effect as being performed, if there is room for it or if it cannot wait.
func (s *Slots) enter(c Claimant, anyway bool) (entered bool) {
	s.change(func() bool {
		crowded := s.performing >= s.size
		if c.Limit > 0 {
			s.places.holders[c.Run] = c
			crowded = crowded || s.places.crowded(c)
		}
		entered = anyway || !crowded
		if entered {
			s.count(c, 1)
		}
		return false
	})
	return entered
}

// count adds n to the effects that are being performed for a run.
func (s *Slots) count(c Claimant, n int) {
	s.performing += n
	add(s.live, c.Run, n)
	if c.Limit > 0 {
		add(s.places.live, c.Run, n)
	}
}

func add(counts map[string]int, run string, n int) {
	counts[run] += n
	if counts[run] == 0 {
		delete(counts, run)
	}
}

// taken returns how many slots are not free. On a ticket that is set aside, a run has only those
// of the effects that are being performed.
func (s *Slots) taken() int {
	n := s.busy
	for id, effects := range s.running {
		if s.aside[s.tickets[id]] {
			n -= max(effects-s.live[id], 0)
		}
	}
	return n
}
