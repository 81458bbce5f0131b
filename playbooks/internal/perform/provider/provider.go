// Package provider asks a model for one reply.
//
// Each API is a way to write a [Request] and to read a [Reply]. The rest is shared:
// waiting out rate limits and overload, and keeping a provider's key from any other
// host. A request that may have been billed is never sent again here, since no
// budget was reserved for that.
//
// Servers that claim the same API differ in what they send and what they take. No
// code here asks which one it has. A reply is read in any shape that leaves no doubt
// of its meaning; what docket does not understand of it is kept, and sent back with
// it; and a request that is turned down is written in a plainer [style].
//
// The APIs are written out. Anthropic's and OpenAI's SDKs would add 4 and 19 MiB to
// every docket process, and the types of sashabaranov/go-openai drop the fields
// that a server wants back, and fail on a field of another shape.
package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"docket/playbooks/internal/llm"
	"docket/playbooks/run"
)

// Request is all that a model is shown.
type Request struct {
	Model       string
	System      string
	Messages    []llm.Message
	Tools       []llm.Tool
	Schema      run.JSON
	MaxTokens   int
	Temperature *float64
}

// mayCall reports whether the model must be left free to write a call. Servers that
// enforce a format by constraining each token would rule that out in silence, so
// beside tools they get one only for an answer that is being put right.
func (r Request) mayCall() bool {
	last := len(r.Messages) - 1
	return len(r.Tools) > 0 && (last == 0 || r.Messages[last].FromModel)
}

// The values of [llm.Message.API]. They are stored, so they never change.
const (
	messagesAPI  = "" // Anthropic's
	chatAPI      = "chat"
	responsesAPI = "responses"
	ollamaAPI    = "ollama"
)

// ErrLost marks the error of a request that the provider may have worked on.
var ErrLost = errors.New("no usable reply came")

// Client sends requests.
type Client struct{ http http.Client }

// New returns a Client that uses the given transport, or its own for nil.
func New(transport http.RoundTripper) *Client {
	if transport == nil {
		// On a reused connection that breaks, nobody can tell whether the request arrived.
		transport = &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, TLSHandshakeTimeout: 30 * time.Second}
	}
	return &Client{http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
}

// Ask returns the model's next reply.
func (c *Client) Ask(ctx context.Context, p run.Provider, r Request) (Reply, error) {
	if err := limitsByType[p.Type].check(r.images()); err != nil {
		return Reply{}, err
	}
	reply, err := c.negotiate(ctx, p, r)
	return reply, blameImages(err, r.images())
}

// negotiate asks in ever plainer styles, until the provider takes one.
func (c *Client) negotiate(ctx context.Context, p run.Provider, r Request) (Reply, error) {
	s := firstStyle(p, r)
	var refusal, sentOn error
	for {
		x, into, err := write(p, r, s)
		if err != nil {
			return Reply{}, err
		}
		err = c.post(ctx, x, into)
		if err == nil {
			reply := into.read()
			reply.Forgot = s.forget
			return reply.checked(r), nil
		}
		no, ok := errors.AsType[*setback](err)
		if !ok || !no.aboutRequest() {
			return Reply{}, err
		}
		switch plainer, ok := s.after(no, p, r, x); {
		case ok:
			if plainer.responses != s.responses {
				sentOn = err
			}
			s, refusal = plainer, nil
		case !s.forget && slices.ContainsFunc(r.Messages, hasNative):
			// There is no end to the ways in which servers refuse their own data, so this
			// is tried whatever they say. If it does not help, they had another reason.
			s.forget, refusal = true, err
		case sentOn != nil && no.status == http.StatusNotFound:
			return Reply{}, fmt.Errorf("%w; asked through the Responses API, %w", sentOn, err)
		default:
			return Reply{}, cmp.Or(refusal, err)
		}
	}
}

// write returns a request in the provider's API, and what its reply is decoded into.
func write(p run.Provider, r Request, s style) (exchange, wireReply, error) {
	switch {
	case p.Type == run.Anthropic:
		return exchange{p, "messages", writeAnthropic(s.apply(r, messagesAPI))}, new(anthropicReply), nil
	case p.Type == run.Ollama:
		return exchange{p, "chat", writeOllama(p, s.apply(r, ollamaAPI))}, new(ollamaReply), nil
	case p.Type != run.OpenAI:
		return exchange{}, nil, fmt.Errorf("there is no type of provider %q", p.Type)
	case s.responses:
		return exchange{p, "responses", writeResponses(p, s.apply(r, responsesAPI), s)}, new(responsesReply), nil
	}
	return exchange{p, "chat/completions", writeChat(p, s.apply(r, chatAPI), s)}, new(chatReply), nil
}

// object returns a call's arguments for an API that takes nothing but an object.
func object(args string) run.JSON {
	if strings.HasPrefix(args, "{") && json.Valid([]byte(args)) {
		return run.JSON(args)
	}
	return run.JSON("{}")
}

// result returns a call's result for an API that has no mark for a failure.
func result(call llm.Call) string {
	if call.Failed {
		return "Error: " + call.Result
	}
	return call.Result
}

// nothing stands for a message without a word, which providers refuse.
const nothing = "[empty]"

func role(m llm.Message) string {
	if m.FromModel {
		return "assistant"
	}
	return "user"
}
