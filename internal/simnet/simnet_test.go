package simnet

import "testing"

// The connection and the faults are tested through both simulators.

func TestMatch(t *testing.T) {
	const refused = "refused"
	for request, want := range map[string]string{
		"GET /task/7/tag":       "7",
		"GET /task/a%2Fb/tag":   "a/b",
		"PUT /task/7/tag":       refused,
		"GET /task//tag":        refused,
		"GET /task/%zz/tag":     refused,
		"GET /task/7":           refused,
		"GET /task/7/tag/":      refused,
		"GET /task/7/tag/extra": refused,
	} {
		params, got := map[string]string{}, refused
		if Match("GET /task/{id}/tag", request, params) {
			got = params["id"]
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", request, got, want)
		}
	}
}
