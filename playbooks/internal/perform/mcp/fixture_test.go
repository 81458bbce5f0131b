package mcp

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"docket/playbooks/internal/perform/proc"
	"docket/playbooks/run"
)

// asked is a message as a server reads it.
type asked struct {
	ID     run.JSON
	Method string
	Params struct{ ProtocolVersion, Cursor string }
}

// A script returns what a server prints on a message, with $ID for the message's id.
type script func(asked) string

// Two things that a script can return, besides what to print.
const (
	exits   = "exits"
	asUsual = "as usual"
)

func answers(result string) string { return `{"jsonrpc":"2.0","id":$ID,"result":` + result + "}\n" }
func refuses(e string) string      { return `{"jsonrpc":"2.0","id":$ID,"error":` + e + "}\n" }
func says(text string) string {
	return answers(`{"content":[{"type":"text","text":"` + text + `"}]}`)
}

// on returns a script that differs from the usual in one method.
func on(method, prints string) script {
	return func(m asked) string {
		if m.Method == method {
			return prints
		}
		return asUsual
	}
}

// play returns what a script prints. As usual, it is a server of 2024-11-05.
func (s script) play(m asked) string {
	prints := s(m)
	if prints == asUsual {
		prints = map[string]string{
			initialize: answers(`{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},` +
				`"serverInfo":{"name":"old","version":"1"}}`),
			listTools: answers(`{"tools":[{"name":"look"}]}`),
			callTool:  says("hello"),
			discover:  refuses(`{"code":-32601,"message":"Method not found"}`),
		}[m.Method]
	}
	return strings.ReplaceAll(prints, "$ID", string(m.ID))
}

// start connects to a server that follows a script on its standard streams.
func start(t *testing.T, s script) (*Session, error) {
	session := &Session{name: "odd", handshakes: overStdio}
	t.Cleanup(session.Close)
	session.open = func(handshake) (*conn, error) {
		theirIn, ourOut := io.Pipe()
		return overStreams(ourOut, func(ctx context.Context, stdout, _ io.Writer) error {
			defer theirIn.Close()
			defer context.AfterFunc(ctx, func() { _ = theirIn.Close() })()
			for lines := bufio.NewScanner(theirIn); lines.Scan(); {
				var m asked
				_ = json.Unmarshal(lines.Bytes(), &m)
				prints := s.play(m)
				if prints == exits {
					return &proc.ExitError{Code: 1}
				}
				_, _ = io.WriteString(stdout, prints)
			}
			return ctx.Err()
		}), nil
	}
	return session, session.connect(t.Context())
}

// outcome calls a tool, and words what came of it.
func outcome(t *testing.T, s *Session, err error) string {
	if err != nil {
		return err.Error()
	}
	r, err := s.Call(t.Context(), "look", run.JSON("{}"), "")
	text := r.Text
	if err != nil {
		text = err.Error()
	} else if r.Failed {
		text = "failed: " + text
	}
	if r.InDoubt {
		text += " (in doubt)"
	}
	return text
}
