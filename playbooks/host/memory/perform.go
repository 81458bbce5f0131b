package memory

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"docket/playbooks/internal/effects"
	"docket/playbooks/run"
)

// Post is something that a step has done to a ticket or said in a chat, in words.
type Post struct {
	Step    string `json:"step"`
	Ticket  string `json:"ticket"`
	Chat    string `json:"chat,omitempty"`    // where Comment was posted, if not on Ticket
	Change  string `json:"change,omitempty"`  // such as "status: shipped"
	Comment string `json:"comment,omitempty"` // Markdown
}

// Simulates reports whether an effect is one for [Board.Perform].
func Simulates(e run.Effect) bool {
	by := effects.Of(&e).By
	return by == effects.Tickets || by == effects.Chats
}

// Do implements [run.Performer], for tickets and for chats.
func (b *Board) Do(_ context.Context, e run.Effect) run.Result { return b.Perform(e) }

// Probe implements [run.Performer]. An effect in memory is never cut short, so one
// without a result has not happened.
func (b *Board) Probe(_ context.Context, e run.Effect) run.Result {
	return run.Result{Key: e.Key, Outcome: run.NotDone}
}

// Perform carries out an effect on the simulated tickets or chats. Nobody else
// writes in those, and no other run is open.
func (b *Board) Perform(e run.Effect) run.Result {
	var output any
	switch op := e.Ticket; {
	case e.Chat != nil:
		output = b.chat(e)
	case op.Runs != "":
		output = []run.Standing{}
	case op.Find != nil:
		output = b.find(*op.Find)
	case op.Get:
		output = *b.ticket(op.ID)
	default:
		t, change := b.edit(op)
		receipt := map[string]string{"id": t.ID, "url": t.URL}
		if op.Status+op.Close != "" {
			receipt["status"] = t.Status
		}
		if output = receipt; b.posted != nil {
			b.posted(Post{Step: e.Step, Ticket: t.ID, Change: change, Comment: op.Comment})
		}
	}
	data, _ := json.Marshal(output) // plain data always encodes
	return run.Result{Key: e.Key, Outcome: run.Done, Output: data}
}

func (b *Board) chat(e run.Effect) any {
	if e.Chat.Read != nil {
		return run.Reading{Messages: []run.ChatMessage{}, Unreachable: []string{}}
	}
	p := Post{Step: e.Step, Ticket: b.Own().ID, Chat: cmp.Or(e.Chat.To, "the thread"), Comment: e.Chat.Text}
	if len(e.Chat.Mention) > 0 {
		p.Change = "@" + strings.Join(e.Chat.Mention, ", @") + "\n"
	}
	if b.posted != nil {
		b.posted(p)
	}
	return run.Posted{ID: e.Key, URL: "https://chat.example/" + e.Key}
}

// edit returns the ticket that an operation acts on, and what it changed there.
func (b *Board) edit(op *run.TicketOp) (_ *run.Ticket, change string) {
	if n := op.Create; n != nil {
		return b.apply(Ticket{
			ID: b.freeID(), Title: n.Title, Description: n.Description, Status: n.Status,
			List: List{ID: n.List}, Parent: n.Parent, Tags: n.Tags, Assignees: n.Assign,
		}), "created: " + n.Title
	}
	t := b.apply(Ticket{ID: op.ID, Status: op.Status, StatusType: op.Close, List: List{ID: op.Move}})
	switch {
	case op.Status+op.Close != "":
		change = "status: " + t.Status
	case op.Move != "":
		change = "list: " + t.List.Name
	case op.Tag != nil:
		t.Tags, change = with(t.Tags, op.Tag...), "tagged: "+strings.Join(op.Tag, ", ")
	case op.Untag != nil:
		t.Tags = slices.DeleteFunc(slices.Clone(t.Tags), func(tag string) bool { return Among(tag, op.Untag...) })
		change = "untagged: " + strings.Join(op.Untag, ", ")
	case op.Assign != nil:
		b.assign(t, op.Assign)
		change = "assigned: " + strings.Join(op.Assign, ", ")
	case op.Field != nil:
		setFields(t, op.Field)
		var fields []string
		for _, name := range slices.Sorted(maps.Keys(op.Field)) {
			fields = append(fields, name+": "+string(op.Field[name]))
		}
		change = strings.Join(fields, ", ")
	case op.Attach != nil:
		change = fmt.Sprintf("attached: %s (%d bytes)", op.Attach.Name, len(op.Attach.Content))
	case op.Command != "":
		change = "command: " + op.Command
	}
	return t, change
}

func (b *Board) find(s run.Search) []run.Ticket {
	if len(s.Lists) == 0 && s.Assignee == "" {
		s.Lists = []string{b.Own().List.ID}
	}
	found := slices.DeleteFunc(b.Tickets(), func(t run.Ticket) bool {
		listed := len(s.Lists) == 0 || Among(t.List.ID, s.Lists...) || Among(t.List.Name, s.Lists...)
		tagged := len(s.Tags) == 0 || slices.ContainsFunc(t.Tags, func(tag string) bool { return Among(tag, s.Tags...) })
		standing := Among(t.Status, s.Statuses...) || len(s.Statuses) == 0 && (s.Closed || !t.Closed)
		assigned := s.Assignee == "" || slices.ContainsFunc(t.Assignees, func(p run.Person) bool { return p.In([]string{s.Assignee}) })
		return !listed || !tagged || !standing || !assigned
	})
	if s.Limit > 0 && len(found) > s.Limit {
		return found[:s.Limit]
	}
	return found
}
