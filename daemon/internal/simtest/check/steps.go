package check

import (
	"slices"
	"strings"
	"time"

	"docket/clickup/clickupsim"
)

// killTime is how long an effect may outlive the record that drops it. The reply
// to that write may be a time-out.
const killTime = 5 * time.Minute

// effects holds each call of the performer against the records before it.
func (a *audit) effects() {
	for _, call := range a.Calls {
		if a.isLook(call.Effect) {
			continue
		}
		c := a.run(call.Run)
		var r *Record
		if c != nil {
			r = c.at(call.Began)
		}
		// An effect that first fetches files may begin while the record that drops it is under way.
		if r != nil && !r.Run.inFlight(call.Key) && a.request(r.Change).Answered.Seq > call.Began.Seq {
			r = c.at(r.Change.Moment)
		}
		switch {
		case r == nil || !r.Run.inFlight(call.Key):
			a.flag(WriteFirst, call.Began, "%s began, and the run's newest record does not say so", call)
		case !a.knows(call.Daemon, c, call.Key, call.Began):
			a.flag(WriteFirst, call.Began, "%s began before ClickUp had acknowledged its record", call)
		}
		if r == nil {
			continue
		}
		a.order(c, call, r)
		a.usedOrder(call, r)
		if r.Epoch < a.amnesia(c) {
			a.repetition(c, call, r)
		}
	}
}

// knows reports whether, by some moment, a daemon had been told that ClickUp holds
// a record with an effect in flight: by the reply to its write, or by a read.
func (a *audit) knows(daemon string, c *course, key string, by clickupsim.Moment) bool {
	told := func(q clickupsim.Request) bool {
		return q.Conn == daemon && q.Acknowledged() && q.Answered.Seq < by.Seq
	}
	records := slices.DeleteFunc(slices.Clone(c.records), func(r *Record) bool { return !r.Run.inFlight(key) })
	return slices.ContainsFunc(records, func(r *Record) bool { return told(a.request(r.Change)) }) ||
		slices.ContainsFunc(records, func(r *Record) bool {
			return slices.ContainsFunc(a.requests, func(q clickupsim.Request) bool {
				return told(q) && q.Handled.Seq > r.Change.Seq && slices.Contains(q.Listed, r.Change.Comment.ID)
			})
		})
}

// order checks that a step runs only when the steps before it allow, and stops
// when its run drops it.
func (a *audit) order(c *course, call *Call, r *Record) {
	if p := a.playbook(r.Run.Playbook); p != nil {
		for _, earlier := range p.before(call.Step) {
			status := r.Run.Step(earlier.ID).Status
			if !earlier.letsPass(status) {
				a.flag(NoGuess, call.Began, "%s began while %s was %s", call, earlier.ID, status)
			}
		}
	}
	for _, later := range c.records {
		if later.Compare(r.Rank) > 0 && !later.Run.inFlight(call.Key) && call.Ended.At.Sub(later.Change.At) > killTime &&
			!a.outlived(call) {
			a.flag(WriteFirst, call.Ended, "%s went on long after its run had dropped it", call)
			return
		}
	}
}

// repetition checks that a call repeats nothing that it may not. The record is
// the newest before it.
func (a *audit) repetition(c *course, call *Call, r *Record) {
	p := a.playbook(r.Run.Playbook)
	spec := p.step(call.Step)
	// Each end of a run has its own onFailure and finally steps.
	cleanup := p.cleansUp(call.Step)
	for _, old := range c.records {
		if old.Change.Seq > call.Began.Seq || cleanup && old.Run.Rewinds != r.Run.Rewinds || !sameRound(old, r, call.Step) {
			continue
		}
		status := old.Run.Step(call.Step).Status
		if (status == "succeeded" || status == "skipped" && !cleanup) && !spec.mayLapse(old.Run.Step(call.Step)) {
			a.flag(RunsOnce, call.Began, "%s began, though record %d.%d has it finished", call, old.Epoch, old.Seq)
			return
		}
	}
	var earlier []*Call
	for _, o := range c.calls {
		if o.Step == call.Step && o.Began.Seq < call.Began.Seq && sameRound(c.at(o.Began), r, call.Step) {
			earlier = append(earlier, o)
		}
	}
	// A model may be asked again, and grants judges its calls.
	if call.Probe || spec == nil || spec.Model != nil || len(earlier) == 0 || c.isCheck(call) {
		return
	}
	last := earlier[len(earlier)-1]
	switch {
	case a.retriedBetween(c, last.Began, call.Began):
		if last.Key == call.Key && !c.stoodBy(call.Step, last.Began) {
			a.flag(NoGuess, call.Began, "%s kept its key after a !retry", call)
		}
	case last.Key != call.Key && spec.Retry != nil && (last.Outcome == Done || last.Outcome == Failed || last.Outcome == NotDone || c.isCheck(last) || spec.policy() == repeat):
	case last.Key != call.Key:
		a.flag(NoGuess, call.Began, "%s began anew, and neither a person nor its playbook asked for that", call)
	case spec.policy() == repeat:
	case spec.policy() == ask:
		a.flag(NoGuess, call.Began, "%s was repeated, though its playbook says to ask", call)
	case !last.Probe || last.Outcome != NotDone:
		a.flag(NoGuess, call.Began, "%s was repeated, though no probe had found that it did not happen", call)
	}
}

// isCheck reports whether a call follows a step's own effect within one attempt.
// Such a call is a check, which may be repeated.
func (c *course) isCheck(call *Call) bool {
	r := c.at(call.Began)
	if r == nil {
		return false
	}
	for _, old := range c.records {
		if old.Run.Rewinds != r.Run.Rewinds || !sameRound(old, r, call.Step) {
			continue
		}
		if s := old.Run.Step(call.Step); s.Attempt == r.Run.Step(call.Step).Attempt && s.Effect != "" {
			return s.Effect != call.Key
		}
	}
	return false
}

func (a *audit) retriedBetween(c *course, from, to clickupsim.Moment) bool {
	return slices.ContainsFunc(a.transitions(c), func(t transition) bool {
		return (t.on("retry") || t.from != nil && t.to.Run.Rewinds > t.from.Run.Rewinds) &&
			from.Seq < t.to.Change.Seq && t.to.Change.Seq < to.Seq
	})
}

// results checks that a step is recorded as succeeded only if docket has heard so.
func (a *audit) results() {
	for _, c := range a.runs {
		for _, t := range a.transitions(c) {
			if t.from == nil || t.to.Run.Disowned {
				continue
			}
			for _, s := range t.to.Run.Steps {
				was, spec := t.from.Run.Step(s.Path), a.playbook(t.to.Run.Playbook).step(s.Path)
				if t.to.Run.Rewinds > t.from.Run.Rewinds && a.playbook(t.to.Run.Playbook).cleansUp(s.Path) || !sameRound(t.from, t.to, s.Path) {
					was = Step{}
				}
				if was.Status == "succeeded" && s.Status != "succeeded" && !t.from.Run.Disowned && !spec.mayLapse(was) {
					a.flag(RunsOnce, t.to.Change.Moment, "%s of %s had succeeded, and is now %s", s.Path, t.to.Run, s.Status)
				}
				if s.Status != "succeeded" || was.Status == "succeeded" || s.Described || !spec.performs() {
					continue
				}
				if !slices.ContainsFunc(c.calls, func(call *Call) bool {
					return call.Step == s.Path && call.Outcome == Done && call.Ended.Seq < t.to.Change.Seq &&
						(call.Kind != "" || !c.isCheck(call)) &&
						sameRound(c.at(call.Began), t.to, s.Path)
				}) {
					a.flag(NoGuess, t.to.Change.Moment, "%s of %s is recorded as succeeded, and nothing said that it had", s.Path, t.to.Run)
				}
			}
		}
	}
}

// versions checks that a run, and every script that it starts, is of one playbook
// file, and that a released version is only ever one file.
func (a *audit) versions() {
	digests := map[[2]string]string{}
	for _, c := range a.runs {
		for _, t := range a.transitions(c) {
			ref := t.to.Run.Playbook
			if t.from != nil && t.from.Run.Playbook != ref && ref.Digest != "" {
				a.flag(Pinned, t.to.Change.Moment, "%s went from %v to %v", t.to.Run, t.from.Run.Playbook, ref)
			}
		}
		ref := c.first().Run.Playbook
		release := [2]string{ref.Name, ref.Version}
		if other, ok := digests[release]; ok && other != ref.Digest && !strings.Contains(ref.Version, "-") && !a.homeDamaged() {
			a.flag(Pinned, c.first().Change.Moment, "%s %s has run with two different contents", ref.Name, ref.Version)
		}
		digests[release] = ref.Digest
	}
	files := map[string][]*playbook{} // by digest, the files that it can still be
	for _, call := range a.Calls {
		c := a.run(call.Run)
		if c == nil || c.at(call.Began) == nil {
			continue
		}
		ref := c.at(call.Began).Run.Playbook
		candidates, ok := files[ref.Digest]
		if !ok {
			candidates = slices.Clone(a.offers)
		}
		candidates = slices.DeleteFunc(candidates, func(p *playbook) bool {
			script, plain := "", false
			if s := p.step(call.Step); s != nil {
				script, plain = s.Run.(string)
			}
			return p.Name != ref.Name || p.Version != ref.Version ||
				plain && !call.Probe && !c.isCheck(call) && strings.TrimSpace(script) != strings.TrimSpace(call.Action)
		})
		if files[ref.Digest] = candidates; call.Playbook != ref || len(candidates) == 0 {
			a.flag(Pinned, call.Began, "%s ran %q, which is not what %s %s says", call, call.Action, ref.Name, ref.Version)
			delete(files, ref.Digest)
		}
	}
}
