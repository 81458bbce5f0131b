package format

import (
	"reflect"
	"strings"
	"time"

	"docket/internal/lazy"
	"docket/playbooks/internal/checks"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/kinds"
	"docket/playbooks/internal/step"
	"docket/playbooks/internal/tickets"
	"docket/playbooks/strict"
)

// kindKeys lists the kinds of step. A step sets exactly one.
type kindKeys struct {
	Run      *kinds.Run      `yaml:"run" help:"A sh script, or a list of a program and its arguments. The output is its stdout."`
	HTTP     *kinds.HTTP     `yaml:"http" help:"One request. The output has status, headers and body."`
	Value    *kinds.Value    `yaml:"value" help:"Computes the output from {{ expressions }}."`
	Ticket   *tickets.Step   `yaml:"ticket" help:"Changes, creates or finds tickets."`
	Chat     *kinds.Chat     `yaml:"chat" help:"Posts in a Teams chat, hands a task to an agent, or reads chats."`
	Approval *kinds.Approval `yaml:"approval" help:"Waits for !approve."`
	Ask      *kinds.Ask      `yaml:"ask" help:"Waits for !answer. The output is the answer."`
	Wait     *kinds.Wait     `yaml:"wait" help:"Waits for time, a window or tickets, or looks with a request or a script until something holds."`
	Parallel *parallel       `yaml:"parallel" help:"Runs steps side by side, or for each item of a list. The output holds theirs by id."`
	Repeat   *repeat         `yaml:"repeat" help:"Runs steps in rounds, until something holds and nobody says !revise. The output holds the last round's by id."`
	Use      *kinds.Use      `yaml:"use" help:"Runs the steps of another playbook. The output is that playbook's."`
	Tool     *kinds.Tool     `yaml:"tool" help:"One call of a tool, with no model. The output is its result."`
	Model    *kinds.Model    `yaml:"model" help:"A model follows the step's instructions. The output is its answer."`
	Agent    *kinds.Agent    `yaml:"agent" help:"A coding agent follows the step's instructions in the workspace. The output is its answer."`
}

type parallel struct {
	Steps          []stepDecl `yaml:"steps,required,short" help:"The steps."`
	kinds.Parallel `yaml:",inline"`
}

// given returns the kinds that are set, and their keys.
func (k kindKeys) given() (set []step.Kind, keys []string) {
	for field, value := range reflect.ValueOf(k).Fields() {
		if kind, ok := value.Interface().(step.Kind); ok && !value.IsNil() {
			set, keys = append(set, kind), append(keys, field.Tag.Get("yaml"))
		}
	}
	return set, keys
}

type stepKeys struct {
	ID          strict.At[string] `yaml:"id,required" help:"The step's name, such as deploy or sign_off."`
	Title       strict.At[string] `yaml:"title" help:"What the card calls the step, such as Run the tests. By default, its id."`
	Description string            `yaml:"description" help:"What the step is for."`
	kindKeys    `yaml:",inline"`

	When    *eval.Expr                `yaml:"when" help:"The step is skipped if this is false."`
	Input   stepInput                 `yaml:"input" help:"What the step's model is shown, or its script gets as JSON on stdin."`
	Output  stepOutput                `yaml:"output" help:"What the step hands over."`
	Env     map[string]*eval.Template `yaml:"env" help:"Variables for the step's scripts."`
	Secrets secrets                   `yaml:"secrets" help:"Secrets for the step's scripts: [deploy_token] is $DEPLOY_TOKEN, or name the variables as in { GH_TOKEN: github_token }."`
	Access  strict.At[string]         `yaml:"access" enum:"read-only,write" help:"A read-only step cannot write outside its scratch folder, runs in a dry run, and is repeated after a crash."`

	Checks []checks.Check `yaml:"checks" help:"What must hold after the step. They see its output."`
	Stop   []checks.Stop  `yaml:"stop" help:"When the run must not go on after this step."`

	Retry           retry                    `yaml:"retry" help:"Further attempts after a failure."`
	Timeout         strict.At[time.Duration] `yaml:"timeout" min:"1ms" help:"How long one attempt may take."`
	Budget          budget                   `yaml:"budget" help:"The limits of this step, over all its attempts."`
	ContinueOnError strict.At[bool]          `yaml:"continueOnError" help:"The run goes on if the step fails."`
	Skippable       strict.At[bool]          `yaml:"skippable" help:"People may go past the step with !skip when the run halts on it."`
	OnInterrupt     onInterrupt              `yaml:"onInterrupt" help:"What happens if docket stops during the step. By default a read-only step repeats, and any other asks."`

	Instructions *strict.Node        `yaml:"instructions" help:"What the model is to do. In Markdown they can stand under ## Step: ID."`
	Skills       []strict.At[string] `yaml:"skills" help:"Folders with a SKILL.md, beside the playbook or under skills/. They are published with this version, and so are their other files."`
	Tools        []kinds.Grant       `yaml:"tools" help:"The tools that the model may call. It can call no other."`

	Runner strict.At[string] `yaml:"runner" help:"Where the step's scripts or agent run: local, kubernetes, or one of kubernetes.runners in docket.yaml."`
	Shell  string            `yaml:"shell" enum:"strict,plain" help:"With strict, the step's scripts stop at their first failure. By default, as the playbook says."`
}

type stepDecl struct {
	stepKeys
	node   *strict.Node
	broken bool // it has a fault, which could make others seem to follow
}

func (s *stepDecl) UnmarshalStrict(d *strict.Decoder, n *strict.Node) {
	s.node, s.broken = n, !d.Decode(n, &s.stepKeys)
}

func (*stepDecl) DescribeStrict(s *strict.Shapes) strict.Shape {
	return s.Define("step", func() strict.Shape {
		var oneKind []strict.Shape
		for _, key := range strict.Keys[kindKeys]() {
			oneKind = append(oneKind, strict.Shape{"required": []string{key}})
		}
		shape := strict.ShapeOf[stepKeys](s)
		shape["oneOf"] = oneKind
		return shape
	})
}

// pos returns where one of the step's keys has its value.
func (s *stepDecl) pos(key string) strict.Pos { return s.node.Find(key).Pos }

func (s *stepDecl) children() []stepDecl {
	switch {
	case s.Parallel != nil:
		return s.Parallel.Steps
	case s.Repeat != nil:
		return s.Repeat.Steps
	}
	return nil
}

// group returns the key under which the step has steps of its own, or "".
func (s *stepDecl) group() string {
	switch {
	case s.Parallel != nil:
		return "parallel"
	case s.Repeat != nil:
		return "repeat"
	}
	return ""
}

type stepInput struct {
	From     []strict.At[string] `yaml:"from" help:"Earlier steps, or input, event, ticket, run, vars, item, round or previous. The step gets nothing that is not named."`
	Optional []strict.At[string] `yaml:"optional" help:"Like from, for earlier steps that may have been skipped. Those without an output are left out."`
	handover `yaml:",inline"`
}

type stepOutput struct {
	handover  `yaml:",inline"`
	OnInvalid repairs `yaml:"onInvalid" help:"With retry, what the schema and the checks find goes back to the model once, and with { retry: 3 } up to three times."`
}

type retry struct {
	Max     int           `yaml:"max,required,short" min:"0" max:"100" help:"How many further attempts to make."`
	Backoff time.Duration `yaml:"backoff" help:"The pause before the first of them. It doubles each time, up to an hour."`
}

// secrets holds the name of a secret by the variable that it is given as.
type secrets map[string]strict.At[string]

var notInVariable = lazy.Regexp(`[^A-Z0-9_]`)

func (s *secrets) UnmarshalStrict(d *strict.Decoder, n *strict.Node) {
	if n.Kind == strict.Map {
		d.Decode(n, (*map[string]strict.At[string])(s))
		return
	}
	var names []strict.At[string]
	d.Decode(n, &names)
	*s = secrets{}
	for _, name := range names {
		(*s)[notInVariable.ReplaceAllString(strings.ToUpper(name.Value), "_")] = name
	}
}

func (*secrets) DescribeStrict(s *strict.Shapes) strict.Shape {
	return strict.AnyOf(strict.ShapeOf[[]string](s), strict.ShapeOf[map[string]string](s))
}

type onInterrupt struct {
	policy step.Recovery
	probe  *kinds.Run
}

type probeKeys struct {
	Probe *kinds.Run `yaml:"probe,required" help:"A script that exits with 0 if the step did its work, and then prints its output, or with 1 if it did not."`
}

func (o *onInterrupt) UnmarshalStrict(d *strict.Decoder, n *strict.Node) {
	switch o.policy = step.Recovery(n.Text); {
	case n.Kind == strict.Map:
		var keys probeKeys
		d.Decode(n, &keys)
		o.policy, o.probe = step.Probe, keys.Probe
	case o.policy != step.Repeat && o.policy != step.Ask:
		d.Mismatch(n, "repeat, ask or { probe: SCRIPT }")
	}
}

func (*onInterrupt) DescribeStrict(s *strict.Shapes) strict.Shape {
	return strict.AnyOf(strict.Shape{"enum": []step.Recovery{step.Repeat, step.Ask}}, strict.ShapeOf[probeKeys](s))
}
