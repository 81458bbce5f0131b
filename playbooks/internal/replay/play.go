package replay

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"docket/playbooks/host/memory"
	"docket/playbooks/internal/cases"
	"docket/playbooks/internal/checks"
	"docket/playbooks/internal/effects"
	"docket/playbooks/internal/machine"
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
	if own.stuck != nil { // It may have had a use for them further on.
		return
	}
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
	paths := slices.Sorted(maps.Keys(mocks))
	for _, path := range paths {
		below := func(other string) bool { return strings.HasPrefix(other, path+".") }
		if def := s.own.Step(path); def.Used != nil && !slices.ContainsFunc(paths, below) {
			mocks[firstLeaf(def, path)] = []cases.Mock{{}} // Or the mock of its checks would stand in for it.
		}
	}
	return mocks
}

// firstLeaf returns the path of the first step below one that has none below itself.
func firstLeaf(def *machine.Step, path string) string {
	for ; !isLeaf(def); def = def.Children[0] {
		if def.Repeats {
			path += "[0]"
		}
		path += "." + def.Children[0].ID
	}
	return path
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
	case memory.Simulates(e) && !effects.Reads(&e):
	case e.Ticket != nil && e.Ticket.Download != nil && recorded && downloads(was):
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
	saves, now, news := p.Saves(), p.Host().Now(), p.isNews(item(turns, 0).Ticket)
	for i := 0; i < len(turns) && err == nil; i++ {
		if turns[i] != (cases.Turn{}) {
			p.then, err = append(p.then, turns[i]), p.Take(ctx, turns[i])
		}
	}
	onlyWaited := len(turns) == 1 && turns[0] == cases.Turn{After: turns[0].After} && p.Host().Now().After(now)
	if onlyWaited && turns[0].After > 0 { // A pause between attempts may have passed as well.
		p.then[len(p.then)-1].After = p.Host().Now().Sub(now)
	}
	return p.Saves() > saves || onlyWaited || news && turns[0].Ticket.ID == "", err
}
