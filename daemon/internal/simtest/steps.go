package simtest

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon/internal/simtest/check"
	"docket/internal/retry"
	"docket/playbooks"
	"docket/playbooks/run"
)

// Act is what a script or a request does when it is started. Unless it fails, it
// changes the world halfway through, so a crash can come before that or after.
type Act struct {
	Takes  time.Duration // 10 s if zero
	Output string        // if empty, "{}" for a script and a 200 for a request
	Log    string
	Fail   string // why it fails
	Panics bool   // its performer does, at the end
	Unsure bool   // a probe cannot tell whether it happened

	Files   string // the names of those that it leaves, with commas between them
	Content string // what each of them ends in
}

// Steps decides what steps do, and remembers which have happened. It outlives
// every daemon, as the world does.
type Steps struct {
	sim *clickupsim.Sim

	mu        sync.Mutex
	otherwise func(run.Effect) Act
	scripted  map[string][]Act
	acts      map[string]Act // by key, the last that was started
	happened  map[string]bool
	calls     int
	dice      *rand.Rand // for the stand-ins of models, tools and agents
	serials   int
}

func newSteps(sim *clickupsim.Sim, seed uint64) *Steps {
	return &Steps{
		sim: sim, otherwise: func(run.Effect) Act { return Act{} },
		scripted: map[string][]Act{}, acts: map[string]Act{}, happened: map[string]bool{},
		dice: rand.New(rand.NewPCG(seed, 2)),
	}
}

// On says what the step with that path does the next times that it is started.
// The last act goes on for ever.
func (s *Steps) On(step string, acts ...Act) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scripted[step] = acts
}

// Otherwise decides for the steps that On has not named. One call of it is made at a time.
func (s *Steps) Otherwise(decide func(run.Effect) Act) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.otherwise = decide
}

func (s *Steps) begin(e run.Effect) (call int, act Act, happened bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls++
	switch acts := s.scripted[e.Step]; {
	case e.Probe:
	case len(acts) == 0:
		s.acts[e.Key] = s.otherwise(e)
	default:
		s.acts[e.Key], s.scripted[e.Step] = acts[0], acts[min(1, len(acts)-1):]
	}
	return s.calls, s.acts[e.Key], s.happened[e.Key]
}

func (s *Steps) happen(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.happened[key] = true
}

// roll returns a number from 0 to n-1.
func (s *Steps) roll(n int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dice.IntN(n)
}

// serial returns a number that it has not returned before.
func (s *Steps) serial() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.serials++
	return s.serials
}

// performer is one daemon's way to the world.
type performer struct {
	*Steps
	daemon   string
	services *services
}

func (p performer) note(n check.Note) { p.sim.Note(p.daemon, n.String()) }

// Do implements [run.Performer].
func (p performer) Do(ctx context.Context, e run.Effect) run.Result {
	e.Probe = false
	return p.perform(ctx, e, func(call int, act Act, _ bool) (result run.Result) {
		if e.Tool != nil || e.Model != nil && e.Model.Provider != run.Simulated {
			return caller{p, call}.loop(ctx, e)
		}
		if e.Agent != nil {
			var used run.Usage
			used, act.Output = caller{p, call}.work(e)
			defer func() { result.Used = used }()
		}
		takes := cmp.Or(act.Takes, 10*time.Second)
		limit := cmp.Or(e.Timeout, takes)
		if retry.Sleep(ctx, min(takes/2, limit)) == nil && takes/2 <= limit && act.Fail == "" {
			p.happen(e.Key)
			p.note(check.Note{Kind: check.Happened, Call: call})
		}
		_ = retry.Sleep(ctx, min(takes, limit)-takes/2)
		if takes > limit {
			act.Fail = fmt.Sprint("timed out after ", limit)
		}
		if act.Fail != "" {
			return run.Result{Outcome: run.Errored, Error: act.Fail, Log: act.Log}
		}
		return act.result(e)
	})
}

// Probe implements [run.Performer].
func (p performer) Probe(ctx context.Context, e run.Effect) run.Result {
	e.Probe = true
	return p.perform(ctx, e, func(_ int, act Act, happened bool) run.Result {
		_ = retry.Sleep(ctx, time.Second)
		switch {
		case act.Unsure:
			return run.Result{Outcome: run.Uncertain, Error: "exit status 2"}
		case happened:
			return act.result(e)
		}
		return run.Result{Outcome: run.NotDone}
	})
}

func (p performer) perform(ctx context.Context, e run.Effect, work func(call int, act Act, happened bool) run.Result) run.Result {
	if ctx.Err() != nil {
		return run.Result{Key: e.Key, Outcome: run.Uncertain}
	}
	call, act, happened := p.begin(e)
	p.note(check.Note{Kind: check.Began, Call: call, Effect: describe(e)})
	result := work(call, act, happened)
	outcome := [...]string{run.Done: check.Done, run.Errored: check.Failed, run.NotDone: check.NotDone, run.Uncertain: check.Unsure}[result.Outcome]
	if ctx.Err() != nil {
		result, outcome = run.Result{Outcome: run.Uncertain, Used: result.Used}, check.Killed
	}
	if act.Panics && !e.Probe && ctx.Err() == nil {
		outcome = check.Unsure
		if harmless(e) {
			outcome = check.Failed // It cannot have acted.
		}
		defer panic("the act says so")
	}
	p.note(check.Note{Kind: check.Ended, Call: call, Text: outcome, Left: hashes(result)})
	result.Key = e.Key
	return result
}

func (a Act) result(e run.Effect) run.Result {
	if e.Model != nil { // the provider simulated answers at once, and touches nothing
		local, err := playbooks.NewLocal(playbooks.LocalOptions{})
		if err != nil {
			return run.Result{Outcome: run.Errored, Error: err.Error()}
		}
		defer func() { _ = local.Close() }() // its scratch folder is empty
		return local.Do(context.Background(), e)
	}
	usual := "{}"
	if e.HTTP != nil {
		usual = `{"status": 200, "headers": {}, "body": {}}`
	}
	result := run.Result{Outcome: run.Done, Output: []byte(cmp.Or(a.Output, usual)), Log: a.Log}
	if a.Files != "" {
		result.Yield = a.leave(e)
	}
	return result
}

func harmless(e run.Effect) bool {
	return e.Script != nil && e.Script.ReadOnly || e.HTTP != nil && e.HTTP.Method == http.MethodGet ||
		e.Tool != nil && e.Tool.ReadOnly || e.Model != nil
}

func describe(e run.Effect) *check.Effect {
	d := &check.Effect{Key: e.Key, Run: e.Run, Step: e.Step, Playbook: check.Ref(e.Playbook), Probe: e.Probe}
	d.Harmless = harmless(e)
	switch {
	case e.Model != nil:
		d.Kind = check.ModelEffect
	case e.Tool != nil:
		d.Kind = check.ToolEffect
	case e.Agent != nil:
		d.Kind, d.Env, d.Input = check.AgentEffect, e.Agent.Env, string(e.Agent.Stdin)+e.Agent.Findings
	}
	if s := e.Script; s != nil {
		d.Files = readFiles(e)
		d.Action, d.Env, d.Input = s.Argv[len(s.Argv)-1], s.Env, string(s.Stdin)
	}
	if r := e.HTTP; r != nil {
		d.Action, d.Input = r.URL, fmt.Sprint(r.Header, string(r.Body))
	}
	return d
}
