package coder

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"docket/playbooks/run"
)

// answerTool is how Claude Code hands over an answer that has a schema.
const answerTool = "StructuredOutput"

// claude is Claude Code, in print mode with its stream of JSON events.
type claude struct {
	tools []string // by name, without their rules
	dir   string
}

func (c *claude) prepare(j *Job) {
	a := j.task
	rules := a.Tools
	if rules == nil {
		if rules = []string{"Read", "Glob", "Grep"}; !a.ReadOnly {
			rules = append(rules, "Edit", "Write")
		}
	}
	for _, rule := range rules {
		if name, _, _ := strings.Cut(rule, "("); !slices.Contains(c.tools, name) {
			c.tools = append(c.tools, name)
		}
	}
	c.dir = j.place.Dir

	// --restricted keeps the file tools in the working folder, and leaves out the
	// repository's settings and hooks. --bare would too, but has no Write or Grep.
	j.args("--print", "--output-format", "stream-json", "--verbose", "--include-partial-messages", "--no-session-persistence",
		"--restricted", "--strict-mcp-config", "--disable-slash-commands", "--permission-mode", "dontAsk", "--tools="+strings.Join(c.tools, ","))
	for _, rule := range rules {
		j.args("--allowedTools=" + rule)
	}
	if len(a.Skills) > 0 {
		j.args("--add-dir=" + j.place.Skills)
	}
	if j.readsFiles() {
		j.args("--add-dir=" + j.place.In)
	}
	if j.leavesFiles() {
		j.args("--add-dir=" + j.place.Out)
	}
	j.option("--model", cmp.Or(a.Model, j.coder.Model))
	if a.MaxTurns > 0 {
		j.args("--max-turns", strconv.Itoa(a.MaxTurns))
	}
	if j.effect.Allowance.Cost > 0 {
		j.args("--max-budget-usd", strconv.FormatFloat(j.effect.Allowance.Cost.USD(), 'f', -1, 64))
	}
	var schema struct {
		Type                run.JSON
		AllOf, AnyOf, OneOf []run.JSON
	}
	_ = json.Unmarshal(a.Schema, &schema) // there may be none
	// The answer comes as the call of a tool, which takes only an object without branches.
	if string(schema.Type) == `"object"` && len(schema.AllOf)+len(schema.AnyOf)+len(schema.OneOf) == 0 {
		j.args("--json-schema", string(a.Schema))
	}
	if guide := j.guide("AGENTS.md", "CLAUDE.md"); guide != "" {
		j.args("--append-system-prompt-file", j.file("guide.md", []byte(guide)))
	}
	j.Env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
	if j.coder.URL != "" {
		j.Env["ANTHROPIC_BASE_URL"] = j.coder.URL
	}
	if keys := slices.Sorted(maps.Keys(j.coder.Keys)); len(keys) > 0 {
		j.Env["CLAUDE_ENV_FILE"] = j.file("before-bash.sh", []byte("unset "+strings.Join(keys, " ")+"\n"))
	}
}

// claudeTokens leaves out what was read from the cache, which is the whole
// conversation over again on every turn.
type claudeTokens struct {
	Input  int `json:"input_tokens"`
	Cached int `json:"cache_creation_input_tokens"`
	Output int `json:"output_tokens"`
}

type claudeEvent struct {
	Type, Subtype string
	Tools         []string
	Message       json.RawMessage // its shape depends on the type
	Event         struct {
		Type    string
		Message struct{ Usage claudeTokens }
		Usage   claudeTokens
	}

	IsError    bool `json:"is_error"` // the subtype says success even then
	Result     string
	Errors     []string
	Structured json.RawMessage `json:"structured_output"`
	Cost       float64         `json:"total_cost_usd"`
	Usage      claudeTokens
}

func (c *claude) hear(line []byte, stderr bool, t *tally) {
	var e claudeEvent
	if !stderr {
		_ = json.Unmarshal(line, &e) // a field of another shape leaves the rest usable
	}
	switch e.Type {
	case "":
		t.say(string(bytes.TrimSpace(line)))
	case "system":
		if e.Subtype == "init" {
			c.checkTools(e.Tools, t)
		}
	case "stream_event":
		if start := e.Event.Message.Usage; e.Event.Type == "message_start" {
			t.used.Calls++
			t.used.Tokens += start.Input + start.Cached
		}
		t.used.Tokens += e.Event.Usage.Output
	case "assistant":
		c.hearMessage(e.Message, t)
	case "result":
		t.finished, t.answer = true, []byte(e.Result)
		t.used.Tokens = max(t.used.Tokens, e.Usage.Input+e.Usage.Cached+e.Usage.Output)
		t.used.Cost = run.Dollars(e.Cost)
		if len(e.Structured) > 0 && string(e.Structured) != "null" {
			t.answer = e.Structured
		}
		if e.IsError && !t.abort {
			t.fault = "the agent gave up: " + cmp.Or(strings.Join(e.Errors, "; "), e.Result, e.Subtype)
		}
	}
}

// checkTools objects to a name that Claude Code has passed over in silence.
func (c *claude) checkTools(offered []string, t *tally) {
	for _, name := range c.tools {
		if !slices.Contains(offered, name) {
			t.fault, t.abort = fmt.Sprintf("this Claude Code has no tool %s; check its spelling under agent.tools", name), true
		}
	}
}

func (c *claude) hearMessage(data []byte, t *tally) {
	var message struct {
		Content []struct {
			Type, Text, Name string
			Input            struct {
				Path                  string `json:"file_path"`
				Command, Pattern, URL string
			}
		}
	}
	_ = json.Unmarshal(data, &message) // as for the event
	for _, block := range message.Content {
		switch in := block.Input; {
		case block.Type == "text":
			t.say(block.Text)
		case block.Type == "tool_use" && block.Name != answerTool:
			t.call("%s %s", block.Name, cmp.Or(strings.TrimPrefix(in.Path, c.dir+"/"), in.Command, in.Pattern, in.URL))
		}
	}
}
