package modelloop

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/llm"
	"docket/playbooks/internal/perform/provider"
	"docket/playbooks/run"
)

// An answerer returns a provider's status and body.
type answerer func(request string) (int, string)

// carryOn has a provider carry a conversation on. It returns that, and the last request.
func carryOn(t *testing.T, kind, conversation string, answer answerer) (c llm.Conversation, request string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request = string(body)
		status, reply := answer(request)
		w.WriteHeader(status)
		fmt.Fprint(w, reply)
	}))
	m := Means{
		Services: run.Services{Providers: map[string]run.Provider{"it": {Type: kind, URL: server.URL}}},
		Models:   provider.New(nil), Lobby: new(Lobby), Redact: func(s string) string { return s },
	}
	result := m.Model(t.Context(), run.Effect{
		Model:     &run.Model{Provider: "it", Name: "m", MaxTokens: 500, Talk: run.JSON(conversation)},
		Allowance: run.Usage{Calls: 1, Tokens: 1e6},
	})
	server.Close()
	if err := json.Unmarshal(result.Output, &c); err != nil || result.Outcome != run.Done {
		t.Fatalf("%s; %v", result.Error, err)
	}
	if text, answered := c.Answer(); !answered || text != "Noted." {
		t.Errorf("the answer is %q", text)
	}
	return c, request
}

// released is a conversation as the first release stored it. It names no API and no tools.
const released = `{"messages":[{"text":"Begin."},{"fromModel":true,"tokens":1100,
	"calls":[{"id":"call_1_0","name":"notes__write","args":"{}","verdict":{"server":"notes","tool":"write",
		"writes":true},"done":true,"result":"written"}],
	"native":"[{\"type\":\"thinking\",\"signature\":\"c2ln\"},` +
	`{\"type\":\"tool_use\",\"id\":\"call_1_0\",\"name\":\"notes__write\",\"input\":{}}]"}]}`

const (
	notedByAnthropic = `{"content":[{"type":"text","text":"Noted."}],"stop_reason":"end_turn"}`
	notedByOpenAI    = `{"choices":[{"message":{"content":"Noted."},"finish_reason":"stop"}]}`
)

func TestAConversationOfTheFirstReleaseGoesOn(t *testing.T) {
	for kind, reply := range map[string]string{run.Anthropic: notedByAnthropic, run.OpenAI: notedByOpenAI} {
		_, request := carryOn(t, kind, released, func(string) (int, string) { return http.StatusOK, reply })
		if !strings.Contains(request, "written") || strings.Contains(request, "c2ln") != (kind == run.Anthropic) {
			t.Errorf("%s was sent %s", kind, request)
		}
	}
}

func TestThinkingThatNoLongerHoldsIsGivenUpForGood(t *testing.T) {
	c, request := carryOn(t, run.Anthropic, released, func(request string) (int, string) {
		if strings.Contains(request, "c2ln") {
			return http.StatusBadRequest, `{"error":{"message":"The block is bound to a different conversation."}}`
		}
		return http.StatusOK, notedByAnthropic
	})
	if c.Messages[1].Native != "" || !strings.Contains(request, `"tool_use_id":"call_1_0"`) {
		t.Errorf("it keeps %s, and sent %s", c.Messages[1].Native, request)
	}
}

func TestThinkingDoesNotMakeAConversationTooLong(t *testing.T) {
	reply := strings.Replace(notedByOpenAI, `"content"`, `"reasoning":"`+strings.Repeat("a", maxTalk)+`","content"`, 1)
	c, _ := carryOn(t, run.OpenAI, `{"messages":[{"text":"Begin."}]}`,
		func(string) (int, string) { return http.StatusOK, reply })
	if size := len(eval.Encode(c)); size > maxTalk {
		t.Errorf("it has %d bytes", size)
	}
}

func TestAnEscapedSecretInStructuredContentIsHidden(t *testing.T) {
	m := Means{Redact: strings.NewReplacer("s3cret", "***").Replace}
	if got := m.hide("Found\none.\n" + `{"key":"s\u0033cret"}`); got != "Found\none.\n"+`{"key":"***"}` {
		t.Error(got)
	}
}
