package simtest_test

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon"
	"docket/daemon/internal/simtest"
	"docket/daemon/internal/simtest/check"
)

var worldVerbs = map[string]verb{
	"use": {1, func(s *story, a []string) {
		for _, source := range playbooks(s.T, a...) {
			s.Offer(strings.ReplaceAll(source, "$FIXED", s.vars["FIXED"]))
		}
	}},
	"edit":       {3, func(s *story, a []string) { s.Offer(strings.NewReplacer(a[1:]...).Replace(s.Source(a[0]))) }},
	"write-file": {2, func(s *story, a []string) { s.WriteFile(a[0], a[1]) }},
	"reload": {0, func(s *story, a []string) {
		var fault error
		if len(a) > 1 {
			fault = errors.New(a[1])
		}
		s.daemon(a).Reload(fault)
	}},
	"withdraw": {1, func(s *story, a []string) { s.Withdraw(a[0]) }},
	"config":   {1, func(s *story, a []string) { s.set(reflect.ValueOf(&s.Config), a) }},
	"step": {1, func(s *story, a []string) {
		var act simtest.Act
		s.set(reflect.ValueOf(&act), a[1:])
		s.Steps.On(a[0], act)
	}},
	"clock": {1, func(s *story, a []string) {
		at, err := time.Parse(time.RFC3339, a[0])
		s.must(err)
		s.Sim.SetOffset(time.Until(at))
	}},
	"sleep":     {1, func(s *story, a []string) { s.Sleep(s.duration(a[0])) }},
	"backdate":  {1, func(s *story, a []string) { s.ago = s.duration(a[0]) }},
	"test-time": {1, func(s *story, a []string) { s.TestTime = s.duration(a[0]) }},
	"finish":    {0, func(s *story, _ []string) { s.Finish() }},

	"start":     {0, (*story).start},
	"serve":     {0, func(s *story, a []string) { s.start(a); s.daemon(a).AwaitServing() }},
	"crash":     {0, func(s *story, a []string) { s.daemon(a).Crash() }},
	"drain":     {0, func(s *story, a []string) { s.daemon(a).Drain() }},
	"isolate":   {0, func(s *story, a []string) { s.daemon(a).Isolate() }},
	"reconnect": {0, func(s *story, a []string) { s.daemon(a).Reconnect() }},

	"switches": {1, func(s *story, a []string) {
		s.set(reflect.ValueOf(&s.switches), a)
		s.Sim.SetSwitches(s.switches)
	}},
	"faults": {1, func(s *story, a []string) {
		s.set(reflect.ValueOf(&s.faults), a)
		s.Sim.SetFaults(s.faults)
	}},
	"fail": {1, (*story).fail},
	"block": {1, func(s *story, a []string) {
		s.strike(clickupsim.Intercepted, func(r clickupsim.Request) bool { return strings.Contains(r.Body, a[0]) })
	}},
	"once": {2, func(s *story, a []string) { s.Sim.Once(s.ops(a[0])[0], clickupsim.Fault(a[1])) }},
	"heal": {0, func(s *story, _ []string) {
		s.faults = clickupsim.Faults{}
		s.Sim.SetFaults(s.faults)
	}},
	"revoke":   {0, func(s *story, _ []string) { s.Sim.Revoke(simtest.Token) }},
	"reissue":  {0, func(s *story, _ []string) { s.Sim.AddToken(s.Olga.ID, simtest.Token) }},
	"hide":     {1, func(s *story, a []string) { s.Sim.HideList(a[0], true) }},
	"unhide":   {1, func(s *story, a []string) { s.Sim.HideList(a[0], false) }},
	"statuses": {2, func(s *story, a []string) { s.Sim.SetStatuses(a[0], clickupsim.Statuses(a[1:]...)) }},

	"ticket": {0, func(s *story, a []string) {
		task := clickupsim.Task{List: s.List, Name: "Ship the API"}
		s.set(reflect.ValueOf(&task), a)
		ana, _ := s.person("ana")
		s.made = ana.Create(task)
	}},
	"card": {1, func(s *story, a []string) {
		cards := s.cards(a[0])
		if len(cards) == 0 {
			s.fatalf("docket has no comment on %s", a[0])
		}
		s.made = cards[len(cards)-1].ID
	}},
}

// deeds returns what a person can do.
func deeds(p clickupsim.Person) map[string]verb {
	says := func(blocks func(string) clickupsim.Blocks) verb {
		return verb{2, func(s *story, a []string) { s.typed(p.CommentRich(a[0], blocks(a[1]))) }}
	}
	does := func(deed func(id, what string)) verb { return verb{2, func(_ *story, a []string) { deed(a[0], a[1]) }} }
	return map[string]verb{
		"says": says(clickupsim.Typed), "quotes": says(clickupsim.Quoted), "codes": says(clickupsim.CodeBlock),
		"edits": does(p.Edit), "drags": does(p.Drag), "moves": does(p.Move), "shares": does(p.Share),
		"renames": does(p.Rename), "tags": does(p.Tag), "untags": does(p.Untag), "merges": does(p.Merge),
		"blocks": does(p.Block), "unblocks": does(p.Unblock),

		"replies":  {2, func(s *story, a []string) { s.typed(p.Reply(a[0], a[1])) }},
		"alters":   {3, func(s *story, a []string) { p.EditRich(a[0], s.blocks(a[0], a[1]).Replace(a[1], a[2])) }},
		"copies":   {2, func(s *story, a []string) { s.typed(p.CommentRich(a[1], s.blocks(a[0], ""))) }},
		"deletes":  {1, func(_ *story, a []string) { p.DeleteComment(a[0]) }},
		"archives": {1, func(_ *story, a []string) { p.Archive(a[0], true) }},
		"adds": {2, func(s *story, a []string) {
			parent, _ := s.Sim.Task(a[0])
			s.made = p.Create(clickupsim.Task{List: parent.List, Parent: parent.ID, Name: a[1]})
		}},
		"trashes": {1, func(_ *story, a []string) { p.Delete(a[0]) }},
		"erases": {1, func(s *story, a []string) {
			cards := s.cards(a[0])
			for _, c := range cards[max(0, len(cards)-s.number(arg(a, 1, "1000"))):] {
				p.DeleteComment(c.ID)
			}
		}},
		"detaches": {1, func(s *story, a []string) {
			task, _ := s.Sim.Task(a[0])
			for _, file := range task.Attachments {
				p.DeleteAttachment(task.ID, file.ID)
			}
		}},
	}
}

// person returns somebody by name, who acts as long ago as the last backdate said.
func (s *story) person(name string) (clickupsim.Person, bool) {
	p, ok := map[string]clickupsim.Person{
		"ana": s.Ana, "ben": s.Ben, "cem": s.Cem, "gus": s.Gus, "olga": s.Olga,
		"bot": s.Sim.ClickBot(),
	}[name]
	if ok && s.ago > 0 {
		p, s.ago = p.At(s.Sim.Now().Add(-s.ago)), 0
	}
	return p.Or(s.must), ok
}

func (s *story) typed(id string) { s.made, s.said = id, id }

// blocks returns the body of a comment, which must hold a text.
func (s *story) blocks(comment, text string) clickupsim.Blocks {
	c, ok := s.Sim.Comment(comment)
	if !ok || !strings.Contains(c.Text, text) {
		s.fatalf("comment %s does not say %q:\n%s", comment, text, c.Text)
	}
	return c.Blocks
}

// cards returns the comments on a ticket that have a sentinel, oldest first.
func (s *story) cards(ticket string) []clickupsim.Comment {
	return slices.DeleteFunc(s.Sim.Comments(ticket), func(c clickupsim.Comment) bool {
		return !strings.Contains(check.Unlinked(&c), "docket:v")
	})
}

// start starts a daemon. A twin has the host and process id of the first one.
func (s *story) start(a []string) {
	o := simtest.Options{Host: arg(a, 0, "alpha"), Standby: slices.Contains(a, "standby")}
	if o.Host == "twin" {
		o.Adjust = func(o *daemon.Options) { o.Process.Host, o.Process.PID = "alpha", 1 }
	}
	s.hosts[o.Host] = s.Start(o)
}

func (s *story) daemon(a []string) *simtest.Daemon {
	d := s.hosts[arg(a, 0, "alpha")]
	if d == nil {
		s.fatalf("no daemon was started on %s", arg(a, 0, "alpha"))
	}
	return d
}

func (s *story) ops(name string) []clickupsim.Op {
	ops := map[string][]clickupsim.Op{
		"update": {clickupsim.OpUpdateTask},
		"poll":   {clickupsim.OpTeamTasks}, "read": {clickupsim.OpComments}, "create": {clickupsim.OpCreateTask},
		"post": {clickupsim.OpPost}, "edit": {clickupsim.OpEdit}, "write": {clickupsim.OpPost, clickupsim.OpEdit},
	}[name]
	if ops == nil {
		s.fatalf("%q is no kind of request", name)
	}
	return ops
}

// fail makes every request of a kind fail, on one ticket or on all.
func (s *story) fail(a []string) {
	ops, ticket, fault := s.ops(a[0]), arg(a, 1, ""), clickupsim.Fault(arg(a, 2, string(clickupsim.ServerError)))
	s.strike(fault, func(r clickupsim.Request) bool {
		return slices.Contains(ops, r.Op) && (ticket == "" || r.Task == ticket)
	})
}

// strike lets the requests that match suffer a fault, until the story heals.
func (s *story) strike(fault clickupsim.Fault, match func(clickupsim.Request) bool) {
	earlier := s.faults.Choose
	s.faults.Choose = func(r clickupsim.Request) clickupsim.Fault {
		switch {
		case match(r):
			return fault
		case earlier != nil:
			return earlier(r)
		}
		return ""
	}
	s.Sim.SetFaults(s.faults)
}
