package worker

import (
	"context"
	"errors"
	"strings"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/daemon/internal/catalog"
	"docket/daemon/internal/history"
	"docket/internal/text"
	"docket/playbooks/host"
	"docket/playbooks/run"
	"docket/statebus"
	"docket/statebus/card"
	"docket/statebus/command"
)

// onComments deals with the comments that people have left, in order.
func (w *Worker) onComments(ctx context.Context) error {
	ledger := w.history.Ledger
	for _, m := range ledger.Inbox() {
		if !ledger.Answered(m.ID) {
			switch err := w.hear(ctx, m); {
			case errors.Is(err, host.ErrBusy):
				continue // it waits until a run has finished
			case err != nil:
				return err
			}
		}
		ledger.Hear(m)
	}
	return nil
}

func (w *Worker) hear(ctx context.Context, m statebus.Message) (err error) {
	env := w.env
	typed, isCommand := w.parse(m)
	if !isCommand {
		if taken, err := w.onPlain(ctx, m); taken || err != nil {
			return err
		}
	}
	if isCommand && env.Latest().Ignores(typed) {
		return nil
	}
	if !isCommand && (m.Reply || m.Date.Before(w.horizon())) {
		return nil
	}
	var asOf time.Time
	if isCommand {
		asOf = m.Date // what was changed before a command is part of it
		ctx = clickup.WithClass(ctx, clickup.Answer)
	}
	if err := w.ticket.know(ctx, asOf); err != nil {
		return err
	}
	switch {
	case m.Date.Before(catalog.Watched(env.Home.Settings(), env.Scope.Of(w.ticket.Task))) && !w.isHome():
		return nil
	case m.Date.Before(w.ticket.Created):
		return nil // it came along when another ticket was duplicated
	case !isCommand:
		return w.onComment(ctx, m)
	}
	if err := w.prepare(ctx); err != nil {
		return err
	}

	c := host.Command{Command: typed, ID: m.ID, At: m.Date}
	if m.Playbook != "" {
		c.By = env.People.Playbook(m.Playbook)
	} else if c.By, err = w.author(ctx, m); err != nil {
		return err
	}
	if _, err := w.answer(ctx, c, m.Chain, m.Reply); err != nil {
		return err
	}
	if w.history.Ledger.Answered(m.ID) {
		env.Monitor.Answered(env.now().Sub(m.Date))
	}
	return nil
}

// author returns who has written a message, and through which agent.
func (w *Worker) author(ctx context.Context, m statebus.Message) (run.Person, error) {
	by, err := w.env.People.Author(ctx, m.Author, m.Date)
	by.Via = m.Agent
	return by, err
}

// parse returns the command in a message. With no prefix, only a known word is one.
func (w *Worker) parse(m statebus.Message) (run.Command, bool) {
	prefixes := w.env.Config.CommandPrefixes
	if m.Playbook != "" {
		prefixes = []string{"!", "/", ""}
	}
	c, ok := command.Parse(m.Body, prefixes)
	if ok && c.Prefix == "" && m.Playbook == "" {
		playbooks, _ := w.env.Catalog.Offered()
		ok = host.Bare(playbooks, c)
	}
	return c, ok
}

// Answer is what docket has said to a command.
type Answer struct {
	Text    clickup.Body // nil if a run's record is the answer
	Refused bool
}

// answer acts on a command, or says why not. Either way one record names it, so
// it acts at most once, and a crash before that record leaves it to be heard again.
func (w *Worker) answer(ctx context.Context, c host.Command, chain run.Chain, inThread bool) (Answer, error) {
	if err := w.recallAnswer(ctx, c.ID, c.At); err != nil {
		return Answer{}, err
	}
	if w.history.Ledger.Answered(c.ID) || w.host.Run(w.host.RunID(c.ID)) != nil {
		return Answer{}, nil
	}
	if err := w.recallRuns(ctx, c); err != nil {
		return Answer{}, err
	}
	if err := w.recallQuestions(ctx, c); err != nil {
		return Answer{}, err
	}
	w.chain = chain
	quote, inChat := w.quote(c), c.Chat != (run.Origin{})
	occasion := statebus.Occasion{Answers: []string{c.ID}, By: c.By, Word: c.Word}
	w.history.Cause = &history.Cause{Occasion: occasion, InThread: inThread}
	if inChat && c.Plain.Text == "" { // Or else its copy stands above.
		w.history.Cause.Said = clickup.Body{quote}
	}

	// A reply is heard by a sweep and a chat has its own cursor, so only their age counts.
	passed := c.At.Before(w.horizon())
	late := w.env.now().Sub(c.At) > w.env.Config.CommandMaxAge || passed && !inThread && !inChat
	suspect := !c.At.After(w.history.Suspect()) || !c.At.After(w.history.Lost())
	date := c.At.In(w.env.Config.Timezone).Format("Mon 2 Jan 15:04 MST")
	var body clickup.Body
	var err error
	switch {
	case late && passed && suspect:
		return Answer{}, nil // that record was most likely its answer
	case late:
		err = run.Refusef("%s from %s is too late, so docket has not run it. Type it again if it still applies.",
			c.Typed(), date)
	case suspect:
		err = run.Refusef("A record after %s from %s is deleted or does not verify, so docket cannot tell "+
			"whether it has run, and has not run it now. Check, and type it again if it still applies.", c.Typed(), date)
	default:
		body, err = w.dispatch(ctx, c)
	}

	refusal, refused := errors.AsType[run.Refusal](err)
	switch {
	case errors.Is(err, host.ErrCapped):
		return Answer{Refused: true}, w.notices.capped(ctx, []string{c.ID})
	case refused:
		body = clickup.Text(w.env.Redact(string(refusal))) // It may repeat what was typed.
	case err != nil || body == nil:
		return Answer{}, err
	}
	// The first line quotes the command, since the answer may be several comments further down.
	record := statebus.Record{Answers: []string{c.ID}, Done: !refused}
	draft := statebus.Draft{Text: append(clickup.Body{quote}, body...), Record: record}
	if refused && w.confides(c) { // The reason may repeat the words.
		draft.Text = append(clickup.Body{quote}, clickup.Text("That did not count. docket says why in the chat.")...)
	}
	return Answer{body, refused}, w.notices.post(ctx, draft)
}

func (w *Worker) dispatch(ctx context.Context, c host.Command) (clickup.Body, error) {
	w.log.Info("command", zap.String("word", c.Word), zap.String("by", c.By.ID))
	if w.isHome() {
		return w.env.onHome(ctx, c)
	}
	c.Lists = w.env.Scope.Lists(w.ticket.Task)
	answer, err := w.host.Handle(ctx, c)
	return render(answer, w.env.Home.Bus.Limit()), err
}

// quote returns the line that says who has typed what.
func (w *Worker) quote(c host.Command) clickup.Line {
	spans := []clickup.Span{{Text: "↩ " + c.By.String()}}
	if c.Chat != (run.Origin{}) {
		chat := clickup.Span{Text: "Teams (" + c.Chat.Name + ")", Link: c.Chat.URL}
		spans = append(spans, clickup.Span{Text: " in "}, chat)
	}
	if c.Plain.Text != "" {
		return clickup.Line{Spans: spans}
	}
	line, _, _ := strings.Cut(c.Line, "\n")
	if w.confides(c) {
		line = c.Prefix + c.Word + " …"
	}
	typed := clickup.Span{Text: text.Head(w.env.Redact(line), host.QuotedLength), Code: true}
	return clickup.Line{Spans: append(spans, clickup.Span{Text: ": "}, typed)}
}

// render returns an answer as a comment of at most limit characters.
func render(answer host.Answer, limit int) (body clickup.Body) {
	for _, line := range answer {
		var spans []clickup.Span
		switch {
		case line.Card != nil:
			body = append(body, clickup.Text(card.Headline(*line.Card))...)
			continue
		case line.Block != "":
			const around = 1200 // for the answer's other lines and its record
			for _, l := range clickup.Text(text.UTF16.Tail(line.Block, limit-around)) {
				body = append(body, clickup.Line{Kind: clickup.CodeBlock, Spans: l.Spans})
			}
			continue
		case line.Link.URL != "":
			size := clickup.Span{Text: " · " + text.Size(line.Link.Size)}
			body = append(body, clickup.Line{Spans: []clickup.Span{{Text: line.Text}, {Text: line.Link.Name, Link: line.Link.URL}, size}})
			continue
		case !line.Item:
			body = append(body, clickup.Text(line.Text)...)
			continue
		case line.Code != "":
			spans, line.Text = []clickup.Span{{Text: line.Code, Code: true}}, "  "+line.Text
		}
		if strings.TrimSpace(line.Text) != "" {
			spans = append(spans, clickup.Span{Text: line.Text})
		}
		body = append(body, clickup.Line{Kind: clickup.Bullet, Spans: spans})
	}
	return body
}
