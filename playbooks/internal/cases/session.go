package cases

import (
	"context"
	"maps"
	"slices"

	"docket/playbooks/host/memory"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/machine"
	"docket/playbooks/run"
)

// Stage is a playbook on which written cases are played. It never changes.
type Stage struct {
	Conditions []*eval.Expr // those outside its steps

	suite  Suite
	hosted func(machine.Plan) memory.Playbook
}

// NewStage needs no cases of the playbook's own, which a published one has not loaded.
// hosted is as for [Suite.Run].
func NewStage(plan *machine.Plan, hosted func(machine.Plan) memory.Playbook) *Stage {
	s := Suite{plan: plan, vars: plan.Vars, directory: newDirectory(plan.AllSteps())}
	if plan.Workspace != nil && plan.Workspace.Secret != "" {
		s.secrets = append(s.secrets, plan.Workspace.Secret)
	}
	for _, step := range s.steps {
		s.secrets = slices.AppendSeq(s.secrets, maps.Values(step.Secrets))
		for _, p := range step.Paths {
			if p[0] == "secrets" && len(p) > 1 {
				s.secrets = append(s.secrets, p[1])
			}
		}
	}
	return &Stage{suite: s, hosted: hosted}
}

// Plan returns the playbook's plan.
func (s *Stage) Plan() *machine.Plan { return s.suite.plan }

// Playbook returns the playbook as its host sees it.
func (s *Stage) Playbook() memory.Playbook { return s.hosted(*s.suite.plan) }

// Step returns the step that has a path in a run, or nil.
func (s *Stage) Step(path string) *machine.Step { return s.suite.stepAt(path) }

// Steps returns all steps, in the order of their paths.
func (s *Stage) Steps() (steps []*machine.Step) {
	for _, pattern := range slices.Sorted(maps.Keys(s.suite.steps)) {
		steps = append(steps, s.suite.steps[pattern])
	}
	return steps
}

// Find returns the steps that an id or a path stands for, or else says what to write.
func (s *Stage) Find(name string) ([]*machine.Step, error) { return s.suite.lookUp(name) }

// Names reports whether an id or a path stands for the step with a path.
func (s *Stage) Names(name, path string) bool { return s.suite.names(name, path) }

// Acts reports whether a step has effects of its own, which a mock can answer.
func Acts(s *machine.Step) bool { return acts(s) }

// Session is a case whose turns are decided as it goes. Written down with those, it goes
// the same way in docket test.
type Session struct{ t *trial }

// Guide is asked about each effect of a session, before that is answered. Its error ends
// the session.
type Guide func(e run.Effect, state run.Step) error

// Open returns a session that has yet to start. Secrets take the place of a test's.
func (s *Stage) Open(w Written, o Options, secrets map[string]string, guide Guide) Session {
	c := Case{Given: w.Given, Mock: mocks{}}
	for name, list := range w.Mock {
		a := attempts{}
		for _, m := range list {
			a.list = append(a.list, m.read())
		}
		c.Mock[name] = a
	}
	t := s.suite.newTrial(c, o, s.hosted)
	t.realSecrets, t.guide = secrets, guide
	return Session{t}
}

// Start starts the run, and returns when it is at rest.
func (s Session) Start(ctx context.Context) error { return s.t.start(ctx) }

// Take takes a turn, and returns when the run is at rest again.
func (s Session) Take(ctx context.Context, u Turn) error { return s.t.take(ctx, u.read()) }

// Host returns the ticket in memory, once the session has started.
func (s Session) Host() *memory.Host { return s.t.host }

// Calls returns how often the step with a path has been executed.
func (s Session) Calls(path string) int { return s.t.counts(path) }

// Saves returns how often the run has changed.
func (s Session) Saves() int { return len(s.t.cards) }

// Posts returns all that steps have done to tickets and said in chats.
func (s Session) Posts() []memory.Post { return s.t.posts }

// Refusal returns why the last word or event that was turned down was so.
func (s Session) Refusal() string { return s.t.refusal }
