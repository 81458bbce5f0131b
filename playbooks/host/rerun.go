package host

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"docket/playbooks/internal/machine"
	"docket/playbooks/run"
)

// Rerun is the word that starts a new run from where an earlier one stands.
const Rerun = "rerun"

// stopped reports whether a run has come to rest short of success, or is being cancelled.
func stopped(r *run.Run) bool {
	return !r.Disowned && r.State != run.Succeeded &&
		(r.State.Ended() || r.State == run.Escalated || r.Ending.State == run.Cancelled)
}

// rerun handles !rerun. It also takes a run that has succeeded, if it is told where to start.
func (h *Host) rerun(ctx context.Context, c Command) (Answer, error) {
	word, _ := LookUp(Rerun)
	old, err := h.pickEarlier(ctx, word, &c)
	if err == nil {
		err = h.env.Journal.Load(ctx, old)
	}
	if err != nil {
		return nil, err
	}
	name, said := old.Playbook.Name, run.Steer{Command: c.Command, By: c.By, At: c.At.UTC()}
	p := h.playbook(name)
	switch last := h.last(name); {
	case old != last:
		return nil, run.Refusef("Only the last run of a playbook can be rerun, and for %s that is run %d.", name, last.Number)
	case old.Abandoned || old.Disowned || old.Book == nil:
		return nil, run.Refusef("Nothing can be taken over from run %d of %s, because docket cannot rely on its record. "+
			"Cancel it if it is open, and start the playbook anew.", old.Number, name)
	case !stopped(&old.Run) && old.State != run.Succeeded:
		return nil, run.Refusef("Run %d of %s is still %s. Let it finish, or type %scancel %[1]d first.",
			old.Number, name, old.State, c.Prefix)
	case p == nil:
		return nil, run.Refusef("There is no playbook %s any more.%s", name, h.perhapsFaulty())
	case len(c.toRerun(p)) == 0:
		return nil, run.Refusef("%s is not offered in this ticket's list, so no new run of it can start here.", name)
	}
	if err := afterStart(&old.Run, said); err != nil {
		return nil, err
	}
	if old.State == run.Failed || old.State == run.Escalated {
		if err := afterHalt(&old.Run, said); err != nil {
			return nil, err
		}
	}
	return nil, h.startBy(ctx, c, c.toRerun(p), old)
}

// toRerun returns the triggers by which a command's author could start a playbook from where
// they have written it. Those that let them in come first, since they say best what is wrong.
func (c Command) toRerun(p Playbook) []Offer {
	var allowed, others []Offer
	inChat := slices.DeleteFunc(Offers(p), func(o Offer) bool {
		t := o.Trigger
		return t.Type != run.OnChat || c.Chat.Name == "" || len(t.In) > 0 && !slices.Contains(t.In, c.Chat.Name)
	})
	for _, o := range append(inChat, c.byName(p)...) {
		if c.By.In(o.Trigger.Allow) {
			allowed = append(allowed, o)
		} else {
			others = append(others, o)
		}
	}
	return append(allowed, others...)
}

// last returns a playbook's last run, previews aside.
func (h *Host) last(playbook string) *Run {
	for _, r := range slices.Backward(h.runs) {
		if r.Playbook.Name == playbook && !r.isPreview() {
			return r
		}
	}
	return h.named(playbook)
}

func (r *Run) isPreview() bool { return r.Rerun != nil && r.Rerun.Preview }

// pickEarlier returns the run that a !rerun means. Among the last runs of the playbooks, it
// prefers those that have the step which it names, then real ones, and then those that have
// not succeeded.
func (h *Host) pickEarlier(ctx context.Context, word Word, c *Command) (*Run, error) {
	able := slices.DeleteFunc(slices.Clone(h.runs), func(r *Run) bool {
		return r != h.last(r.Playbook.Name) || !stopped(&r.Run) && r.State != run.Succeeded
	})
	for _, r := range able {
		if err := h.loadSteps(ctx, r); err != nil {
			return nil, err
		}
	}
	hasStep := func(r *Run) bool {
		return slices.ContainsFunc(r.Steps, func(s run.Step) bool {
			return slices.ContainsFunc(c.Args, func(a run.Arg) bool { return strings.EqualFold(a.Value, s.Path) })
		})
	}
	live := func(r *Run) bool { return !r.Shadow }
	for _, fits := range []func(*Run) bool{hasStep, live, func(r *Run) bool { return stopped(&r.Run) }} {
		if slices.ContainsFunc(able, fits) {
			able = slices.DeleteFunc(able, func(r *Run) bool { return !fits(r) })
		}
	}
	r, err := h.pick(word, c, able)
	if err == nil && r.isPreview() {
		r = h.last(r.Playbook.Name)
	}
	return r, err
}

// replace cancels the escalated run that a new one goes on from. That record answers nobody,
// so after a crash the command is heard again, and finds the run cancelled.
func (h *Host) replace(ctx context.Context, c Cause) error {
	if c.Earlier == nil || c.Earlier.State != run.Escalated {
		return nil
	}
	why := run.Command{Prefix: c.Command.Prefix, Note: fmt.Sprintf("run %d goes on from it", c.Number)}
	said := run.Steer{Command: why, By: c.Event.By, At: c.Event.At}
	return h.signal(ctx, c.Earlier, machine.Steer{Steer: said, Do: machine.End})
}

// behind says why a rerun may not begin: the run that it has replaced is at its finally steps.
func (h *Host) behind(r *Run) string {
	if open := h.openRun(r.Playbook.Name); open != nil && open.Number < r.Number {
		return fmt.Sprintf("waiting for run %d to end", open.Number)
	}
	return ""
}

// shadowed reports whether a playbook has taken a word for itself.
func (h *Host) shadowed(word string) bool {
	playbooks, _ := h.env.Catalog.Offered()
	return slices.ContainsFunc(Offers(playbooks...), func(o Offer) bool { return o.Trigger.Word == word })
}

// isSentence reports whether a comment only begins with the word, as in "Rerun the tests".
func isSentence(playbooks []Playbook, c run.Command) bool {
	if len(c.Args) == 0 || c.Args[0].Key != "" {
		return false
	}
	_, isNumber := runNumber(c.Args[0].Value)
	named := func(p Playbook) bool { return sameAs(c.Args[0].Value)(p.Ref().Name) }
	return !isNumber && !slices.ContainsFunc(playbooks, named)
}

// noInput refuses a !retry that is given changes.
func noInput(r *run.Run, s run.Steer) error {
	switch {
	case !slices.ContainsFunc(s.Command.Args, func(a run.Arg) bool { return a.Key != "" }):
		return nil
	case r.NoRerun:
		return run.Refusef("%sretry takes no input: it goes on with run %d as that began. Start a new run to change it.",
			s.Command.Prefix, r.Number)
	}
	return hint(".", "%sretry takes no input: it goes on with run %d as that began. A rerun takes changes, and keeps "+
		"the steps that have finished: reply %[1]srerun%[3]s", s.Command.Prefix, r.Number, s.Command.Tail())
}

// rerunAdvice returns what a halted run's card says after !rerun. It is empty where a retry
// may well do, and where nothing has gone wrong.
func rerunAdvice(r run.Run) string {
	retry, _ := LookUp("retry")
	// An abandoned run can have the state of a lost record, and lack its halt.
	troubled := r.Halt != nil && (r.State == run.Failed || r.State == run.Escalated)
	switch {
	case !troubled, r.NoRerun, retry.Accepts(r) && !retry.futile(r):
		return ""
	case outdated(r):
		return "--from " + r.Halt.Step + " to repeat it in a new run"
	case r.Undone() != "" && len(r.Steps) > 0: // Nobody knows what is undone, so only the first is sure to be safe.
		return "--from " + r.Steps[0].Path + " to run all steps again, or name a later step there to keep the results before it"
	}
	return "to go on from STEP with the current playbook, and any key=value that you add"
}

// howToRerun gives the advice of [rerunAdvice] as a sentence, or returns "".
func howToRerun(r run.Run, prefix string) string {
	advice := rerunAdvice(r)
	if advice == "" || !stopped(&r) {
		return ""
	}
	return "Reply " + prefix + Rerun + " " + strings.ReplaceAll(advice, "STEP", r.Name(r.Halt.Step)) + "."
}

// outdated reports whether a run has halted on a result that it had taken over.
func outdated(r run.Run) bool {
	return slices.ContainsFunc(r.Steps, func(s run.Step) bool {
		return s.Path == r.Halt.Step && s.Trouble != nil && s.Trouble.Outdated
	})
}
