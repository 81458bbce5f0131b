package simtest_test

import (
	"time"

	"docket/daemon/internal/simtest"
	"docket/playbooks/run"
)

var fileActions = []action{
	{1, func(s *schedule) {
		ticket, who := s.ticket(), s.anyone()
		who.Attach(ticket, "rows.csv", []byte(noise(s.Rand, 100)))
		who.AddChecklist(ticket, "Before", "Tests")
	}},
	{2, func(s *schedule) {
		s.say(s.anyone(), s.busyTicket(), pick(s, "!log", "!log", "!log plan", "!log 1 test"))
	}},
	{1, func(s *schedule) {
		if len(s.Runs("")) == 0 { // Until the playbooks are published, their triggers miss what happens.
			return
		}
		s.Remark("ClickUp's storage is full")
		full := s.switches
		full.StorageFull = true
		s.Sim.SetSwitches(full)
		s.next(staples[:2])
		s.Sleep(s.upTo(2 * time.Minute))
		s.Sim.SetSwitches(s.switches)
	}},
}

// withFiles lets a script leave files and a long log. Those of infra always leave files, since
// it attaches them.
func (s *schedule) withFiles(e run.Effect, act simtest.Act, secret string) simtest.Act {
	if e.Script == nil || e.Look {
		return act
	}
	if e.Playbook.Name == "infra" || s.chance(8) {
		act.Files = e.Step + ".bin," + e.Step + "-RUN.txt"
	}
	if s.chance(4) {
		act.Log = noise(s.Rand, 6000) + "using " + secret + "\n" + act.Log
	}
	if s.chance(30) {
		act.Content = " " + secret
	}
	return act
}
