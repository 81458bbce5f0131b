package simtest_test

import (
	"slices"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon/internal/simtest"
	"docket/daemon/internal/simtest/check"
)

// outageActions cost docket its lease in the middle of a step.
var outageActions = []action{{2, (*schedule).loseLease}}

// loseLease cuts the daemons off for longer than the lease, once or twice, with or without
// a successor. The step ends meanwhile or afterwards, and people go on as they will.
func (s *schedule) loseLease() {
	ticket := s.startLongStep()
	for range pick(s, 1, 1, 2) {
		cutOff := s.running()
		switch s.IntN(4) {
		case 0:
			s.Remark("ClickUp is down")
			s.setFaults(clickupsim.Faults{Outage: true})
		case 1:
			s.Remark("a gateway answers 403")
			s.setFaults(clickupsim.Faults{Gateway: 403})
		default:
			for _, d := range cutOff {
				d.Isolate()
			}
			if len(cutOff) < 3 && !s.chance(4) {
				s.start(simtest.Options{Host: "delta", Standby: true})
			}
		}
		s.Sleep(s.Config.ClickUp.Lease + s.upTo(pick(s, time.Minute, 4*time.Minute)))
		if s.chance(2) {
			s.releaser().Comment(ticket, pick(s, "!cancel", "!cancel", "!retry", "!skip", "!pause", "!convert"))
		}
		if d := pick(s, s.running()...); d != nil && s.chance(3) {
			pick(s, d.Drain, d.Drain, d.Crash)()
		}
		s.Sleep(s.upTo(time.Minute))
		s.weather()
		for _, d := range cutOff {
			d.Reconnect()
		}
		s.Sleep(s.upTo(2 * time.Minute))
	}
}

// startLongStep tries to have a writing step running, and returns its ticket.
func (s *schedule) startLongStep() (ticket string) {
	ticket = s.ticket()
	long := simtest.Act{Takes: s.upTo(12 * time.Minute), Files: pick(s, "", "rows.csv"), Fail: pick(s, "", "", "", "exit status 3")}
	s.Steps.On("both.rewrite", long, simtest.Act{})
	s.restartIfDown()
	s.releaser().Comment(ticket, pick(s, "!convert", "!convert", pick(s, s.commands...)))
	writing := func(c *check.Call) bool { return !c.Harmless && !c.Ended.Happened() }
	for i := 0; i < 40 && !slices.ContainsFunc(s.History().Calls, writing); i++ {
		s.Sleep(3 * time.Second)
	}
	return ticket
}
