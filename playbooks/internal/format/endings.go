package format

import (
	"slices"

	"docket/internal/warning"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/machine"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// block is onFailure or finally.
type block struct {
	Steps  []stepDecl      `yaml:"steps,required,short" help:"The steps, in their order."`
	Budget budget          `yaml:"budget" help:"Their limits, apart from the run's."`
	Undoes strict.At[bool] `yaml:"undoes" help:"With false, they only tell or tidy, so a failed run can still be retried. By default, true."`
}

func (d *block) begins(s built) bool { return len(d.Steps) > 0 && s.decl == &d.Steps[0] }

// endings builds the blocks that follow a run's own steps, which at has seen.
func (b *builder) endings(plan *machine.Plan, at place) {
	facts := eval.TypeFor[machine.Facts]()
	facts.Fields["failure"] = eval.TypeFor[machine.Failure]()
	facts.Absent = map[string]string{"outcome": onlyFinally}
	for id := range at.visible {
		b.doubts[id] = "if the run failed before it was done"
	}
	plan.OnFailure = b.block("onFailure", &b.OnFailure, facts, at)

	facts = eval.TypeFor[machine.Facts]()
	facts.Fields["failure"] = eval.TypeFor[machine.Failure]()
	facts.Fields["outcome"] = eval.OneOf(run.Succeeded, run.Failed, run.Rejected, run.Cancelled)
	for id := range at.visible {
		b.doubts[id] = "if the run ended before it was done"
	}
	at.closing = true
	plan.Finally = b.block("finally", &b.Finally, facts, at)
}

const onlyFinally = "only finally steps see run.outcome"

func (b *builder) block(key string, d *block, facts *eval.Type, at place) machine.Block {
	at.scope, at.unsure = at.scope.With("run", facts), true
	at.priced, at.written = d.Budget.MaxCostUsd.Set(), within(run.Usage{}, d.Budget.limits())
	return machine.Block{
		Key: key, Steps: b.sequence(d.Steps, at), Budget: d.Budget.orDefault(),
		Undoes: d.Undoes.Value || !d.Undoes.Set(),
	}
}

// cancelWhen checks the condition that cancels a run.
func (b *builder) cancelWhen() *eval.Expr {
	when := b.CancelWhen
	b.scope.Without("steps", "cancelWhen looks at the ticket; to end a run on a step's result, give that step a stop rule").
		Condition(when)
	switch {
	case when == nil:
	case when.ReadsClock():
		b.faults.Errorf(when.Pos(), "cancelWhen is looked at when the ticket changes, not as time passes; "+
			"give the step that waits a timeout")
	case !slices.ContainsFunc(when.Paths(), func(p eval.Path) bool { return p[0] == "ticket" }):
		b.faults.Warn(warning.NeverChanges, when.Pos(),
			"this does not read the ticket, so it never changes; write a condition such as ticket.closed")
	}
	return when
}
