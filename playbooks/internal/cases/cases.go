// Package cases runs the test cases that a playbook carries.
//
// A case gives a run its start, says what its outside steps return, lets people
// and time act on it, and states what must come of that. The run itself is real:
// the step machine evaluates every when, schema, check and stop rule. Ticket,
// people and clock are a stand-in's, and effects are answered one at a time in
// the order in which they started, so a case has one outcome.
package cases

import (
	"time"

	"docket/playbooks/host/memory"
	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Case is one test of a playbook.
type Case struct {
	Name   strict.At[string] `yaml:"name,required" help:"What the case shows, as a sentence."`
	Given  memory.Given      `yaml:"given" help:"What starts the run, and on which ticket. By default, the playbook is run by its name."`
	Mock   mocks             `yaml:"mock" help:"What each outside step does, by id or path. A list means successive attempts or rounds, or the looks of a wait."`
	Then   []turn            `yaml:"then" help:"What happens next, each time that the run has come to rest."`
	Expect expectation       `yaml:"expect,required" help:"What must hold at the end, such as { state: succeeded }."`
}

// turn is one thing that happens to a run at rest.
type turn struct {
	Comment string                   `yaml:"comment,short" help:"A control word, in quotes: \"!approve\"."`
	By      strict.At[string]        `yaml:"by" help:"Who writes the comment. By default, somebody who may."`
	After   strict.At[time.Duration] `yaml:"after" help:"Time that passes, before anything else in this entry."`
	Ticket  *memory.Ticket           `yaml:"ticket" help:"A change to the run's ticket, or to the one with this id."`
	Reply   *agentReply              `yaml:"reply" help:"The reply of the agent that a chat step waits for."`
	Expect  *expectation             `yaml:"expect" help:"What must hold after this entry."`
	Pos     strict.Pos
}

// agentReply is what an agent on the bus says about its task.
type agentReply struct {
	Text   string `yaml:"text,required,short" help:"What it says."`
	Failed bool   `yaml:"failed" help:"Whether it could not do the task."`
}

// notStarted is the state to expect when nothing is to start.
const notStarted = "none"

type expectation struct {
	State  strict.At[string]          `yaml:"state" enum:"running,waiting,paused,escalated,succeeded,failed,rejected,cancelled,none" help:"The run's state, or none if no run starts."`
	Calls  map[string]strict.At[int]  `yaml:"calls" min:"0" help:"How often each step was executed, by id or path."`
	Says   []strict.At[string]        `yaml:"says" help:"Texts that docket must have written."`
	Steps  map[string]stepExpectation `yaml:"steps" help:"The status of each step, by id or path, or its status and output."`
	Output *strict.Node               `yaml:"output" help:"The run's result. Keys that are left out can have any value."`
	That   []*eval.Expr               `yaml:"that" help:"Conditions that must be true."`
	Pos    strict.Pos
}

type stepExpectation struct {
	Status run.Status     `yaml:"status,short" enum:"pending,running,waiting,succeeded,failed,skipped,interrupted,cancelled" help:"The step's status."`
	Output *strict.Node   `yaml:"output" help:"Its output. Keys that are left out can have any value."`
	Files  *fileSet       `yaml:"files" help:"All of its files: their names, or their texts by name."`
	Rounds strict.At[int] `yaml:"rounds" min:"0" help:"For a repeat: how many rounds it has begun."`
	Pos    strict.Pos
}

// Block holds a playbook's cases unread. Only [Load] reads them, so that a
// published playbook never fails to resume on their account.
type Block struct{ node *strict.Node }

// UnmarshalStrict keeps the node.
func (b *Block) UnmarshalStrict(_ *strict.Decoder, n *strict.Node) { b.node = n }

// DescribeStrict implements [strict.Describer].
func (*Block) DescribeStrict(s *strict.Shapes) strict.Shape { return strict.ShapeOf[[]Case](s) }
