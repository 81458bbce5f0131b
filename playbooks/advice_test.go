package playbooks_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"docket/playbooks"
	"docket/playbooks/run"
	"docket/statebus/card"
	"docket/statebus/command"
)

// finish answers every effect and question, with the given output, until the run halts.
func (h *host) finish(output string, effects []run.Effect, err error) {
	for h.run.Halt == nil && !h.run.State.Ended() && err == nil {
		h.scene.Now = h.scene.Now.Add(time.Second)
		if len(effects) == 0 {
			effects, err = h.advance(run.Steer{Command: typed("!approve"), By: cast["ana"], At: h.scene.Now})
		} else {
			effects, err = h.advance(run.Result{Key: effects[0].Key, Output: []byte(output)})
		}
	}
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *host) card() string {
	return card.Render(h.run, card.Style{Prefix: "!", Limit: 3000}).String()
}

// TestRetryIsAdvisedOnlyIfItCanWork puts a bad value from each source into each place.
// It then forces a retry, once as things stand and once with all put right that can be.
func TestRetryIsAdvisedOnlyIfItCanWork(t *testing.T) {
	long := strings.Repeat("1", run.MaxText+1)
	sources := map[string]string{ // and what the card must name
		"input.x":                               "",
		"steps.first.output":                    "",
		"ticket.url":                            "",
		"ticket.title":                          "", // the approval has pinned it
		"ticket.description":                    "the ticket's description",
		"ticket.fields.Notes":                   "the ticket's field Notes",
		`(now().Year() > 2026 ? "1" : input.x)`: "",
	}
	places := []string{
		`approval: '{{ X }}'`,
		`wait: '{{ X == "1" ? "0s" : "never" }}'`,
		`value: '{{ [1, 2][len(X)] }}'`,
		`value: '{{ X }}', checks: [{ expr: 'output == "1"' }]`,
		`run: work, env: { A: '{{ [1, 2][len(X)] }}' }`,
		`run: work, when: '[1, 2][len(X)] > 0'`,
		`run: work, checks: [{ expr: 'X == "1"' }]`,
		`run: work, stop: [{ when: 'X != "1"' }]`,
		`parallel: { forEach: '{{ 1..len(X) }}', steps: [{ id: each, value: 1 }] }`,
	}
	for source, name := range sources {
		for _, place := range places {
			text := strings.ReplaceAll(place, "X", source)
			p := mustParse(t, `input: { schema: { type: object, properties: { x: { type: string } } } }
steps:
  - { id: first, run: first }
  - { id: pin, approval: "{{ len(ticket.title) }}?" }
  - { id: bad, `+text+` }`)
			h := newHost(t, p)
			set := func(value string) {
				ticket := &h.scene.Ticket
				ticket.Title, ticket.Description, ticket.Fields["Notes"] = value, value, run.JSON(`"`+value+`"`)
			}
			set(long)
			h.scene.Ticket.URL = long
			effects, err := h.start(playbooks.Cause{
				Trigger: p.Manual(), Event: run.Event{By: cast["ana"]}, Input: run.JSON(`{"x":"` + long + `"}`),
			})
			h.finish(long, effects, err)
			advice := h.card()
			if h.forceRetry(long) {
				t.Fatalf("%s: it has succeeded with nothing changed", text)
			}
			set("1")
			h.scene.Now = h.scene.Now.AddDate(1, 0, 0)
			if works := h.forceRetry("1"); works != strings.Contains(advice, "!retry") {
				t.Errorf("%s: a retry works: %t, and the card says:\n%s", text, works, advice)
			}
			if name != "" && !strings.Contains(advice, "First correct "+name+".") {
				t.Errorf("%s: the card does not name %s:\n%s", text, name, advice)
			}
		}
	}
}

// forceRetry tries a halted run again whatever it advises, and reports whether it succeeds.
func (h *host) forceRetry(output string) bool {
	h.run.Halt.Next, h.scene.Now = []string{"retry"}, h.scene.Now.Add(time.Second)
	effects, err := h.advance(run.Steer{Command: typed("!retry"), By: cast["ana"], At: h.scene.Now})
	h.finish(output, effects, err)
	return h.run.State == run.Succeeded
}

func TestRetryStaysForWhatTheWorldOrAnOperatorCanChange(t *testing.T) {
	const secret = "First correct the secret deploy_token in docket.yaml."
	for step, fix := range map[string]string{
		`run: work, secrets: [deploy_token]`:                                            secret,
		`http: { url: "https://a.test", headers: { A: "{{ secrets.deploy_token }}" } }`: secret,
		`run: work, checks: [{ expr: 'output == "1"' }]`:                                "",
		`run: work, stop: [{ when: 'output != "1"' }]`:                                  "",
		`run: work, output: { schema: { type: number } }`:                               "",
	} {
		p := mustParse(t, "steps: [{ id: bad, "+step+" }]")
		h := newHost(t, p)
		secrets := h.scene.Secrets
		h.scene.Secrets = nil
		effects, err := h.start(playbooks.Cause{Trigger: p.Manual(), Event: run.Event{By: cast["ana"]}})
		h.finish("wrong", effects, err)
		advice, good := h.card(), "1"
		if h.scene.Secrets = secrets; strings.HasPrefix(step, "http") {
			good = `{"status": 200, "headers": {}, "body": {}}`
		}
		if !strings.Contains(advice, fix) || !strings.Contains(advice, "Reply !retry") || !h.forceRetry(good) {
			t.Errorf("%s: the run is %s after this advice:\n%s", step, h.run.State, advice)
		}
	}
}

func TestRetryIsNotAdvisedWhenTheTimeIsSpent(t *testing.T) {
	p := mustParse(t, `budget: { timeoutSeconds: 1 }
steps: [{ id: slow, run: work }, { id: tell, chat: { to: ops, text: hi } }]`)
	h := newHost(t, p)
	effects, err := h.start(playbooks.Cause{Trigger: p.Manual(), Event: run.Event{By: cast["ana"]}})
	h.finish("{}", effects, err)
	if advice := h.card(); strings.Contains(advice, "!retry") || h.forceRetry("{}") {
		t.Errorf("the run is %s after this advice:\n%s", h.run.State, advice)
	}
}

const takesArguments = `triggers:
  - { type: command, word: ship, args: [what], input: { env: test } }
  - { type: command, word: golive, args: [what, why...], input: { env: live } }
  - { type: chat, word: ship, args: [what], list: Releases, input: { env: test } }
  - { type: moved, to: ready, input: { what: "{{ ticket.title }}", env: live } }
  - { type: created, input: { what: "{{ ticket.title }}", env: other } }
input:
  schema:
    type: object
    required: [what, env]
    properties:
      what: { type: string }
      why: { type: string }
      env: { enum: [test, live, other] }
      count: { type: number, default: 1 }
      force: { type: boolean }
      tags: { type: array, items: { type: string } }
steps: [{ id: bad, value: "{{ [1][len(input.env)] }}" }]
`

// TestAdvisedCommandStartsTheSameRun pastes a card's advice into the real parser.
func TestAdvisedCommandStartsTheSameRun(t *testing.T) {
	books := []*playbooks.Playbook{
		mustParse(t, takesArguments), mustParse(t, "classification: confidential\n"+takesArguments),
	}
	advised, pasted := regexp.MustCompile(`(?m)new run, reply (!.*)$`), 0
	for seed := range uint64(600) {
		rng := rand.New(rand.NewPCG(seed, 0))
		text := func() (s string) {
			pieces := []string{
				"api", "a=b", " ", "  ", "--dry-run", "it's", "“", ".", "!", "[1]", "{", "7", "é😀", "`", "\n", token,
			}
			for range rng.IntN(4) {
				s += pieces[rng.IntN(len(pieces))]
			}
			return s
		}
		p := books[min(rng.IntN(5), 1)^1]
		h, trigger := newHost(t, p), p.Triggers()[rng.IntN(5)]
		h.scene.Ticket.Title = text()
		cause := playbooks.Cause{Trigger: trigger, Event: run.Event{By: cast["ana"]}, DryRun: rng.IntN(4) == 0}
		if trigger.Type.Typed() {
			tags, _ := json.Marshal([]string{text(), "x"})
			cause.Command.Args = append([]run.Arg{{Value: text()}}, slices.DeleteFunc([]run.Arg{
				{Key: "why", Value: text()}, {Key: "count", Value: fmt.Sprint(rng.IntN(9) - 4)},
				{Key: "force", Flag: true}, {Key: "tags", Value: string(tags)},
			}, func(run.Arg) bool { return rng.IntN(2) == 0 })...)
		}
		if _, err := h.start(cause); err != nil {
			t.Fatal(err)
		}
		first, input := h.run, string(h.run.Input)
		hidden := first.Confidential && trigger.Type != run.OnCommand
		untypable := strings.Contains(input, `\n`) || strings.Contains(input, "“") && strings.Contains(input, "'")
		switch advice := advised.FindStringSubmatch(h.card()); {
		case trigger.Type == run.OnCreated: // no command has its env
			if advice != nil {
				t.Fatalf("seed %d: it advises %s for %s", seed, advice[1], input)
			}
		case advice == nil:
			t.Fatalf("seed %d: there is no advice for %s:\n%s", seed, input, h.card())
		case strings.Contains(advice[1], "<what>"):
			if !hidden && !untypable && !strings.Contains(input, "[redacted]") {
				t.Fatalf("seed %d: it advises only %s for %s", seed, advice[1], input)
			}
		case hidden || strings.Contains(advice[1], "[redacted]"):
			t.Fatalf("seed %d: it shows %s", seed, advice[1])
		default:
			pasted++
			for _, line := range []string{advice[1], strings.TrimSuffix(advice[1], ".")} {
				err := h.paste(line)
				if err != nil || string(h.run.Input) != input || h.run.DryRun != first.DryRun {
					t.Fatalf("seed %d: %s gives %s (%v), want %s", seed, line, h.run.Input, err, input)
				}
			}
		}
	}
	if pasted < 200 {
		t.Errorf("only %d commands could be pasted", pasted)
	}
}

func (h *host) paste(line string) error {
	c, _ := command.ParseText(line, []string{"!"})
	trigger := h.playbook.Manual()
	if c.Word == "run" {
		c.Args = c.Args[1:]
	} else {
		all := h.playbook.Triggers()
		trigger = all[slices.IndexFunc(all, func(t playbooks.Trigger) bool { return t.Word == c.Word })]
	}
	_, err := h.start(playbooks.Cause{Trigger: trigger, Event: run.Event{By: cast["ana"]}, Command: c})
	return err
}
