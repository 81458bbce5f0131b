package host

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"docket/playbooks/internal/machine"
	"docket/playbooks/run"
)

// steer gives a control word to the run that it is meant for.
func (h *Host) steer(ctx context.Context, word Word, c Command) error {
	able, err := h.accepting(ctx, word)
	if err != nil {
		return err
	}
	r, err := h.pick(word, &c, able)
	if err != nil {
		return err
	}
	return h.steerRun(ctx, word, c, r)
}

func (h *Host) steerRun(ctx context.Context, word Word, c Command, r *Run) error {
	switch {
	case r.Abandoned && r.State != run.Succeeded:
		return run.Refusef("Run %d of %s cannot go on, because some of its records are deleted or edited. "+
			"Start the playbook anew.", r.Number, r.Playbook.Name)
	case !h.Steerable(r):
		return run.Refusef("There is nothing to %s: run %d of %s has ended (%s).",
			c.Word, r.Number, r.Playbook.Name, r.State)
	case r.Book == nil:
		return h.steerWithoutPlaybook(ctx, r, c)
	case word.assents && word.barred(c.By) == nil && h.questionAltered(r):
		return h.answer(ctx, r, run.AskAgain{})
	}
	at, err := c.dateFor(word, r)
	if err != nil {
		return err
	}
	said := run.Steer{Command: c.Command, By: c.By, At: at, Named: h.env.Named}
	if current := h.playbook(r.Playbook.Name); current != nil {
		said.Current = current.Ref()
	}
	sig, err := Judge(r.Run, said)
	if err != nil {
		return err
	}
	if err := h.retriesTooOften(r, c); err != nil {
		return err
	}
	return h.answer(ctx, r, sig)
}

// accepting returns the runs whose state takes a word.
func (h *Host) accepting(ctx context.Context, word Word) (able []*Run, _ error) {
	for _, r := range h.runs {
		if !h.Steerable(r) {
			continue
		}
		err := h.env.Journal.Load(ctx, r)
		if err == nil && !r.Abandoned && !word.stops {
			err = h.resume(ctx, r)
		}
		if err != nil {
			return nil, err
		}
		if !r.Abandoned && word.Accepts(r.Run) {
			able = append(able, r)
		}
	}
	return able, nil
}

// steerWithoutPlaybook lets any member end a run whose playbook is lost, and with it
// the word on who may.
func (h *Host) steerWithoutPlaybook(ctx context.Context, r *Run, c Command) error {
	if c.Word != "cancel" || !c.By.In(nil) || !c.At.After(r.Started) {
		return run.Refusef("Run %d of %s cannot go on. A member of the workspace can end it with %scancel.",
			r.Number, r.Playbook.Name, c.Prefix)
	}
	scene, err := h.env.World.Scene(ctx, nil, 0)
	if err != nil {
		return err
	}
	return h.overwrite(ctx, r, machine.Cancel(r.Run, c.By, "", scene.Now))
}

// pick returns the run that a command means, given those that could take it, and
// takes the argument that names it out of c. It asks rather than guesses.
func (h *Host) pick(word Word, c *Command, able []*Run) (*Run, error) {
	// With one question open, the 3 in "!answer 3" is the answer.
	if len(c.Args) > 0 && c.Args[0].Key == "" && (!word.Value || len(able) > 1) {
		if r := h.named(c.Args[0].Value); r != nil {
			c.Args = c.Args[1:]
			return r, nil
		}
		if err := h.noSuchRun(c.Args[0].Value); err != nil && word.Args == "" {
			return nil, err
		}
	}
	able = LiveFirst(able, (*Run).inShadow)
	open := slices.DeleteFunc(slices.Clone(h.runs), func(r *Run) bool { return !r.Open() })
	switch {
	case len(able) == 1:
		return able[0], nil
	case len(able) > 1:
		return nil, which(c.Typed(), c.Tail(), able)
	case len(open) == 1:
		return open[0], nil // it says best what it is waiting for
	case len(open) == 0 && len(h.runs) > 0:
		return h.runs[len(h.runs)-1], nil
	case len(open) == 0:
		return nil, run.Refusef("There is nothing to %s: no playbook has run on this ticket. "+
			"Type %shelp to see what you can start.", c.Word, c.Prefix)
	}
	return nil, run.Refusef("There is nothing to %s. Type %sstatus to see where the runs here stand.", c.Word, c.Prefix)
}

func which(typed, tail string, able []*Run) error {
	choices := make([]string, len(able))
	for i, r := range able {
		choices[i] = fmt.Sprintf("%s %d%s for %s", typed, r.Number, tail, r.Playbook.Name)
	}
	return run.Refusef("Which run do you mean? Type %s.", strings.Join(choices, ", or "))
}

func runNumber(arg string) (int, bool) {
	number, err := strconv.Atoi(strings.TrimPrefix(arg, "#"))
	return number, err == nil
}

// named returns the latest run that an argument names by number or playbook, or nil.
func (h *Host) named(arg string) *Run {
	number, isNumber := runNumber(arg)
	for _, r := range slices.Backward(h.runs) {
		if isNumber && r.Number == number || sameAs(arg)(r.Playbook.Name) {
			return r
		}
	}
	return nil
}

// noSuchRun refuses an argument that looks like the name of a run, and is none.
func (h *Host) noSuchRun(arg string) error {
	if number, isNumber := runNumber(arg); isNumber {
		return run.Refusef("This ticket has no run %d. Type %sstatus to see its runs.", number, h.env.Prefix)
	}
	if h.playbook(arg) != nil {
		return run.Refusef("This ticket has no run of %s. Type %sstatus to see its runs.", arg, h.env.Prefix)
	}
	return nil
}

// dateFor returns the date by which a control word is to be judged. In a chat, which
// may lag behind the ticket, it assents only to a question that the chat had shown.
func (c Command) dateFor(word Word, r *Run) (time.Time, error) {
	at, q := c.At.UTC(), r.Question()
	if c.Chat == (run.Origin{}) || q == nil {
		return at, nil
	}
	switch seen := slices.ContainsFunc(c.Seen, q.Asked.Equal); {
	case seen && !at.After(q.Asked):
		return q.Asked.Add(time.Millisecond), nil // the two services' clocks differ
	case !seen && word.assents && word.May(r.Run, c.By):
		return at, run.Refusef("This chat had not shown the current question of run %d when you wrote %s, "+
			"so it does not count. Read the question and reply again, here or on the ticket.", r.Number, c.Typed())
	}
	return at, nil
}
