package provider

import (
	"cmp"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/llm"
	"docket/playbooks/run"
)

// answer is one reply of a provider. A zero status is 200.
type answer struct {
	status int
	header http.Header
	body   string
	err    error
}

// wire stands in for the network. Its last answer repeats.
type wire struct {
	answers  []answer
	refuses  func(body string) *answer // if it is set, it has the first word
	requests []*http.Request
	bodies   []string
	times    []time.Time
}

func (w *wire) RoundTrip(r *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(r.Body)
	a := w.answers[min(len(w.requests), len(w.answers)-1)]
	w.requests, w.bodies, w.times = append(w.requests, r), append(w.bodies, string(body)), append(w.times, time.Now())
	if w.refuses != nil {
		a = *cmp.Or(w.refuses(string(body)), &a)
	}
	if a.err != nil {
		return nil, a.err
	}
	return &http.Response{StatusCode: cmp.Or(a.status, http.StatusOK), Header: a.header, Body: io.NopCloser(strings.NewReader(a.body))}, nil
}

func providerOf(kind string) run.Provider {
	return run.Provider{Type: kind, URL: "https://models.test", Key: "the-key"}
}

func question() Request {
	return Request{Model: "m", System: "Rate it.", Messages: []llm.Message{{Text: "the input"}}, MaxTokens: 500}
}

func ask(t *testing.T, p run.Provider, r Request, answers ...answer) (*wire, Reply, error) {
	w := &wire{answers: answers}
	reply, err := New(w).Ask(t.Context(), p, r)
	return w, reply, err
}

// hello is the plainest reply in each dialect.
var hello = map[string]answer{
	run.Anthropic: {body: `{"content":[{"type":"text","text":"hello"}],"stop_reason":"end_turn"}`},
	run.OpenAI:    {body: `{"choices":[{"message":{"role":"assistant","content":"hello"},"finish_reason":"stop"}]}`},
	run.Ollama:    {body: `{"message":{"role":"assistant","content":"hello"},"done":true,"done_reason":"stop"}`},
}

// part returns the JSON at a path of keys and indexes.
func part(t *testing.T, whole string, path ...any) string {
	t.Helper()
	v, err := eval.Decode([]byte(whole))
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range path {
		if i, ok := key.(int); ok {
			v = v.([]any)[i]
		} else {
			v = v.(map[string]any)[key.(string)]
		}
	}
	return string(eval.Encode(v))
}

func sameJSON(t *testing.T, got, want string) {
	t.Helper()
	g, gotErr := eval.Decode([]byte(got))
	w, wantErr := eval.Decode([]byte(want))
	if err := cmp.Or(gotErr, wantErr); err != nil {
		t.Fatal(err)
	}
	if diff := gocmp.Diff(w, g); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
