package simtest_test

import (
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon/internal/simtest/check"
)

// besideBadTickets has one more ticket go bad in the middle of its run, and then gives docket
// a command on a good one, which the checker times. All other work has come to rest.
func (s *schedule) besideBadTickets() {
	bad := s.Ticket("Going bad")
	s.Ana.Comment(bad, "!hotfix")
	s.Sleep(s.upTo(20 * time.Second))
	s.markBroken(bad)
	s.setFaults(clickupsim.Faults{})
	s.Ana.Comment(bad, "!status")
	if s.chance(3) {
		s.daemons = s.Daemons() // with those that Finish has started
		s.restartCalmly()
	}
	s.Sleep(s.upTo(pick(s, time.Second, 30*time.Second)))
	command := s.Ana.Comment(s.Ticket("Urgent"), "!hotfix")
	s.Sim.Note("test", check.Note{Kind: check.Urgent, Message: command}.String())
	s.Sleep(check.MaxDelay)
}
