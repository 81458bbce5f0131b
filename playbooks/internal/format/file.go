// Package format turns a docket/v1 playbook into a [machine.Plan].
//
// Loading has three passes. The first decodes the file into the declarations
// here and in package kinds, which compiles every expression. The second walks
// the steps in order, knowing what each can see, and builds the plan. The third
// applies the rules that concern the playbook as a whole. Only a fault of the
// first pass keeps a playbook that was once published from loading again.
package format

import (
	"cmp"
	"time"

	"docket/playbooks/internal/cases"
	"docket/playbooks/internal/checks"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/machine"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// apiVersion is the version of the format.
const apiVersion = "docket/v1"

// The budget of a run, of its onFailure and of its finally steps, unless the playbook sets one.
const (
	defaultMaxSteps  = 500
	defaultWork      = time.Hour
	defaultToolCalls = 200
	defaultTokens    = 1_000_000
)

type file struct {
	APIVersion  string            `yaml:"apiVersion,required" enum:"docket/v1" help:"Write apiVersion: docket/v1."`
	Kind        string            `yaml:"kind,required" enum:"Playbook" help:"Write kind: Playbook."`
	Name        strict.At[string] `yaml:"name,required" help:"The name that people run it by, such as release."`
	Version     strict.At[string] `yaml:"version,required" help:"A version such as 1.2.0. A published one never changes, unless it is a pre-release such as 1.3.0-dev."`
	Description string            `yaml:"description" help:"One line for !help."`
	Owner       string            `yaml:"owner" help:"Who looks after the playbook."`

	Mode string `yaml:"mode" enum:"live,shadow" help:"With shadow, every run is a dry run, and posts one comment with what it would have done. By default, live."`

	Triggers []Trigger               `yaml:"triggers" help:"What starts it. Without a command trigger, any member can start it with !run."`
	Input    handover                `yaml:"input" help:"What a run is started with."`
	Schemas  map[string]*strict.Node `yaml:"schemas" help:"JSON Schemas by name, for $ref: \"#/schemas/Name\"."`

	Budget         budget              `yaml:"budget" help:"The limits of one run."`
	Lock           *eval.Template      `yaml:"lock" help:"Runs with the same lock take turns, on any ticket."`
	Concurrency    int                 `yaml:"concurrency" min:"1" max:"10000" help:"How many of its runs work at once. The others queue by ticket priority, then age."`
	CancelWhen     *eval.Expr          `yaml:"cancelWhen" help:"A condition on the ticket, such as ticket.closed. A run is cancelled when it turns true, unless by the run's own steps."`
	Files          []strict.At[string] `yaml:"files" help:"Patterns of the files that are published with this version. Scripts then start in a copy of them."`
	Workspace      *workspace          `yaml:"workspace" help:"A git checkout for the scripts. What a writing step changes is pushed to the run's branch."`
	Classification string              `yaml:"classification" enum:"public,internal,confidential,restricted" help:"From confidential up, outputs are encrypted and never shown. A model's provider must be cleared for it."`
	Progress       string              `yaml:"progress" enum:"edit,append,quiet" help:"append posts a comment for each step; quiet posts one, and another only on trouble."`
	History        bool                `yaml:"history" help:"Runs also store the ticket values that they read and their earlier attempts, so that docket record and docket replay need not guess at those."`
	Logs           string              `yaml:"logs" enum:"failed,all,none" help:"The steps whose whole log is stored, redacted and encrypted. By default, failed."`
	EscalateTo     eval.People         `yaml:"escalateTo" help:"Who is called when a run fails or escalates, written as for by. They may also steer it."`
	Announce       []strict.At[string] `yaml:"announce" help:"The Teams chats that are told when a run asks something, fails or escalates."`

	Steps     []stepDecl     `yaml:"steps,required" help:"The steps, in their order."`
	Checks    []checks.Check `yaml:"checks" help:"What must hold once all steps are done."`
	OnFailure block          `yaml:"onFailure" help:"Steps that run when the run fails. They see run.failure."`
	Finally   block          `yaml:"finally" help:"Steps that run when the run ends in any way, after onFailure. They see run.outcome."`
	Tests     cases.Block    `yaml:"tests" help:"Cases for docket test."`

	AcceptWarnings strict.Accepted `yaml:"acceptWarnings" help:"The warnings that docket validate is to leave out: each one's name, and the reason."`

	Runner strict.At[string] `yaml:"runner" help:"Where scripts and agents run, unless their step says otherwise. By default, local."`
	Shell  string            `yaml:"shell" enum:"strict,plain" help:"With strict, scripts stop at their first failure. By default, plain."`

	valueKeys `yaml:",inline"`
	node      *strict.Node
}

type handover struct {
	Schema *strict.Node `yaml:"schema" help:"A JSON Schema that the value must match."`
}

type budget struct {
	MaxSteps       strict.At[int]     `yaml:"maxSteps" min:"1" help:"How many attempts at steps, model calls and tool calls there may be."`
	TimeoutSeconds int                `yaml:"timeoutSeconds" min:"1" max:"31536000" help:"How long steps may work. Waiting does not count."`
	MaxToolCalls   strict.At[int]     `yaml:"maxToolCalls" min:"0" help:"How many tool calls there may be."`
	MaxTokens      strict.At[int]     `yaml:"maxTokens" min:"0" help:"How many tokens models may read and write."`
	MaxCostUsd     strict.At[float64] `yaml:"maxCostUsd" min:"0" max:"1000000" help:"How much models may cost, in US dollars. Each then needs a price."`
}

func (b budget) limits() machine.Budget {
	return machine.Budget{
		Steps: b.MaxSteps.Value, Work: time.Duration(b.TimeoutSeconds) * time.Second,
		ToolCalls: limit(b.MaxToolCalls.Set(), b.MaxToolCalls.Value), Tokens: limit(b.MaxTokens.Set(), b.MaxTokens.Value),
		Cost: limit(b.MaxCostUsd.Set(), run.Dollars(b.MaxCostUsd.Value)),
	}
}

func limit[N int | run.Money](set bool, n N) N {
	if set && n == 0 {
		return machine.Nothing
	}
	return n
}

// within returns the lower of each limit, where 0 is none.
func within(outer run.Usage, b machine.Budget) run.Usage {
	return run.Usage{
		Calls: lower(outer.Calls, b.Steps), ToolCalls: lower(outer.ToolCalls, b.ToolCalls),
		Tokens: lower(outer.Tokens, b.Tokens), Cost: lower(outer.Cost, b.Cost),
	}
}

func lower[N int | ~int64](a, b N) N { return min(cmp.Or(a, b), cmp.Or(b, a)) }

func (b budget) orDefault() machine.Budget { return OrDefault(b.limits()) }

// OrDefault returns a run's budget with a default for each limit that it lacks.
func OrDefault(l machine.Budget) machine.Budget {
	l.Steps, l.Work = cmp.Or(l.Steps, defaultMaxSteps), cmp.Or(l.Work, defaultWork)
	l.ToolCalls, l.Tokens = cmp.Or(l.ToolCalls, defaultToolCalls), cmp.Or(l.Tokens, defaultTokens)
	return l
}

// Schema returns the JSON Schema of a playbook.
func Schema() strict.Shape {
	schema := strict.Schema[file]()
	schema["title"] = "docket playbook"
	return schema
}
