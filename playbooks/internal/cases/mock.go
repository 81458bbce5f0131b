package cases

import (
	"slices"
	"time"

	"docket/playbooks/host/memory"
	"docket/playbooks/internal/checks"
	"docket/playbooks/internal/effects"
	"docket/playbooks/internal/kinds"
	"docket/playbooks/internal/machine"
	"docket/playbooks/strict"
)

// mocks holds what steps do, by id or path.
type mocks map[string]attempts

type attempts struct {
	list []mock
	pos  strict.Pos
}

func (m *mocks) UnmarshalStrict(d *strict.Decoder, n *strict.Node) {
	if n.Kind != strict.Map {
		d.Mismatch(n, "a mapping, such as { deploy: { output: ok } }")
	}
	*m = mocks{}
	for _, pair := range n.Pairs {
		a := attempts{pos: pair.Key.Pos}
		if d.Decode(pair.Value, &a.list) && len(a.list) == 0 {
			d.Faults.Errorf(a.pos, "this mock is empty; write {} for a step that succeeds, or give it output, fail or crash")
		}
		(*m)[pair.Key.Text] = a
	}
}

func (*mocks) DescribeStrict(s *strict.Shapes) strict.Shape {
	return strict.ShapeOf[map[string][]mock](s)
}

// attemptsOf returns the mocks of the step with a path, of which there may be none. The
// longest name is the most exact.
func (t *trial) attemptsOf(path string) attempts {
	if a, ok := t.Mock[path]; ok {
		return a
	}
	best := ""
	for name := range t.Mock {
		if len(name) > len(best) && t.names(name, path) {
			best = name
		}
	}
	return t.Mock[best]
}

// mockOf returns what a step does on its nth call, counted from 1. The last entry
// holds for all further calls, except that it crashes only once.
func (t *trial) mockOf(path string, n int) (mock, bool) {
	a := t.attemptsOf(path)
	if len(a.list) == 0 {
		return mock{}, false
	}
	found := a.list[min(max(n, 1), len(a.list))-1]
	found.Crash = found.Crash && n <= len(a.list)
	return found, true
}

// real reports whether any step is to be executed.
func (m mocks) real() bool {
	for _, a := range m {
		if slices.ContainsFunc(a.list, func(m mock) bool { return m.Real }) {
			return true
		}
	}
	return false
}

// mock is what one attempt at a step does.
type mock struct{ mockKeys }

type mockKeys struct {
	Output  *strict.Node   `yaml:"output" help:"What the step returns. For http: status, headers and body."`
	Fail    string         `yaml:"fail" help:"The error that it fails with."`
	Files   *fileSet       `yaml:"files" help:"The files that it leaves in $DOCKET_OUT: texts by name, or the names of empty ones."`
	Log     string         `yaml:"log" help:"What it prints."`
	Crash   bool           `yaml:"crash" help:"docket stops while the step runs."`
	Probe   strict.At[int] `yaml:"probe" min:"0" max:"255" help:"After a crash, the exit status of its probe: 0 if it did its work, and 1 if it did not."`
	Real    bool           `yaml:"real" help:"The step is executed."`
	Checks  []verdict      `yaml:"checks" help:"How its run and http checks go, in their order. By default they pass."`
	Changed []string       `yaml:"changed" help:"The files that it changes in the workspace, for diffWithin."`
	Takes   time.Duration  `yaml:"takes" help:"How long it works. Steps that run side by side end in that order."`
	Hang    bool           `yaml:"hang" help:"It never ends, so that the case can go on while it works."`
	Ticket  *memory.Ticket `yaml:"ticket" help:"What people change on the ticket while it works."`

	Conflict bool `yaml:"conflict" help:"Its changes in the workspace conflict with what others have pushed."`
	Pos      strict.Pos
}

func (m *mock) UnmarshalStrict(d *strict.Decoder, n *strict.Node) {
	switch {
	case n.Kind == strict.Map:
		d.Decode(n, &m.mockKeys)
	case n.Text == "real":
		m.Real, m.Pos = true, n.Pos
	default:
		d.Faults.Errorf(n.Pos, "a mock is { output: … }, { fail: … }, { crash: true } or real, and this is %s", n)
	}
}

func (*mock) DescribeStrict(s *strict.Shapes) strict.Shape {
	return s.Define("mock", func() strict.Shape {
		return strict.AnyOf(strict.Shape{"const": "real"}, strict.ShapeOf[mockKeys](s))
	})
}

// verdict is how one check goes.
type verdict struct {
	Is   string `yaml:"is,short" enum:"pass,real,hang" help:"The check passes, is executed, or never ends."`
	Fail string `yaml:"fail" help:"The error that it fails with."`
}

// verdictOn returns how the check with an index among all of a step's goes.
func (m mock) verdictOn(s *machine.Step, index int) verdict {
	switch i := countOutside(s.Checks[:index]); {
	case i < len(m.Checks):
		return m.Checks[i]
	case m.Real:
		return verdict{Is: "real"}
	case s.Free: // the run's checks, which are all that there is to this step
		return verdict{Fail: m.Fail}
	}
	return verdict{}
}

func outside(k checks.Check) bool { return k.Run != nil || k.HTTP != nil }

func countOutside(list []checks.Check) int {
	return len(slices.DeleteFunc(slices.Clone(list), func(k checks.Check) bool { return !outside(k) }))
}

func (m mock) lint(s *machine.Step, faults *strict.Faults) {
	_, isHTTP := s.Kind.(*kinds.HTTP)
	if wait, ok := s.Kind.(*kinds.Wait); ok {
		isHTTP = wait.HTTP != nil
	}
	switch checked := countOutside(s.Checks); {
	case s.Used != nil && (checked == 0 || m.Output != nil):
		faults.Errorf(m.Pos, "this case also mocks steps of the playbook that %s uses; mock either those, or %[1]s as a whole", s.ID)
	case !acts(s) && (checked == 0 || m.Output != nil || m.Crash || m.Fail != "" && !s.Free):
		faults.Errorf(m.Pos, "step %s does nothing outside docket, so only its run and http checks can be mocked; answer a question under then, and mock the steps of a parallel by their own ids", s.ID)
	case m.Real && (m.Output != nil || m.Fail != ""), m.Output != nil && m.Fail != "":
		faults.Errorf(m.Pos, "a mock has one of output, fail and real; for successive attempts, write a list")
	case m.Real && (m.Files != nil || m.Log != ""):
		faults.Errorf(m.Pos, "a step that is executed has its own files and log; remove real, or these")
	case m.Files != nil && !s.Script:
		faults.Errorf(m.Pos, "step %s has no $DOCKET_OUT, so it leaves no files; mock those of a script or an agent", s.ID)
	case m.Conflict && (!s.Script || s.ReadOnly):
		faults.Errorf(m.Pos, "step %s pushes nothing; give conflict to a script or an agent that may write", s.ID)
	case (m.Hang || m.Takes > 0) && !acts(s), (m.Hang || m.Takes > 0 || m.Ticket != nil) && s.Looks,
		m.Ticket != nil && !acts(s) && s.Waits:
		faults.Errorf(m.Pos, "step %s does no work of its own; let time pass and change the ticket under then", s.ID)
	case m.Hang && (m.Output != nil || m.Fail != "" || m.Real || m.Crash || m.Takes > 0 || m.Ticket != nil):
		faults.Errorf(m.Pos, "a step that hangs does nothing else; remove hang, or the other keys")
	case m.Probe.Set() && !m.Crash:
		faults.Errorf(m.Probe.Pos, "a step is probed only after a crash; add crash: true")
	case len(m.Checks) > checked:
		faults.Errorf(m.Pos, "step %s has %d run or http checks, and this mocks %d; an expr check judges the mock's output", s.ID, checked, len(m.Checks))
	case isHTTP && m.Output != nil:
		d := strict.Decoder{Faults: *faults}
		d.Decode(m.Output, new(effects.Reply))
		*faults = d.Faults
	}
}
