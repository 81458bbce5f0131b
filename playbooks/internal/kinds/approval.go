package kinds

import (
	"slices"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// rejection is what any word comes to but the one that assents.
func rejection(s run.Steer) error {
	return &step.Failure{State: run.Rejected, By: s.By, Reason: s.Command.Text()}
}

// Approval waits for people to approve what it shows. The machine decides whose
// word counts, and tells it only of the one that settles the question.
type Approval struct {
	Show       *eval.Template  `yaml:"show,short" help:"What is to be approved. The parts of the ticket that it reads are pinned for the later steps."`
	Attach     *eval.Data      `yaml:"attach" help:"Files of earlier steps, which are attached readably and linked in the question."`
	Count      strict.At[int]  `yaml:"count" min:"1" max:"20" help:"How many different people must approve."`
	NotStarter strict.At[bool] `yaml:"notStarter" help:"Whoever started the run may not approve."`
	Audience   `yaml:",inline"`
}

// Check implements [step.Kind].
func (a *Approval) Check(l step.Lint) step.Traits {
	l.Template(a.Show)
	l.Attached(a.Attach)
	if text := a.Show.String(); text == "true" || text == "false" {
		l.Faults.Errorf(a.Show.Pos(), `people would be asked %q; write what they approve, as in approval: "Roll out?"`, text)
	}
	people := slices.Compact(slices.Sorted(slices.Values(strict.Values(a.By.Written()))))
	unknown := a.By.Computed() || a.Escalate != nil || slices.ContainsFunc(people, func(name string) bool { return !namesOne(name) })
	if len(people) > 0 && len(people) < a.Count.Value && !unknown {
		l.Faults.Errorf(a.Count.Pos, "%d people must approve, and by names only %d; lower the count or name more", a.Count.Value, len(people))
	}
	traits := step.Traits{Access: step.Reads, Waits: true, Approves: true, People: a.check(l), Output: eval.TypeFor[approved]()}
	if a.Attach != nil {
		traits.Bookkeeping, traits.Output = true, eval.TypeFor[approvedFiles]()
	}
	if a.NotStarter.Value {
		traits.NotStarter = a.NotStarter.Pos
	}
	return traits
}

type approved struct {
	By    []run.Person `json:"by"`
	Notes []string     `json:"notes"` // what each of them wrote after the word
	Note  string       `json:"note"`  // the last of those
}

// approvedFiles is the output of an approval with attach.
type approvedFiles struct {
	By    []run.Person `json:"by"`
	Notes []string     `json:"notes"`
	Note  string       `json:"note"`
	Files []run.Link   `json:"files"`
}

// Next implements [step.Kind].
func (a *Approval) Next(c *step.Call) (step.Move, error) {
	s, ok := c.Signal.(run.Steer)
	if !ok {
		w, err := a.ask(c, run.Wait{For: run.ForApproval, Count: max(a.Count.Value, 1), NotStarter: a.NotStarter.Value}, a.Show)
		if err != nil {
			return step.Move{}, err
		}
		return withFiles(c, w, a.Attach)
	}
	if s.Command.Word == "revise" { // The machine hands this to the next round, and to no step of this one.
		return step.Move{Output: a.output([]run.Person{s.By}, []string{s.Command.Text()}, c.Wait)}, nil
	} else if s.Command.Word != "approve" {
		return step.Move{}, rejection(s)
	}
	var who []string
	for _, person := range c.Wait.Given {
		who = append(who, person.String())
	}
	move := step.Move{Note: "approved by " + strings.Join(who, ", ")}
	move.Output = a.output(c.Wait.Given, c.Wait.Notes, c.Wait)
	for _, e := range a.Show.Exprs() {
		move.Shown = append(move.Shown, e.Paths()...)
	}
	return move, nil
}

func (a *Approval) output(by []run.Person, notes []string, w *run.Wait) any {
	if a.Attach != nil {
		return approvedFiles{by, notes, notes[len(notes)-1], w.Files}
	}
	return approved{by, notes, notes[len(notes)-1]}
}

// Describe implements [step.Kind].
func (a *Approval) Describe(env eval.Env) string {
	if a.Attach == nil {
		return a.describe(a.Show, env)
	}
	return "attach " + step.SketchFiles(a.Attach, env) + " and " + a.describe(a.Show, env)
}
