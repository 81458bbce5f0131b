package kinds

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"docket/internal/lazy"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Chat posts in Teams, or reads there.
type Chat struct {
	Text       *eval.Template `yaml:"text,short" help:"Markdown to post. Values stay text, unless written {{ markdown(x) }}."`
	To         *eval.Template `yaml:"to" help:"A chat's name, \"@agent\" on the bus, or one person's mail address. By default, the thread that started the run."`
	Mention    *eval.Data     `yaml:"mention" help:"People to notify: groups, mail addresses or user ids."`
	AwaitReply bool           `yaml:"awaitReply" help:"Waits for the agent's reply, which the output then has as reply."`

	Read  *eval.Data     `yaml:"read" help:"The chats to read, or \"*\" for all that the person in for is in."`
	Since time.Duration  `yaml:"since" min:"1s" help:"How far back to read. By default, a day."`
	For   *eval.Template `yaml:"for" help:"A person: only their chats are read, and what awaits their answer is marked."`
}

// chatPatience is how long a chat step tries while Teams is down, unless it has a timeout.
const chatPatience = 3 * time.Minute

const (
	everybody      = "@all"
	noReplyFromAll = `a post to "@all" is no task, so no reply would come; name the agent that is to reply, as in "@planner"`
)

// Check implements [step.Kind].
func (c *Chat) Check(l step.Lint) step.Traits {
	l.Templates(c.Text, c.To, c.For)
	l.Data(c.Mention)
	l.Data(c.Read)
	reads := c.Read != nil || c.Since > 0 || c.For != nil
	to, written := c.To.Literal()
	switch {
	case reads && (c.Text != nil || c.To != nil || c.Mention != nil || c.AwaitReply):
		l.Faults.Errorf(l.Pos, "a chat step either posts, with text, to, mention and awaitReply, or reads, with read, since and for")
	case c.Text == nil && c.Read == nil:
		l.Faults.Errorf(l.Pos, "this chat step does nothing; give it text or read")
	case c.AwaitReply && !strings.HasPrefix(c.To.Lead(), "@"):
		l.Faults.Errorf(l.Pos, `only an agent on the bus replies; write to: "@NAME", or ask a person with an ask step`)
	case c.AwaitReply && written && strings.EqualFold(to, everybody):
		l.Faults.Errorf(l.Pos, noReplyFromAll)
	case c.For == nil && slices.ContainsFunc(step.Literals(c.Read), func(n strict.At[string]) bool { return n.Value == run.AllChats }):
		l.Faults.Errorf(c.Read.Node().Pos, `"*" includes private chats, so it needs for, the person whose chats they are`)
	}
	if reads {
		return step.Traits{Access: step.Reads, Output: eval.TypeFor[run.Reading](), Chats: append(step.Literals(c.Read), strict.At[string]{Pos: l.Pos})}
	}
	traits := step.Traits{Access: step.Writes, Waits: c.AwaitReply, Output: eval.TypeFor[run.Posted](), People: step.Literals(c.Mention)}
	if !written && strings.HasPrefix(c.To.Lead(), "@") {
		to = "@"
	} else if !written {
		to = "" // only the run will tell
	}
	traits.Chats = []strict.At[string]{{Value: to, Pos: l.Pos}}
	if c.AwaitReply {
		text := eval.Is(eval.String)
		traits.Output.Fields["reply"] = eval.ObjectOf(map[string]*eval.Type{"from": text, "text": text, "url": text})
	}
	return traits
}

// Next implements [step.Kind]. Its memo is the message that awaits a reply.
func (c *Chat) Next(call *step.Call) (step.Move, error) {
	var sent run.Posted
	if err := call.Recall(&sent); err != nil {
		return step.Move{}, err
	}
	switch sig := call.Signal.(type) {
	case run.Replied:
		return replied(sent, sig)
	case run.Result:
		output, err := step.Output(sig)
		if err != nil || !c.AwaitReply {
			return step.Move{Output: output}, err
		}
		if json.Unmarshal(sig.Output, &sent) != nil || sent.ID == "" {
			return step.Move{}, step.Faultf("its message has no id, so no reply could name it")
		}
	}
	op, err := c.operation(call.Env)
	switch {
	case err != nil:
		return step.Move{}, err
	case sent.ID != "":
		wait := run.Wait{For: run.ForReply, Question: "waiting for a reply from " + op.To, Message: sent.ID, Agent: strings.TrimPrefix(op.To, "@")}
		return step.Move{Wait: &wait, Memo: sent}, nil
	case c.Read != nil:
		return step.Move{Do: &run.Effect{Chat: op, Timeout: chatPatience}, Recover: step.Repeat}, nil
	}
	return step.Move{Do: &run.Effect{Chat: op, Timeout: chatPatience}, Recover: step.Probe}, nil
}

func replied(sent run.Posted, r run.Replied) (step.Move, error) {
	if r.Failure {
		return step.Move{}, &step.Failure{Reason: r.From + " could not do it", Evidence: []run.Evidence{{Label: "reply", Text: r.Text}}}
	}
	reply := map[string]any{"from": r.From, "text": r.Text, "url": r.URL}
	return step.Move{Output: map[string]any{"id": sent.ID, "url": sent.URL, "reply": reply}, Note: r.From + " replied"}, nil
}

var order = lazy.Regexp(`^\s*[!/]\pL`)

func (c *Chat) operation(env eval.Env) (*run.ChatOp, error) {
	r := &step.Renderer{Env: env}
	if c.Read != nil {
		op := &run.ChatOp{Read: r.Names("read", c.Read), Since: cmp.Or(c.Since, 24*time.Hour), For: r.Line("for", c.For)}
		if len(op.Read) == 0 {
			r.Keep(step.Faultf("read is an empty list"))
		}
		return op, r.Err
	}
	op := &run.ChatOp{To: r.Line("to", c.To), Mention: r.Names("mention", c.Mention)}
	onBus := strings.HasPrefix(c.To.Lead(), "@")
	if strings.HasPrefix(op.To, "@") && !onBus {
		r.Keep(step.Faultf(`a value cannot choose the bus; write to: "@{{ … }}"`))
	}
	if onBus {
		op.To = strings.ToLower(op.To) // as agents' names are
	}
	if c.AwaitReply && op.To == everybody {
		r.Keep(step.Faultf(noReplyFromAll))
	}
	// In a command for an agent, each value must stay one argument.
	if op.Plain = onBus && order.MatchString(c.Text.Lead()); op.Plain {
		op.Text = r.Text("text", c.Text, c.Text.Command)
	} else {
		op.Text, op.Mentions = r.Comment("text", c.Text)
	}
	return op, r.Err
}

// Describe implements [step.Kind].
func (c *Chat) Describe(env eval.Env) string {
	if c.Read != nil {
		return "read chats"
	}
	return fmt.Sprintf("post to %s: %s", cmp.Or(c.To.Sketch(env), "the thread"), c.Text.Sketch(env))
}
