package cases

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"docket/internal/sorting"
	"docket/internal/text"
	"docket/playbooks/internal/effects"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/machine"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// judge notes each way in which the run is not as expected.
func (t *trial) judge(e *expectation) {
	before := len(t.differences)
	if got := cmp.Or(string(t.host.Run().State), notStarted); e.State.Set() && got != e.State.Value {
		t.differ(e.State.Pos, "state", e.State.Value, got)
	}
	for name, want := range e.Calls {
		got := 0
		for path := range t.attempts { // An earlier round may have had more items.
			if t.names(name, path) {
				got += t.counts(path)
			}
		}
		if got != want.Value {
			t.differ(cmp.Or(want.Pos, e.Pos), "calls of "+name, strconv.Itoa(want.Value), strconv.Itoa(got))
		}
	}
	for name, want := range e.Steps {
		t.judgeSteps(name, want)
	}
	if got, err := eval.Decode(t.host.Run().Output); e.Output != nil {
		t.judgeValue("output", e.Output, got, err == nil)
	}
	for _, want := range e.Says {
		if said := t.everythingSaid(); !strings.Contains(text.OneLine(said), text.OneLine(want.Value)) {
			t.differ(want.Pos, "says", want.Value, nearestLine(want.Value, said))
		}
	}
	for _, condition := range e.That {
		t.judgeCondition(condition)
	}
	sorting.Sort(t.differences[before:], func(a, b Difference) int {
		return cmp.Or(a.Pos.Line-b.Pos.Line, a.Pos.Col-b.Pos.Col)
	})
}

func (t *trial) differ(at strict.Pos, what, want, got string) {
	t.differences = append(t.differences, Difference{at, what, want, got})
}

// named returns the steps of the run that an id or a path names.
func (t *trial) named(name string) []run.Step {
	return slices.DeleteFunc(slices.Clone(t.host.Run().Steps), func(s run.Step) bool { return !t.names(name, s.Path) })
}

func (t *trial) judgeSteps(name string, want stepExpectation) {
	steps := t.named(name)
	if len(steps) == 0 { // it belongs to onFailure, finally or an item, and the run did not get there
		steps = []run.Step{{Path: name, Status: run.StepPending}}
	}
	for _, s := range steps {
		if want.Status != "" && s.Status != want.Status {
			t.differ(want.Pos, "status of "+s.Path, string(want.Status), string(s.Status))
		}
		if got := s.Rounds.Number; want.Rounds.Set() && got != want.Rounds.Value {
			t.differ(want.Rounds.Pos, "rounds of "+s.Path, strconv.Itoa(want.Rounds.Value), strconv.Itoa(got))
		}
		if want.Files != nil {
			t.judgeFiles(s, want.Files)
		}
		if got, err := eval.Decode(s.Output); want.Output != nil {
			t.judgeValue("steps."+s.Path+".output", want.Output, got, err == nil)
		}
	}
}

// judgeValue compares a value with as much of it as a case spells out.
func (t *trial) judgeValue(path string, want *strict.Node, got any, exists bool) {
	object, isObject := got.(map[string]any)
	list, isList := got.([]any)
	value, _ := eval.ValueOf(want.Value())
	switch {
	case !exists:
		t.differ(want.Pos, path, show(value), "nothing")
	case isObject && want.Kind == strict.Map:
		for _, pair := range want.Pairs {
			v, ok := object[pair.Key.Text]
			t.judgeValue(path+"."+pair.Key.Text, pair.Value, v, ok)
		}
	case isList && want.Kind == strict.List && len(list) == len(want.Items):
		for i, item := range want.Items {
			t.judgeValue(fmt.Sprintf("%s[%d]", path, i), item, list[i], true)
		}
	case string(eval.Encode(value)) != string(eval.Encode(got)):
		t.differ(want.Pos, path, show(value), show(got))
	}
}

// show returns a value as JSON, cut to a length that can be read.
func show(v any) string { return fmt.Sprintf("%.1000s", eval.Encode(v)) }

func (t *trial) judgeCondition(condition *eval.Expr) {
	env := t.env()
	holds, err := condition.Holds(env)
	if holds {
		return
	}
	var values []string
	for _, path := range condition.Paths() {
		if v, ok := follow(env, path); ok && path[0] != "said" {
			values = append(values, strings.Join(path, ".")+" is "+show(v))
		}
	}
	if err != nil {
		values = []string{err.Error()}
	}
	t.differ(condition.Pos(), "that", condition.String(), cmp.Or(strings.Join(slices.Compact(values), "\n"), "false"))
}

// follow returns the value at a path.
func follow(env eval.Env, path eval.Path) (any, bool) {
	v, ok := env.Get(path[0])
	for _, key := range path[1:] {
		if list, isList := v.([]any); isList {
			i, err := strconv.Atoi(key)
			if ok = err == nil && 0 <= i && i < len(list); ok {
				v = list[i]
			}
		} else {
			object, _ := v.(map[string]any)
			v, ok = object[key]
		}
		if !ok {
			break
		}
	}
	return v, ok
}

// standing is what a case sees of a run besides what the playbook does.
type standing struct {
	State   string   `json:"state"`
	Outcome string   `json:"outcome"` // as its finally steps have seen it
	Step    string   `json:"step"`    // where it halted,
	Reason  string   `json:"reason"`
	Output  run.JSON `json:"output"`
}

func (t *trial) env() eval.Env {
	r := t.host.Run()
	steps, calls, tickets := map[string]any{}, map[string][]effects.Call{}, map[string]run.Ticket{}
	for id := range t.short {
		steps[id], calls[id] = map[string]any{"status": run.StepPending, "files": []any{}, "log": ""}, []effects.Call{}
		for _, c := range t.callsOf(id) {
			calls[id] = append(calls[id], c.Call)
		}
	}
	for _, s := range r.Steps {
		if t.own[machine.IDOf(s.Path)] != patternOf(s.Path) { // It belongs to a used playbook.
			continue
		}
		step := map[string]any{"status": s.Status, "files": machine.FilesOf(r.Steps, s.Path), "log": s.Stored.Log()}
		if steps[machine.IDOf(s.Path)] = step; len(s.Output) > 0 {
			step["output"] = s.Output
		}
	}
	for _, ticket := range t.host.Tickets() {
		tickets[ticket.ID] = ticket
	}
	data := map[string]any{
		"input": r.Input, "event": r.Event, "ticket": t.host.Own(), "run": factsOf(r),
		"steps": steps, "calls": calls, "tickets": tickets, "vars": t.vars,
	}
	return eval.Env{Now: t.host.Now(), Lookup: func(name string) (any, bool) {
		if name == "said" {
			return t.everythingSaid(), true
		}
		v, err := eval.ValueOf(data[name])
		return v, err == nil
	}}
}

func factsOf(r run.Run) any {
	halt := cmp.Or(r.Halt, new(run.Halt))
	facts, _ := eval.ValueOf(machine.FactsOf(r)) // flat data always converts
	more, _ := eval.ValueOf(standing{cmp.Or(string(r.State), notStarted), string(r.Ending.State), halt.Step, halt.Reason, r.Output})
	maps.Copy(facts.(map[string]any), more.(map[string]any))
	return facts
}

// everythingSaid returns docket's comments, with every version of the card.
func (t *trial) everythingSaid() string {
	for _, r := range t.cards {
		t.said = append(t.said, t.Card(r))
	}
	t.cards = nil
	return strings.Join(t.said, "\n")
}

// nearestLine returns the line that has the most words of want, if it has half.
func nearestLine(want, said string) string {
	words := strings.Fields(strings.ToLower(want))
	nearest, most := "nothing like it", (len(words)+1)/2
	for line := range strings.Lines(said) {
		missing := func(word string) bool { return !strings.Contains(strings.ToLower(line), word) }
		if n := len(slices.DeleteFunc(slices.Clone(words), missing)); n >= most {
			nearest, most = text.OneLine(line), n
		}
	}
	return nearest
}
