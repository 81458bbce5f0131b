package simtest_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon/internal/simtest/check"
)

// staples are in every schedule, so that runs start and get on.
var staples = []action{
	{12, func(s *schedule) { s.say(s.releaser(), s.ticket(), pick(s, s.commands...)) }},
	{25, (*schedule).respond},
	{12, (*schedule).rerun},
	{15, (*schedule).restartIfDown},
}

var peopleActions = []action{
	{3, func(s *schedule) { s.say(s.anyone(), s.ticket(), pick(s, s.commands...)) }},
	{2, func(s *schedule) {
		s.say(s.anyone(), s.ticket(), pick(s, "!relase api", "!release db", "!release", "!help", "!status", "!approve 7", "!run nothing"))
	}},
	{5, func(s *schedule) {
		s.say(s.anyone(), s.busyTicket(), pick(s, "!approve", "!approve", "!Approve.", "!reject no", "!revise it", "!cancel", "!retry", "!skip", "!pause", "!resume"))
	}},
	{1, func(s *schedule) {
		who, ticket := s.releaser(), s.busyTicket()
		for range 3 {
			who.Comment(ticket, pick(s, "!approve", "!approve", "!retry", "!release api"))
		}
	}},
	{2, func(s *schedule) {
		s.releaser().CommentRich(s.busyTicket(), pick(s,
			clickupsim.Typed("I would !approve this"), clickupsim.Quoted("!approve"), clickupsim.CodeBlock("!cancel"), clickupsim.Styled("code", "!approve")))
	}},
	{1, func(s *schedule) {
		who, ticket := s.anyone(), s.busyTicket()
		for i := range 30 {
			who.Comment(ticket, fmt.Sprint("Thought ", i))
		}
	}},
	{1, (*schedule).bury},
	{1, func(s *schedule) { s.releaser().Edit(s.theirs().ID, pick(s, "!release web", "!approve", "never mind")) }},
	{1, func(s *schedule) { s.releaser().DeleteComment(s.theirs().ID) }},
	{5, func(s *schedule) { s.anyone().Drag(s.ticket(), "ready") }},
	{4, func(s *schedule) { s.anyone().Drag(s.ticket(), pick(s, "to do", "doing", "shipped", "closed")) }},
	{1, func(s *schedule) {
		task := clickupsim.Task{List: pick(s, s.List, s.Other), Name: fmt.Sprint("New ", len(s.tickets)), Status: pick(s, "to do", "ready")}
		s.tickets = append(s.tickets, s.releaser().Create(task))
	}},
	{2, func(s *schedule) { s.anyone().Rename(s.busyTicket(), fmt.Sprint("Renamed ", s.IntN(1000))) }},
	{1, func(s *schedule) { pick(s, s.releaser().Tag, s.releaser().Untag)(s.ticket(), "urgent") }},
	{1, func(s *schedule) { s.anyone().Move(s.ticket(), pick(s, s.List, s.Other, s.Outside)) }},
	{1, func(s *schedule) { s.anyone().Comment(s.Home(), pick(s, "!pause", "!resume", "!resume", "!status")) }},
}

// meddling is what people do to docket's own comments, and to whole tickets.
var meddling = []action{
	{2, func(s *schedule) { s.anyone().DeleteComment(s.dockets().ID) }},
	{1, func(s *schedule) {
		c := s.dockets()
		s.anyone().EditRich(c.ID, c.Blocks.Replace(pick(s, "«", "docket:v1:", "run"), pick(s, "«not ", "docket:v1:x", "")))
	}},
	{1, func(s *schedule) { s.anyone().Edit(s.dockets().ID, pick(s, "Tidied up.", "!approve")) }},
	{1, func(s *schedule) {
		if c := s.dockets(); c.ID != "" {
			s.anyone().CommentRich(pick(s, c.Task, s.ticket()), c.Blocks)
		}
	}},
	{1, func(s *schedule) { s.releaser().Untag(s.Home(), "docket-home") }},
	{1, func(s *schedule) {
		task, _ := s.Sim.Task(s.busyTicket())
		s.anyone().DeleteAttachment(task.ID, pick(s, task.Attachments...).ID)
	}},
	{1, func(s *schedule) {
		if s.chance(2) {
			s.anyone().Delete(s.ticket())
		} else if id := s.anyone().Duplicate(s.ticket()); id != "" {
			s.tickets = append(s.tickets, id)
		}
	}},
}

// respond does what some run is waiting for, or what its card advises.
func (s *schedule) respond() {
	s.respondTo(pick(s, slices.DeleteFunc(s.Runs(""), func(r *check.Record) bool {
		return !slices.Contains([]string{"waiting", "escalated", "failed", "paused"}, r.Run.State)
	})...))
}

func (s *schedule) respondTo(r *check.Record) {
	if r == nil {
		return
	}
	word, advice := "", r.Advice()
	if advice != nil { // the first is the likeliest
		word = strings.TrimPrefix(pick(s, advice[0], pick(s, advice...)), "!")
	}
	for _, step := range r.Run.Steps {
		switch {
		case step.Wait == nil || word != "":
		case step.Wait.For == "approval" && strings.Contains(r.Text, "!revise") && s.chance(2):
			word = "revise shorter, please"
		case step.Wait.For == "approval":
			word = "approve"
		case step.Wait.For == "answer" && strings.Contains(r.Text, "Reply with") && !s.chance(4):
			s.say(pick(s, s.releaser(), s.anyone()), r.Ticket(), pick(s, "the login", "ask @Ben, or [Ana](#user_mention#"+s.Ana.ID+")"))
		case step.Wait.For == "answer":
			word = "answer " + pick(s, "small", "large")
		case step.Wait.For == "ticket":
			s.anyone().Drag(r.Ticket(), "doing")
		case step.Wait.For == "closed":
			s.anyone().Drag(pick(s, step.Wait.Tickets...), "closed")
		}
	}
	if word == "" {
		return
	}
	if s.chance(2) && !strings.Contains(word, " ") {
		word += fmt.Sprint(" ", r.Run.Number)
	}
	if who := pick(s, s.releaser(), s.releaser(), s.anyone()); s.chance(4) {
		who.Reply(r.Change.Comment.ID, "!"+word)
	} else {
		who.Comment(r.Ticket(), "!"+word)
	}
}

// rerun asks for a new run after one that has stopped, mostly from where it did. If none
// has, it stops one that is past its first step.
func (s *schedule) rerun() {
	r := pick(s, slices.DeleteFunc(s.Runs(""), func(r *check.Record) bool {
		return !r.Run.Ended() && r.Run.State != "escalated"
	})...)
	if r == nil {
		r = pick(s, slices.DeleteFunc(s.Runs(""), func(r *check.Record) bool {
			return len(r.Run.Steps) == 0 || r.Run.Steps[0].Status != "succeeded"
		})...)
		if r == nil {
			return
		}
		s.releaser().Comment(r.Ticket(), fmt.Sprint("!cancel ", r.Run.Number))
	}
	text := "!rerun" + pick(s, "", " "+r.Run.Playbook.Name, fmt.Sprint(" ", r.Run.Number))
	if s.chance(2) || r.Run.State == "succeeded" {
		text += " --from " + pick(s, r.Run.Steps...).Path
	}
	text += pick(s, "", "", "", "", "", " service=web", " --dry-run")
	s.say(pick(s, s.releaser(), s.releaser(), s.anyone()), r.Ticket(), text)
}

// bury makes a ticket long enough for a bookmark, which a successor may then have to go by.
func (s *schedule) bury() {
	who, ticket := s.releaser(), s.busyTicket()
	s.Remark("%s gets a long discussion", ticket)
	for n := len(s.Sim.Comments(ticket)); n < 110; n++ {
		who.Comment(ticket, fmt.Sprint("Thought ", n))
	}
	s.Sleep(s.upTo(3 * time.Minute))
	if s.chance(2) {
		s.crash()
	}
}

// say types a comment, or now and then a reply in some thread.
func (s *schedule) say(who clickupsim.Person, ticket, text string) {
	if thread := pick(s, s.Sim.Comments(ticket)...); thread.ID != "" && s.chance(8) {
		who.Reply(thread.ID, text)
	} else {
		who.Comment(ticket, text)
	}
}

// People try things on what may have been deleted, and shrug.
func shrug(error) {}

func (s *schedule) releaser() clickupsim.Person { return pick(s, s.Ana, s.Ben).Or(shrug) }

func (s *schedule) anyone() clickupsim.Person {
	return pick(s, s.Ana, s.Ben, s.Cem, s.Olga, s.Olga, s.Gus, s.Sim.ClickBot()).Or(shrug)
}

func (s *schedule) ticket() string { return pick(s, s.tickets...) }

// busyTicket returns a ticket that has had a run, if there is one.
func (s *schedule) busyTicket() string {
	if r := pick(s, s.Runs("")...); r != nil {
		return r.Ticket()
	}
	return s.ticket()
}

// dockets returns one of the last comments with a record, and theirs one without.
func (s *schedule) dockets() clickupsim.Comment { return s.recent(true) }
func (s *schedule) theirs() clickupsim.Comment  { return s.recent(false) }

func (s *schedule) recent(withRecord bool) clickupsim.Comment {
	all := slices.DeleteFunc(slices.Clone(s.Sim.Comments(s.busyTicket())), func(c clickupsim.Comment) bool {
		return strings.Contains(check.Unlinked(&c), "docket:v1:") != withRecord
	})
	return pick(s, all[max(0, len(all)-3):]...)
}
