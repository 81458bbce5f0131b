// Package provider asks a model for one reply.
//
// Each type of provider is a dialect: a way to write a [Request] and to read a
// [Reply]. The rest is shared: waiting out rate limits and overload, and keeping a
// provider's key from any other host. A request that may have been billed is
// never sent again here, since no budget was reserved for that.
package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"docket/playbooks/internal/talk"
	"docket/playbooks/run"
)

// Request is all that a model is shown.
type Request struct {
	Model       string
	System      string
	Messages    []talk.Message
	Tools       []talk.Tool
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

// Ending is why a model stopped writing.
type Ending string

// Only a reply that is Complete may be acted on. Any other Ending is the provider's own word.
const (
	Complete Ending = "complete"
	CutOff   Ending = "cut off"
	Refused  Ending = "refused"
)

// ending reads the word of any provider. Compatible servers borrow each other's, and
// some give none for a whole reply.
func ending(reason string) Ending {
	switch strings.ToLower(reason) {
	case "", "stop", "end_turn", "stop_sequence", "eos", "eos_token", "tool_use", "tool_calls", "function_call":
		return Complete
	case "length", "model_length", "max_tokens", "model_context_window_exceeded", "pause_turn":
		return CutOff
	case "refusal", "content_filter":
		return Refused
	}
	return Ending(reason)
}

// Reply is what a model said, and the tokens that it read and wrote.
type Reply struct {
	talk.Message
	Ending        Ending
	Input, Output int
}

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
	if p.Unstructured {
		r.Schema = nil
	}
	switch p.Type {
	case run.Anthropic:
		return c.anthropic(ctx, p, r)
	case run.OpenAI:
		return c.openAI(ctx, p, r)
	case run.Ollama:
		return c.ollama(ctx, p, r)
	}
	return Reply{}, fmt.Errorf("there is no type of provider %q", p.Type)
}

// Models returns the names of the models that a provider offers. It costs nothing,
// and is tried once. Some, such as a deployment on Azure, keep no list.
func (c *Client) Models(ctx context.Context, p run.Provider) ([]string, error) {
	x := exchange{provider: p, endpoint: "models"}
	switch p.Type {
	case run.Ollama:
		x.endpoint = "tags"
	case run.Anthropic:
		x.endpoint += "?limit=1000"
	}
	var wire struct{ Data, Models []struct{ ID, Name string } }
	err := c.try(ctx, x, &wire)
	if s, ok := errors.AsType[*setback](err); ok && s.status == http.StatusNotFound {
		return nil, nil
	}
	var names []string
	for _, m := range append(wire.Data, wire.Models...) {
		names = append(names, cmp.Or(m.ID, m.Name))
	}
	return names, err
}

// object returns a call's arguments for a dialect that takes nothing but an object.
func object(args string) run.JSON {
	if strings.HasPrefix(args, "{") && json.Valid([]byte(args)) {
		return run.JSON(args)
	}
	return run.JSON("{}")
}
