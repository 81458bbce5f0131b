package replay

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"docket/playbooks/host/memory"
	"docket/playbooks/internal/cases"
	"docket/playbooks/internal/checks"
	"docket/playbooks/internal/effects"
	"docket/playbooks/run"
)

// maxTurns bounds a play in which time passes over reminder after reminder.
const maxTurns = 5000

// outcome is how a script has played.
type outcome struct {
	run     run.Run
	ticket  string         // its id
	calls   map[string]int // by path; nil for a real run
	posts   []memory.Post
	then    []cases.Turn
	retries map[halt]bool

	stuck   *unrecorded // where it could not go on
	refusal string      // why the run did not start, or did not take its last answer
	err     error
}

// halt is a step that has stopped its run, after so many attempts.
type halt struct {
	path     string
	attempts int
}

// unrecorded is a step for which a script has nothing.
type unrecorded struct{ path, what string }

func (u *unrecorded) Error() string { return u.path + " has no recorded " + u.what }

// limitTo drops what the run's own version has had no use for, so that no other gets it: the
// failure of a step that never came to act, and a !retry where there was no halt.
func (s *script) limitTo(own outcome) {
	s.retries = own.retries
	maps.DeleteFunc(s.attempts, func(path string, list []attempt) bool {
		return own.calls[path] == 0 && !slices.ContainsFunc(list, func(a attempt) bool { return a.Output != nil })
	})
}

// mocks returns those of the steps that need one.
func (s *script) mocks() map[string][]cases.Mock {
	mocks := map[string][]cases.Mock{}
	for path, list := range s.attempts {
		def, all := s.own.Step(path), each(list, func(a attempt) cases.Mock { return a.mock })
		for len(all) > 1 && !all[len(all)-1].Crash && reflect.DeepEqual(all[len(all)-1], all[len(all)-2]) {
			all = all[:len(all)-1] // The last holds for all further attempts.
		}
		if len(all) > 1 || len(all) == 1 && !reflect.ValueOf(all[0]).IsZero() ||
			returnsOutput(def) || len(outsideChecks(def)) > 0 {
			mocks[path] = all
		}
	}
	return mocks
}

// player is one play of a script.
type player struct {
	*script
	cases.Session
	stage *cases.Stage
	live  []string
	outcome
}

// play plays the script against a version of its playbook.
func (s *script) play(ctx context.Context, stage *cases.Stage, o Options) outcome {
	p := &player{script: s, stage: stage, live: o.Live}
	p.outcome.retries = map[halt]bool{}
	mocks, secrets := s.mocks(), map[string]string(nil)
	maps.DeleteFunc(mocks, func(path string, _ []cases.Mock) bool { return p.isLive(path) })
	for _, name := range o.Live {
		mocks[name], secrets = []cases.Mock{{Real: true}}, o.Secrets
	}
	p.Session = stage.Open(cases.Written{Given: s.given, Mock: mocks}, o.Options, secrets, p.guide)
	err := p.Start(ctx)
	for moved := true; moved && err == nil && len(p.then) < maxTurns; {
		moved, err = p.turn(ctx)
	}
	if stuck, ok := errors.AsType[*unrecorded](err); ok {
		p.stuck, err = stuck, nil
	}
	p.run, p.posts, p.refusal, p.err = p.Host().Run(), p.Posts(), p.Refusal(), err
	p.ticket, p.calls = p.Host().Own().ID, map[string]int{}
	for path := range s.attempts {
		if def := stage.Step(path); def != nil && !p.isLive(path) {
			if p.calls[path] = p.Calls(path); def.Looks { // How often it looks is no part of its path.
				p.calls[path] = min(p.calls[path], 1)
			}
		}
	}
	return p.outcome
}

func (p *player) isLive(path string) bool {
	return slices.ContainsFunc(p.live, func(name string) bool { return p.stage.Names(name, path) })
}

// guide stops the play at an effect of which the record knows nothing.
func (p *player) guide(e run.Effect, state run.Step) error {
	was := p.own.Step(e.Step)
	recorded := len(p.attempts[e.Step]) > 0
	switch {
	case e.Git != nil || p.isLive(e.Step):
	case state.Cursor.Stage == run.StageCheck:
		check := p.stage.Step(e.Step).Checks[state.Cursor.Checks].String()
		if !recorded || !slices.ContainsFunc(was.Checks, func(k checks.Check) bool { return k.String() == check }) {
			return &unrecorded{e.Step, "result of a check"}
		}
	case memory.Simulates(e) && (recorded || !effects.Reads(&e)):
	case !recorded || !returnsOutput(was):
		return &unrecorded{e.Step, "output"}
	}
	return nil
}

// turn does what the world did next, and reports whether that has moved the run.
func (p *player) turn(ctx context.Context) (moved bool, err error) {
	r := p.Host().Run()
	var turns []cases.Turn
	switch r.State {
	case "", run.Succeeded, run.Rejected, run.Cancelled, run.Paused:
		return false, nil
	case run.Failed, run.Escalated:
		turns = p.remedy(r)
	default:
		turns, err = p.firstDue(r)
	}
	if turns == nil && err == nil && r.State != p.state && p.last != (cases.Turn{}) {
		turns = []cases.Turn{p.last}
	}
	saves, now := p.Saves(), p.Host().Now()
	for i := 0; i < len(turns) && err == nil; i++ {
		if turns[i] != (cases.Turn{}) {
			p.then, err = append(p.then, turns[i]), p.Take(ctx, turns[i])
		}
	}
	onlyWaited := len(turns) == 1 && turns[0] == cases.Turn{After: turns[0].After} && p.Host().Now().After(now)
	return p.Saves() > saves || onlyWaited, err
}

// count returns how many attempts a step has had, in all rounds.
func (p *player) count(s run.Step) int { return max(p.Calls(s.Path), s.Attempt) }

// remedy returns the !skip or !retry with which people have got a run out of its halt.
func (p *player) remedy(r run.Run) []cases.Turn {
	var retry []cases.Turn
	for _, s := range r.Steps {
		if s.Trouble == nil || !slices.Contains(r.Halt.Next, "retry") && !slices.Contains(r.Halt.Next, "skip") {
			continue
		}
		at := halt{s.Path, p.count(s) + s.Rounds.Number}
		switch again := p.triedAgain(r, s); {
		case !again && p.skipped(r, s):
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
		inRound := troubled.Rounds.Over && s.Within(troubled.Path) && s.Attempt > 0
		if def := p.stage.Step(s.Path); def.Looks {
			return false
		}
		return (s.Path == troubled.Path || inRound) && p.count(s) < len(p.attempts[s.Path])
	})
}

// skipped reports whether people have passed over a step, or over a group that it is in.
func (p *player) skipped(r run.Run, troubled run.Step) bool {
	return slices.ContainsFunc(r.Steps, func(s run.Step) bool {
		list := p.attempts[s.Path]
		return troubled.Within(s.Path) && len(list) > 0 &&
			strings.HasPrefix(list[min(max(p.count(s), 1), len(list))-1].Note, skippedBy)
	})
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
	case w.For == run.ForTime:
		return w.Until, []cases.Turn{{}, {Ticket: a.change}}, nil
	case w.For == run.ForClosed:
		for _, id := range w.Tickets {
			turns = append(turns, cases.Turn{Ticket: &memory.Ticket{ID: id, Closed: true}})
		}
	case w.For == run.ForTicket && a.change != nil:
		return s.Started.Add(a.after), []cases.Turn{{Ticket: a.change}}, nil
	}
	switch {
	case len(turns) > 0 && len(w.Given) == 0 && a.change != nil:
		return s.Started.Add(a.after), p.afterChange(a, turns), nil
	case len(turns) > 0:
		return s.Started.Add(a.after), turns, nil
	case !a.Ended.IsZero() && !unfinished(a.Step) && !w.Until.IsZero():
		return w.Until, []cases.Turn{{}}, nil
	}
	return at, nil, nil
}

// afterChange puts a change to the ticket before the answers to a question. If that alters
// what the question shows, the first answer only has it asked anew, and the next turn repeats it.
func (p *player) afterChange(a attempt, turns []cases.Turn) []cases.Turn {
	if slices.ContainsFunc(p.then, func(u cases.Turn) bool { return u.Ticket == a.change }) {
		return turns
	}
	return append([]cases.Turn{{Ticket: a.change}}, turns[0])
}
