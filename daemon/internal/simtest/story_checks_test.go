package simtest_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"docket/clickup/clickupsim"
	"docket/daemon/internal/simtest/check"
)

var checkVerbs = map[string]verb{
	"await": {3, func(s *story, a []string) {
		s.until(fmt.Sprint(a[1], " to be ", a[2]), func() bool { r := s.Latest(a[0], a[1]); return r != nil && r.Run.State == a[2] })
	}},
	"running": {1, func(s *story, a []string) {
		s.until(a[0]+" to begin", func() bool { return s.Began(a[0]) >= s.number(arg(a, 1, "1")) })
	}},
	"answered": {1, func(s *story, a []string) {
		command := arg(a[:len(a)-1], 0, s.said)
		s.until("an answer", func() bool { return s.History().Answer(command) != nil })
		s.match("the answer", s.History().Answer(command).Text, a[len(a)-1])
	}},
	"shows": {2, func(s *story, a []string) {
		s.until(fmt.Sprintf("a comment with %q", a[1]), func() bool { return s.count(a[0], a[1]) > 0 })
	}},
	"serving": {1, func(s *story, a []string) { s.until(a[0]+" to serve", s.daemon(a).Serving) }},
	"logs":    {2, func(s *story, a []string) { s.until(a[1], func() bool { return s.daemon(a).Logged(a[1]) }) }},
	"exits": {1, func(s *story, a []string) {
		s.until(a[0]+" to exit", func() bool { return !s.daemon(a).Running() })
		s.match("its error", fmt.Sprint(s.daemon(a).Wait()), arg(a, 1, "<nil>"))
	}},

	"unanswered": {0, func(s *story, a []string) {
		if r := s.History().Answer(arg(a, 0, s.said)); r != nil {
			s.fatalf("it was answered: %s", r.Text)
		}
	}},
	"runs": {1, func(s *story, a []string) {
		var states []string
		for _, r := range s.Runs(strings.TrimPrefix(a[0], "all")) {
			states = append(states, r.Run.State)
		}
		s.equal(strings.Join(states, " "), strings.Join(a[1:], " "))
	}},
	"count":    {3, func(s *story, a []string) { s.equal(s.count(a[0], a[1]), a[2]) }},
	"began":    {2, func(s *story, a []string) { s.equal(s.Began(a[0]), a[1]) }},
	"happened": {2, func(s *story, a []string) { s.equal(s.Happened(a[0]), a[1]) }},
	"probed":   {2, func(s *story, a []string) { s.equal(s.Probed(a[0]), a[1]) }},
	"tickets":  {1, func(s *story, a []string) { s.equal(len(s.Sim.Tasks())-1, a[0]) }},
	"handed": {2, func(s *story, a []string) {
		if !slices.ContainsFunc(s.History().Calls, func(c *check.Call) bool {
			return c.Step == a[0] && strings.Contains(fmt.Sprint(c.Action, c.Env, c.Input, c.Files), a[1])
		}) {
			s.fatalf("%s was never handed %q", a[0], a[1])
		}
	}},
	"stopped": {1, func(s *story, a []string) {
		if slices.ContainsFunc(s.History().Calls, func(c *check.Call) bool { return c.Step == a[0] && !c.Ended.Happened() }) {
			s.fatalf("%s is still running", a[0])
		}
	}},
	"status": {2, func(s *story, a []string) {
		task, _ := s.Sim.Task(a[0])
		s.equal(task.Status, a[1])
	}},
	"tagged": {2, func(s *story, a []string) {
		s.until("the tag "+a[1], func() bool { task, _ := s.Sim.Task(a[0]); return slices.Contains(task.Tags, a[1]) })
	}},
	"idle": {1, func(s *story, a []string) {
		if d := s.daemon(a); !d.Running() || d.Logged("serving") {
			s.fatalf("%s has served or exited", d.Name)
		}
	}},

	"mark": {0, func(s *story, _ []string) { s.marked, s.asked = len(s.Sim.Changes()), len(s.Sim.Requests()) }},
	"reads": {2, func(s *story, a []string) {
		pages := slices.DeleteFunc(slices.Clone(s.Sim.Requests()[s.asked:]), func(r clickupsim.Request) bool {
			return r.Task != a[0] || r.Op != clickupsim.OpComments
		})
		if len(pages) == 0 || len(pages) > s.number(a[1]) {
			s.fatalf("docket has read comments %d times", len(pages))
		}
	}},
	"untouched": {1, func(s *story, a []string) {
		for _, c := range s.Sim.Changes()[s.marked:] {
			if c.Request > 0 && slices.Contains(a, c.Task.ID) {
				s.fatalf("docket wrote: %s", c)
			}
		}
	}},
	"unwritten": {2, func(s *story, a []string) {
		for _, c := range s.Sim.Changes()[s.marked:] {
			if c.Request > 0 && c.Task.ID == a[0] && s.pattern(a[1]).MatchString(c.String()) {
				s.fatalf("docket wrote: %s", c)
			}
		}
	}},
	"waive": {1, func(s *story, a []string) { s.Waive(check.Rule(a[0])) }},
}

func (s *story) until(what string, holds func() bool) {
	s.Until(fmt.Sprintf("%s (%s:%d)", what, s.file, s.line), holds)
}

func (s *story) equal(got any, want string) {
	if fmt.Sprint(got) != want {
		s.fatalf("got %q, want %q", fmt.Sprint(got), want)
	}
}

func (s *story) pattern(text string) *regexp.Regexp {
	re, err := regexp.Compile("(?s)" + text)
	s.must(err)
	return re
}

func (s *story) match(what, text, pattern string) {
	if !s.pattern(pattern).MatchString(text) {
		s.fatalf("%s does not match %q:\n%s", what, pattern, text)
	}
}

// count returns how many of docket's comments on a ticket match.
func (s *story) count(ticket, pattern string) int {
	re := s.pattern(pattern)
	return len(slices.DeleteFunc(s.cards(ticket), func(c clickupsim.Comment) bool { return !re.MatchString(c.Text) }))
}
