package worker

import (
	"context"
	"slices"
	"time"

	"docket/clickup"
	"docket/daemon/internal/catalog"
	"docket/playbooks/host"
	"docket/playbooks/run"
	"docket/statebus/card"
)

// Chats is Microsoft Teams as workers need it. None of its methods blocks.
type Chats interface {
	// Show is given each recorded state of a run that a chat may show.
	Show(ticket string, r run.Run)
	// Reply returns the reply that a wait is for. If there is none yet, the ticket
	// is woken when there is.
	Reply(ticket string, w run.Wait) (run.Replied, bool)
	// Behind reports whether a chat where a wait can be answered has not been heard
	// up to its deadline. If so, the ticket is woken when it has.
	Behind(ticket string, r run.Run, w run.Wait) bool
	// Performer returns the performer of a run's chat steps.
	Performer(ticket string, r run.Run) run.Performer
}

// Remark is a command that was said in a chat, and is meant for a ticket.
type Remark struct {
	ID      string // records name it by this, as they do a comment
	Command run.Command
	By      run.Person
	At      time.Time
	Origin  run.Origin

	Triggers []catalog.Trigger // the chat triggers that have its word
	Seen     []time.Time       // the questions that the chat had shown by then, by when they were asked

	Answer Answer // set by the worker
}

// Event returns the remark as the cause of a run.
func (m *Remark) Event(kind run.EventType) run.Event {
	return run.Event{Type: kind, At: m.At, By: m.By, Text: m.Command.Line, Note: m.Command.Note, Chat: m.Origin}
}

func (m *Remark) command() host.Command {
	c := host.Command{Command: m.Command, ID: m.ID, By: m.By, At: m.At, Chat: m.Origin, Seen: m.Seen}
	for _, t := range m.Triggers {
		c.Offers = append(c.Offers, t.Offer())
	}
	return c
}

func (w *Worker) onRemarks(ctx context.Context) error {
	ctx = clickup.WithClass(ctx, clickup.Answer)
	for _, m := range w.todo.Remarks {
		if err := w.ticket.know(ctx, m.At); err != nil {
			return err
		}
		if err := w.prepare(ctx); err != nil {
			return err
		}
		if !w.history.Ledger.Answered(m.ID) { // or else the answer of an earlier try stands
			var err error
			if m.Answer, err = w.answer(ctx, m.command(), false); err != nil {
				return err
			}
		}
		if m.Answer.Text == nil && w.host.Run(w.host.RunID(m.ID)) == nil {
			m.Answer.Text = w.outcome(m.ID)
		}
	}
	return nil
}

// outcome says where the run that a command has steered stands now.
func (w *Worker) outcome(id string) clickup.Body {
	for _, r := range w.host.Runs() {
		if s, _ := w.history.Ledger.Run(r.ID); slices.Contains(s.Answers, id) {
			return clickup.Text(card.Headline(r.Run))
		}
	}
	return clickup.Text("The answer is on the ticket.")
}
