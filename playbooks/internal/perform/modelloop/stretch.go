package modelloop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"docket/playbooks/internal/effects"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/grant"
	"docket/playbooks/internal/llm"
	"docket/playbooks/internal/perform/provider"
	"docket/playbooks/run"
)

// maxTalk leaves room in a step's memo for what goes with the conversation.
const maxTalk = run.MaxOutput * 7 / 8

// stretch is one Model effect at work.
type stretch struct {
	Means
	llm.Conversation
	servers   sessions
	model     *run.Model
	allowance run.Usage
	provider  run.Provider
	price     run.Price

	kit    *grant.Kit // made when the model is first asked
	quoted bool       // the budgets have seen the next call's price, and gave what they could
	used   run.Usage
	last   string // an answer that could not be used
}

// Model carries a conversation on.
func (m Means) Model(ctx context.Context, e run.Effect) run.Result {
	s := &stretch{Means: m, servers: m.Lobby.take(e), model: e.Model, allowance: e.Allowance}
	err := s.prepare(e.Priced)
	if err == nil && len(s.Messages) > 0 {
		s.Messages[0].Files, err = readFiles(e)
	}
	for more := true; more && err == nil; {
		more, err = s.turn(ctx)
	}
	result := run.Result{Output: eval.Encode(s.Conversation)}
	if err == nil && ctx.Err() == nil && s.goesOn() {
		m.Lobby.leave(e, s.servers)
	} else if log := s.servers.close(); err != nil {
		result = effects.Failure(err)
		if result.Output = []byte(s.last); s.last == "" {
			result.Log = log
		}
	}
	result.Used = s.used
	return result
}

// goesOn reports whether another effect is to follow at once.
func (s *stretch) goesOn() bool {
	_, answered := s.Answer()
	return !answered && !s.Waits(nil)
}

func (s *stretch) prepare(priced bool) (err error) {
	if s.provider, err = grant.Provider(s.Services, s.model.Provider, s.model.Class); err != nil {
		return err
	}
	if s.price, err = grant.Price(s.provider, s.model.Name, priced || s.Services.Priced); err != nil {
		return err
	}
	err = json.Unmarshal(s.model.Talk, &s.Conversation)
	s.quoted, s.Quote = s.Quote != run.Claim{}, run.Claim{}
	return err
}

// turn makes the next call, and reports whether the stretch goes on.
func (s *stretch) turn(ctx context.Context) (more bool, _ error) {
	if !s.fit() {
		return false, fmt.Errorf("the conversation has grown beyond %d KiB; give the model less input, or tools that say less", maxTalk>>10)
	}
	call, err := s.Pending()
	_, answered := s.Answer()
	switch {
	case err != nil, answered, call != nil && call.Verdict.Recorded():
		return false, err
	case call != nil:
		return s.read(ctx, call)
	}
	return s.ask(ctx)
}

// fit reports whether the conversation can be stored. To make it so, it gives up what
// only the provider wants back, oldest first.
func (s *stretch) fit() bool {
	for i := 0; len(eval.Encode(s.Conversation)) > maxTalk; i++ {
		if i == len(s.Messages) {
			return false
		}
		s.Tools, s.Messages[i] = nil, s.Messages[i].Plain()
	}
	return true
}

func (s *stretch) left() run.Usage { return s.allowance.Minus(s.used) }

// read makes a call that changes nothing. A server that fails ends the stretch:
// no model can mend that.
func (s *stretch) read(ctx context.Context, call *llm.Call) (bool, error) {
	if one := llm.OneCall(); !one.Within(s.left()) {
		s.Quote = run.Claim{Least: one, Need: one}
		return false, nil
	}
	// Its verdict may be older than the config.
	if err := grant.Check(s.Services, run.Grant{Server: call.Verdict.Server, Tool: call.Verdict.Tool}, true); err != nil {
		return false, err
	}
	session, err := s.servers.get(ctx, s.Means, call.Verdict.Server)
	if err != nil {
		return false, err
	}
	s.used, s.quoted = s.used.Plus(llm.OneCall()), false
	result, err := session.Call(ctx, call.Verdict.Tool, run.JSON(call.Args), "")
	if err == nil {
		call.Finish(s.hide(result.Text), result.Failed)
	}
	return true, err
}

func (s *stretch) tools(ctx context.Context, server string) ([]llm.Tool, error) {
	session, err := s.servers.get(ctx, s.Means, server)
	if err != nil {
		return nil, err
	}
	tools, err := session.Tools(ctx)
	for i, t := range tools {
		schema, _ := eval.Decode(t.Schema)
		schema, _ = eval.Rewrite(schema, s.Redact)
		tools[i].Description, tools[i].Schema = s.Redact(t.Description), eval.Encode(schema)
	}
	return tools, err
}

// ask gets the model's next reply, if the allowance covers its worst case.
func (s *stretch) ask(ctx context.Context) (more bool, err error) {
	if s.kit == nil {
		s.kit, err = grant.NewKit(s.model, s.Services, func(server string) ([]llm.Tool, error) { return s.tools(ctx, server) })
		if err != nil {
			return false, err
		}
	}
	size, room := s.Size(s.model.System, s.offered()), s.model.MaxTokens
	if claim := llm.Price(s.price, size, room); !claim.Need.Within(s.left()) {
		if !s.quoted || !claim.Least.Within(s.left()) {
			s.Quote = claim
			return false, nil
		}
		room = sort.Search(room, func(n int) bool { return !llm.Price(s.price, size, n+1).Need.Within(s.left()) })
	}
	s.quoted = false
	reply, err := s.reply(ctx, room)
	if errors.Is(err, provider.ErrLost) {
		s.used = s.used.Plus(llm.Price(s.price, size, room).Need)
	}
	if err != nil {
		return false, err
	}
	if s.provider.Type != run.Simulated || reply.Input+reply.Output == 0 { // a script's counts stand
		reply.Input, reply.Output = reply.Settle(size, reply.Size())
	}
	s.used = s.used.Plus(llm.Price(s.price, reply.Input, reply.Output).Need)
	return true, s.hear(reply, room)
}

// offered returns the tools that the model is told of. Its calls are judged by those
// that are granted now, even if it has to be told of older ones.
func (s *stretch) offered() []llm.Tool {
	if s.Tools != nil {
		return s.Tools
	}
	return s.kit.Tools
}

func (s *stretch) reply(ctx context.Context, room int) (provider.Reply, error) {
	r := provider.Request{
		Model: s.model.Name, System: s.Redact(s.model.System), Messages: slices.Clone(s.Messages), Tools: s.offered(),
		Schema: s.model.Schema, MaxTokens: room, Temperature: s.model.Temperature,
	}
	for i, m := range r.Messages {
		r.Messages[i].Text = s.Redact(m.Spelled())
	}
	if s.provider.MatchWords && s.model.Simulation == nil {
		if reply, ok := provider.MatchWords(r); ok {
			return reply, nil
		}
	}
	if s.provider.Type == run.Simulated {
		return provider.Simulate(s.model.Simulation, r), nil
	}
	return s.Models.Ask(ctx, s.provider, r)
}

// hear adds a reply to the conversation, with a verdict on each of its calls.
func (s *stretch) hear(r provider.Reply, room int) error {
	switch {
	case r.Ending == provider.Refused:
		return errors.New(strings.TrimSuffix("the model refused: "+r.Text, ": "))
	case r.Ending == provider.CutOff && room < s.model.MaxTokens:
		s.last = r.Text
		return fmt.Errorf("the model's reply was cut off, since the budget had room for only %d tokens of it", room)
	case r.Ending == provider.CutOff:
		s.last = r.Text
		return fmt.Errorf("the model's reply was cut off after %d tokens; raise the model's maxTokens, or give it less to read", r.Output)
	case r.Ending != provider.Complete:
		s.last = r.Text
		return errors.New("the model's reply is not whole: " + r.Why)
	}
	if r.Forgot {
		for i, m := range s.Messages {
			s.Messages[i] = m.Plain()
		}
	}
	if r.BindsTools {
		s.Tools = s.offered()
	}
	r.FromModel, r.Tokens = true, r.Input+r.Output
	r.Blank = s.provider.Type != run.Simulated && strings.TrimSpace(r.Text) == "" && len(r.Calls) == 0
	for i := range r.Calls {
		call := &r.Calls[i]
		id := fmt.Sprintf("c%04d%04d", len(s.Messages), i) // Mistral's models take only nine letters and digits
		call.ID, call.Args = cmp.Or(call.ID, id), s.hide(call.Args)
		s.kit.Judge(call)
	}
	s.Messages = append(s.Messages, r.Message)
	return nil
}
