package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"docket/playbooks/run"
)

func TestWhatIsTriedAgain(t *testing.T) {
	for _, c := range []struct {
		answer
		tries int
		want  string
	}{
		{answer{status: 429, body: `{"type":"error","error":{"type":"rate_limit_error","message":"Slow\ndown."}}`}, 6, "models.test answered 429: Slow down, still after 6 tries"},
		{answer{status: 529, body: `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`}, 6, "529: Overloaded"},
		{answer{status: 503, body: `{"error":"server busy, please try again"}`}, 6, "503: server busy"},
		{answer{status: 502, body: `<html>`}, 6, "502: Bad Gateway"},
		{answer{status: 500, header: http.Header{"X-Should-Retry": {"false"}}}, 1, "500"},
		{answer{status: 429, body: `{"error":{"type":"insufficient_quota","message":"Pay up"}}`}, 1, "Pay up"},
		{answer{status: 400, body: `{"object":"error","message":"too long"}`}, 1, "400: too long"},
		{answer{status: 429, body: `{"error":{"code":"insufficient_quota","message":"Pay up"}}`}, 1, "Pay up"},
		{
			answer{status: 400, body: `[{"error":{"code":400,"message":"API key not valid.",` +
				`"status":"INVALID_ARGUMENT"}}]`}, 1, "400: API key not valid",
		},
		{
			answer{status: 400, body: `{"error":{"message":"Provider returned error",` +
				`"metadata":{"raw":"{\"message\":\"too long\"}"}}}`}, 1, "error: too long",
		},
		{
			answer{status: 422, body: `{"message":{"detail":[{"loc":["body","top_p"],"msg":"Too high"}]}}`}, 1,
			"422: top_p: Too high",
		},
		{answer{status: 404, body: `{"detail":"No route"}`}, 1, "404: No route"},
		{answer{status: 400, body: "model is\nrequired"}, 1, "400: model is required"},
		{answer{status: 400, body: `{"error":{"message":"response_format is not supported"}}`}, 1, "is not supported"},
		{answer{status: 401}, 1, "check the provider's apiKey"},
		{answer{status: 404, body: `{"error":"model 'm' not found"}`}, 1, "not found; check the model's name"},
		{answer{status: 307, header: http.Header{"Location": {"https://other.test"}}}, 1, "307"},
	} {
		for kind := range hello {
			synctest.Test(t, func(t *testing.T) {
				w, _, err := ask(t, providerOf(kind), question(), c.answer)
				if len(w.requests) != c.tries || err == nil || errors.Is(err, ErrLost) || !strings.Contains(err.Error(), c.want) {
					t.Errorf("%s: %d tries and %v, want %d and %q", kind, len(w.requests), err, c.tries, c.want)
				}
			})
		}
	}
}

func TestARequestThatMayBeBilledIsSentOnce(t *testing.T) {
	for kind := range hello {
		for want, a := range map[string]answer{
			"unexpected EOF":   {err: io.ErrUnexpectedEOF},
			"unexpected end":   {body: `{"content":[`},
			"it is not a":      {body: `{}`},
			"it is a stream":   {body: "data: {}\n\n"},
			"it is a web page": {body: "<!doctype html>"},
			"larger than 4":    {body: `{"id":"` + strings.Repeat("a", maxReply)},
			"no balance":       {body: `{"code":1008,"message":"no balance"}`},
			"upstream is down": {body: `{"error":{"code":502,"message":"upstream is down"}}`},
		} {
			w, _, err := ask(t, providerOf(kind), question(), a)
			if len(w.requests) != 1 || !errors.Is(err, ErrLost) || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: %d tries and %v, want one and %q", kind, len(w.requests), err, want)
			}
		}
	}
}

func TestItWaitsAsLongAsItIsAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		after := func(name, value string) answer { return answer{status: 429, header: http.Header{name: {value}}} }
		w, reply, err := ask(t, providerOf(run.OpenAI), question(),
			after("Retry-After", start.Add(time.Minute).UTC().Format(http.TimeFormat)), after("Retry-After", "20"), after("Retry-After-Ms", "500"), hello[run.OpenAI])
		var got []time.Duration
		for _, at := range w.times {
			got = append(got, at.Sub(start))
		}
		if want := []time.Duration{0, time.Minute, 80 * time.Second, 80500 * time.Millisecond}; err != nil || reply.Text != "hello" || !slices.Equal(got, want) {
			t.Errorf("tries at %v gave %q and %v, want them at %v", got, reply.Text, err, want)
		}

		start = time.Now()
		gemini := answer{
			status: 429, body: `[{"error":{"message":"Quota exceeded","details":[{"retryDelay": "41s"}]}}]`,
		}
		_, _, err = ask(t, providerOf(run.OpenAI), question(), gemini, hello[run.OpenAI])
		if err != nil || time.Since(start) != 41*time.Second {
			t.Errorf("a delay in the body took %v and gave %v", time.Since(start), err)
		}

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		start = time.Now()
		_, err = New(&wire{answers: []answer{after("Retry-After", "3600")}}).Ask(ctx, providerOf(run.OpenAI), question())
		if time.Since(start) > 0 || err == nil || !strings.Contains(err.Error(), "time would be up") {
			t.Errorf("a wait beyond the deadline took %v and gave %v", time.Since(start), err)
		}
	})
}

func TestAProviderThatIsDownCostsNothing(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	err := New(nil).try(t.Context(), exchange{run.Provider{URL: server.URL + "?key=hidden"}, "chat", "{}"}, nil)
	if s, ok := errors.AsType[*setback](err); !ok || !s.passing || !strings.Contains(s.text, "cannot reach") || strings.Contains(s.text, "hidden") {
		t.Errorf("got %v", err)
	}
}

func TestAddresses(t *testing.T) {
	for _, c := range []struct{ kind, url, want string }{
		{run.Anthropic, "https://a.test/", "https://a.test/v1/messages"},
		{run.Anthropic, "https://a.test/gateway/v1", "https://a.test/gateway/v1/messages"},
		{run.OpenAI, "http://vllm.test:8000", "http://vllm.test:8000/v1/chat/completions"},
		{run.OpenAI, "https://a.test/openai/v1/", "https://a.test/openai/v1/chat/completions"},
		{run.OpenAI, "https://a.test/openai/deployments/d?api-version=1", "https://a.test/openai/deployments/d/chat/completions?api-version=1"},
		{run.OpenAI, "https://a.test/v1/chat/completions", "https://a.test/v1/chat/completions"},
		{run.Anthropic, "https://a.test/v1/messages", "https://a.test/v1/messages"},
		{run.Ollama, "http://a.test/api/chat", "http://a.test/api/chat"},
		{run.Ollama, "http://a.test/v1", "http://a.test/api/chat"},
		{run.Ollama, "http://a.test/api", "http://a.test/api/chat"},
	} {
		w, _, _ := ask(t, run.Provider{Type: c.kind, URL: c.url, Headers: map[string]string{"api-key": "k"}}, question(), hello[c.kind])
		if r := w.requests[0]; r.URL.String() != c.want || r.Header.Get("Api-Key") != "k" || r.Header.Get("Authorization") != "" {
			t.Errorf("%s at %s: sent to %s with %v", c.kind, c.url, r.URL, r.Header)
		}
	}
}

func TestListsOfModels(t *testing.T) {
	missing, refused := answer{status: 404}, answer{status: 401}
	for _, c := range []struct {
		kind    string
		answers []answer
		want    string
	}{
		{run.OpenAI, []answer{{body: `[{"id":"a"},{"id":"b"}]`}}, "[a b] <nil>"},
		{run.OpenAI, []answer{{body: `{"data":[{"id":"a"}],"models":[{"name":"a"}]}`}}, "[a] <nil>"},
		{run.OpenAI, []answer{missing}, "[] <nil>"},
		{run.OpenAI, []answer{refused}, "check the provider's apiKey"},
		{run.OpenAI, []answer{refused, {body: `{"data":[{"type":"model","id":"a"}]}`}}, "give it type: anthropic"},
		{run.Ollama, []answer{missing, {body: `{"data":[{"id":"a"}]}`}}, "give it type: openai"},
	} {
		got := fmt.Sprint(New(&wire{answers: c.answers}).Models(t.Context(), providerOf(c.kind)))
		if !strings.Contains(got, c.want) {
			t.Errorf("%s with %v gives %s, want %s", c.kind, c.answers, got, c.want)
		}
	}
}
