package simtest_test

import (
	"fmt"
	"time"

	"docket/daemon/config"
	"docket/daemon/internal/simtest/check"
)

// These settings follow from a seed's number, and take none of its dice.

// capModels gives every other seed that favours models a daily cap which its runs reach. The
// function that it returns lifts the cap, so that they can end.
func (s *schedule) capModels(seed uint64) (lift func()) {
	if seed%10 != 5 {
		return func() {}
	}
	if size := 1 + seed/20%4; seed%20 == 5 {
		s.Config.MaxTokensPerDay = 1500 * int(size)
	} else {
		s.Config.MaxCostUsdPerDay = 0.012 * float64(size)
	}
	return func() {
		usual := config.Default()
		s.Config.MaxTokensPerDay, s.Config.MaxCostUsdPerDay = usual.MaxTokensPerDay, usual.MaxCostUsdPerDay
		for _, d := range s.running() {
			s.Sleep(0) // It takes up an earlier reload first.
			d.Reload(nil)
		}
	}
}

// testTime returns how long a seed's playbooks are tested. Where it is zero, they have no cases.
func testTime(seed uint64) time.Duration {
	if seed%7 != 3 {
		return 0
	}
	return time.Duration(40+seed/7%5*30) * time.Second
}

// testedSteps has a step for each of the playbooks that get a case. Events start them all.
var testedSteps = map[string]string{"release": "test", "triage": "look", "sort": "weigh", "backup": "restore"}

// withCase gives a playbook a test case, if the seed has time for those. It cannot fail, since a
// daemon leaves out what would execute a step.
func withCase(source string, seed uint64) string {
	step := testedSteps[check.NameOf(source)]
	if step == "" || testTime(seed) == 0 {
		return source
	}
	return source + fmt.Sprintf("tests: [{ name: it works, mock: { %s: real }, expect: { state: succeeded } }]\n", step)
}
