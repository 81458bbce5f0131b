package worker

import (
	"context"
	"slices"
	"strings"

	"docket/clickup"
	"docket/playbooks/host"
	"docket/statebus"
	"docket/statebus/command"
)

// onPlain gives a comment that is no command to the run that awaits it as an answer, and
// reports whether there is one. Such a comment fires no trigger.
func (w *Worker) onPlain(ctx context.Context, m statebus.Message) (taken bool, err error) {
	asks := func(r *host.Run) bool {
		q := r.Question()
		return q != nil && q.Plain && m.Date.After(q.Asked)
	}
	if m.Edited || m.Playbook != "" || !slices.ContainsFunc(w.host.Runs(), asks) {
		return false, nil
	}
	ctx = clickup.WithClass(ctx, clickup.Answer)
	if err := w.ticket.know(ctx, m.Date); err != nil {
		return false, err
	}
	if err := w.prepare(ctx); err != nil {
		return false, err
	}
	text := strings.TrimSpace(m.Body.Words())
	c := host.Command{Command: command.AsAnswer(text, w.env.prefix()), ID: m.ID, At: m.Date}
	c.Plain = host.Plain{Text: text, Run: m.Under}
	if c.By, err = w.author(ctx, m); err != nil || !w.host.Awaits(c) {
		return false, err
	}
	_, err = w.answer(ctx, c, m.Chain, m.Reply)
	return true, err
}

// onRemark copies what somebody has written in a run's thread in a chat, and then gives it to
// the run that awaits it as an answer, if one does. The chat hears only of a refusal.
func (w *Worker) onRemark(ctx context.Context, m *ChatCommand) (err error) {
	c, ledger := m.Command, w.history.Ledger
	about, awaited := w.host.Run(c.Plain.Run), w.host.Awaits(c)
	if awaited || about == nil || about.Event.Chat.Name == c.Chat.Name {
		secret := func(r *host.Run) bool { return r.Confidential && (about == nil || r == about) }
		said := statebus.Copy{ID: c.ID, By: c.By, At: c.At}
		err = ledger.Copy(ctx, said, c.Chat, m.Words, slices.ContainsFunc(w.host.Runs(), secret))
	}
	if err == nil && awaited && !ledger.Answered(c.ID) {
		m.Answer, err = w.answer(ctx, c, m.Chain, false)
	}
	return err
}
