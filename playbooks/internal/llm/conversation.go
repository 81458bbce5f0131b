// Package llm is a conversation with a model, in no provider's format.
//
// A [Conversation] goes back and forth between a model step, which keeps it as its
// memo, and the effect that carries it on. Both find what is to happen next with
// [Conversation.Pending]. Its JSON is stored, so a field may only be added.
package llm

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"docket/internal/text"
	"docket/playbooks/run"
)

// Conversation is all that has been said, but for the system prompt.
type Conversation struct {
	Messages []Message `json:"messages,omitempty"`

	// Tools is what the model has been told of, once a reply holds only beside the same tools.
	Tools []Tool `json:"tools,omitempty"`

	// Quote is what the next call takes, if the last effect could not afford it.
	Quote run.Claim `json:"quote,omitzero"`
}

// The first message has the step's input between these two.
const (
	InputStart = "<input>\n"
	InputEnd   = "\n</input>"
)

// Input returns the input that the model is shown, or nil if there is none.
func (c Conversation) Input() run.JSON {
	if len(c.Messages) == 0 || !strings.HasPrefix(c.Messages[0].Text, InputStart) {
		return nil
	}
	return run.JSON(strings.TrimSuffix(c.Messages[0].Text[len(InputStart):], InputEnd))
}

// Message is something that docket or the model said.
type Message struct {
	FromModel bool   `json:"fromModel,omitempty"`
	Text      string `json:"text,omitempty"`
	Calls     []Call `json:"calls,omitempty"`
	Tokens    int    `json:"tokens,omitempty"` // of the conversation up to its end, as the provider counted
	Blank     bool   `json:"blank,omitempty"`  // a real model has replied with neither a word nor a call

	Files []File `json:"-"` // of the step's input, with the first message

	// Native is what the provider may want back unchanged, such as signed thinking.
	// Only the code for the API that it came in can read it.
	Native string `json:"native,omitempty"`
	API    string `json:"api,omitempty"`
}

// Plain returns the message without what only its provider can read.
func (m Message) Plain() Message {
	m.Native, m.Calls = "", slices.Clone(m.Calls)
	for i := range m.Calls {
		m.Calls[i].Native = ""
	}
	return m
}

// Call is a tool call that the model asked for, and what has become of it.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"` // as the model knows the tool
	Args string `json:"args"` // JSON, unless the model wrote something else

	Native string `json:"native,omitempty"` // as for its message

	Verdict Verdict `json:"verdict,omitzero"`

	Done   bool   `json:"done,omitempty"`
	Failed bool   `json:"failed,omitempty"`
	Result string `json:"result,omitempty"`
}

// Verdict is what the grants say of a call.
type Verdict struct {
	Denied string `json:"denied,omitempty"` // why, for the model

	Server   string `json:"server,omitempty"`
	Tool     string `json:"tool,omitempty"`
	BuiltIn  bool   `json:"builtIn,omitempty"`
	Grant    int    `json:"grant,omitempty"` // its index among the step's
	Writes   bool   `json:"writes,omitempty"`
	Approval bool   `json:"approval,omitempty"`
	MaxCalls int    `json:"maxCalls,omitempty"`
}

// Target names the tool for people, and in a run's count of calls.
func (v Verdict) Target() string { return v.Server + "/" + v.Tool }

// Recorded reports whether the call takes an effect of its own, so that it is
// on record before it is made.
func (v Verdict) Recorded() bool {
	return v.Writes || v.Approval || v.MaxCalls > 0 || v.BuiltIn
}

// Tool is a tool as a model is told of it.
type Tool struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Schema      run.JSON `json:"schema,omitempty"`
}

// OneCall is what a tool call uses up.
func OneCall() run.Usage { return run.Usage{Calls: 1, ToolCalls: 1} }

// maxResult is how many bytes of a tool's result a model is shown.
const maxResult = 64 << 10

// Shown returns what a model is shown of a result, in which secrets must be hidden already.
func Shown(result string) string {
	if strings.TrimSpace(result) == "" {
		return "[no output]" // providers refuse an empty message
	} else if len(result) <= maxResult {
		return result
	}
	note := fmt.Sprintf("\n[cut off: the result has %d bytes]", len(result))
	return text.Bytes.Start(result, maxResult-len(note)) + note
}

// Finish records what is [Shown] of a call's result.
func (c *Call) Finish(result string, failed bool) {
	c.Done, c.Failed, c.Result = true, failed, Shown(result)
}

// Changed reports whether the call writes, and has succeeded.
func (c *Call) Changed() bool { return c.Verdict.Writes && c.Done && !c.Failed }

// Deny turns a call down.
func (c *Call) Deny(why string) {
	c.Verdict.Denied = why
	c.Finish("Denied: "+why+".", true)
}

// Say adds a message from docket.
func (c *Conversation) Say(text string) { c.Messages = append(c.Messages, Message{Text: text}) }

// Answer returns the model's last word, if it has given one.
func (c *Conversation) Answer() (text string, ok bool) {
	if len(c.Messages) == 0 {
		return "", false
	}
	last := c.Messages[len(c.Messages)-1]
	return last.Text, last.FromModel && len(last.Calls) == 0
}

// Calls yields every call, in order.
func (c *Conversation) Calls() iter.Seq[*Call] {
	return func(yield func(*Call) bool) {
		for _, m := range c.Messages {
			for i := range m.Calls {
				if !yield(&m.Calls[i]) {
					return
				}
			}
		}
	}
}

// Waits reports whether a person must be asked before the sessions with servers are
// used again, once the call made, which may be nil, is done.
func (c *Conversation) Waits(made *Call) bool {
	for call := range c.Calls() {
		if v := call.Verdict; !call.Done && call != made && (v.Approval || !v.BuiltIn) {
			return v.Approval
		}
	}
	return false
}

// patience is how often a model may repeat itself, fail in a row or be denied.
const patience = 3

// Pending returns the first call that is still to be made, or nil if it is the
// model's turn. The error says that the model is getting nowhere, judged by its
// calls since docket last spoke.
func (c *Conversation) Pending() (*Call, error) {
	if len(c.Messages) == 0 {
		return nil, errors.New("the conversation is empty")
	}
	start := len(c.Messages)
	for start > 0 && c.Messages[start-1].FromModel {
		start--
	}
	p := progress{asked: map[signature]int{}, written: map[signature]bool{}}
	for call := range (&Conversation{Messages: c.Messages[start:]}).Calls() {
		if err := p.add(call); err != nil {
			return nil, err
		} else if !call.Done {
			return call, nil
		}
	}
	return nil, nil
}

type signature struct{ name, args string }

// progress follows a model's calls, to tell when they lead nowhere.
type progress struct {
	asked          map[signature]int // since the world last changed in a new way
	written        map[signature]bool
	denied, streak int
}

func (p *progress) add(call *Call) error {
	s := signature{call.Name, call.Args}
	if call.Changed() && !p.written[s] {
		p.written[s] = true
		clear(p.asked) // running the tests after each edit is no loop
	}
	if p.asked[s]++; p.asked[s] == patience {
		return fmt.Errorf("the model is in a loop: it asked for %.64s with the same arguments %d times", call.Name, patience)
	}
	if call.Verdict.Denied != "" {
		p.denied++
	}
	if p.streak++; !call.Failed {
		p.streak = 0
	}
	switch patience {
	case p.denied:
		return fmt.Errorf("%d of the model's tool calls were denied, the last because %s", patience, call.Verdict.Denied)
	case p.streak:
		return fmt.Errorf("%d tool calls in a row failed, the last with: %.300s", patience, call.Result)
	}
	return nil
}

// estimate guesses how many tokens a text has, and errs on the high side for
// prose and code: one for three bytes of ASCII, and for two of anything else.
func estimate(text string) int {
	sixths := 0
	for i := range len(text) {
		if sixths += 2; text[i] >= utf8.RuneSelf {
			sixths++
		}
	}
	return (sixths + 5) / 6
}

// framing is the tokens that a provider puts around a message, a call or a tool.
const framing = 16

// Size estimates the tokens that the model must read for its next reply. It goes
// on from the provider's own last count, if there is one.
func (c *Conversation) Size(system string, tools []Tool) int {
	size := framing + estimate(system)
	for _, t := range tools {
		size += framing + estimate(t.Name+t.Description+string(t.Schema))
	}
	for _, m := range c.Messages {
		if size += m.Size(); m.Tokens > 0 {
			size = m.Tokens
		}
		for _, call := range m.Calls {
			size += framing + estimate(call.Result)
		}
	}
	return size
}

// Size estimates the tokens of a message, without the results of its calls.
func (m Message) Size() int {
	size := framing + estimate(m.Text)
	for _, f := range m.Files {
		size += f.tokens()
	}
	for _, call := range m.Calls {
		size += framing + estimate(call.Name+call.Args)
	}
	return size
}

// shortestReply is the least room in which a model is asked to reply.
const shortestReply = 256

// Price returns the claim of one call that reads size tokens and may write reply.
func Price(p run.Price, size, reply int) run.Claim {
	call := func(reply int) run.Usage { return run.Usage{Calls: 1, Tokens: size + reply, Cost: p.Of(size, reply)} }
	return run.Claim{Least: call(min(reply, shortestReply)), Need: call(reply)}
}
