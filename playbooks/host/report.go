package host

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"docket/internal/text"
	"docket/playbooks/run"
)

const (
	endedShown   = 3   // how many ended runs !status lists
	reasonLength = 300 // how much it says of why one halted
)

// startable returns one trigger for each way in which a command's author can start a
// playbook on this ticket.
func (h *Host) startable(c Command) (offers []Offer) {
	playbooks, _ := h.env.Catalog.Offered()
	for _, p := range playbooks {
		offers = append(offers, c.byName(p)...)
	}
	return slices.DeleteFunc(offers, func(o Offer) bool { return !c.By.In(o.Trigger.Allow) })
}

// may reports whether a person could give a word to any run right now.
func (h *Host) may(who run.Person, word Word) bool {
	return h.find(func(r *Run) bool { return h.Steerable(r) && r.Book != nil && word.May(r.Run, who) }) != nil
}

// help lists what the person who asks can do on this ticket.
func (h *Host) help(_ context.Context, c Command) (Answer, error) {
	item := func(word, args, help string) Line {
		return Line{Item: true, Code: strings.TrimSpace(c.Prefix + word + " " + args), Text: help}
	}
	var start, now, always Answer
	for _, o := range h.startable(c) {
		word := o.Trigger.Word
		if word == "" {
			word = "run " + o.name()
		}
		start = append(start, item(word, o.Trigger.Usage, o.Playbook.Description()))
	}
	var later []string
	for _, w := range Words() {
		switch {
		case h.shadowed(w.Name):
		case h.may(c.By, w):
			now = append(now, item(w.Name, w.Args, w.Help))
		case w.Steers():
			later = append(later, c.Prefix+w.Name)
		case w.Name != "run" || len(start) > 0:
			always = append(always, item(w.Name, w.Args, w.Help))
		}
	}
	if len(start)+len(now) == 0 && !c.By.In(nil) {
		return nil, run.Refusef("You cannot start or steer a playbook here. " +
			"Members of the workspace can, and whoever a playbook allows by name.")
	}
	answer := titled("You can start:", start)
	if len(start) == 0 {
		answer = Answer{{Text: "There is no playbook that you can start here."}}
	}
	return slices.Concat(answer, titled("For the runs on this ticket:", now), titled("At any time:", always),
		Answer{{Text: "When a run calls for it: " + strings.Join(later, ", ") + "."}}), nil
}

func titled(title string, items Answer) Answer {
	if len(items) == 0 {
		return nil
	}
	return append(Answer{{Text: title}}, items...)
}

// status says where the ticket's runs stand. It does not repeat their questions,
// which count only as their own cards show them.
func (h *Host) status(ctx context.Context, c Command) (answer Answer, _ error) {
	involved := slices.ContainsFunc(Words(), func(w Word) bool { return h.may(c.By, w) })
	if !c.By.In(nil) && !involved && len(h.startable(c)) == 0 {
		return nil, run.Refusef("Only members of the workspace, and whoever a playbook allows by name, may use %s.", c.Typed())
	}
	for i, r := range h.runs {
		if !r.Open() && i < len(h.runs)-endedShown {
			continue
		}
		err := h.resume(ctx, r)
		if err == nil && r.Halt != nil { // The advice depends on its steps.
			err = h.loadSteps(ctx, r)
		}
		if err != nil {
			return nil, err
		}
		answer = append(answer, r.status(c.Prefix)...)
	}
	if len(answer) == 0 {
		answer = Answer{{Text: "No playbook has run on this ticket. Type " + c.Prefix + "help to see what you can start."}}
	}
	if why := h.env.World.Paused(); why != "" {
		answer = append(answer, Line{Text: why})
	}
	return answer, nil
}

func (r *Run) status(prefix string) Answer {
	if r.Abandoned && !r.State.Ended() {
		const abandoned = "%s %s · run %d · abandoned: its last records are missing, and it will not go on"
		return Answer{{Text: fmt.Sprintf(abandoned, r.Playbook.Name, r.Playbook.Version, r.Number)}}
	}
	answer := Answer{{Card: new(r.Run)}}
	item := func(text string) { answer = append(answer, Line{Item: true, Text: text}) }
	replies := slices.DeleteFunc(Accepted(r.Run), func(w Word) bool { return !w.Answers })
	for _, s := range r.Steps {
		switch {
		case !r.Open():
		case s.Wait.Asks():
			item(r.Name(s.Path) + " waits for " + either(prefix, replies))
		case s.Wait != nil || s.Effect != "":
			item(r.Name(s.Path) + " is " + string(s.Status))
		}
	}
	if r.Held != "" {
		item(r.Held)
	}
	if next := Advised(r.Run); len(next) > 0 && !r.Abandoned {
		item(strings.TrimSpace(whyHalted(&r.Run) + " (next: " + either(prefix, next) + ")"))
	}
	return answer
}

// Advised returns the words that can move a halted run on. A run accepts each of
// them, so advice that comes from here is no dead end.
func Advised(r run.Run) []Word {
	words := Accepted(r)
	for i, w := range words {
		if w.advise != nil {
			words[i].Advice = w.advise(r)
		}
	}
	return slices.DeleteFunc(words, func(w Word) bool { return r.Halt == nil || w.Advice == "" || w.futile(r) })
}

func whyHalted(r *run.Run) string {
	return text.Head(strings.Trim(r.Name(r.Halt.Step)+": "+r.Halt.Reason, ": "), reasonLength)
}

// Standings returns the open and just-failed runs as one person sees them. It says no
// more of a run than its card does, and leaves what it says of the ticket to the caller.
func (h *Host) Standings(ctx context.Context, who run.Person, except string) (all []run.Standing, _ error) {
	for _, r := range h.runs {
		if r.ID == except || !h.Steerable(r) {
			continue
		}
		if err := h.env.Journal.Load(ctx, r); err != nil {
			return nil, err
		}
		if !r.Abandoned {
			all = append(all, h.standing(r, who))
		}
	}
	return all, nil
}

func (h *Host) standing(r *Run, who run.Person) run.Standing {
	s := run.Standing{
		Playbook: r.Playbook.Name, Number: r.Number, State: r.State, Why: r.Held, Started: started(&r.Run, who),
	}
	for _, wait := range r.Waits() {
		if wait.Asks() || s.Why == "" {
			s.Why = text.Head(wait.Question, reasonLength)
		}
	}
	// Any member may retry, but that does not make it everybody's business.
	called := false
	if halt := r.Halt; halt != nil {
		s.Why, called = whyHalted(&r.Run), s.Started || who.ID == halt.By.ID || len(halt.Notify) > 0 && who.In(halt.Notify)
	}
	var typed []string
	for _, w := range Words() {
		// To turn a question down is a choice only for those who could also assent.
		wanted := w.assents || w.Answers && len(typed) > 0 || called && w.Advice != "" && !w.futile(r.Run)
		if !wanted || r.Book == nil || !w.May(r.Run, who) {
			continue
		}
		word := h.env.Prefix + w.Name
		if !w.Value && len(h.runs) > 1 {
			word += " " + strconv.Itoa(r.Number)
		}
		typed = append(typed, word)
	}
	s.Reply = strings.Join(typed, " or ")
	return s
}
