// Package mcp talks to one MCP server, over its standard streams or over HTTP.
//
// docket offers a server nothing in return: no roots, no sampling and no
// questions to people. A session belongs to one attempt at a step, so no run
// sees what another left in a server's memory.
//
// The SDK writes the requests, but it ends the connection over a stray line or a
// field of another shape, and real servers send both. So all that a server says
// passes a [wire] first, which finds the reply to the one open request. Results
// are read from the server's own bytes, and the SDK gets only what it needs to go on.
package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"docket/playbooks/internal/llm"
	"docket/playbooks/run"
)

const (
	greeting = 2 * time.Minute // for a server to start and answer, and again to list its tools
	maxTools = 2000
)

// Session is a conversation with a server, one request at a time. It must be closed.
type Session struct {
	name       string
	handshakes []handshake
	open       func(handshake) (*conn, error)
	tidy       func()

	conn  *conn
	pages map[string]run.JSON // of the list of tools, by cursor
}

// Close returns when the server's process, if it has one, is gone.
func (s *Session) Close() {
	if s.conn != nil {
		s.conn.close()
	}
	if s.tidy != nil {
		s.tidy()
	}
}

// Ended reports whether the server's process is gone.
func (s *Session) Ended() bool {
	if s.conn == nil {
		return true
	}
	select {
	case <-s.conn.ended:
		return true
	default:
		return false
	}
}

// Log returns the end of what the server printed, but for its messages.
func (s *Session) Log() string {
	if s.conn == nil {
		return ""
	}
	return s.conn.output.Log()
}

// ask makes a request. A server that has forgotten the session has not looked at
// the request, so that is made once more, in a new session.
func (s *Session) ask(ctx context.Context, method string, send request) (reply, error) {
	r, err := s.conn.ask(ctx, method, send)
	if no, ok := errors.AsType[*turnedAway](err); ok && no.forgotten {
		s.conn.close()
		if s.connect(ctx) == nil {
			return s.conn.ask(ctx, method, send)
		}
	}
	return r, err
}

// Tools returns what the server offers. Each schema is as the server wrote it.
func (s *Session) Tools(ctx context.Context) ([]llm.Tool, error) {
	ctx, cancel := withinGreeting(ctx)
	defer cancel()
	var tools []llm.Tool
	named, read := map[string]bool{}, map[string]bool{}
	for cursor := ""; !read[cursor]; { // some servers give the last page's cursor for ever
		read[cursor] = true
		page, err := s.page(ctx, cursor)
		if err != nil {
			return nil, fmt.Errorf("the server %s did not list its tools: %s", s.name, reason(err))
		}
		before := len(tools)
		for _, t := range page.Tools {
			if t.Name != "" && !named[t.Name] {
				named[t.Name] = true
				tools = append(tools, llm.Tool{Name: t.Name, Description: t.Description, Schema: t.InputSchema})
			}
		}
		if len(tools) > maxTools || len(read) > maxTools {
			return nil, fmt.Errorf("the server %s lists more than %d tools, or pages of them", s.name, maxTools)
		}
		if len(page.Tools) > 0 && len(tools) == before { // it pays no heed to the cursor
			break
		}
		cursor = page.NextCursor
	}
	return tools, nil
}

type page struct {
	Tools []struct {
		Name, Description string
		InputSchema       run.JSON
	}
	NextCursor string
}

func (s *Session) page(ctx context.Context, cursor string) (p page, _ error) {
	r, err := s.ask(ctx, listTools, func(ctx context.Context, session *sdk.ClientSession) error {
		_, err := session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		return err
	})
	if err != nil {
		return p, err
	} else if r.refusal != nil {
		return p, r.refusal
	}
	if s.pages == nil {
		s.pages = map[string]run.JSON{}
	}
	if r.result != nil { // or else the server has allowed the SDK to keep the page
		s.pages[cursor] = r.result
	}
	if err := json.Unmarshal(s.pages[cursor], &p); err != nil && len(p.Tools) == 0 { // one odd tool spoils no other
		return p, fmt.Errorf("its reply is no list of tools: %s", excerpt(s.pages[cursor]))
	}
	return p, nil
}

// Call calls a tool. The key, if there is one, lets the server recognise a call that
// is repeated. With an error, only the result's InDoubt is set.
func (s *Session) Call(ctx context.Context, tool string, args run.JSON, key string) (Result, error) {
	params := &sdk.CallToolParams{Name: tool, Arguments: args}
	if key != "" {
		params.Meta = sdk.Meta{"docket/stepKey": key}
	}
	r, err := s.ask(ctx, callTool, func(ctx context.Context, session *sdk.ClientSession) error {
		_, err := session.CallTool(ctx, params)
		return err
	})
	switch {
	case err != nil:
		doubt := !neverArrived(err)
		return Result{InDoubt: doubt}, fmt.Errorf("no result came from %s/%s: %s", s.name, tool, reason(err))
	case r.refusal != nil:
		text := cmp.Or(r.refusal.text, r.refusal.Error())
		return Result{Text: text, Value: text, Failed: true, InDoubt: r.guessed || !r.refusal.outright()}, nil
	}
	return readResult(r.result), nil
}

func withinGreeting(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, greeting, fmt.Errorf("it did not answer within %v", greeting))
}
