package cases

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"docket/playbooks/host"
	"docket/playbooks/host/memory"
	"docket/playbooks/internal/effects"
	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

// call is what a step was executed with.
type call struct {
	effects.Call

	attempt int
	rounds  string // of the repeats around it
	repair  int    // how many of the attempt's answers were sent back
}

// callsOf returns the calls of the steps that an id or a path names.
func (t *trial) callsOf(name string) []call {
	return slices.DeleteFunc(slices.Clone(t.calls), func(c call) bool { return !t.names(name, c.Path) })
}

// answer returns the result of an effect, or why the case cannot go on.
func (t *trial) answer(ctx context.Context, e run.Effect) (run.Result, error) {
	r := t.host.Run()
	state := r.Step(e.Step)
	c := call{effects.CallOf(&e), state.Attempt, roundsAround(r.Steps, e.Step), state.Cursor.SentBack()}
	if t.guide != nil {
		if err := t.guide(e, state); err != nil {
			return run.Result{}, err
		}
	}
	if e.Look {
		t.calls = append(t.calls, c)
		return t.look(ctx, e, state)
	}
	sameGo := func(other call) bool {
		return other.Path == c.Path && other.attempt == c.attempt && other.rounds == c.rounds && other.repair == c.repair
	}
	if state.Cursor.Stage == run.StageAct && !e.Probe && (state.Cursor.Acts == 0 || !slices.ContainsFunc(t.calls, sameGo)) {
		t.calls = append(t.calls, c)
	}
	attempt := t.counts(e.Step)
	m, mocked := t.mockOf(e.Step, attempt)
	onlyChecks := state.Cursor.Stage == run.StageCheck && !acts(t.stepAt(e.Step))
	if m.Ticket != nil && (opens(e, state) || onlyChecks) {
		t.host.Alter(*m.Ticket)
	}
	switch {
	case e.Git != nil:
		return t.git(ctx, e, m), nil
	case !mocked && !memory.Simulates(e):
		return run.Result{}, t.unmocked(state)
	case state.Cursor.Stage == run.StageCheck:
		return t.check(ctx, e, m, state.Cursor.Checks), nil
	case e.Probe:
		return t.probe(ctx, e, m)
	case m.Crash && state.Cursor.Acts == 0:
		return run.Result{Outcome: run.Uncertain, Error: "docket stopped"}, nil
	}
	return t.act(ctx, e, m), nil
}

// counts returns how often the step with a path has been executed.
func (t *trial) counts(path string) (n int) {
	if !acts(t.stepAt(path)) {
		return t.attemptsInAll(path)
	}
	for _, c := range t.calls {
		if c.Path == path {
			n++
		}
	}
	return n
}

func (t *trial) unmocked(s run.Step) error {
	if s.Cursor.Stage == run.StageCheck {
		return fmt.Errorf("the run reached a check of step %s, which has no mock; add %s: {} under mock to let it pass", s.Path, t.shortName(s.Path))
	}
	return fmt.Errorf("the run reached step %s, which has no mock; add %s: { output: … } under mock, or %[2]s: real to execute it", s.Path, t.shortName(s.Path))
}

// execute has an effect performed for real.
func (t *trial) execute(ctx context.Context, e run.Effect) run.Result {
	result := host.Performers{Local: t.Real}.Perform(ctx, e)
	t.used = t.used.Plus(result.Used)
	return result
}

func (t *trial) act(ctx context.Context, e run.Effect, m mock) run.Result {
	switch {
	case m.Fail != "":
		return m.leave(run.Result{Outcome: run.Errored, Error: m.Fail})
	case memory.Simulates(e):
		if result := t.host.Perform(e); m.Output == nil {
			return result
		}
	case m.Real:
		return t.execute(ctx, e)
	case t.stepAt(e.Step).Used != nil: // Its output is a value, and no text that a script prints.
		return m.leave(effects.MockValue(m.Output))
	}
	return m.leave(effects.Mock(&e, m.Output, t.stepAt(e.Step).Schema))
}

func (t *trial) probe(ctx context.Context, e run.Effect, m mock) (run.Result, error) {
	switch status := m.Probe.Value; {
	case !m.Probe.Set() && memory.Simulates(e), status == 1:
		return run.Result{Outcome: run.NotDone}, nil
	case !m.Probe.Set() && m.Real:
		return t.execute(ctx, e), nil
	case !m.Probe.Set():
		return run.Result{}, fmt.Errorf("the run probed step %s after its crash; add probe: 0 to its mock if it did its work, or probe: 1 if not", e.Step)
	case status > 1:
		return run.Result{Outcome: run.Uncertain, Error: fmt.Sprint("exit status ", status)}, nil
	}
	m.Real = false
	return t.act(ctx, e, m), nil
}

// check answers the check with an index among all of its step's.
func (t *trial) check(ctx context.Context, e run.Effect, m mock, index int) run.Result {
	switch v := m.verdictOn(t.stepAt(e.Step), index); {
	case v.Fail != "":
		return run.Result{Outcome: run.Errored, Error: v.Fail}
	case v.Is != "real":
		return run.Result{Outcome: run.Done}
	}
	if e.Script != nil && !m.Real { // a mocked step leaves nothing in a workspace
		e.Script.Workspace = nil
	}
	return t.execute(ctx, e)
}

// git checks a workspace out only for steps that are executed, and never pushes.
func (t *trial) git(ctx context.Context, e run.Effect, m mock) run.Result {
	switch op := e.Git.Op; {
	case op == run.Checkout && t.Mock.real(), (op == run.Changes || op == run.Diff) && m.Real:
		return t.execute(ctx, e)
	case op == run.Diff:
		return m.diff()
	case op == run.Push && m.Conflict:
		return run.Result{Output: eval.Encode(run.GitOutput{Aside: e.Git.Workspace.Branch + "-aside"})}
	case op == run.Changes:
		return run.Result{Output: eval.Encode(map[string][]string{"paths": m.Changed})}
	case t.Mock.real(), op == run.Follow:
		return run.Result{Output: eval.Encode(map[string]string{"commit": e.Git.Workspace.Commit})}
	}
	sum := sha256.Sum256([]byte(e.Key))
	return run.Result{Output: eval.Encode(map[string]string{"commit": fmt.Sprintf("%x", sum[:20])})}
}
