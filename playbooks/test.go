package playbooks

import (
	"context"
	"io"

	"docket/playbooks/host/memory"
	"docket/playbooks/internal/casefile"
	"docket/playbooks/internal/cases"
	"docket/playbooks/internal/machine"
)

// TestOptions is what a playbook's test cases need from outside this package.
type TestOptions = cases.Options

// TestResult is how one test case went.
type TestResult = cases.Result

type (
	// TestCase is a test case that a program has put together.
	TestCase = cases.Written
	// TestMock stands in for a step of a [TestCase].
	TestMock = cases.Mock
	// TestTurn is an entry of its then.
	TestTurn = cases.Turn
	// TestExpect is what must hold.
	TestExpect = cases.Expect
)

// PrintCases writes cases as a list in YAML, which can be put under a playbook's tests.
func PrintCases(w io.Writer, all ...TestCase) error { return casefile.Print(w, all...) }

// Test runs the playbook's test cases in their order, each on a simulated ticket
// of its own. It ends early, and with fewer results, only if ctx does.
func (p *Playbook) Test(ctx context.Context, o TestOptions) []TestResult {
	return p.loaded.Tests.Run(ctx, p.withPlan, o)
}

// withPlan returns a copy of the playbook that runs another plan.
func (p *Playbook) withPlan(plan machine.Plan) memory.Playbook {
	other, loaded := *p, *p.loaded
	other.loaded, loaded.Plan = &loaded, plan
	return hosted{&other}
}
