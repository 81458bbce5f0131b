package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"docket/playbooks/run"
)

func dial(t *testing.T, h http.Handler) (*Session, error) {
	server := httptest.NewServer(h)
	session, err := Dial(t.Context(), "odd", run.Server{URL: server.URL + "/secret"}, nil)
	t.Cleanup(func() {
		session.Close()
		server.CloseClientConnections()
		server.Close()
	})
	return session, err
}

// response is how a server answers one method over HTTP.
type response struct {
	status     int
	kind, body string
}

// serve is a server with sessions that answers as usual, unless odd returns a status.
func serve(odd func(asked) response) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var m asked
		_ = json.NewDecoder(r.Body).Decode(&m)
		res := odd(m)
		if res.status == 0 {
			res = response{http.StatusOK, "application/json", asUsual}
		}
		w.Header().Set("Content-Type", res.kind)
		w.Header().Set("Mcp-Session-Id", "1")
		w.WriteHeader(res.status)
		fmt.Fprint(w, on(m.Method, res.body).play(m))
	}
}

func TestRepliesOverHTTP(t *testing.T) {
	const asJSON, asEvents = "application/json", "text/event-stream"
	for _, c := range []struct {
		method string
		response
		want string
	}{
		{callTool, response{200, "text/plain", says("hello")}, "hello"},
		{callTool, response{200, asJSON, "data: " + says("hello") + "\n"}, "hello"},
		{
			callTool,
			response{200, asEvents, ": hi\n\ndata: ping\n\ndata: {\"id\":$ID,\r\ndata: " +
				"\"result\":\"hello\"}\r\n\r\n"}, "hello",
		},
		{"notifications/initialized", response{400, asJSON, refuses(`{"code":-32601}`)}, "hello"},

		{
			callTool, response{400, asJSON, refuses(`{"code":-32602,"message":"no such session name"}`)},
			"failed: no such session name",
		},
		{
			callTool, response{500, asJSON, refuses(`{"code":-32603,"message":"name is required"}`)},
			"failed: name is required (in doubt)",
		},
		{
			callTool,
			response{200, asJSON, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"no"}}`},
			"failed: no (in doubt)",
		},

		{
			callTool, response{401, asJSON, refuses(`{"code":-32000,"message":"expired"}`)},
			"401 Unauthorized: expired; check the server's headers in docket.yaml",
		},
		{callTool, response{429, "text/plain", "slow down"}, "it answered 429 Too Many Requests: slow down"},
		{callTool, response{502, "text/html", "<html>"}, "it answered 502 Bad Gateway (in doubt)"},
		{callTool, response{202, asJSON, ""}, "it answered 202 Accepted, which is no reply of MCP (in doubt)"},
		{callTool, response{200, asEvents, ": hi\n\n"}, "it hung up before its reply: EOF (in doubt)"},
		{callTool, response{200, asJSON, `{"jsonrpc":"2.0","id":99,"result":7}`}, "with the id 99 (in doubt)"},
		{
			initialize, response{200, "text/html", "<title>Sign in</title>"},
			"<title>Sign in</title>, which is no reply of MCP",
		},
	} {
		session, err := dial(t, serve(func(m asked) response {
			if m.Method == c.method {
				return c.response
			}
			return response{}
		}))
		if got := outcome(t, session, err); !strings.HasSuffix(got, c.want) {
			t.Errorf("%v\n got %s\nwant %s", c.response, got, c.want)
		}
	}
}

func TestASessionThatTheServerHasForgottenIsOpenedAgain(t *testing.T) {
	for _, forgotten := range []response{
		{404, "text/plain", "Not Found"},
		{400, "application/json", refuses(`{"code":-32000,"message":"Bad Request: No valid session ID provided"}`)},
	} {
		var sessions atomic.Int32
		session, err := dial(t, serve(func(m asked) response {
			if m.Method == initialize {
				sessions.Add(1)
			} else if m.Method == callTool && sessions.Load() == 1 {
				return forgotten
			}
			return response{}
		}))
		if got := outcome(t, session, err); got != "hello" || sessions.Load() != 2 {
			t.Errorf("%v gives %s in %d sessions", forgotten, got, sessions.Load())
		}
	}
}

func TestAStreamThatBreaksIsTakenUp(t *testing.T) {
	usual := serve(func(m asked) response {
		if m.Method == callTool {
			return response{200, "text/event-stream", "id: 7\nretry: 1\ndata:\n\n"}
		}
		return response{}
	})
	session, err := dial(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Last-Event-Id") != "7" {
			usual(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "data: "+strings.Replace(says("hello"), "$ID", "2", 1)+"\n")
	}))
	if got := outcome(t, session, err); got != "hello" {
		t.Error(got)
	}
}

func TestAServerThatHasGoneLeavesNoDoubt(t *testing.T) {
	server := httptest.NewServer(serve(func(asked) response { return response{} }))
	session, err := Dial(t.Context(), "odd", run.Server{URL: server.URL + "/secret"}, nil)
	t.Cleanup(session.Close)
	server.Close()
	got := outcome(t, session, err)
	if !strings.HasSuffix(got, "connection refused") || strings.Contains(got, "secret") {
		t.Error(got)
	}
}

func TestEachTransportOfTheSDKsServer(t *testing.T) {
	server := sdk.NewServer(&sdk.Implementation{Name: "new"}, nil)
	server.AddTool(&sdk.Tool{Name: "look", InputSchema: run.JSON(`{"type":"object"}`)},
		func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "hello"}}}, nil
		})
	the := func(*http.Request) *sdk.Server { return server }
	stateless := sdk.NewStreamableHTTPHandler(the, &sdk.StreamableHTTPOptions{Stateless: true})
	for name, h := range map[string]http.Handler{
		"streamable": sdk.NewStreamableHTTPHandler(the, nil),
		"stateless":  stateless,
		"2024-11-05": sdk.NewSSEHandler(the, nil),
		"2026-07-28 alone": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Mcp-Protocol-Version") != newest.version {
				http.Error(w, "no", http.StatusBadRequest)
				return
			}
			stateless.ServeHTTP(w, r)
		}),
	} {
		session, err := dial(t, h)
		if got := outcome(t, session, err); got != "hello" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestNothingGoesToAnotherOrigin(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the other server was asked")
	}))
	defer other.Close()
	for _, h := range []http.Handler{
		http.RedirectHandler(other.URL, http.StatusTemporaryRedirect),
		http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.WriteString(w, "event: endpoint\ndata: "+other.URL+"\n\n")
		}),
	} {
		if _, err := dial(t, h); err == nil {
			t.Error("it connected")
		}
	}
}
