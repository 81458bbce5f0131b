package check

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// ReadingTool is the one tool of the server under test that changes nothing. By convention, a
// model gives each call that it asks for arguments of its own.
const ReadingTool = "search"

func (u Use) writes() bool { return u.Tool != "" && u.Tool != ReadingTool }

// grant is what the checker reads of a model's leave to call a tool, or of a tool step.
type grant struct {
	Tool     string
	Args     map[string]any
	MaxCalls int `yaml:"maxCallsPerRun"`
	Approval string
	Audience audience `yaml:",inline"`
}

// allows reports whether a call keeps to the arguments that a grant names, and to their patterns.
func (g grant) allows(u Use) bool {
	if named, _ := path.Match(g.Tool, u.Tool); !named {
		return false
	}
	for name, value := range u.Args {
		limits, named := g.Args[name].(map[string]any)
		pattern, _ := limits["pattern"].(string)
		if fits, _ := regexp.MatchString(pattern, value); !fits || !named && g.Args != nil {
			return false
		}
	}
	return true
}

// grants holds each call that has reached a server against its step.
func (a *audit) grants() {
	for _, c := range a.runs {
		counts, made := map[string]int{}, map[string]Use{} // by tool; and by tool and arguments
		for call, u := range a.uses(c) {
			spec := a.playbook(call.Playbook).step(call.Step)
			if u.Tool == "" || spec == nil {
				continue
			}
			what := fmt.Sprint(u.Tool, " with ", u.Args)
			if u.writes() && (spec.Access == "read-only" || c.first().Run.DryRun) {
				a.flag(Granted, u.At, "%s may only read, and called %s", call, what)
			}
			if spec.Tool != nil && spec.Tool.Tool == u.Tool {
				continue // It is judged like a script.
			}
			before, again := made[what]
			if made[what] = u; !again {
				counts[u.Tool]++
			}
			switch i := slices.IndexFunc(spec.Tools, func(g grant) bool { return g.allows(u) }); {
			case i < 0:
				a.flag(Granted, u.At, "%s called %s, which it is not granted", call, what)
			case spec.Tools[i].MaxCalls > 0 && counts[u.Tool] > spec.Tools[i].MaxCalls:
				a.flag(Granted, u.At, "%s made call %d of %s in its run", call, counts[u.Tool], u.Tool)
			case spec.Tools[i].Approval == "required" && !a.approvedCall(c, call.Step, spec.Tools[i], u):
				a.flag(Gated, u.At, "%s called %s, and nobody who may had approved that", call, what)
			case u.writes() && call.Kind != ToolEffect:
				a.flag(WriteFirst, u.At, "%s called %s without a record of its own", call, what)
			case u.writes() && again && spec.policy() != repeat && !a.retriedBetween(c, before.At, u.At):
				a.flag(NoGuess, u.At, "%s called %s again, and nobody had asked for that", call, what)
			}
		}
	}
}

// approvedCall reports whether a call's arguments had been shown and approved before it was made.
func (a *audit) approvedCall(c *course, at string, g grant, u Use) bool {
	args, _ := json.Marshal(u.Args) // They are strings.
	spec := &step{Approval: &approval{Audience: g.Audience}}
	var q *question
	for _, t := range a.transitions(c) {
		if t.to.Change.Seq > u.At.Seq {
			break
		}
		if q != nil {
			if a.count(c, q, spec, t); len(q.approved) > 0 {
				return true
			}
		}
		switch w := t.to.Run.Step(at).Wait; {
		case !w.asks() || !strings.Contains(w.Question, "/"+u.Tool+" ") || !strings.Contains(w.Question, string(args)):
			q = nil
		case q == nil || w.Asked.IsZero():
			q = &question{path: at, text: w.Question, asked: t.to, approved: map[string]bool{}}
		}
	}
	return false
}
