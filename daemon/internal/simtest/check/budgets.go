package check

import (
	"fmt"
	"iter"
)

// Use is what a provider has billed, a server was called with, or an agent has used.
type Use struct {
	Calls, ToolCalls, Tokens int `json:",omitempty"`
	Cost                     int `json:",omitempty"` // millionths of a dollar

	Prompt string            `json:",omitempty"` // the whole request to a model
	Tool   string            `json:",omitempty"`
	Args   map[string]string `json:",omitempty"`

	At moment `json:"-"`
}

// budget is what the checker reads of one. A limit that is left out is too far off to be reached.
type budget struct {
	Steps     int     `yaml:"maxSteps"`
	ToolCalls int     `yaml:"maxToolCalls"`
	Tokens    int     `yaml:"maxTokens"`
	Cost      float64 `yaml:"maxCostUsd"`
}

// passedBy names a limit that some use is above.
func (b budget) passedBy(u Use) string {
	for _, limit := range []struct {
		name       string
		used, most int
	}{
		{"maxSteps", u.Calls, b.Steps},
		{"maxToolCalls", u.ToolCalls, b.ToolCalls},
		{"maxTokens", u.Tokens, b.Tokens},
		{"maxCostUsd, in millionths", u.Cost, int(b.Cost*1e6 + 0.5)},
	} {
		if limit.most > 0 && limit.used > limit.most {
			return fmt.Sprintf("%d of %d (%s)", limit.used, limit.most, limit.name)
		}
	}
	return ""
}

func (u Use) plus(v Use) Use {
	return Use{Calls: u.Calls + v.Calls, ToolCalls: u.ToolCalls + v.ToolCalls, Tokens: u.Tokens + v.Tokens, Cost: u.Cost + v.Cost}
}

// budgets holds what the far ends have counted against the limits of each run and step,
// across all attempts and restarts. A writing call that is made again is still one call.
func (a *audit) budgets() {
	for _, c := range a.runs {
		if p := a.playbook(c.first().Run.Playbook); p != nil {
			a.budgetsOf(c, p)
		}
	}
}

func (a *audit) budgetsOf(c *course, p *playbook) {
	var total Use
	bySteps, made := map[string]Use{}, map[string]bool{}
	for call, u := range a.uses(c) {
		spec := p.step(call.Step)
		if spec == nil || p.cleansUp(call.Step) {
			continue
		}
		if u.writes() {
			same := fmt.Sprint(call.Step, u.Tool, u.Args)
			if made[same] {
				continue
			}
			made[same] = true
		}
		total, bySteps[call.Step] = total.plus(u), bySteps[call.Step].plus(u)
		if over := p.Budget.passedBy(total); over != "" {
			a.flag(InBudget, u.At, "%s has brought its run to %s", call, over)
			return
		}
		if over := spec.Budget.passedBy(bySteps[call.Step]); over != "" {
			a.flag(InBudget, u.At, "%s has used %s", call, over)
			return
		}
	}
}

// uses yields all that a run has used, up to where a limit excuses the rest.
func (a *audit) uses(c *course) iter.Seq2[*Call, Use] {
	return func(yield func(*Call, Use) bool) {
		for _, call := range c.calls {
			for _, u := range call.Uses {
				if r := c.at(call.Began); r != nil && r.Epoch < a.amnesia(c) && !yield(call, u) {
					return
				}
			}
		}
	}
}
