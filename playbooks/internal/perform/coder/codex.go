package coder

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"docket/playbooks/internal/perform/provider"
)

const (
	openAI    = "https://api.openai.com/v1"
	openAIKey = "OPENAI_API_KEY"
)

// codex is Codex, in exec mode with its stream of JSON events. It finds the
// repository's AGENTS.md by itself.
type codex struct{}

func (codex) prepare(j *Job) {
	// Its own sandbox has to mount, which docket's forbids.
	j.args("exec", "--json", "--ephemeral", "--ignore-user-config", "--ignore-rules", "--skip-git-repo-check", "--sandbox", "danger-full-access")
	set := func(key string, value any) {
		text, _ := json.Marshal(value) // for these values, JSON is also TOML
		j.args("--config", fmt.Sprintf("%s=%s", key, text))
	}
	set("analytics.enabled", false)
	set("web_search", "disabled")
	set("model_provider", "docket")
	set("model_providers.docket.name", "docket")
	set("model_providers.docket.base_url", cmp.Or(j.coder.URL, openAI))
	if j.coder.Keys[openAIKey] != "" {
		set("model_providers.docket.env_key", openAIKey)
	}
	if len(j.coder.Keys) > 0 {
		set("shell_environment_policy.exclude", slices.Sorted(maps.Keys(j.coder.Keys)))
	}
	j.option("--model", cmp.Or(j.task.Model, j.coder.Model))
	if schema, ok := provider.Strict(j.task.Schema); ok { // Codex asks for OpenAI's strict mode, which takes no other
		j.args("--output-schema", j.file("schema.json", schema))
	}
	j.args("-")
}

type codexEvent struct {
	Type, Message string
	Error         struct{ Message string }
	Item          struct {
		Type, Text, Command, Message string
		Changes                      []struct{ Path string }
	}
	Usage struct {
		Input  int `json:"input_tokens"`
		Cached int `json:"cached_input_tokens"`
		Output int `json:"output_tokens"`
	}
}

func (codex) hear(line []byte, stderr bool, t *tally) {
	var e codexEvent
	if !stderr {
		_ = json.Unmarshal(line, &e) // a field of another shape leaves the rest usable
	}
	switch item := e.Item; {
	case e.Type == "":
		t.say(string(bytes.TrimSpace(line)))
	case e.Type == "error", item.Type == "error":
		t.say(e.Message + item.Message)
	case e.Type == "turn.failed":
		t.fault = cmp.Or(t.fault, "the agent gave up: "+e.Error.Message)
	case e.Type == "turn.completed":
		t.finished = true
		t.used.Tokens += e.Usage.Input - e.Usage.Cached + e.Usage.Output
	case e.Type == "item.started" && item.Type == "command_execution":
		t.call("%s", item.Command)
	case e.Type == "item.completed" && len(item.Changes) > 0:
		t.call("edit %s", filepath.Base(item.Changes[0].Path))
	case e.Type == "item.completed" && item.Type == "agent_message":
		t.answer = []byte(item.Text)
		t.say(item.Text)
	}
}
