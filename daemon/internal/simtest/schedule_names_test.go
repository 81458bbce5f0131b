package simtest_test

import (
	"slices"
	"time"

	"docket/daemon/internal/simtest/check"
)

// renames give a status that triggers and waits know another name for a while, in one list.
// Its tickets seem to leave the column and to come back, and nothing may come of that.
var renames = []action{
	{3, func(s *schedule) {
		list, status, keepID := pick(s, s.List, s.List, s.Other), pick(s, "ready", "ready", "doing"), !s.chance(3)
		s.Remark("%q is renamed in the list %s; it keeps its id: %t", status, list, keepID)
		s.Sim.RenameStatus(list, status, "on hold", keepID)
		for range 2 {
			s.next(slices.Concat(staples, operatorActions[:2]))
			s.Sleep(s.upTo(pick(s, 10*time.Second, 2*time.Minute)))
		}
		s.Sim.RenameStatus(list, "on hold", status, keepID)
		s.Sim.Note("test", check.Note{Kind: check.Renamed, Text: list + " " + status}.String())
	}},
}
