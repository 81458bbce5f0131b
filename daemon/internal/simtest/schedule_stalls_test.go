package simtest_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon/internal/simtest"
	"docket/daemon/internal/simtest/check"
)

// ticketFaults put one ticket out of docket's reach, until the others have come to rest.
var ticketFaults = []action{
	{1, func(s *schedule) { s.breakTicket(pick(s, s.ticket(), s.lockHolder())) }},
	{1, func(s *schedule) { // it changes outside the lists, just before a crash
		ticket := s.releaser().Create(clickupsim.Task{List: s.Outside, Name: "Not for docket"})
		s.breakTicket(ticket)
		s.crash()
		s.restartIfDown()
	}},
	{1, func(s *schedule) { s.releaser().Move(s.lockHolder(), s.private) }},
	{1, func(s *schedule) { // somebody gives one up, if docket has said how by then
		if ticket := pick(s, s.unreachable()...); ticket != "" {
			s.Sleep(s.upTo(5 * time.Minute))
			s.anyone().Comment(s.Home(), "!cancel "+ticket)
		}
	}},
}

// ordeals take long, so a schedule has one at most. Each prepares the world before the
// first start, and returns what happens at some point later.
var ordeals = []func(*schedule) func(){
	(*schedule).failingCheck, (*schedule).manyTriggers, (*schedule).bulkEdit, (*schedule).slowAudit,
}

// breakTicket makes ClickUp fail on every request about a ticket.
func (s *schedule) breakTicket(ticket string) {
	s.markBroken(ticket)
	s.weather()
}

func (s *schedule) markBroken(ticket string) {
	s.broken = append(s.broken, ticket)
	if s.chance(3) {
		s.Remark("%s always times out", ticket)
		s.hanging = append(s.hanging, ticket)
	} else {
		s.Remark("%s always answers 500", ticket)
	}
}

// withBroken adds the tickets that always fail to some faults.
func (s *schedule) withBroken(f clickupsim.Faults) clickupsim.Faults {
	broken, hanging, otherwise := slices.Clone(s.broken), slices.Clone(s.hanging), f.Choose
	f.Choose = func(r clickupsim.Request) (fault clickupsim.Fault) {
		if slices.Contains(hanging, r.Task) {
			return clickupsim.Timeout
		}
		if slices.Contains(broken, r.Task) {
			return clickupsim.ServerError
		}
		if otherwise != nil {
			fault = otherwise(r)
		}
		return fault
	}
	return f
}

func (s *schedule) setFaults(f clickupsim.Faults) { s.Sim.SetFaults(s.withBroken(f)) }

// lockHolder returns a ticket with a run that holds a lock, if there is one.
func (s *schedule) lockHolder() string {
	holders := slices.DeleteFunc(s.Runs(""), func(r *check.Record) bool { return !r.Run.Locked || r.Run.Ended() })
	if r := pick(s, holders...); r != nil {
		return r.Ticket()
	}
	return s.ticket()
}

// unreachable returns the tickets that always fail, and those that docket's token cannot see.
func (s *schedule) unreachable() []string {
	tickets := slices.Clone(s.broken)
	lists := map[string]string{} // also of the deleted ones
	for _, c := range s.Sim.Changes() {
		if c.Task != nil {
			lists[c.Task.ID] = c.Task.List
		}
	}
	for _, ticket := range slices.Sorted(maps.Keys(lists)) {
		if lists[ticket] == s.private {
			tickets = append(tickets, ticket)
		}
	}
	return tickets
}

// finish sees that the other tickets come to rest while some are out of reach, and
// then that those do.
func (s *schedule) finish() {
	if away := s.unreachable(); len(away) > 0 {
		s.FinishWithout(away, s.withBroken(clickupsim.Faults{}))
		s.besideBadTickets()
		s.Sim.HideList(s.private, false)
	}
	s.Finish()
}

// failingCheck has more runs fail on one ticket than its entry in the checkpoint lists.
func (s *schedule) failingCheck() func() {
	s.Config.MaxRunsPerHour = 100
	s.Steps.On("health", simtest.Act{Fail: "down"})
	s.Offer(strings.NewReplacer("$FIXED", s.Ticket("Health"), "*/5", "*/2").Replace(playbooks(s.T, "monitor")[0]))
	return func() {
		s.restartIfDown()
		s.Sleep(50 * time.Minute)
	}
}

// manyTriggers has the checkpoint written in pieces.
func (s *schedule) manyTriggers() func() {
	s.Config.ClickUp.CommentLimit = 3000
	for _, source := range watchers("{ type: updated, tag: %s, fields: [title], when: 'false' }") {
		s.Offer(source)
	}
	return func() {}
}

// bulkEdit restarts docket with minutes of tickets to read.
func (s *schedule) bulkEdit() func() {
	var tickets []string
	for i := range 250 {
		then := s.Ana.At(s.Sim.Now().Add(-time.Hour))
		tickets = append(tickets, then.Create(clickupsim.Task{List: s.List, Name: fmt.Sprint("One of many ", i)}))
	}
	return func() {
		s.restartCalmly() // nothing from before the first start is read
		for _, ticket := range tickets {
			s.Ben.Tag(ticket, "bulk")
		}
		s.Sleep(s.upTo(20 * time.Second))
		s.expectPrompt(s.restartCalmly())
		s.weather()
	}
}

// slowAudit lets the older comments of the home ticket time out when docket audits it.
func (s *schedule) slowAudit() func() {
	return func() {
		d, home := s.restartCalmly(), s.Home()
		for i := range 30 {
			s.Cem.Comment(home, fmt.Sprint("Thought ", i))
		}
		s.Sleep(29 * time.Minute)
		s.setFaults(clickupsim.Faults{Choose: func(r clickupsim.Request) (fault clickupsim.Fault) {
			if r.Task == home && strings.Contains(r.URL, "start_id=") {
				fault = clickupsim.Timeout
			}
			return fault
		}})
		s.Sleep(2 * time.Minute)
		s.expectPrompt(d)
		s.weather()
	}
}

// restartCalmly ends the weather, and puts one new daemon in the place of all.
func (s *schedule) restartCalmly() *simtest.Daemon {
	s.setFaults(clickupsim.Faults{})
	for _, d := range s.running() {
		d.Crash()
	}
	d := s.Start(simtest.Options{Standby: true})
	s.daemons = append(s.daemons, d)
	d.AwaitServing()
	return d
}

// expectPrompt sees that a run gets a free lock within a minute, unless a write that it
// needs is unlucky, or the command waits behind a backlog of runs, which go before new work.
func (s *schedule) expectPrompt(d *simtest.Daemon) {
	ticket, sent := s.Ticket("Urgent"), s.Sim.RequestCount()
	s.Ana.Comment(ticket, "!hotfix")
	s.Sleep(time.Minute)
	unlucky := slices.ContainsFunc(s.Sim.Requests()[sent:], func(r clickupsim.Request) bool {
		return r.Write() && r.Fault != "" && (r.Task == ticket || r.Task == s.Home())
	})
	r := s.Latest(ticket, "hotfix")
	if r == nil && s.servedBefore(ticket, s.Sim.Requests()[sent:]) >= backlog {
		return
	}
	if !unlucky && (r == nil || !r.Run.Locked && !r.Run.Ended()) {
		s.T.Errorf("%s has not granted a free lock to %s within a minute", d.Name, ticket)
	}
}

// backlog is how many requests for other runs count as one: a fifth of a minute's quota.
const backlog = 20

// servedBefore counts the requests about tickets with runs that went well before the first
// about a ticket.
func (s *schedule) servedBefore(ticket string, requests []clickupsim.Request) (n int) {
	for _, r := range requests {
		if r.Task == ticket {
			break
		}
		if r.Task != "" && r.Acknowledged() && len(s.Runs(r.Task)) > 0 {
			n++
		}
	}
	return n
}
