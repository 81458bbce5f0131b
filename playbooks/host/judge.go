package host

import (
	"fmt"
	"slices"
	"strings"

	"docket/playbooks/internal/machine"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Judge returns the signal that carries out a person's control word on a run. If the
// word does not count, the error is a [run.Refusal] that says what would.
func Judge(r run.Run, s run.Steer) (run.Signal, error) {
	w, _ := LookUp(s.Command.Word)
	if err := w.barred(s.By); err != nil {
		return nil, err
	}
	if !w.Accepts(r) || w.steer == nil {
		return nil, run.Refusal(outOfPlace(r, s.Command.Word) + instead(r, s.Command.Prefix))
	}
	for _, objection := range []func(*run.Run, run.Steer) error{w.who, afterStart, w.timely, w.args} {
		if objection == nil {
			continue
		}
		if err := objection(&r, s); err != nil {
			return nil, err
		}
	}
	return machine.Steer{Steer: s, Do: w.steer}, nil
}

func started(r *run.Run, who run.Person) bool { return who.ID != "" && who.ID == r.Event.By.ID }

// steerers lets in a run's starter, and those whom its playbook names.
func steerers(r *run.Run, s run.Steer) error {
	// Anyone can create a ticket, and that gives a guest no say over its run.
	vetted := s.By.Role == run.Member || typeOf(r.Event.Type).vets
	if started(r, s.By) && vetted || r.Seat(s.By).In(slices.Concat(r.Allow, run.IDs(r.EscalateTo))) {
		return nil
	}
	who, starter := slices.Concat(r.Allow, run.IDs(r.EscalateTo)), r.Event.By
	if starter.ID != "" && starter.Role == run.Member && len(who) > 0 && !starter.In(who) {
		who = append([]string{starter.String()}, who...)
	}
	return Only(run.Labels(who, r.EscalateTo), fmt.Sprintf("%s run %d", s.Command.Word, r.Number), s.Named)
}

// asked lets in those to whom the open question is put.
func asked(r *run.Run, s run.Steer) error {
	if q := r.Question(); !q.Admits(r.Seat(s.By), s.At) {
		return Only(run.Labels(q.Audience(), q.People), s.Command.Word+" here", s.Named)
	}
	return nil
}

// approvers lets in those among the asked whose approval would count.
func approvers(r *run.Run, s run.Steer) error {
	if err := asked(r, s); err != nil {
		return err
	}
	switch q := r.Question(); {
	case q.NotStarter && started(r, s.By):
		return run.Refusef("You started run %d, so someone else must approve it.", r.Number)
	case slices.ContainsFunc(q.Given, func(p run.Person) bool { return p.ID == s.By.ID }):
		return run.Refusef("Your approval is already counted. Run %d needs %d more from other people.",
			r.Number, q.Count-len(q.Given))
	}
	return nil
}

func tooEarly(r *run.Run, s run.Steer, before, advice string) error {
	return run.Refusef("This %s was written before run %d %s, so it does not count. %s",
		s.Command.Prefix+s.Command.Word, r.Number, before, advice)
}

func afterStart(r *run.Run, s run.Steer) error {
	if s.At.Before(r.Event.At) {
		return tooEarly(r, s, "started", "Write it again if you mean this run.")
	}
	return nil
}

func afterQuestion(r *run.Run, s run.Steer) error {
	switch q := r.Question(); {
	case q.Asked.IsZero() || !s.At.After(q.Asked):
		return tooEarly(r, s, "put its current question", "Read the question, and reply again.")
	case !q.Until.IsZero() && s.At.After(q.Until):
		return run.Refusef("This %s%s came after the question of run %d had expired. "+
			"Once the run has escalated, reply %[1]sretry to have it asked again.",
			s.Command.Prefix, s.Command.Word, r.Number)
	}
	return nil
}

func afterHalt(r *run.Run, s run.Steer) error {
	if !s.At.After(r.Halt.At) {
		return tooEarly(r, s, "halted", "Read why it halted, and reply again.")
	}
	return nil
}

// outOfPlace says why the run's state does not take a word.
func outOfPlace(r run.Run, word string) string {
	halted := (word == "retry" || word == "skip") && r.Halt != nil &&
		(r.State == run.Failed || r.State == run.Escalated)
	switch {
	case r.Disowned && !r.State.Ended():
		return fmt.Sprintf("Run %d cannot go on, because docket cannot rely on its record.", r.Number)
	case halted && r.State == run.Failed && r.Undone() != "" && r.Ending.State != run.Succeeded:
		return fmt.Sprintf("Run %d cannot go on, because its %s steps have run.", r.Number, r.Undone())
	case halted && outdated(r):
		return fmt.Sprintf("Run %d cannot go on, because the result that it took over for %s no longer holds.", r.Number, r.Name(r.Halt.Step))
	case halted && word == "retry":
		return fmt.Sprintf("Run %d cannot try %s again, because its budget is spent.", r.Number, r.Name(r.Halt.Step))
	case halted:
		return r.Name(r.Halt.Step) + " cannot be skipped: only a step that was interrupted or is marked skippable can, " +
			"and never an approval."
	case r.State == run.Succeeded || r.State == run.Failed:
		return fmt.Sprintf("Run %d has %s, so there is nothing to %s.", r.Number, r.State, word)
	case r.State.Ended():
		return fmt.Sprintf("Run %d was %s, so there is nothing to %s.", r.Number, r.State, word)
	case r.Question() != nil && word == Revise:
		return noRounds(r)
	case r.Question() != nil:
		return fmt.Sprintf("Run %d is waiting for an %s, so there is nothing to %s.", r.Number, r.Question().For, word)
	case word == "pause" && r.State == run.Paused:
		return fmt.Sprintf("Run %d is already paused.", r.Number)
	}
	return fmt.Sprintf("Run %d is %s, so there is nothing to %s.", r.Number, r.State, word)
}

// instead says what would work. Beside the replies to a question, only the words
// that a card would advise are worth naming.
func instead(r run.Run, prefix string) string {
	words := slices.DeleteFunc(Accepted(r), func(w Word) bool {
		return w.futile(r) || w.do != nil || r.Question() != nil && !w.Answers && w.Advice == ""
	})
	if len(words) == 0 {
		return " " + strings.TrimSpace(howToRerun(r, prefix)+" "+r.HowToRestart(prefix))
	}
	return " " + strings.TrimSpace(howToRerun(r, prefix)+" You can reply "+either(prefix, words)+".")
}

// either lists words as in "!approve, !reject or !cancel".
func either(prefix string, words []Word) string {
	typed := make([]string, len(words))
	for i, w := range words {
		typed[i] = prefix + w.Name
	}
	return strict.Or(typed)
}
