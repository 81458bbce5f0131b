package casefile

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"docket/playbooks/host/memory"
	"docket/playbooks/internal/cases"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

func printed(t *testing.T, c cases.Written) string {
	t.Helper()
	var out strings.Builder
	if err := Print(&out, c); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestACaseReadsAsIfWrittenByHand(t *testing.T) {
	c := cases.Written{
		Remark: "From t1.", Name: "a refund goes to billing",
		Given: memory.Given{Comment: "!route", Setting: memory.Setting{Ticket: memory.Ticket{Title: "Refund"}}},
		Mock: map[string][]cases.Mock{
			"guess": {{Real: true}}, "look": {{Fail: "down"}, {Output: run.JSON(`{"n":12345678901234567890}`)}},
		},
		Then:   []cases.Turn{{After: time.Hour, Comment: "!approve"}},
		Expect: cases.Expect{State: run.Succeeded, That: []string{`"billing" in ticket.tags`}},
	}
	const want = `# From t1.
- name: a refund goes to billing
  given: {comment: "!route", ticket: {title: Refund}}
  mock:
    guess: real
    look: [{fail: down}, {output: {n: 12345678901234567890}}]
  then: [{after: "1h", comment: "!approve"}]
  expect: {state: succeeded, that: ['"billing" in ticket.tags']}
`
	if got := printed(t, c); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestEveryTextReadsBackAsItWas(t *testing.T) {
	for _, text := range []string{
		"", " a ", "null", "true", "No", "12", "1e3", "!approve", "{{ x }}", "a: b #c", "“quoted”", "a\n```\n---\nb\n",
		"\x1b[31m", "\x00", "a\r\nb", "\u00a0a", "a\u2028b", "\ufeffa", `say "it's"`, "<<", "😀", "\u0085",
	} {
		data, _ := json.Marshal(map[string]string{text: text})
		out := printed(t, cases.Written{Remark: text, Expect: cases.Expect{Output: data}})
		root, faults := strict.Parse("cases", []byte(out))
		if len(faults) > 0 {
			t.Fatalf("%q: %v\n%s", text, faults, out)
		}
		pair := root.Items[0].Get("expect").Get("output").Pairs[0]
		if pair.Key.Text != text || pair.Value.Value() != text || strings.Contains(out, "\n```") {
			t.Errorf("%q is printed as\n%s", text, out)
		}
	}
}
