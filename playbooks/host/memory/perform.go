package memory

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"docket/playbooks/internal/effects"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/tickets"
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
	if e.Chat != nil {
		return run.Result{Key: e.Key, Outcome: run.Done, Output: eval.Encode(b.chat(e))}
	}
	if b.keepsClosed(e) {
		t := b.ticket(e.Ticket.ID)
		output := eval.Encode(map[string]string{"id": t.ID, "url": t.URL, "status": t.Status, "note": run.KeptClosed})
		return run.Result{Key: e.Key, Outcome: run.Done, Output: output, Closure: run.Closure{Ticket: t.ID, Kept: true}}
	}
	applied, err := b.operate(e.Ticket, e.FileLimit)
	if err != nil {
		return run.Result{Key: e.Key, Outcome: run.Errored, Error: err.Error()}
	}
	result := run.Result{Key: e.Key, Outcome: run.Done, Output: eval.Encode(applied.Output), Yield: applied.Files}
	if t := applied.Changed; t != nil {
		if e.Ticket.Status+e.Ticket.Close != "" {
			delete(b.closed, t.ID)
			result.Closure = run.Closure{Ticket: t.ID, Closed: t.Closed}
		}
		t.Updated = b.now
		if e.Watched {
			result.Ticket = new(*t)
		}
		b.post(Post{Step: e.Step, Ticket: t.ID, Change: applied.Change, Comment: e.Ticket.Comment})
	}
	return result
}

// keepsClosed reports whether an effect would reopen a ticket against the person who closed it.
func (b *Board) keepsClosed(e run.Effect) bool {
	op := e.Ticket
	if op == nil || op.Status+op.Close == "" || cmp.Or(op.Close, TypeOf(op.Status)) == "closed" {
		return false
	}
	t := b.ticket(op.ID)
	expected := slices.ContainsFunc(e.Reopening.Tickets, func(name string) bool { return path.Base(name) == t.ID })
	return b.closed[t.ID] && !expected && !Among(op.Status, t.Status)
}

func (b *Board) operate(op *run.TicketOp, fileLimit int64) (tickets.Applied, error) {
	add := func() *run.Ticket { return b.ticket(b.freeID()) }
	return tickets.Apply(tickets.Board{
		Ticket: b.ticket, Add: add, All: b.Tickets, People: b.people.expand, Extras: b.extrasOf, FileLimit: fileLimit,
	}, op)
}

func (b *Board) post(p Post) {
	if b.posted != nil {
		b.posted(p)
	}
}

func (b *Board) chat(e run.Effect) any {
	if e.Chat.Read != nil {
		return run.Reading{Messages: []run.ChatMessage{}, Unreachable: []string{}}
	}
	p := Post{Step: e.Step, Ticket: b.Own().ID, Chat: cmp.Or(e.Chat.To, "the thread"), Comment: e.Chat.Text}
	if len(e.Chat.Mention) > 0 {
		p.Change = "@" + strings.Join(e.Chat.Mention, ", @") + "\n"
	}
	b.post(p)
	return run.Posted{ID: e.Key, URL: "https://chat.example/" + e.Key}
}
