package effects

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/llm"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Call is what a test case sees of an effect.
type Call struct {
	Path    string            `json:"path"`
	Env     map[string]string `json:"env"`
	Input   run.JSON          `json:"input"`
	Method  string            `json:"method"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	Body    run.JSON          `json:"body"`
	Files   []string          `json:"files"` // those of other steps, as in plan/plan.bin
}

// CallOf returns what a test case sees of an effect.
func CallOf(e *run.Effect) (c Call) {
	if call := Of(e).call; call != nil {
		c = call(e)
	}
	c.Path = e.Step
	for _, f := range e.Files {
		if name, given := strings.CutPrefix(f.Name, "in/"); given || e.Script == nil && e.Agent == nil {
			c.Files = append(c.Files, name)
		}
	}
	return c
}

// Mock returns what an effect's performer would report, had it ended with the output
// that a test case gives. That and the schema of the step's output may be nil.
func Mock(e *run.Effect, output *strict.Node, schema *eval.Schema) run.Result {
	if mock := Of(e).mock; mock != nil {
		return mock(e, output, schema)
	}
	return MockValue(output)
}

// MockValue returns the result of an effect whose output is the very value that a case gives.
func MockValue(output *strict.Node) run.Result { return done(eval.Encode(valueOf(output))) }

func done(output []byte) run.Result { return run.Result{Outcome: run.Done, Output: output} }

func valueOf(n *strict.Node) any {
	if n == nil {
		return nil
	}
	return n.Value()
}

func mockText(_ *run.Effect, output *strict.Node, _ *eval.Schema) run.Result {
	return done([]byte(eval.Text(valueOf(output))))
}

// mockScript takes a text for what the script prints, unless the schema can be a text.
func mockScript(e *run.Effect, output *strict.Node, schema *eval.Schema) run.Result {
	_, isText := valueOf(output).(string)
	if schema == nil || isText && !schema.Type().Can(eval.String) {
		return mockText(e, output, schema)
	}
	return MockValue(output)
}

func conversationOf(e *run.Effect) (c llm.Conversation) {
	_ = json.Unmarshal(e.Model.Talk, &c) // The step has just encoded it.
	return c
}

func modelCall(e *run.Effect) Call { return Call{Input: conversationOf(e).Input()} }

func mockModel(e *run.Effect, output *strict.Node, _ *eval.Schema) run.Result {
	c := conversationOf(e)
	c.Messages = append(c.Messages, llm.Message{FromModel: true, Text: eval.Text(valueOf(output))})
	return done(eval.Encode(c))
}

func requestCall(e *run.Effect) Call {
	r := e.HTTP
	c := Call{Method: r.Method, URL: r.URL, Headers: map[string]string{}, Body: r.Body}
	for name := range r.Header {
		c.Headers[strings.ToLower(name)] = r.Header.Get(name)
	}
	if _, err := eval.Decode(r.Body); err != nil {
		c.Body = eval.Encode(string(r.Body))
	}
	return c
}

// Reply is the output of a request.
type Reply struct {
	Status  int               `yaml:"status" json:"status" min:"100" max:"599"`
	Headers map[string]string `yaml:"headers" json:"headers"`
	Body    any               `yaml:"body" json:"body"`
}

func mockRequest(e *run.Effect, output *strict.Node, _ *eval.Schema) run.Result {
	given := Reply{Body: ""}
	if output != nil {
		new(strict.Decoder).Decode(output, &given) // Its faults were reported with the case.
	}
	r := Reply{cmp.Or(given.Status, http.StatusOK), map[string]string{}, given.Body}
	for name, value := range given.Headers {
		r.Headers[strings.ToLower(name)] = value
	}
	if !e.HTTP.Accepts(r.Status) {
		why := fmt.Sprintf("the server answered %d %s", r.Status, http.StatusText(r.Status))
		return run.Result{Outcome: run.Errored, Error: strings.TrimSpace(why), Output: eval.Encode(r), Log: eval.Text(r.Body)}
	}
	return done(eval.Encode(r))
}
