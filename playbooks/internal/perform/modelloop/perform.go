// Package modelloop performs the Model and Tool effects.
//
// A save costs a request to the ticket system, so one Model effect carries a whole
// stretch of a conversation: replies, and the calls between them that only read.
// Each call is checked against the effect's allowance before it is made, and each
// result has its secrets hidden before the model sees it.
package modelloop

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"docket/playbooks/internal/effects"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/grant"
	"docket/playbooks/internal/llm"
	"docket/playbooks/internal/perform/mcp"
	"docket/playbooks/internal/perform/provider"
	"docket/playbooks/run"
)

// Means is what the effects are performed with. All of its fields are needed.
type Means struct {
	Services run.Services
	Models   *provider.Client
	Lobby    *Lobby
	Redact   func(string) string

	// Connect may return a session with its error, for the sake of its log.
	Connect func(ctx context.Context, name string, s run.Server) (*mcp.Session, error)
}

// Tool makes one call.
func (m Means) Tool(ctx context.Context, e run.Effect) run.Result {
	servers := m.Lobby.take(e)
	result := m.call(ctx, servers, e.Tool, e.Key)
	if answered := result.Output != nil; answered && e.Tool.Keep && ctx.Err() == nil {
		m.Lobby.leave(e, servers)
	} else {
		result.Log = servers.close()
	}
	return result
}

func (m Means) call(ctx context.Context, servers sessions, t *run.Tool, key string) (result run.Result) {
	if err := grant.Check(m.Services, run.Grant{Server: t.Server, Tool: t.Name}, t.ReadOnly); err != nil {
		return effects.Failure(err)
	}
	session, err := servers.get(ctx, m, t.Server)
	if err != nil {
		return effects.Failure(err)
	}
	reply, err := session.Call(ctx, t.Name, t.Args, key)
	if t.ForModel { // or a long result would fail the step, although the call was made
		reply.Text = llm.Shown(m.hide(reply.Text))
		reply.Value = reply.Text
	}
	if reply.Failed {
		err = errors.New(t.Server + "/" + t.Name + " failed: " + reply.Text)
	}
	switch {
	case reply.InDoubt && !slices.Contains(m.Services.Servers[t.Server].Reads, t.Name):
		result = run.Result{Outcome: run.Uncertain, Error: err.Error()}
	case reply.Failed:
		result = effects.Failure(err)
		result.Output = eval.Encode(reply.Text)
	case err != nil:
		result = effects.Failure(err)
	default:
		result.Output = eval.Encode(reply.Value)
	}
	return result
}

// hide redacts text, and the values in it if it is JSON, where an escape could
// disguise a secret. A result's structured content is its last line.
func (m Means) hide(text string) string {
	last := strings.LastIndexByte(text, '\n') + 1
	if last == 0 || json.Valid([]byte(text)) {
		return m.Redact(m.hideValues(text))
	}
	return m.Redact(m.hideValues(text[:last-1]) + "\n" + m.hideValues(text[last:]))
}

func (m Means) hideValues(text string) string {
	if v, err := eval.Decode([]byte(text)); err == nil {
		if hidden, changed := eval.Rewrite(v, m.Redact); changed {
			return string(eval.Encode(hidden))
		}
	}
	return text
}
