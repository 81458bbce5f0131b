package worker

import (
	"context"
	"slices"
	"time"

	"docket/clickup"
	"docket/playbooks/host"
	"docket/playbooks/run"
	"docket/statebus"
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

// ChatCommand is a command from a chat that is meant for a ticket.
type ChatCommand struct {
	Command host.Command
	Chain   run.Chain    // what has led to it, if an agent has said it
	Words   clickup.Body // the whole message
	Answer  Answer       // set by the worker
}

func (w *Worker) onChatCommands(ctx context.Context) error {
	ctx = clickup.WithClass(ctx, clickup.Answer)
	for _, m := range w.todo.ChatCommands {
		if err := w.ticket.know(ctx, m.Command.At); err != nil {
			return err
		}
		if err := w.prepare(ctx); err != nil {
			return err
		}
		if m.Command.Plain.Text != "" {
			if err := w.onRemark(ctx, m); err != nil {
				return err
			}
			continue
		}
		if !w.history.Ledger.Answered(m.Command.ID) { // or else the answer of an earlier try stands
			var err error
			if m.Answer, err = w.answer(ctx, m.Command, m.Chain, false); err != nil {
				return err
			}
		}
		if err := w.copyCause(ctx, m); err != nil {
			return err
		}
		if m.Answer.Text == nil && w.host.Run(w.host.RunID(m.Command.ID)) == nil {
			m.Answer.Text = w.outcome(m.Command.ID)
		}
	}
	return nil
}

// confides reports whether a command from a chat may bring a confidential run an answer or a
// reviewer's words. Those are a step's output, which the ticket must not show.
func (w *Worker) confides(c host.Command) bool {
	word, _ := host.LookUp(c.Word)
	confidential := func(r *host.Run) bool { return r.Confidential }
	return c.Chat != (run.Origin{}) && word.Value && slices.ContainsFunc(w.host.Runs(), confidential)
}

// outcome says where the run that a command has steered stands now.
func (w *Worker) outcome(id string) clickup.Body {
	for _, r := range w.host.Runs() {
		if s, _ := w.history.Ledger.Run(r.ID); slices.Contains(s.Answers, id) {
			if r.NoCard {
				return nil
			}
			return clickup.Text(card.Headline(r.Run))
		}
	}
	return clickup.Text("The answer is on the ticket.")
}

// copyCause gives a ticket the message that has started a conversation on it. A ticket that
// was created for the message has it in its description.
func (w *Worker) copyCause(ctx context.Context, m *ChatCommand) error {
	const skew = 2 * time.Second // between the chat's clock and ClickUp's
	c := m.Command
	r, older := w.host.Run(w.host.RunID(c.ID)), w.ticket.Created.Before(c.At.Add(-skew))
	if r == nil || !slices.ContainsFunc(c.Offers, func(o host.Offer) bool {
		return (o.Trigger.Bare || o.Trigger.NoCard) && (o.Trigger.List == "" || older)
	}) {
		return nil
	}
	return w.history.Ledger.Copy(ctx, statebus.Copy{ID: c.ID, By: c.By, At: c.At}, c.Chat, m.Words, r.Confidential)
}
