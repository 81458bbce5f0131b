package cases

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"docket/playbooks/host/memory"
	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Written is a case that a program puts together, to print it or to play it. It has the
// keys of a [Case]. In all of its parts, a zero value is left out.
type Written struct {
	Remark string `yaml:"-"` // stands above it, as a comment

	Name   string            `yaml:"name"`
	Given  memory.Given      `yaml:"given"`
	Mock   map[string][]Mock `yaml:"mock"` // by id or path
	Then   []Turn            `yaml:"then"`
	Expect Expect            `yaml:"expect"`
}

// Mock is what one attempt at a step does.
type Mock struct {
	Real    bool              `yaml:"real"`
	Output  run.JSON          `yaml:"output"`
	Fail    string            `yaml:"fail"`
	Files   map[string]string `yaml:"files"`
	Log     string            `yaml:"log"`
	Crash   bool              `yaml:"crash"`
	Probe   int               `yaml:"probe"`
	Hang    bool              `yaml:"hang"`
	Checks  []Verdict         `yaml:"checks"`
	Changed []string          `yaml:"changed"`
	Takes   time.Duration     `yaml:"takes"`
	Ticket  *memory.Ticket    `yaml:"ticket"`

	Conflict bool `yaml:"conflict"`
}

// Verdict is how one check goes.
type Verdict = verdict

// Turn is one thing that happens to a run at rest.
type Turn struct {
	After   time.Duration  `yaml:"after"`
	Ticket  *memory.Ticket `yaml:"ticket"`
	Comment string         `yaml:"comment"`
	By      string         `yaml:"by"`
	Reply   *Reply         `yaml:"reply"`
}

// Reply is what an agent on the bus says about its task.
type Reply = agentReply

// Expect is what must hold at the end.
type Expect struct {
	State  run.State             `yaml:"state"`
	Steps  map[string]run.Status `yaml:"steps"`
	Calls  map[string]int        `yaml:"calls"`
	Says   []string              `yaml:"says"`
	Output run.JSON              `yaml:"output"`
	That   []string              `yaml:"that"`
}

// read returns the mock as if it had been printed, and read from a playbook.
func (w Mock) read() mock {
	m := mock{mockKeys{
		Real: w.Real, Fail: w.Fail, Log: w.Log, Crash: w.Crash, Probe: ifSet(w.Probe), Hang: w.Hang,
		Checks: w.Checks, Changed: w.Changed, Takes: w.Takes, Ticket: w.Ticket, Conflict: w.Conflict,
	}}
	if v, _ := eval.Decode(w.Output); v != nil { // What is no JSON is printed as null.
		m.Output = nodeOf(v)
	}
	if len(w.Files) > 0 {
		m.Files = &fileSet{texts: map[string]*string{}}
		for name, text := range w.Files {
			m.Files.texts[name] = &text
		}
	}
	return m
}

func (w Turn) read() turn {
	return turn{Comment: w.Comment, By: ifSet(w.By), After: ifSet(w.After), Ticket: w.Ticket, Reply: w.Reply}
}

func ifSet[T comparable](v T) (at strict.At[T]) {
	if v != at.Value {
		at = strict.At[T]{Value: v, Pos: strict.Pos{Line: 1, Col: 1}}
	}
	return at
}

// nodeOf is the reverse of [strict.Node.Value].
func nodeOf(v any) *strict.Node {
	n := &strict.Node{Kind: strict.String}
	switch v := v.(type) {
	case nil:
		n.Kind = strict.Null
	case string:
		n.Text = v
	case bool:
		n.Kind, n.Text = strict.Bool, eval.Text(v)
	case int, float64, json.Number:
		n.Kind, n.Text = strict.Number, eval.Text(v)
	case []any:
		n.Kind = strict.List
		for _, item := range v {
			n.Items = append(n.Items, nodeOf(item))
		}
	case map[string]any:
		n.Kind = strict.Map
		for _, key := range slices.Sorted(maps.Keys(v)) {
			n.Pairs = append(n.Pairs, strict.Pair{Key: nodeOf(key), Value: nodeOf(v[key])})
		}
	}
	return n
}
