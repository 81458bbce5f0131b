package format

import (
	"strings"

	"docket/internal/warning"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/kinds"
	"docket/playbooks/internal/machine"
	"docket/playbooks/run"
)

type repeat struct {
	Steps        []stepDecl `yaml:"steps,required" help:"The steps of one round, in their order. They see round and previous."`
	kinds.Repeat `yaml:",inline"`
}

const onlyInRounds = "only the steps of a repeat, and its until, see round and previous; " +
	"put this step in one, or read a step of the last round as steps.ID"

const fromRoundBefore = "; read it from the round before as previous?."

// mostRounds bounds the rounds of repeats inside each other, taken together.
const mostRounds = run.MaxRounds * run.MaxRounds

// rounds builds the steps of a repeat, which the steps after it can read too.
func (b *builder) rounds(s *machine.Step, d *stepDecl, inside place) {
	s.Loop = &machine.Loop{Max: d.Repeat.Max.Value, Until: d.Repeat.Until}
	outer := inside.rounds
	if inside.rounds = min(max(outer, 1)*s.Loop.Max, mostRounds+1); inside.rounds > mostRounds && outer <= mostRounds {
		b.faults.Errorf(d.Repeat.Max.Pos, "with the repeats around it, this could make more than %d rounds; lower max", mostRounds)
	}
	previous := &eval.Type{Kinds: eval.Object | eval.Null, Fields: map[string]*eval.Type{}}
	previous.Caveats = map[string]string{}
	declareRound(previous, d.children())
	inside.scope = inside.scope.With("round", eval.Is(eval.Number)).With("previous", previous)
	for id := range previous.Fields {
		b.unseen[id] += fromRoundBefore + id
	}
	s.Children = b.sequence(d.children(), inside)
	for id := range previous.Fields {
		b.unseen[id], _, _ = strings.Cut(b.unseen[id], fromRoundBefore)
	}
	b.lint(s, inside).Condition(d.Repeat.Until)
	if d.Repeat.Until == nil && s.Loop.Max > 1 && !s.HoldsApproval() && !b.unusable {
		b.faults.Warn(warning.SingleRound, d.Repeat.Max.Pos, "with no until and no approval to revise, there is never a second round; "+
			`add one, as in until: steps.test.status == "succeeded"`)
	}
}

// declareRound adds steps to the type of previous. Their outputs are of unknown type, since
// a step reads those of the steps after it.
func declareRound(previous *eval.Type, decls []stepDecl) {
	status := eval.OneOf(run.StepSucceeded, run.StepFailed, run.StepSkipped, run.StepCancelled)
	for _, d := range decls {
		previous.Fields[d.ID.Value] = machine.StepType(status, nil)
		previous.Caveats[d.ID.Value] = "previous is null in the first round, and reading it then fails; write previous?." + d.ID.Value
		previous.Open = previous.Open || d.Use != nil // It may have an approval.
		declareRound(previous, d.children())
	}
}
