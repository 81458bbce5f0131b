package provider

import (
	"slices"
	"strings"

	"docket/internal/lazy"
	"docket/playbooks/internal/llm"
	"docket/playbooks/run"
)

// style is how a request is written. A server that turns a request down says what it
// does not take, and bills nothing, so the next try leaves that out. Each field only
// ever turns true, which bounds the tries. None changes what a step may do or accept.
type style struct {
	responses   bool // OpenAI's Responses API, in place of Chat Completions
	newLimit    bool // max_completion_tokens, which older servers would ignore
	noFormat    bool // the schema is only described
	plainTools  bool // their schemas have only the commonest keywords
	noSystem    bool // the instructions open the first message
	takeTurns   bool // the model has a word between a call's result and docket's next message
	noEncrypted bool // reasoning is not asked for, to be sent back
	forget      bool // what the provider wanted back is left out
}

// firstStyle keeps a conversation in the API that it has moved to.
func firstStyle(p run.Provider, r Request) style {
	moved := slices.ContainsFunc(r.Messages, func(m llm.Message) bool { return m.API == responsesAPI })
	return style{responses: p.API == run.ResponsesAPI || p.API == "" && moved, noFormat: p.Unstructured}
}

// The words in which providers ask for each change.
var (
	aboutAPI = about(`v1/responses`, `responses (api|endpoint)`, `not a chat model`,
		`chatCompletion operation does not work`, `not accessible via the /chat/completions`)
	aboutLimit  = about(`max_completion_tokens`)
	aboutFormat = about(`(response|output|text).?(format|config|mime)`, `json.mode`, `structured.output`,
		`grammar`, `schema`)
	aboutTools = about(`schema for function`, `function.?declarations`, `input_schema`, `parameters`, `tools\W`,
		`grammar`)
	aboutSystem = about(`(system|developer)\W*(role|message|instruction)s? (is |are )?not (supported|enabled)`,
		`not support 'system'`, `must alternate`)
	aboutTurns     = about(`role 'user' after role 'tool'`, `must alternate`)
	aboutEncrypted = about(`encrypted.content is not supported`, `\binclude\b`)
)

func about(patterns ...string) lazy.Pattern {
	return lazy.Regexp("(?i)" + strings.Join(patterns, "|"))
}

// after returns the style in which to try again when x was turned down, if the
// provider's words suggest one.
func (s style) after(no *setback, p run.Provider, r Request, x exchange) (style, bool) {
	chat := p.Type == run.OpenAI && !s.responses
	sent := s
	for _, change := range []struct {
		about    lazy.Pattern
		possible bool
		field    *bool
	}{
		{aboutAPI, chat && p.API == "", &s.responses},
		{aboutLimit, chat, &s.newLimit},
		{aboutEncrypted, s.responses, &s.noEncrypted},
		{aboutTurns, chat, &s.takeTurns},
		{aboutSystem, chat, &s.noSystem},
		{aboutTools, true, &s.plainTools},
		{aboutFormat, true, &s.noFormat},
	} {
		if !change.possible || *change.field || !change.about.MatchString(no.said) {
			continue
		}
		*change.field = true
		if next, _, _ := write(p, r, s); !next.same(x) {
			return s, true
		}
		s = sent
	}
	return s, false
}

// apply returns the request as it is to be written in an API.
func (s style) apply(r Request, api string) Request {
	if s.noFormat {
		r.Schema = nil
	}
	r.Tools, r.Messages = slices.Clone(r.Tools), slices.Clone(r.Messages)
	for i, t := range r.Tools {
		r.Tools[i].Schema = parameters(t.Schema, s.plainTools)
	}
	for i, m := range r.Messages {
		if s.forget || m.API != api {
			r.Messages[i] = m.Plain()
		}
	}
	return r
}

func hasNative(m llm.Message) bool {
	return m.Native != "" || slices.ContainsFunc(m.Calls, func(c llm.Call) bool { return c.Native != "" })
}
