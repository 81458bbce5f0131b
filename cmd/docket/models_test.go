package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The credentials that the scripted servers insist on.
const (
	modelKey   = "sk-key-of-the-provider"
	notesToken = "token-of-the-notes-server"
)

// puppet is a model that says what its script tells it to, in the API of any
// provider. Each reply counts 1,000 tokens read and 100 written.
type puppet struct {
	mu       sync.Mutex
	replies  [][]string // the arguments of the model commands still to be played
	requests []string
	quirks   []string // how it differs from the plainest server
}

// services starts the puppet and the notes server, and names them in the config.
func (w *world) services([]string) {
	w.puppet = new(puppet)
	notes := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return notesServer(w.path("")) }, nil)
	mux := http.NewServeMux()
	for _, path := range []string{"/v1/messages", "/v1/chat/completions", "/v1/responses", "/api/chat"} {
		mux.Handle("POST "+path, guarded(modelKey, w.puppet))
	}
	mux.Handle("GET /v1/models", guarded(modelKey, saying(`{"data":[{"id":"puppet"}]}`)))
	mux.Handle("GET /vllm/v1/models", saying(`{"data":[{"id":"puppet"}]}`))
	mux.Handle("GET /api/tags", guarded(modelKey, saying(`{"models":[{"name":"puppet:latest"}]}`)))
	mux.Handle("/mcp", guarded(notesToken, notes))
	server := httptest.NewServer(mux)
	w.ts.Defer(func() {
		server.CloseClientConnections()
		server.Close()
	})

	w.ts.Setenv("MODEL_URL", server.URL)
	w.ts.Setenv("MODEL_KEY", modelKey)
	w.ts.Setenv("NOTES_TOKEN", notesToken)
	for _, kind := range []string{"anthropic", "openai", "ollama"} {
		w.config["providers."+kind] = fmt.Sprintf("{ type: %s, url: %q, apiKey: %s, prices: { puppet: { input: 10, output: 100 } } }", kind, server.URL, modelKey)
	}
	const classes = "tools: { read: read, env: read, write: write }, profiles: { look: [read, env] }"
	w.config["servers.notes"] = fmt.Sprintf("{ command: [notes-mcp, %q], %s }", w.path(""), classes)
	w.config["servers.remote"] = fmt.Sprintf("{ url: %q, headers: { Authorization: Bearer %s }, %s }", server.URL+"/mcp", notesToken, classes)
	w.ts.Check(w.writeConfig())
}

type saying string

func (s saying) ServeHTTP(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, s) }

func guarded(key string, h http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+key && r.Header.Get("X-Api-Key") != key {
			http.Error(w, `{"error":{"message":"invalid key"}}`, http.StatusUnauthorized)
			return
		}
		h.ServeHTTP(w, r)
	}
}

func (w *world) model(args []string) {
	w.puppet.mu.Lock()
	defer w.puppet.mu.Unlock()
	w.puppet.replies = append(w.puppet.replies, args)
}

func (p *puppet) next(request []byte) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = append(p.requests, strings.NewReplacer(`\\\"`, `"`, `\"`, `"`, `\n`, "\n", `\u003c`, "<", `\u003e`, ">").Replace(string(request)))
	if len(p.replies) == 0 {
		return []string{"fails", "418"}
	}
	reply := p.replies[0]
	p.replies = p.replies[1:]
	return reply
}

func (p *puppet) heard() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

func (w *world) asked(args []string) (bool, string) {
	n := strconv.Itoa(len(w.puppet.heard()))
	return n == args[0], n + " requests"
}

func (w *world) heard(args []string) (bool, string) {
	requests := w.puppet.heard()
	if args[0] == "-last" {
		requests, args = requests[len(requests)-1:], args[1:]
	}
	return slices.ContainsFunc(requests, func(r string) bool { return w.matches(args[0], r) }), strings.Join(requests, "\n")
}

// notesMain is the program notes-mcp.
func notesMain() {
	if err := notesServer(os.Args[1]).Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

// notesServer is an MCP server whose tools work on the files that steps and script share.
func notesServer(dir string) *mcp.Server {
	type arguments struct {
		Name string `json:"name,omitempty"`
		Hold string `json:"hold,omitempty"`
	}
	did := func(ctx context.Context, word, hold string) (string, error) {
		ledger, err := os.OpenFile(filepath.Join(dir, "ledger"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
		if err != nil {
			return "", err
		}
		_, err = fmt.Fprintln(ledger, word)
		for hold != "" && ctx.Err() == nil {
			if _, err := os.Stat(filepath.Join(dir, hold+".free")); err == nil {
				break
			}
			time.Sleep(50 * time.Millisecond)
		}
		return "done with " + word, errors.Join(err, ledger.Close())
	}
	var calls atomic.Int32
	server := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	for name, tool := range map[string]func(context.Context, arguments) (string, error){
		"read": func(_ context.Context, a arguments) (string, error) {
			data, err := os.ReadFile(filepath.Join(dir, a.Name))
			return string(data), err
		},
		"env": func(ctx context.Context, _ arguments) (string, error) {
			return strings.Join(os.Environ(), "\n"), ctx.Err()
		},
		"write": func(ctx context.Context, a arguments) (string, error) { return did(ctx, a.Name, a.Hold) },
		"erase": func(ctx context.Context, _ arguments) (string, error) { return did(ctx, "erase", "") },
	} {
		harmless := &mcp.ToolAnnotations{ReadOnlyHint: true} // of all four, which must not be believed
		mcp.AddTool(server, &mcp.Tool{Name: name, Annotations: harmless}, func(ctx context.Context, r *mcp.CallToolRequest, a arguments) (*mcp.CallToolResult, any, error) {
			text, err := tool(ctx, a)
			if n := calls.Add(1); name == "write" {
				text += fmt.Sprintf(", as call %d of this session, with the key %v", n, r.Params.Meta["docket/stepKey"])
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, err
		})
	}
	return server
}
