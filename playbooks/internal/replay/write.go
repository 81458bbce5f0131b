package replay

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"docket/playbooks/host/memory"
	"docket/playbooks/internal/cases"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/machine"
	"docket/playbooks/run"
)

// maxOutput is the size above which a case leaves out an output that makes no difference.
const maxOutput = 16 << 10

// write returns a play as a test case.
func (s *source) write(ctx context.Context, sc *script, played outcome) (cases.Written, error) {
	// A case cannot stop halfway, so a step of which the run knows nothing just succeeds.
	for played.stuck != nil && played.stuck.what != "answer" && len(sc.attempts[played.stuck.path]) == 0 {
		sc.attempts[played.stuck.path] = []attempt{{Step: run.Step{Attempt: 1}}}
		played = sc.play(ctx, s.own, s.options)
	}
	if played.err != nil {
		return cases.Written{}, fmt.Errorf("run %d cannot be played as a case: %w", s.Run.Number, played.err)
	}
	maps.DeleteFunc(sc.attempts, func(path string, _ []attempt) bool { return played.calls[path] == 0 })
	played = s.trim(ctx, sc, played)
	return cases.Written{
		Name:  fmt.Sprintf("run %d on %s", s.Run.Number, cmp.Or(s.Ticket.CustomID, s.Ticket.ID)),
		Given: sc.given, Mock: sc.mocks(), Then: joined(played.then), Expect: s.expect(played),
	}, nil
}

// trim takes out of a script what only makes a case longer, as far as it plays the same.
func (s *source) trim(ctx context.Context, sc *script, played outcome) outcome {
	plays := 0
	try := func(a *attempt, edit func()) {
		was := *a
		if plays++; plays > maxPlays {
			return
		}
		edit()
		if o := sc.play(ctx, s.own, s.options); o.err == nil && len(compare(played, o)) == 0 {
			played = o
		} else {
			*a = was
		}
	}
	for _, path := range slices.Sorted(maps.Keys(sc.attempts)) {
		for i := range sc.attempts[path] {
			a := &sc.attempts[path][i]
			if len(a.mock.Output) > maxOutput {
				try(a, func() { a.mock.Output = eval.Encode("(left out)") })
			}
			if a.change != nil {
				try(a, func() { a.change, a.mock.Ticket = nil, nil })
			}
			if a.mock.Takes > 0 {
				try(a, func() { a.mock.Takes = 0 })
			}
		}
	}
	return played
}

// joined returns turns with each pause as a part of the turn after it.
func joined(turns []cases.Turn) (all []cases.Turn) {
	for _, u := range turns {
		if n := len(all) - 1; n >= 0 && all[n] == (cases.Turn{After: all[n].After}) {
			u.After, all = u.After+all[n].After, all[:n]
		}
		all = append(all, u)
	}
	return all
}

// expect states where a play has ended, and how it has changed tickets. It leaves out what
// would show a name that the playbook or the config has brought in.
func (s *source) expect(o outcome) cases.Expect {
	e := cases.Expect{State: cmp.Or(o.run.State, "none"), Steps: map[string]run.Status{}, Calls: map[string]int{}}
	for _, step := range o.run.Steps {
		if step.Status != run.StepPending && !s.own.Step(step.Path).Result {
			e.Steps[step.Path] = step.Status
		}
		if def := s.own.Step(step.Path); o.calls[step.Path] > 1 && isLeaf(def) {
			e.Calls[step.Path] = o.calls[step.Path]
		}
	}
	if output := normal(o.run.Output); len(output) <= maxOutput && string(s.value(output)) == string(output) {
		e.Output = output
	}
	for _, p := range o.posts {
		if change := saidOf(p); change != "" && s.text(change) == change && !slices.Contains(e.Says, change) {
			e.Says = append(e.Says, change)
		}
	}
	return e
}

func isLeaf(def *machine.Step) bool { return len(def.Children) == 0 }

// saidOf returns a change in a few words, or nothing for one that depends on a config's groups.
func saidOf(p memory.Post) string {
	const longest = 100
	if p.Chat != "" || len(p.Change) > longest || strings.Contains(p.Change, "assign") {
		return ""
	}
	return strings.TrimSpace(p.Change)
}
