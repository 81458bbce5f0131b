package simtest_test

import (
	"fmt"
	"slices"
	"time"

	"docket/daemon/internal/simtest/check"
	"docket/daemon/outside"
)

// outsiderActions are those of scripts with Ana's token or docket's own. They may fail, as
// all that people try.
var outsiderActions = []action{
	{5, func(s *schedule) { // An agent starts a run, and tries to approve it.
		ticket := s.ticket()
		if o := s.speak(ticket, pick(s, "!release api", "!release web", pick(s, s.commands...)), time.Minute); o.Needs == "approval" {
			s.speak(ticket, fmt.Sprint("!approve ", o.Run), 0)
		}
	}},
	{3, func(s *schedule) { // An agent tries what a run waits for.
		r := pick(s, slices.DeleteFunc(s.Runs(""), func(r *check.Record) bool {
			return r.Run.State != "waiting" && r.Run.State != "escalated"
		})...)
		switch {
		case r == nil:
		case r.Run.State == "escalated":
			s.speak(r.Ticket(), pick(s, "!skip", "!retry"), 0)
		default:
			s.speak(r.Ticket(), pick(s, "!approve", "!approve", "!reject", "!revise more", "!answer small"), 0)
		}
	}},
	{2, func(s *schedule) {
		script, ticket := s.Outsider(pick(s, s.Ana, s.Olga), ""), s.busyTicket()
		value := fmt.Sprint(pick(s, "!approve ", "!cancel ", "small "), s.Int64())
		if _, err := script.Set(s.T.Context(), ticket, "step", value); err != nil {
			return
		}
		s.Sleep(s.Config.ClickUp.Settle) // A read may be stale until then.
		if got, err := script.Get(s.T.Context(), ticket, "step"); err == nil && got.Text != value {
			s.T.Errorf("the state on %s is %q, and was set to %q", ticket, got.Text, value)
		}
	}},
}

// speak has an agent say something, and holds what it learns against the records.
func (s *schedule) speak(ticket, words string, wait time.Duration) outside.Outcome {
	words += fmt.Sprint("\nthought ", s.Int64())
	o, err := s.Outsider(pick(s, s.Ana, s.Ana, s.Olga), "scout").Say(s.T.Context(), ticket, words, outside.Wait{For: wait})
	stood := func(r *check.Record) bool {
		return r.Ticket() == ticket && r.Run != nil && r.Run.Number == o.Run && r.Run.State == o.State
	}
	if err == nil && o.Run > 0 && o.State != outside.Lost && !slices.ContainsFunc(s.History().Records, stood) {
		s.T.Errorf("no record says %+v", o)
	}
	return o
}
