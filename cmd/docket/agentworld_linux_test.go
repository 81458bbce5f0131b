package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"

	"github.com/rogpeppe/go-internal/goproxytest"
)

// What the scripts in testdata/agents have around them.

func (w *world) listen(h http.Handler) string {
	server := httptest.NewServer(h)
	w.ts.Defer(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// agents starts the puppet in the streaming APIs that the agents speak, and names them in the config.
func (w *world) agents() {
	w.puppet = new(puppet)
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", w.puppet.streaming(asMessage))
	mux.Handle("POST /v1/responses", w.puppet.streaming(asResponse))
	mux.Handle("GET /v1/models", saying(`{"data":[{"id":"puppet"}]}`))
	url := w.listen(guarded(modelKey, mux))

	w.ts.Setenv("MODEL_KEY", modelKey)
	w.config["secrets.model_key"] = modelKey
	w.config["agents.claude"] = fmt.Sprintf("{ type: claude-code, url: %q, secrets: { ANTHROPIC_API_KEY: model_key } }", url)
	w.config["agents.codex"] = fmt.Sprintf("{ type: codex, url: %q, secrets: { OPENAI_API_KEY: model_key } }", url+"/v1")
	w.ts.Check(w.writeConfig())
}

type (
	fields = map[string]any
	sender func(kind string, event fields)
)

// inputFolder finds $DOCKET_IN in a prompt. A scripted call names it as @IN@.
var inputFolder = regexp.MustCompile(`DOCKET_IN is the folder (\S+)\. `)

func (p *puppet) streaming(play func(id string, reply []string, send sender)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		switch reply := p.next(request); reply[0] {
		case "hangs":
			<-r.Context().Done()
		case "fails":
			http.Error(w, `{"type":"error","error":{"type":"invalid_request_error","message":"no such model"}}`, http.StatusBadRequest)
		default:
			if folder := inputFolder.FindSubmatch(request); folder != nil && reply[0] == "calls" {
				reply = []string{reply[0], reply[1], strings.ReplaceAll(reply[2], "@IN@", string(folder[1]))}
			}
			w.Header().Set("Content-Type", "text/event-stream")
			play(fmt.Sprint(len(p.heard())), reply, func(kind string, event fields) {
				event["type"] = kind
				data, _ := json.Marshal(event)
				fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, data)
			})
		}
	}
}

func asMessage(id string, reply []string, send sender) {
	block, delta, stop := fields{"type": "text", "text": ""}, fields{"type": "text_delta", "text": reply[1]}, "end_turn"
	if reply[0] == "calls" {
		block = fields{"type": "tool_use", "id": "toolu_" + id, "name": reply[1], "input": fields{}}
		delta, stop = fields{"type": "input_json_delta", "partial_json": reply[2]}, "tool_use"
	}
	send("message_start", fields{"message": fields{
		"id": "msg_" + id, "type": "message", "role": "assistant", "model": "claude-sonnet-4-5", "content": []any{},
		"usage": fields{"input_tokens": 1000, "output_tokens": 1},
	}})
	send("content_block_start", fields{"index": 0, "content_block": block})
	send("content_block_delta", fields{"index": 0, "delta": delta})
	send("content_block_stop", fields{"index": 0})
	send("message_delta", fields{"delta": fields{"stop_reason": stop}, "usage": fields{"output_tokens": 100}})
	send("message_stop", fields{})
}

func asResponse(id string, reply []string, send sender) {
	item := fields{"type": "message", "role": "assistant", "id": "msg_" + id, "content": []any{fields{"type": "output_text", "text": reply[1]}}}
	if reply[0] == "calls" {
		item = fields{"type": "function_call", "call_id": "call_" + id, "name": reply[1], "arguments": reply[2]}
	}
	send("response.created", fields{"response": fields{"id": "resp_" + id}})
	send("response.output_item.done", fields{"item": item})
	send("response.completed", fields{"response": fields{
		"id": "resp_" + id, "usage": fields{"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100},
	}})
}

// github stands in for the pull requests of example/app at $GITHUB, and writes
// the last that was opened to world/pull.json.
func (w *world) github() {
	const token = "token-for-the-repository"
	var (
		mu    sync.Mutex
		pulls = map[string][]fields{} // by owner:branch
		mux   = http.NewServeMux()
	)
	mux.HandleFunc("POST /repos/example/app/pulls", func(reply http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		var pull struct{ Head string }
		if json.Unmarshal(body, &pull) != nil || pulls["example:"+pull.Head] != nil || os.WriteFile(w.path("pull.json"), body, 0o644) != nil {
			reply.WriteHeader(http.StatusUnprocessableEntity)
			return
		}
		pulls["example:"+pull.Head] = []fields{{"html_url": fmt.Sprint("https://github.example/pull/", len(pulls)+1)}}
		reply.WriteHeader(http.StatusCreated)
	})
	mux.HandleFunc("GET /repos/example/app/pulls", func(reply http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		reply.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(reply).Encode(append([]fields{}, pulls[r.FormValue("head")]...))
	})
	w.ts.Setenv("GITHUB", w.listen(guarded(token, mux)))
	w.ts.Setenv("GITHUB_TOKEN", token)
	w.configure([]string{"secrets.github_token", token})
}

// modules serves a folder of Go modules, and puts a go on the PATH that uses no others.
func (w *world) modules(folder, cache string) {
	proxy, err := goproxytest.NewServer(w.ts.MkAbs(folder), "127.0.0.1:0")
	w.ts.Check(err)
	w.ts.Defer(proxy.Close)
	program, err := exec.LookPath("go")
	w.ts.Check(err)
	script := fmt.Sprintf("#!/bin/sh\nGOPROXY=%s GOSUMDB=off GOTOOLCHAIN=local GOCACHE=%q GOFLAGS='-modcacherw -vet=off' exec %q \"$@\"\n", proxy.URL, cache, program)
	syscall.ForkLock.RLock() // as for the helpers
	defer syscall.ForkLock.RUnlock()
	w.ts.Check(os.WriteFile(w.path("bin/go"), []byte(script), 0o755))
}
