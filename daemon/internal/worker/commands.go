package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/daemon/internal/catalog"
	"docket/daemon/internal/watch"
	"docket/internal/text"
	"docket/playbooks"
	"docket/playbooks/run"
	"docket/playbooks/strict"
	"docket/statebus"
	"docket/statebus/command"
)

// request is a command that needs an answer.
type request struct {
	run.Command
	message statebus.Message
	by      run.Person
	remark  *Remark // set if it was said in a chat
	shown   string  // the command, as an answer quotes it
}

func (r request) occasion() statebus.Occasion {
	o := statebus.Occasion{Answers: []string{r.message.ID}}
	if r.remark != nil {
		o.Said = clickup.Body{r.quote()}
	}
	return o
}

// quote returns the line that says who has typed what.
func (r request) quote() clickup.Line {
	spans := []clickup.Span{{Text: "↩ " + r.by.String()}}
	if m := r.remark; m != nil {
		spans = append(spans, clickup.Span{Text: " in "}, clickup.Span{Text: "Teams (" + m.Origin.Name + ")", Link: m.Origin.URL})
	}
	return clickup.Line{Spans: append(spans, clickup.Span{Text: ": "}, clickup.Span{Text: r.shown, Code: true})}
}

// typed returns the control word as its author typed it.
func (r request) typed() string { return r.Prefix + text.Head(r.Word, 40) }

// hear deals with the comments that people have left, in order.
func (w *worker) hear(ctx context.Context) error {
	for _, m := range w.ledger.Inbox() {
		if w.ledger.Answered(m.ID) {
			w.ledger.Hear(m)
			continue
		}
		heard, err := w.hearOne(ctx, m)
		if err != nil {
			return err
		}
		if heard {
			w.ledger.Hear(m)
		}
	}
	return nil
}

func (w *worker) hearOne(ctx context.Context, m statebus.Message) (heard bool, err error) {
	cmd, isCommand := w.parse(m)
	if !isCommand && (m.Reply || m.Date.Before(w.Home.Horizon(w.Home.Entry(w.id)))) {
		return true, nil
	}
	asOf := time.Time{}
	if isCommand {
		asOf = m.Date // what was changed before a command is part of it
		ctx = clickup.WithClass(ctx, clickup.Answer)
	}
	if err := w.know(ctx, asOf); err != nil {
		return false, err
	}
	switch {
	case m.Date.Before(catalog.Watched(w.Home.Settings(), w.Scope.Of(w.task))) && !w.isHome():
		return true, nil
	case m.Date.Before(w.task.Created):
		return true, nil // it came along when another ticket was duplicated
	case !isCommand:
		return w.onComment(ctx, m)
	}
	if err := w.load(ctx); err != nil {
		return false, err
	}
	if err := w.mend(ctx); err != nil {
		return false, err
	}
	r := request{Command: cmd, message: m}
	if m.Playbook != "" {
		r.by = w.People.Playbook(m.Playbook)
	} else if r.by, err = w.People.Author(ctx, m.Author, m.Date); err != nil {
		return false, err
	}
	if err = w.answer(ctx, r); err == nil && w.ledger.Answered(m.ID) {
		w.Monitor.Answered(w.now().Sub(m.Date))
	}
	return true, err
}

// parse returns the command in a message. With no prefix, only a known word is one.
func (w *worker) parse(m statebus.Message) (run.Command, bool) {
	prefixes := w.Config.CommandPrefixes
	if m.Playbook != "" {
		prefixes = []string{"!", "/", ""}
	}
	cmd, ok := command.Parse(m.Body, prefixes)
	if ok && cmd.Prefix == "" && m.Playbook == "" {
		ok = slices.Contains(words(w.Catalog.Current().Triggers), cmd.Word)
	}
	return cmd, ok
}

// words returns the built-in control words and those of some triggers.
func words(triggers []catalog.Trigger) []string {
	var all []string
	for _, t := range triggers {
		if t.Trigger.Type == run.OnCommand {
			all = append(all, t.Trigger.Word)
		}
	}
	for _, word := range command.Words() {
		all = append(all, word.Name)
	}
	return all
}

// answer acts on a command, or says why not. Either way one record names it, so
// it acts at most once, and a crash before that record leaves it to be heard again.
func (w *worker) answer(ctx context.Context, r request) error {
	m := r.message
	if w.ledger.Answered(m.ID) || w.run(w.runID(m.ID)) != nil {
		return nil
	}
	line, _, _ := strings.Cut(r.Line, "\n")
	r.shown = text.Head(w.Redact(line), 80)
	passed := m.Date.Before(w.Home.Horizon(w.Home.Entry(w.id)))
	late := w.now().Sub(m.Date) > w.Config.CommandMaxAge || !m.Reply && passed
	suspect := !m.Date.After(w.suspect)
	var err error
	switch {
	case late && passed && suspect:
		return nil // that record was most likely its answer
	case late:
		err = refuse("%s from %s is too late, so docket has not run it. Type it again if it still applies.", r.typed(), w.date(m.Date))
	case suspect:
		err = refuse("A record after %s from %s does not verify, so docket cannot tell whether it has run, and has not run it now. Check, and type it again if it still applies.",
			r.typed(), w.date(m.Date))
	default:
		w.log.Info("command", zap.String("word", r.Word), zap.String("by", r.by.ID))
		err = w.dispatch(ctx, r)
	}
	refusal, refused := errors.AsType[run.Refusal](err)
	if r.remark != nil {
		r.remark.Answer.Refused = refused || errors.Is(err, errCapped)
	}
	if errors.Is(err, errCapped) {
		return w.sayCapped(ctx, []string{m.ID})
	}
	if refused {
		return w.reply(ctx, r, string(refusal))
	}
	return err
}

func refuse(format string, args ...any) error { return run.Refusal(fmt.Sprintf(format, args...)) }

func (w *worker) dispatch(ctx context.Context, r request) error {
	steers := slices.ContainsFunc(command.Words(), func(word command.Word) bool { return word.Name == r.Word && word.Steers })
	switch {
	case w.isHome():
		return w.onHome(ctx, r)
	case r.remark != nil && len(r.remark.Triggers) > 0:
		return w.runByChat(ctx, r)
	case steers:
		return w.steer(ctx, r)
	case r.Word == "help":
		return w.help(ctx, r)
	case r.Word == "status":
		return w.status(ctx, r)
	case r.Word == "run":
		return w.runByName(ctx, r)
	}
	return w.runByWord(ctx, r)
}

func (w *worker) runByWord(ctx context.Context, r request) error {
	here := w.Catalog.Current().On(w.task, run.OnCommand)
	meant := slices.DeleteFunc(slices.Clone(here), func(t catalog.Trigger) bool { return t.Trigger.Word != r.Word })
	var names []string
	for _, t := range meant {
		if !slices.Contains(names, t.Name()) {
			names = append(names, t.Name())
		}
	}
	switch {
	case len(names) == 1:
		return w.order(ctx, r, meant)
	case len(names) > 1:
		return refuse("%s could mean the playbook %s. Type %srun and the one that you want.", r.typed(), strings.Join(names, " or "), r.Prefix)
	case slices.Contains(words(w.Catalog.Current().Triggers), r.Word):
		return refuse("%s is not offered in the list %s. Type %shelp to see what is.", r.typed(), w.task.List.Name, r.Prefix)
	}
	if _, ok := w.Catalog.Current().Named(r.Word); ok {
		return refuse("There is no %s. To start the playbook of that name, type %srun %s.", r.typed(), r.Prefix, r.Word)
	}
	if near, ok := strict.Nearest(r.Word, words(here)); ok {
		return refuse("There is no %s. Did you mean %s%s?", r.typed(), r.Prefix, near)
	}
	return refuse("There is no %s. Type %shelp to see what you can do here.%s", r.typed(), r.Prefix, w.perhapsRefused())
}

// perhapsRefused ends the answer to somebody who asks for what docket does not have.
func (w *worker) perhapsRefused() string {
	if w.Catalog.Current().Refused == 0 {
		return ""
	}
	return " If it should exist: a playbook file has faults, which docket's home ticket and log list."
}

// manual returns the triggers by which !run starts a playbook on this ticket: its
// command triggers, or else one that applies wherever any of its triggers does.
func (w *worker) manual(p *playbooks.Playbook) []catalog.Trigger {
	var own, commands []catalog.Trigger
	for _, t := range w.Catalog.Current().Triggers {
		if t.Playbook == p && len(t.Lists(w.task)) > 0 {
			if own = append(own, t); t.Trigger.Type == run.OnCommand {
				commands = append(commands, t)
			}
		}
	}
	hasCommand := slices.ContainsFunc(p.Triggers(), func(t playbooks.Trigger) bool { return t.Type == run.OnCommand })
	if hasCommand || len(own) == 0 && len(p.Triggers()) > 0 || len(w.Scope.Of(w.task)) == 0 {
		return commands
	}
	return []catalog.Trigger{{Lens: watch.Lens{Trigger: p.Manual()}, Playbook: p}}
}

func (w *worker) runByName(ctx context.Context, r request) error {
	var offered []string
	for _, p := range w.Catalog.Current().Playbooks {
		if len(w.manual(p)) > 0 {
			offered = append(offered, p.Ref().Name)
		}
	}
	choice := "No playbook is offered on this ticket."
	if len(offered) > 0 {
		choice = "The playbooks here are: " + strings.Join(offered, ", ") + "."
	}
	i := slices.IndexFunc(r.Args, func(a run.Arg) bool { return a.Key == "" })
	if i < 0 {
		return refuse("Name the playbook, as in %s <playbook>. %s", r.typed(), choice)
	}
	name := r.Args[i].Value
	r.Args = slices.Delete(slices.Clone(r.Args), i, i+1)
	p, known := w.Catalog.Current().Named(name)
	if known && len(w.manual(p)) > 0 {
		return w.order(ctx, r, w.manual(p))
	}
	if near, ok := strict.Nearest(name, offered); ok && !known {
		choice = fmt.Sprintf("Did you mean %s %s?", r.typed(), near)
	}
	return refuse("There is no playbook %q here. %s%s", text.Head(name, 60), choice, w.perhapsRefused())
}

// order starts a playbook by the first of its command triggers that takes r.
func (w *worker) order(ctx context.Context, r request, triggers []catalog.Trigger) error {
	var first error
	for _, t := range triggers {
		e := run.Event{Type: run.OnCommand, At: r.message.Date.UTC(), By: r.by, Text: r.Line, Note: r.Note}
		if r.remark != nil {
			e = r.remark.Event(t.Trigger.Type)
		}
		c := causeOf(t, w.runID(r.message.ID), e)
		c.Command, c.occasion, c.inThread = r.Command, statebus.Occasion{Answers: []string{r.message.ID}}, r.message.Reply && r.remark == nil
		err := w.start(ctx, c)
		if errors.Is(err, errBusy) {
			return run.Refusal(w.busyText(t.Name()))
		}
		if errors.Is(err, playbooks.ErrNotMatched) {
			err = refuse("Not started: the condition of %s does not hold for this ticket. It is the trigger's \"when\" in the playbook %s.", r.typed(), t.Name())
		}
		if _, refused := errors.AsType[run.Refusal](err); !refused {
			return err
		}
		if first == nil {
			first = err
		}
	}
	return first
}
