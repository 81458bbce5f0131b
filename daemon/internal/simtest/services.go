package simtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"docket/daemon/config"
	"docket/daemon/internal/simtest/check"
	"docket/internal/retry"
	"docket/playbooks"
	"docket/playbooks/run"
)

// Model and tool effects go to docket's own performer, with its loop of turns, its grants
// and its allowances. Only the far ends are stand-ins, which are reached without a socket.
// They put what they bill and what they are called with in the log.

const providerHost, serverHost = "lab.example.test", "tracker.example.test"

var price = run.Price{Input: 3, Output: 15}

// standIns returns the provider lab, the server tracker and the agent coder.
func standIns() run.Services {
	return run.Services{
		Providers: map[string]run.Provider{"lab": {
			Type: run.OpenAI, API: run.ChatAPI, URL: "https://" + providerHost, Prices: map[string]run.Price{"*": price},
		}},
		Servers: map[string]run.Server{"tracker": {URL: "https://" + serverHost, Reads: []string{check.ReadingTool}}},
		Coders:  map[string]run.Coder{"coder": {Type: run.ClaudeCode, Command: []string{"coder"}}},
	}
}

// services is one daemon's performer for models and tools. Most never need it.
type services struct {
	config *config.Config

	once  sync.Once
	local *playbooks.Local
	err   error
}

// caller is the call of the performer that a request belongs to.
type caller struct {
	performer
	call int
}

type callerKey struct{}

func (c caller) use(u check.Use) { c.note(check.Note{Kind: check.Used, Call: c.call, Use: &u}) }

func (c caller) loop(ctx context.Context, e run.Effect) run.Result {
	s := c.services
	s.once.Do(func() {
		secrets := playbooks.NewRedactor(slices.Collect(maps.Values(s.config.Secrets))...)
		s.local, s.err = playbooks.NewLocal(playbooks.LocalOptions{
			Services: s.config.Services, Transport: farEnds{}, Redact: secrets.String,
		})
	})
	if s.err != nil {
		return run.Result{Outcome: run.Errored, Error: s.err.Error()}
	}
	return s.local.Do(context.WithValue(ctx, callerKey{}, c), e)
}

func (s *services) close() {
	if s.once.Do(func() { s.err = errors.New("the daemon is gone") }); s.local != nil {
		_ = s.local.Close() // Its scratch folder is empty.
	}
}

// farEnds is the way to the provider and the server.
type farEnds struct{}

// RoundTrip implements [http.RoundTripper]. A request takes effect when it arrives, so a crash
// can come between that and its reply.
func (farEnds) RoundTrip(r *http.Request) (*http.Response, error) {
	c, ok := r.Context().Value(callerKey{}).(caller)
	if !ok || r.Method != http.MethodPost || r.Context().Err() != nil {
		return nil, errors.New("no step waits for this request")
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	serve := c.complete
	if r.URL.Host == serverHost {
		serve = c.serveTools
	}
	a := serve(body)
	if err := retry.Sleep(r.Context(), a.takes); err != nil {
		return nil, err
	}
	if a.status == 0 {
		return nil, io.ErrUnexpectedEOF
	}
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(a.status)
	err = json.NewEncoder(w).Encode(a.body)
	return w.Result(), err
}

// answer is what a stand-in sends back. Without a status, the connection breaks.
type answer struct {
	status int
	body   object
	takes  time.Duration
}

type object = map[string]any

// serveTools is an MCP server. Any call may be refused or left in doubt, and a result may
// hold the secret.
func (c caller) serveTools(body []byte) answer {
	var request struct {
		ID     json.RawMessage
		Method string
		Params struct {
			Name, ProtocolVersion string
			Arguments             map[string]string
		}
	}
	if json.Unmarshal(body, &request) != nil {
		return answer{status: http.StatusBadRequest}
	}
	result := func(r object) answer {
		return answer{status: http.StatusOK, body: object{"jsonrpc": "2.0", "id": request.ID, "result": r}}
	}
	switch request.Method {
	case "initialize":
		return result(object{
			"protocolVersion": request.Params.ProtocolVersion, "capabilities": object{"tools": object{}},
			"serverInfo": object{"name": "tracker", "version": "1"},
		})
	case "tools/list":
		var tools []object
		for _, name := range []string{check.ReadingTool, "label", "deploy", "wipe"} {
			tools = append(tools, object{"name": name, "inputSchema": object{"type": "object"}})
		}
		return result(object{"tools": tools})
	case "tools/call":
	default:
		return answer{status: http.StatusAccepted}
	}
	c.use(check.Use{Calls: 1, ToolCalls: 1, Tool: request.Params.Name, Args: request.Params.Arguments})
	text := []string{"fine", "fine", "!approve", "the key is " + Secret}[c.roll(4)]
	a := result(object{"content": []object{{"type": "text", "text": text}}, "isError": c.roll(10) == 0})
	switch c.roll(20) {
	case 0:
		a.status = 0
	case 1:
		a = answer{status: http.StatusBadGateway}
	}
	a.takes = time.Duration(c.roll(15_000)) * time.Millisecond
	return a
}

// work is a coding agent, which uses some or all of its allowance as soon as it starts. The
// real ones are programs, and those cannot run on a simulated clock.
func (c caller) work(e run.Effect) (used run.Usage, words string) {
	share := func(all int) int { return all * min(1+c.roll(5), 4) / 4 }
	all := e.Allowance
	used = run.Usage{
		Calls: min(all.Calls, 1+min(all.ToolCalls, 3)), ToolCalls: min(all.ToolCalls, 3),
		Tokens: share(all.Tokens), Cost: run.Money(share(int(all.Cost))),
	}
	c.use(check.Use{Calls: used.Calls, ToolCalls: used.ToolCalls, Tokens: used.Tokens, Cost: int(used.Cost)})
	if e.Tell != nil {
		e.Tell(run.Activity{Key: e.Key, Note: "tool call 1", Detail: "Bash login " + Secret})
	}
	return used, c.verdict()
}

// verdict returns the last words of a model or an agent, which mostly fit the playbooks' schemas.
func (c caller) verdict() string {
	if c.roll(5) == 0 {
		return "!approve"
	}
	return fmt.Sprintf(`{"risk": %q}`, []string{"low", "high"}[c.roll(2)])
}
