package check

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"docket/clickup/clickupsim"
)

// noteSaid keeps a message in Teams until a record shows which ticket it went to.
func (h *History) noteSaid(c clickupsim.Change, n Note) {
	c.Comment = &clickupsim.Comment{ID: n.Message, Author: n.Author, Date: c.At, Text: n.Text}
	h.said[n.Message] = c
	if n.Within > 0 {
		h.due[n.Message] = n.Within
	}
}

// chatOrder checks that a ticket records the commands of one chat in the order in which they were
// written. Graph may list a message up to settle late, and a reply in a channel later still.
func (a *audit) chatOrder() {
	latest := map[[2]string]*message{} // by ticket and chat
	for _, m := range a.messages {     // in the order of their first records
		chat, id, _ := strings.Cut(m.id, "/")
		key := [2]string{m.posted.Task.ID, chat}
		switch before := latest[key]; {
		case !m.inChat:
		case before == nil || before.posted.At.Before(m.posted.At):
			latest[key] = m
		case before.posted.At.Sub(m.posted.At) > a.Settle && !strings.Contains(id, "/"):
			a.flag(ChatOrder, a.Answer(m.id).Change.Moment, "%s was recorded after the later %s", m, before)
		}
	}
}

// chatDelays checks the messages that had nothing to wait for, if one daemon served all that time.
func (a *audit) chatDelays() {
	for id, within := range a.due {
		said, r := a.said[id], a.Answer(id)
		end := said.At.Add(within)
		late := r == nil && a.changes[len(a.changes)-1].At.After(end) || r != nil && r.Change.At.After(end)
		if late && a.servedThroughout(said.At, end) {
			a.flag(ChatOrder, said.Moment, "%s (%s) was not recorded within %s", id, said.Comment.Text, within)
		}
	}
}

// servedThroughout reports whether a daemon was serving at one time, and had not stopped by another.
func (h *History) servedThroughout(from, to time.Time) bool {
	serving := ""
	for _, c := range h.logged {
		switch {
		case c.At.After(to):
		case strings.HasPrefix(c.Detail, "info serving") && !c.At.After(from):
			serving = c.Conn
		case c.Conn == serving && stopsServing.MatchString(c.Detail):
			serving = ""
		}
	}
	return serving != ""
}

var stopsServing = regexp.MustCompile(`^crashed|^with the error|^info draining|starting over`)

// hearChat makes the messages in Teams that a record answers commands on its
// ticket, so that all rules for commands hold for them. One that no person has
// typed is docket's own, unless it is an agent's task on the bus.
func (h *History) hearChat(r *Record) {
	for _, id := range r.Answers {
		switch c, typed := h.said[id]; {
		case typed:
			c.Task = r.Change.Task
			h.hear(&message{id: id, posted: c, text: c.Comment.Text, inChat: true})
		case strings.HasPrefix(id, "teams:") && !r.byAgent() && !r.cuts():
			h.faults = append(h.faults, Violation{Approved, r.Change.Moment, fmt.Sprintf("docket answered %s, which no person has typed", id)})
		}
	}
}

var messageLink = regexp.MustCompile(`/l/message/([^/]+/\d+)`)

// fromMessage reports whether a change creates a ticket for a message in Teams.
func fromMessage(c clickupsim.Change) bool {
	return c.Kind == clickupsim.TaskCreated && messageLink.MatchString(c.Task.Description)
}

// forMessage is fromMessage, and checks that the ticket is its message's first.
func (a *audit) forMessage(c clickupsim.Change) bool {
	if !fromMessage(c) {
		return false
	}
	link := messageLink.FindString(c.Task.Description)
	for _, t := range a.tickets {
		if first := t.states[0]; first.Seq < c.Seq && first.Request > 0 && messageLink.FindString(first.Task.Description) == link {
			a.flag(FiresOnce, c.Moment, "%s and %s were both created for the message %s", t.id, c.Task.ID, link)
		}
	}
	return true
}

// byAgent reports whether the record is of a run that an agent on the bus started.
func (r *Record) byAgent() bool {
	return r.Run != nil && strings.HasPrefix(r.Run.Event.By.ID, "agent:")
}
