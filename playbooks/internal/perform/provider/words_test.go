package provider

import (
	"testing"

	"docket/playbooks/internal/llm"
	"docket/playbooks/run"
)

func TestMatchWords(t *testing.T) {
	for input, want := range map[string]string{
		"My invoice":             `{"sure":1,"team":"billing","why":"The words that match: invoice."}`,
		"Refunds on iOS/Android": `{"sure":0.66,"team":"mobile","why":"The words that match: android, ios."}`,
		"Help for the app":       "",
	} {
		reply, ok := MatchWords(Request{
			System:   "Pick a team.\n- billing: invoices, refunds and help\n- **mobile**: help for iOS and Android",
			Messages: []llm.Message{{Text: input}},
			Schema: run.JSON(`{"type": "object", "required": ["team", "sure", "why"], "properties": {
				"team": {"enum": ["billing", "mobile"]}, "sure": {"type": "number", "maximum": 1}, "why": {"type": "string"}}}`),
		})
		if reply.Text != want || ok != (want != "") {
			t.Errorf("%q gets %s, want %s", input, reply.Text, want)
		}
	}
}
