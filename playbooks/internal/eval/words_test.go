package eval

import "testing"

func TestConditionsInWords(t *testing.T) {
	values := map[string]any{"input": map[string]any{"scan": true, "n": 3}, "ticket": map[string]any{"closed": false}}
	values["steps"] = map[string]any{"test": map[string]any{"status": "succeeded"}}
	env := Env{
		Lookup:   func(name string) (any, bool) { v, ok := values[name]; return v, ok },
		StepName: func(id string) string { return map[string]string{"test": "“Run the tests”"}[id] },
	}
	for source, whyNot := range map[string]string{
		`input.scan && ticket.closed`:              "the ticket is not closed",
		`input.n > 5 and input.scan`:               "the input “n” is at most 5",
		`!input.scan || input.n <= 2`:              "the input “scan” is on and the input “n” is more than 2",
		`steps.test.status != "failed"`:            "“Run the tests” has failed",
		`steps.a?.output?.passed == true`:          "“passed” from a is “no”",
		`exists(steps.a.output)`:                   "the result of a is missing",
		`len(steps.a.output) > 0`:                  "the result of a is empty",
		`"hot" not in ticket.tags`:                 "“hot” is in the ticket's list of tags",
		`ticket.priority in ["high", "urgent"]`:    "the ticket's priority is not “high” or “urgent”",
		`(ticket.fields?.Service ?? "") != ""`:     "the ticket's field “Service” is empty",
		`ticket.title matches "^[A-Z]+-\\d+"`:      "the ticket's title does not have the expected form",
		`event.type == "cron"`:                     "the run was not started by a schedule",
		`any(steps.a.output, .size > input.n * 2)`: "the playbook's condition is not met",
		`secrets.token == "x"`:                     "the playbook's condition is not met",

		`steps.test.status not in ["pending", "skipped", "succeeded"]`: "“Run the tests” has succeeded",
		`steps.test.status not in ["succeeded", "pending", "skipped"]`: "“Run the tests” has succeeded",
		`steps.test.status in ["failed", "cancelled"]`:                 "“Run the tests” has not failed and “Run the tests” was not cancelled",
	} {
		e := &Expr{source: source}
		if err := e.compile(); err != nil {
			t.Fatal(err)
		}
		if got := e.Why(false, env); got != whyNot {
			t.Errorf("%s: got %q, want %q", source, got, whyNot)
		}
	}
}
