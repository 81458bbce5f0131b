package simtest_test

import "docket/clickup/clickupsim"

// chainVerbs count what docket has done across tickets.
var chainVerbs = map[string]verb{
	"anywhere": {2, func(s *story, a []string) {
		n := 0
		for _, t := range s.Sim.Tasks() {
			n += s.count(t.ID, a[0])
		}
		s.equal(n, a[1])
	}},
	"between": {2, func(s *story, a []string) {
		if n := len(s.Sim.Tasks()) - 1; n < s.number(a[0]) || n > s.number(a[1]) {
			s.fatalf("there are %d tickets", n)
		}
	}},
	"closings": {2, func(s *story, a []string) {
		closings := func() (n int) {
			for _, c := range s.Sim.Changes() {
				if c.Kind == clickupsim.StatusSet && c.Task.ID == a[0] && c.Task.StatusType == "closed" {
					n++
				}
			}
			return n
		}
		s.until("a closing", func() bool { return closings() >= s.number(a[1]) })
		s.equal(closings(), a[1])
	}},
}
