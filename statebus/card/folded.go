package card

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"docket/clickup"
	"docket/playbooks/host"
	"docket/playbooks/run"
)

// Folded draws what is left of a card once a later one shows its run: how the run
// started if this was its first card, and otherwise why it had stopped, if it had. It
// invites no reply. [Asked] draws the line for its question.
func Folded(r run.Run, first bool) clickup.Body {
	c := newCard(r, Style{})
	c.words = 300
	var facts []string
	if first {
		facts = append(facts, "started "+c.short(oneLine(cause(r.Event))))
	}
	if r.Halt != nil {
		facts = append(facts, oneLine(c.reason(r.State, r.Halt)))
	}
	if facts == nil {
		facts = []string{"continued below"}
	}
	name := fmt.Sprintf("▷ %s · run %d", oneLine(r.Playbook.Name+" "+r.Playbook.Version), r.Number)
	if r.DryRun {
		name += " · dry run"
	}
	return clickup.Text(name + " · " + strings.Join(facts, " · "))
}

// Asked returns the line that keeps a question which is no longer open: all of its
// words, its files, and what has become of it, as [Outcome] says that.
func Asked(w run.Wait, outcome string) clickup.Line {
	var p page
	p.line().text("Asked: “" + oneLine(w.Question) + "”")
	for _, f := range w.Files {
		p.text(" 📎 ").span(clickup.Span{Text: cut(oneLine(f.Name), 80), Link: f.URL})
	}
	p.text(" · " + outcome)
	return p[0]
}

// Outcome says what has become of the question that a run had in one state and has not
// in the next. By and word are those of the command that lies between them, if any.
func Outcome(was, next run.Run, by run.Person, word string) string {
	asked := was.Steps[slices.IndexFunc(was.Steps, asks)]
	now := next.Step(asked.Path)
	var outcome string
	switch {
	case now.Status == run.StepSucceeded && now.Note != "":
		outcome = now.Note
	case asks(now) && now.Started.Equal(asked.Started):
		outcome = "asked again below"
	case next.Halt != nil && next.Halt.By.String() != "":
		outcome = string(next.State) + " by " + next.Halt.By.String()
	case word == host.Revise:
		outcome = "sent back by " + by.String()
	case word != "":
		outcome = fmt.Sprintf("%s replied “%s”", cmp.Or(by.String(), "someone"), word)
	case len(asked.Wait.Given) > 0:
		outcome = "not approved by enough people"
	default:
		outcome = "not answered"
	}
	return cut(oneLine(outcome), 200)
}
