package host_test

import (
	"context"
	"strings"
	"testing"

	"docket/playbooks/host"
	"docket/playbooks/run"
)

// named is a performer that answers with its name, or panics if it has none.
type named string

func (n named) Do(context.Context, run.Effect) run.Result    { return n.answer(" does") }
func (n named) Probe(context.Context, run.Effect) run.Result { return n.answer(" probes") }

func (n named) answer(verb string) run.Result {
	if n == "" {
		panic("out of range")
	}
	return run.Result{Outcome: run.Done, Output: []byte(string(n) + verb)}
}

func TestPerform(t *testing.T) {
	all := host.Performers{Local: named("local"), Tickets: named("tickets"), Chats: named("chats")}
	broken := host.Performers{Local: named(""), Tickets: named(""), Chats: named("")}
	comment, post := &run.TicketOp{Comment: "hi"}, &run.ChatOp{Text: "hi"}
	for name, c := range map[string]struct {
		by      host.Performers
		effect  run.Effect
		outcome run.Outcome
		says    string
	}{
		"script": {all, run.Effect{Script: &run.Script{}}, run.Done, "local does"},
		"ticket": {all, run.Effect{Ticket: comment, Probe: true}, run.Done, "tickets probes"},
		"chat":   {all, run.Effect{Chat: post}, run.Done, "chats does"},

		"no row":             {all, run.Effect{}, run.Errored, "unknown effect"},
		"no performer":       {host.Performers{}, run.Effect{Chat: post}, run.Errored, "chat effect"},
		"none for the probe": {host.Performers{}, run.Effect{Chat: post, Probe: true}, run.Uncertain, "chat effect"},

		"panic in a write":   {broken, run.Effect{Ticket: comment}, run.Uncertain, "out of range"},
		"panic in a POST":    {broken, run.Effect{HTTP: &run.Request{Method: "POST"}}, run.Uncertain, "bug"},
		"panic in a GET":     {broken, run.Effect{HTTP: &run.Request{Method: "GET"}}, run.Errored, "bug"},
		"panic in a search":  {broken, run.Effect{Ticket: &run.TicketOp{Find: &run.Search{}}}, run.Errored, "bug"},
		"panic in any probe": {broken, run.Effect{HTTP: &run.Request{}, Probe: true}, run.Uncertain, "bug"},
	} {
		c.effect.Key = "key"
		r := c.by.Perform(t.Context(), c.effect)
		said := string(r.Output) + r.Error
		if r.Key != "key" || r.Outcome != c.outcome || !strings.Contains(said, c.says) {
			t.Errorf("%s: %+v; want the key, outcome %d and %q", name, r, c.outcome, c.says)
		}
	}

	model := run.Effect{Model: &run.Model{}, Allowance: run.Usage{Tokens: 900}}
	if r := broken.Perform(t.Context(), model); r.Used != model.Allowance {
		t.Errorf("a model that panicked used %+v; want all that it may have", r.Used)
	}
}
