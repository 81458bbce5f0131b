// Package card turns a run into the text that people read on its ticket.
//
//	⏸ release 1.2.0 · run 3 · waiting for approval
//	✓ test      14:02  41 s
//	▶ sign_off  @Ana, @Ben: roll out api? Reply !approve or !reject (until 17:00)
//	· deploy
//	Started by Ana with !release api
//
// A card depends on nothing but the run and the [Style], so it is the same
// whenever it is drawn. Text from the run is never read as Markdown: a step's
// output cannot mention anyone or hide a link. The first line starts with a
// symbol, so no reader of commands can take a card for one.
package card

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"docket/clickup"
	"docket/playbooks/run"
)

// Style is what a card needs to know besides the run.
type Style struct {
	Prefix string         // of the control words that the card suggests
	Zone   *time.Location // nil means UTC

	// Mention returns the people whom names of people and groups stand for. A
	// name for which it returns nobody is shown as it is.
	Mention func(names []string) []run.Person

	Unheard bool // no reply will be read, so a halt suggests none

	// Outcome, if set, is what has become of the question. It stands in place of how to answer.
	Outcome string

	// Rows, if set, picks the steps that are shown.
	Rows func(run.Step) bool

	Limit int // the most characters that the card may have; 0 means any number
}

// Render draws the run's card. To keep to the limit, it shortens evidence and
// folds steps into counts. It shows a question whole or not at all.
func Render(r run.Run, s Style) clickup.Body {
	return newCard(r, s).fit()
}

// Superseded draws the card of a failed run that a later one keeps from being retried. It
// gives no advice, and names that run.
func Superseded(r run.Run, s Style, successor int) clickup.Body {
	s.Unheard = true
	return append(Render(r, s), clickup.Text(fmt.Sprintf("Run %d has taken its place.", successor))...)
}

func newCard(r run.Run, s Style) *card {
	s.Zone = cmp.Or(s.Zone, time.UTC)
	if r.Shadow {
		s = shadowStyle(s)
	}
	c := &card{Run: r, Style: s, shown: r.Steps}
	if s.Rows != nil {
		c.shown = slices.DeleteFunc(slices.Clone(r.Steps), func(step run.Step) bool { return !s.Rows(step) })
	}
	return c
}

// Headline returns the card's first line, which names playbook, run and state.
func Headline(r run.Run) string {
	parts := []string{
		cmp.Or(stateMarks[r.State], "·") + " " + oneLine(r.Playbook.Name+" "+r.Playbook.Version),
		fmt.Sprint("run ", r.Number),
	}
	if r.DryRun {
		parts = append(parts, "dry run")
	}
	return strings.Join(append(parts, state(r)), " · ")
}

var stateMarks = map[run.State]string{
	run.Queued:    "⏳",
	run.Running:   "▶",
	run.Waiting:   "⏸",
	run.Paused:    "⏸",
	run.Escalated: "⚠",
	run.Succeeded: "✓",
	run.Failed:    "✗",
	run.Rejected:  "⊘",
	run.Cancelled: "■",
}

func state(r run.Run) string {
	switch w := r.Question(); {
	case r.State != run.Waiting || w == nil:
		return string(r.State)
	case w.For == run.ForApproval && len(w.Given) > 0:
		return fmt.Sprintf("waiting for approval · has %d of %d approvals", len(w.Given), w.Count)
	case w.For == run.ForApproval:
		return "waiting for approval"
	}
	return "waiting for an answer"
}

// card is one drawing of a run.
type card struct {
	run.Run
	Style
	detail
	shown []run.Step
}

// draw returns the card with evidence of at most the given size.
func (c *card) draw(evidence int) clickup.Body {
	var p page
	p.line().span(clickup.Span{Text: Headline(c.Run), Bold: true})
	c.steps(&p)
	if c.Restart.Count > 0 {
		p.line().text(c.restart())
	}
	if c.Held != "" && !c.State.Ended() {
		p.line().text("On hold: " + c.short(oneLine(c.Held)))
	}
	switch {
	case c.Halt != nil:
		p.line().text(c.reason(c.State, c.Halt))
		c.evidence(&p, c.Halt.Evidence, evidence)
		c.offerLog(&p)
		if c.Closing() {
			p.line().text(fmt.Sprintf("Only its tidying up is left, and then it ends as %s.", c.Ending.State))
		}
		c.next(&p)
	case c.Closing():
		if h := c.Ending.Halt; h != nil {
			p.line().text(c.reason(c.Ending.State, h))
			c.evidence(&p, h.Evidence, evidence)
		}
		p.line().text("The run ends once it has tidied up.")
	case c.Failure != nil:
		p.line().text(c.reason(run.Failed, c.Failure))
		c.evidence(&p, c.Failure.Evidence, evidence)
		p.line().text("The run ends once it has dealt with the failure.")
	}
	if c.Watch.Fault != "" && !c.State.Ended() {
		p.line().text("cancelWhen has no effect for now: " + c.short(c.Watch.Fault))
	}
	if c.Newer != "" && c.State != run.Succeeded {
		p.line().text(c.newer())
	}
	if c.Shadow {
		p.line().text("This playbook runs in shadow: it changes nothing, and asks nobody.")
	} else if c.DryRun {
		p.line().text("This is a dry run: only read-only steps are executed.")
	}
	place := "Teams (" + c.Event.Chat.Name + ")"
	before, after, inChat := strings.Cut(c.footer(), place)
	p.line().text(before)
	if inChat {
		p.span(clickup.Span{Text: place, Link: c.Event.Chat.URL})
		p.text(after)
	}
	return clickup.Body(p)
}

// restart says that docket has stopped in the middle of the run.
func (c *card) restart() string {
	text := fmt.Sprintf("↺ docket was restarted during %s, and picked this run up again at %s",
		c.Name(c.Restart.Step), c.clock(c.Restart.At))
	if c.Restart.Count > 1 {
		text += fmt.Sprintf(" (%d restarts in all)", c.Restart.Count)
	}
	return text + "."
}

func (c *card) footer() string {
	parts := []string{"Started " + c.short(oneLine(cause(c.Event)))}
	if c.Locked && !c.State.Ended() {
		parts = append(parts, "holds the lock "+c.short(oneLine(c.Lock)))
	}
	parts = append(parts, c.total()...)
	if slices.ContainsFunc(c.shown, func(s run.Step) bool { return !s.Started.IsZero() }) {
		zone := c.Zone.String()
		if c.Zone == time.Local {
			zone = c.Started.In(c.Zone).Format("MST")
		}
		parts = append(parts, "times in "+zone)
	}
	return strings.Join(parts, " · ")
}

// total returns what the run's models have used, unless one row says it all.
func (c *card) total() (parts []string) {
	steps := slices.DeleteFunc(slices.Clone(c.Steps), func(s run.Step) bool { return usage(s) == nil })
	if len(steps) == 1 && c.fold == foldNone {
		return nil
	}
	var sum run.Step
	for _, s := range steps {
		sum.Used = sum.Used.Plus(s.Used)
	}
	if amounts := usage(sum); amounts != nil {
		parts = append(parts, strings.Join(amounts, " and ")+" in all")
	}
	if slices.ContainsFunc(steps, func(s run.Step) bool { return s.Simulated }) {
		parts = append(parts, "with a simulated model")
	}
	return parts
}

func cause(e run.Event) string {
	who := cmp.Or(e.By.String(), "someone")
	if name, ok := strings.CutPrefix(who, "playbook:"); ok && !e.By.IsHuman() {
		who = "the playbook " + name
	}
	if e.Chat.Name != "" {
		who += " in Teams (" + e.Chat.Name + ")"
	}
	switch e.Type {
	case run.OnCommand, run.OnChat:
		return "by " + who + " with " + cut(e.Text, 200)
	case run.OnCommented:
		return "by a comment from " + who
	case run.OnCreated:
		return "when " + who + " created the ticket"
	case run.OnMoved:
		if e.To == "" || e.From == e.To {
			return "when the ticket moved to another list"
		}
		if e.From == "" {
			return "when the ticket moved to “" + e.To + "”"
		}
		return "when the ticket moved from “" + e.From + "” to “" + e.To + "”"
	case run.OnUpdated:
		if e.Tag != "" {
			return "when the ticket was tagged “" + e.Tag + "”"
		}
		return "when " + cmp.Or(strings.Join(e.Fields, ", "), "the ticket") + " changed"
	case run.OnCron:
		return "on schedule"
	}
	return "by " + who
}
