package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"docket/internal/text"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Command is a control word that somebody has typed, on the ticket or in a chat.
type Command struct {
	run.Command
	ID    string // of its comment or message; a run that it starts takes its id from that
	By    run.Person
	At    time.Time
	Lists []run.List // the watched lists that the ticket is in

	Plain Plain // set if it is no command, and may be an answer all the same

	Chat   run.Origin  // set if it was said in a chat,
	Offers []Offer     // with the triggers that have its word there,
	Seen   []time.Time // and the questions that the chat had shown, by when they were asked
}

// Typed returns the control word as its author typed it.
func (c Command) Typed() string {
	if c.Plain.Text != "" {
		return "Your answer"
	}
	return c.Prefix + text.Head(c.Word, 40)
}

// Tail is [run.Command.Tail]. An answer also goes on the ticket, so of a chat's words it repeats
// no more than the ticket quotes anyway.
func (c Command) Tail() string {
	if c.Chat.Name != "" && text.Chars.Len(c.Line) > QuotedLength {
		return " with the same arguments"
	}
	return c.Command.Tail()
}

// QuotedLength is how much of a command a ticket shows above the answer.
const QuotedLength = 80

// Event returns the command as an event for triggers of a type.
func (c Command) Event(kind run.EventType) Event {
	return Event{
		Event: run.Event{Type: kind, At: c.At.UTC(), By: c.By, Text: c.Line, Note: c.Note, Chat: c.Chat},
		Lists: c.Lists, Word: c.Word,
	}
}

// Vocabulary returns the words that mean something with these playbooks on offer.
func Vocabulary(playbooks []Playbook) []string { return vocabulary(Offers(playbooks...)) }

func vocabulary(offers []Offer) (words []string) {
	for _, o := range offers {
		if o.Trigger.Type == run.OnCommand {
			words = append(words, o.Trigger.Word)
		}
	}
	for _, w := range Words() {
		words = append(words, w.Name)
	}
	return words
}

// onCommand is the one dispatcher of control words. A playbook's own word comes first.
func (h *Host) onCommand(ctx context.Context, c Command) (Answer, error) {
	if c.Plain.Text != "" {
		return nil, h.onPlain(ctx, c)
	}
	playbooks, _ := h.env.Catalog.Offered()
	meant := matching(Offers(playbooks...), c.Event(run.OnCommand))
	if len(c.Offers) > 0 {
		meant = matching(c.Offers, c.Event(c.Offers[0].Trigger.Type))
	}
	meant = LiveFirst(meant, func(o Offer) bool { return o.Playbook.Shadow() })
	var names []string
	for _, o := range meant {
		if !slices.Contains(names, o.name()) {
			names = append(names, o.name())
		}
	}
	if err := h.notYet(c); err != nil && len(names) == 0 {
		return nil, err
	}
	switch word, builtIn := LookUp(c.Word); {
	case len(names) == 1:
		return nil, h.startBy(ctx, c, meant, nil)
	case len(names) > 1:
		hints := make([]string, len(names))
		for i, name := range names {
			hints[i] = c.Prefix + ByName + " " + name + c.Tail()
		}
		return nil, hint(".", "%s could mean the playbook %s. Type %s", c.Typed(), strict.Or(names), strict.Or(hints))
	case !builtIn || len(c.Offers) > 0:
		return nil, h.unknown(ctx, c)
	case word.do == nil:
		return nil, h.steer(ctx, word, c)
	default:
		return word.do(h, ctx, c)
	}
}

// unknown refuses a word that means nothing on this ticket.
func (h *Host) unknown(ctx context.Context, c Command) error {
	scene, err := h.env.World.Scene(ctx, nil, 0)
	if err != nil {
		return err
	}
	playbooks, _ := h.env.Catalog.Offered()
	here := slices.DeleteFunc(Offers(playbooks...), func(o Offer) bool { return !c.within(o.Trigger) })
	switch near, isNear := strict.Nearest(c.Word, vocabulary(here)); {
	case len(c.Offers) > 0:
		return run.Refusef("%s is not offered in the list %s.", c.Typed(), scene.Ticket.List.Name)
	case slices.Contains(Vocabulary(playbooks), c.Word):
		return run.Refusef("%s is not offered in the list %s. Type %shelp to see what is.",
			c.Typed(), scene.Ticket.List.Name, c.Prefix)
	case h.playbook(c.Word) != nil:
		return hint(".", "There is no %s. To start the playbook of that name, type %srun %s%s",
			c.Typed(), c.Prefix, c.Word, c.Tail())
	case isNear:
		return hint("?", "There is no %s. Did you mean %s%s%s", c.Typed(), c.Prefix, near, c.Tail())
	}
	return run.Refusef("There is no %s. Type %shelp to see what you can do here.%s", c.Typed(), c.Prefix, h.perhapsFaulty())
}

// hint is a refusal that ends in a command, and then in a mark if that does no harm.
func hint(mark, format string, args ...any) error {
	return run.Refusal(run.EndHint(fmt.Sprintf(format, args...), mark))
}

// within reports whether the ticket is in a list that a trigger covers.
func (c Command) within(t Trigger) bool { return slices.ContainsFunc(c.Lists, t.Covers) }

// playbook returns the playbook on offer that has a name, or nil.
func (h *Host) playbook(name string) Playbook {
	playbooks, _ := h.env.Catalog.Offered()
	if i := slices.IndexFunc(playbooks, func(p Playbook) bool { return sameAs(name)(p.Ref().Name) }); i >= 0 {
		return playbooks[i]
	}
	return nil
}

// perhapsFaulty ends the answer to somebody who asks for what docket does not have.
func (h *Host) perhapsFaulty() string {
	if _, incomplete := h.env.Catalog.Offered(); incomplete {
		return " If it should exist: a playbook file has faults, which docket's home ticket and log list."
	}
	return ""
}

// byName returns the triggers by which !run starts a playbook on this ticket: its
// command triggers, or else one that applies wherever any of its triggers does.
func (c Command) byName(p Playbook) []Offer {
	all := Offers(p)
	commands := slices.DeleteFunc(slices.Clone(all), func(o Offer) bool { return o.Trigger.Type != run.OnCommand })
	switch elsewhere := func(o Offer) bool { return !c.within(o.Trigger) }; {
	case len(commands) > 0:
		return slices.DeleteFunc(commands, elsewhere)
	case len(c.Lists) == 0, len(all) > 0 && len(slices.DeleteFunc(all, elsewhere)) == 0:
		return nil
	}
	return []Offer{{p, p.Manual()}}
}

// runByName handles !run.
func (h *Host) runByName(ctx context.Context, c Command) (Answer, error) {
	playbooks, _ := h.env.Catalog.Offered()
	var offered []string
	for _, p := range playbooks {
		if len(c.byName(p)) > 0 {
			offered = append(offered, p.Ref().Name)
		}
	}
	choice := "No playbook is offered on this ticket."
	if len(offered) > 0 {
		choice = "The playbooks here are: " + strings.Join(offered, ", ") + "."
	}
	i := slices.IndexFunc(c.Args, func(a run.Arg) bool { return a.Key == "" })
	switch {
	case i < 0 && len(offered) == 0:
		return nil, run.Refusef("%s starts a playbook by its name. %s", c.Typed(), choice)
	case i < 0:
		return nil, hint(".", "%s Name one, as in %s %s%s", choice, c.Typed(), offered[0], c.Tail())
	}
	name := c.Args[i].Value
	c.Args = slices.Delete(slices.Clone(c.Args), i, i+1)
	p := h.playbook(name)
	if p != nil && len(c.byName(p)) > 0 {
		return nil, h.startBy(ctx, c, c.byName(p), nil)
	}
	if near, ok := strict.Nearest(name, offered); ok && p == nil {
		before, rest, _ := strings.Cut(c.Tail(), " "+name)
		choice = run.EndHint(fmt.Sprintf("Did you mean %s %s%s%s", c.Typed(), near, before, rest), "?")
	}
	return nil, run.Refusef("There is no playbook %q here. %s%s", text.Head(name, 60), choice, h.perhapsFaulty())
}

// startBy starts a playbook by the first of its triggers that takes a command.
// Earlier is the run to go on from, or nil.
func (h *Host) startBy(ctx context.Context, c Command, offers []Offer, earlier *Run) (first error) {
	for _, o := range offers {
		cause := Cause{ID: h.RunID(c.ID), Trigger: o.Trigger, Event: c.Event(o.Trigger.Type).Event, Command: c.Command}
		cause.Earlier = earlier
		err := h.start(ctx, o.Playbook, cause)
		switch _, refused := errors.AsType[run.Refusal](err); {
		case errors.Is(err, ErrBusy):
			return h.inTheWay(h.openRun(o.name()))
		case errors.Is(err, ErrNotMatched):
			err = run.Refusef("Not started: the condition of %s does not hold for this ticket. "+
				"It is the trigger's \"when\" in the playbook %s.", c.Typed(), o.name())
		case !refused:
			return err
		}
		first = cmp.Or(first, err)
	}
	return first
}
