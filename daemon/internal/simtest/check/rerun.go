package check

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

var fromOption = regexp.MustCompile(`--from[ =](\S+)`)

// reruns holds each run that a !rerun has started against the run that it goes on from.
// That approvals are asked again is left to approvals, which knows no exception.
func (a *audit) reruns() {
	for _, c := range a.runs {
		r := c.first()
		// Once people have removed records, docket may know another state, or another run of that number.
		if r.Run.Rerun == nil || r.Run.Disowned || a.meddled(c.ticket, r.Change.Moment) {
			continue
		}
		i := slices.IndexFunc(c.ticket.runs, func(o *course) bool {
			return o != c && o.first().Run.Number == r.Run.Rerun.Of && o.first().Run.Playbook.Name == r.Run.Playbook.Name
		})
		if i < 0 {
			a.flag(RunsOnce, r.Change.Moment, "%s goes on from a run %d that there is not", r.Run, r.Run.Rerun.Of)
			continue
		}
		if old := c.ticket.runs[i]; a.amnesia(old) > r.Epoch {
			a.takenOver(r, old.at(r.Change.Moment).Run)
			a.notRepeated(c, old)
		}
	}
}

// takenOver checks that a rerun's first record has no result but those of the old run.
func (a *audit) takenOver(r *Record, old *Run) {
	for _, s := range r.Run.Steps {
		was := old.Step(s.Path)
		sameOutput := s.Output == nil || was.Output == nil || bytes.Equal(s.Output, was.Output)
		if s.Taken.Run != 0 && s.Status == "succeeded" && (was.Status != s.Status || !sameOutput) {
			a.flag(NoGuess, r.Change.Moment, "%s has taken a result for %s that %s does not have", r.Run, s.Path, old)
		}
	}
	if old.DryRun && !r.Run.DryRun {
		a.flag(ActsOnce, r.Change.Moment, "%s is real, and goes on from the dry %s", r.Run, old)
	}
}

// notRepeated checks that a rerun acts only once the old run has ended, and that it repeats
// no step that has written there, unless its command has named that or an earlier one.
func (a *audit) notRepeated(c, old *course) {
	r, from := c.first(), ""
	for _, id := range r.Answers {
		if m := a.byID[id]; m != nil && fromOption.MatchString(m.text) {
			from = fromOption.FindStringSubmatch(m.text)[1]
		}
	}
	p := a.playbook(r.Run.Playbook)
	for _, call := range c.calls {
		was, spec := old.at(call.Began).Run, p.step(call.Step)
		if !was.Ended() {
			a.flag(RunsOnce, call.Began, "%s began while %s was %s", call, was, was.State)
		}
		if from == "" && was.UndoneBy != "" {
			a.flag(RunsOnce, call.Began, "%s began, though %s was undone and nobody had said where to start", call, was)
		}
		at := p.position(call.Step)
		again := sameRound(old.at(call.Began), c.at(call.Began), call.Step)
		if again && spec.writes() && at >= 0 && was.Step(call.Step).Status == "succeeded" && (from == "" || at < p.position(from)) {
			a.flag(RunsOnce, call.Began, "%s began, though it has written in %s", call, was)
		}
	}
}

// position returns which of the playbook's own steps is or holds the one with a path or an id, or -1.
func (p *playbook) position(name string) int {
	id, _, _ := strings.Cut(itemIndex.ReplaceAllString(name, ""), ".")
	var holds func(step) bool
	holds = func(s step) bool {
		return s.ID == id || s.Use == nil && slices.ContainsFunc(p.children(&s), holds)
	}
	return slices.IndexFunc(p.Steps, holds)
}

// writes reports whether a step's own effect may change the world.
func (s *step) writes() bool {
	return s != nil && s.Access != "read-only" && (s.Run != nil || s.HTTP != nil || s.Ticket != nil && s.Ticket["find"] == nil)
}

// mayLapse reports whether a result is one that a rerun has taken over on a condition, and
// that it may drop, since it is harmless to get again.
func (s *step) mayLapse(state Step) bool {
	return state.Taken.If != "" && (!s.writes() || state.Started.IsZero())
}

// replaced reports whether a transition cancels an escalated run for a !rerun. Only the new
// run's first record answers that.
func (a *audit) replaced(c *course, t transition) bool {
	cancels := t.from != nil && t.from.Run.State == "escalated" && (t.cancels() || t.to.Run.State == "cancelled")
	return cancels && slices.ContainsFunc(a.messages, func(m *message) bool {
		answer := a.Answer(m.id)
		return m.says("rerun") && m.posted.Task.ID == c.ticket.id && m.posted.Seq < t.to.Change.Seq &&
			(answer == nil || answer.Change.Seq > t.to.Change.Seq || a.spoilt(answer))
	})
}
