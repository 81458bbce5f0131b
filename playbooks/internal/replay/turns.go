package replay

import (
	"cmp"
	"slices"
	"time"

	"docket/playbooks/host/memory"
	"docket/playbooks/internal/cases"
	"docket/playbooks/run"
)

// This file finds what the world did next to a run that has come to rest.

// count returns how many attempts a step has had, in all rounds.
func (p *player) count(s run.Step) int { return max(p.Calls(s.Path), s.Attempt) }

// remedy returns the !skip or !retry with which people have got a run out of its halt.
func (p *player) remedy(r run.Run) []cases.Turn {
	var retry []cases.Turn
	for _, s := range r.Steps {
		if s.Trouble == nil || !slices.Contains(r.Halt.Next, "retry") && !slices.Contains(r.Halt.Next, "skip") {
			continue
		}
		skippedAbove := func(group run.Step) bool { return s.Within(group.Path) && p.skipped(group) }
		at := halt{s.Path, p.count(s) + s.Rounds.Number}
		switch again := p.triedAgain(r, s); {
		case p.skipped(s), !again && slices.ContainsFunc(r.Steps, skippedAbove):
			return []cases.Turn{{Comment: "!skip " + s.Path}}
		case again && !p.outcome.retries[at] && (p.script.retries == nil || p.script.retries[at]):
			p.outcome.retries[at], retry = true, []cases.Turn{{Comment: "!retry"}}
			if s.Attempt == 0 { // Its when could not be evaluated, until people changed the ticket.
				retry[0].Ticket = p.attempts[s.Path][0].change
			}
		}
	}
	return retry
}

// triedAgain reports whether the script has another attempt at a step, or another round.
func (p *player) triedAgain(r run.Run, troubled run.Step) bool {
	return slices.ContainsFunc(r.Steps, func(s run.Step) bool {
		def, list := p.stage.Step(s.Path), p.attempts[s.Path]
		if s.Path == troubled.Path {
			more := func(a attempt) bool { return s.Rounds.Over && a.Rounds.Number > s.Rounds.Number }
			return p.count(s) < len(list) && !def.Looks || slices.ContainsFunc(list, more)
		}
		// Steps that take no time are not counted in a round that ends at once.
		counted := (cases.Acts(def) || def.Waits && def.Until == "") && !def.Looks && s.Attempt > 0
		return troubled.Rounds.Over && s.Within(troubled.Path) && counted && p.count(s) < len(list)
	})
}

// skipped reports whether people have passed over the current attempt at a step.
func (p *player) skipped(s run.Step) bool {
	list := p.attempts[s.Path]
	return len(list) > 0 && wasSkipped(list[min(max(p.count(s), 1), len(list))-1].Step)
}

// firstDue returns what ends the wait that was the first to end, or else lets time pass
// towards that. It returns nothing if all were still waiting when the run stopped.
func (p *player) firstDue(r run.Run) (first []cases.Turn, stuck error) {
	var due time.Time
	for _, s := range r.Steps {
		if s.Wait == nil {
			continue
		}
		at, turns, err := p.endOf(s)
		if stuck = cmp.Or(stuck, err); turns != nil && (first == nil || at.Before(due)) {
			due, first = at, turns
		}
	}
	if stuck != nil || first == nil {
		return nil, stuck
	}
	now := p.Host().Now()
	if sooner := r.Deadline(); sooner.After(now) && sooner.Before(due) {
		return []cases.Turn{{After: roundUp(sooner.Sub(now))}}, nil
	}
	first = slices.Clone(first)
	first[0].After = max(due.Sub(now), 0).Round(time.Second)
	if first[0].Comment == "" && first[0].Reply == nil {
		first[0].After = max(roundUp(due.Sub(now)), 0)
	}
	return first, nil
}

func roundUp(d time.Duration) time.Duration { return (d + time.Second - 1).Truncate(time.Second) }

// endOf returns when a step's wait has ended, and with what. A zero turn only lets time pass.
func (p *player) endOf(s run.Step) (at time.Time, _ []cases.Turn, _ error) {
	w, list, n := s.Wait, p.attempts[s.Path], p.count(s)
	if w.For == run.ForLook {
		n = 1
	}
	if n > len(list) && w.For == run.ForTime {
		return w.Until, []cases.Turn{{}}, nil
	} else if n > len(list) {
		return at, nil, &unrecorded{s.Path, "answer"}
	}
	a := list[n-1]
	if a.Attempt == 0 && !unfinished(a.Step) && (w.Until.IsZero() || w.For == run.ForTime) {
		a = list[len(list)-1] // It cannot have run out, so one of its checks has failed.
	}
	turns := slices.Clone(a.answers)
	switch settled := a.Output != nil; {
	case w.Asks() || w.For == run.ForReply:
		turns = turns[min(len(w.Given), len(turns)):]
		if len(a.answers) > 0 && len(turns) == 0 {
			return at, nil, &unrecorded{s.Path, "further approval"}
		}
	case !settled:
	case w.For == run.ForTime && p.isNews(a.change):
		return at, []cases.Turn{{Ticket: a.change}}, nil
	case w.For == run.ForTime:
		return w.Until, []cases.Turn{{}}, nil
	case w.For == run.ForClosed:
		for _, id := range w.Tickets {
			turns = append(turns, cases.Turn{Ticket: &memory.Ticket{ID: id, Closed: true}})
		}
	case w.For == run.ForTicket && p.isNews(a.change):
		return s.Started.Add(a.after), []cases.Turn{{Ticket: a.change}}, nil
	}
	switch {
	case len(turns) > 0 && p.isNews(a.change):
		// If it alters what a question shows, the first answer only has that asked anew.
		return s.Started.Add(a.after), []cases.Turn{{Ticket: a.change}}, nil
	case len(turns) > 0:
		return s.Started.Add(a.after), turns, nil
	case a.Output == nil && !a.Ended.IsZero() && !unfinished(a.Step) && !w.Until.IsZero():
		return w.Until, []cases.Turn{{}, {Ticket: a.change}}, nil
	}
	return at, nil, nil
}

// isNews reports whether a change to the ticket has yet to be made.
func (p *player) isNews(change *memory.Ticket) bool {
	return change != nil && !slices.ContainsFunc(p.then, func(u cases.Turn) bool { return u.Ticket == change })
}
