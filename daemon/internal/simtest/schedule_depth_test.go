package simtest_test

import (
	"slices"
	"time"

	"docket/daemon/internal/simtest/check"
)

// Left to chance, few runs get as far as their later steps. So each schedule has a favourite
// playbook, which it starts at once, and some actions wait for their moment.
var patientActions = []action{
	{6, func(s *schedule) { // Somebody answers as soon as there is something to answer.
		s.await(func() bool { return s.askingFavourite() != nil })
		s.respondTo(s.askingFavourite())
	}},
	{3, func(s *schedule) { // Docket dies in the middle of one of its steps.
		s.await(func() bool {
			return slices.ContainsFunc(s.History().Calls, func(c *check.Call) bool {
				return c.Playbook.Name == s.favourite && !c.Ended.Happened()
			})
		})
		s.crash()
		s.restartIfDown()
	}},
}

// askingFavourite returns a run of the favourite playbook that waits or has escalated, or nil.
func (s *schedule) askingFavourite() *check.Record {
	for _, r := range s.Runs("") {
		if r.Run.Playbook.Name == s.favourite && (r.Run.State == "waiting" || r.Run.State == "escalated") {
			return r
		}
	}
	return nil
}

// await lets time pass until something holds, for half a minute at most.
func (s *schedule) await(holds func() bool) {
	for i := 0; i < 15 && len(s.running()) > 0 && !holds(); i++ {
		s.Sleep(2 * time.Second)
	}
}
