package grant

import (
	"regexp"
	"strings"
	"testing"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/llm"
	"docket/playbooks/run"
)

var services = run.Services{Servers: map[string]run.Server{"deps": {
	Reads: []string{"list"}, Profiles: map[string][]string{"look": {"list"}, "all": {"list", "bump"}},
}}}

func kitOf(m run.Model) (*Kit, error) {
	m.Ticket = "own"
	return NewKit(&m, services, func(string) ([]llm.Tool, error) {
		return []llm.Tool{{Name: "list"}, {Name: "bump"}, {Name: "bump.all"}, {Name: "bump_all"}}, nil
	})
}

// outcome sums up a verdict.
func outcome(v llm.Verdict) string {
	switch {
	case v.Denied != "":
		return "denied: " + v.Denied
	case v.Approval:
		return "asks for " + v.Target()
	case v.Writes:
		return "writes with " + v.Target()
	}
	return "reads with " + v.Target()
}

func TestVerdicts(t *testing.T) {
	type grants = []run.Grant
	deps := func(tool string) run.Grant { return run.Grant{Server: "deps", Tool: tool} }
	tickets := run.Grant{Server: run.Tickets, Profile: "write"}
	limited := run.Grant{Server: "deps", Tool: "bump", Args: map[string]run.Constraint{"path": {Pattern: regexp.MustCompile(`^go\.mod$`)}}}
	for _, c := range []struct {
		model            run.Model
		tool, args, want string
	}{
		{run.Model{}, "deps__list", "", "is not granted"},
		{run.Model{Grants: grants{{Server: "deps", Profile: "look"}}}, "deps__list", "", "reads with deps/list"},
		{run.Model{Grants: grants{{Server: "deps", Profile: "look"}}}, "deps__bump", "", "is not granted"},
		{run.Model{Grants: grants{deps("*")}}, "deps__bump", "", "writes with deps/bump"},
		{run.Model{Grants: grants{deps("*")}, ReadOnly: true}, "deps__bump", "", "is not granted"},
		{run.Model{Grants: grants{deps("*")}}, "deps__list", "[1]", "not a JSON object"},
		{run.Model{Grants: grants{deps("bump*")}}, "deps__list", "", "is not granted"},
		{run.Model{Grants: grants{deps("bump*")}}, "deps__bump_all", "", "writes with deps/bump.all"},
		{run.Model{Grants: grants{deps("bump*")}}, "deps__bump_all_2", "", "writes with deps/bump_all"},
		{run.Model{Grants: grants{deps("*"), {Server: "deps", Tool: "bump", Approval: true}}}, "deps__bump", "", "asks for"},
		{run.Model{Grants: grants{{Server: "deps", Profile: "all"}, {Server: "deps", Profile: "look", Approval: true}}}, "deps__list", "", "asks for"},
		{run.Model{Grants: grants{{Server: "deps", Tool: "list", Class: run.Public}, deps("*")}}, "deps__list", "", "is not granted"},

		{run.Model{Grants: grants{deps("*"), limited}}, "deps__bump", `{"path":"go.mod","dry":true}`, "writes with"},
		{run.Model{Grants: grants{deps("*"), limited}}, "deps__bump", `{"path":"go.mod","path":"x"}`, "path must be text that matches"},
		{run.Model{Grants: grants{limited}}, "deps__bump", `{"path":"go.mod","Path":"x"}`, `"Path" is not allowed`},
		{run.Model{Grants: grants{{Server: "deps", Tool: "bump", Closed: true}}}, "deps__bump", `{"dry":true}`, `"dry" is not allowed`},

		{run.Model{Grants: grants{tickets}}, "tickets__get_ticket", `{"key":"own"}`, "reads with tickets/get_ticket"},
		{run.Model{Grants: grants{tickets}}, "tickets__get_ticket", `{"key":"other"}`, "only this run's ticket"},
		{run.Model{Grants: grants{tickets}}, "tickets__get_ticket", `{"Key":"other"}`, `no argument "Key"`},
		{run.Model{Grants: grants{tickets}}, "tickets__get_ticket", `{"key":["other"]}`, "only this run's ticket"},
		{run.Model{Grants: grants{tickets}}, "tickets__create_ticket", `{"title":"a","list":"own"}`, "leave out list"},
		{run.Model{Grants: grants{tickets}}, "tickets__move_ticket", `{"list":"Ops"}`, "is not granted"},
		{run.Model{Grants: grants{tickets}}, "tickets__add_comment", `{"comment":" "}`, "comment is missing"},
		{run.Model{Grants: grants{{Server: run.Tickets, Tool: "move_ticket", Args: map[string]run.Constraint{"list": {}}}}}, "tickets__move_ticket", `{"list":"Ops"}`, "writes with"},
	} {
		kit, err := kitOf(c.model)
		if err != nil {
			t.Fatal(err)
		}
		call := llm.Call{Name: c.tool, Args: c.args}
		if kit.Judge(&call); !strings.Contains(outcome(call.Verdict), c.want) || call.Done != (call.Verdict.Denied != "") {
			t.Errorf("%s %s under %+v: %s, want %s", c.tool, c.args, c.model.Grants, outcome(call.Verdict), c.want)
		}
	}
}

func TestGrantsThatCannotHold(t *testing.T) {
	for want, g := range map[string]run.Grant{
		`no server "dep"`:             {Server: "dep", Tool: "list"},
		`no profile "lok"`:            {Server: "deps", Profile: "lok"},
		`no tool "find*"`:             {Server: "deps", Tool: "find*"},
		"deps/bump counts as writing": {Server: "deps", Profile: "all"},
		"tickets/close_ticket writes": {Server: run.Tickets, Tool: "close_ticket"},
	} {
		if _, err := kitOf(run.Model{Grants: []run.Grant{g}, ReadOnly: true}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v, want %s", g, err, want)
		}
	}
}

func TestConstraints(t *testing.T) {
	for _, c := range []struct {
		run.Constraint
		good, bad string // lists of values
	}{
		{run.Constraint{Type: "integer"}, `[1, 2.0]`, `[1.5, "1", null]`},
		{run.Constraint{Enum: []run.JSON{run.JSON(`"a"`), run.JSON(`1`)}}, `["a", 1]`, `["A", "1", ["a"]]`},
		{run.Constraint{MinLength: new(2), MaxLength: new(3)}, `["ab", "äöü"]`, `["a", "abcd", 12, ["ab"]]`},
		{run.Constraint{Minimum: new(0.0), Maximum: new(5.0)}, `[0, 5]`, `[-0.1, 6, 99999999999999999999, "3"]`},
		{run.Constraint{Maximum: new(0.1)}, `[0.1]`, `[0.11]`},
		{
			run.Constraint{Maximum: new(float64(1 << 53)), ExactMaximum: "9007199254740993"},
			`[9007199254740993]`, `[9007199254740994]`,
		},
		{run.Constraint{MaxItems: new(1)}, `[[], [1]]`, `[[1, 2], "a"]`},
		{run.Constraint{Pattern: regexp.MustCompile(`^a+$`)}, `["aa"]`, `["aa\nb", "aa\n", ["aa"]]`},
		{run.Constraint{Deny: []*regexp.Regexp{regexp.MustCompile(`\.\.`)}}, `["a.b", 1]`, `["../a", "\u002e.", [{"a": ".."}], {"..": 1}]`},
	} {
		for list, allowed := range map[string]bool{c.good: true, c.bad: false} {
			values, _ := eval.Decode([]byte(list))
			for _, v := range values.([]any) {
				if err := constrain(run.Grant{Args: map[string]run.Constraint{"x": c.Constraint}}, map[string]any{"x": v}); (err == nil) != allowed {
					t.Errorf("%s with %s gives %v", eval.Encode(c.Constraint), eval.Encode(v), err)
				}
			}
		}
	}
	if constrain(run.Grant{Args: map[string]run.Constraint{"x": {Required: true}}}, nil) == nil {
		t.Error("a required argument may be left out")
	}
}
