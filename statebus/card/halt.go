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

// newer says that a !retry has not used the version that is on offer.
func (c *card) newer() string {
	text := "There is a newer version, " + oneLine(c.Newer)
	if c.Newer == c.Playbook.Version {
		text = "There is a newer version of " + oneLine(c.Newer)
	}
	text += ", and " + c.Prefix + "retry keeps the one that the run began with."
	switch {
	case c.NoRerun || c.Unheard:
		return text
	case c.State.Ended() || c.State == run.Escalated:
		return text + " To go on with the newer one, reply " + c.Prefix + host.Rerun + "."
	}
	return text + " Should this run stop, " + c.Prefix + host.Rerun + " goes on with the newer one."
}

// reason says who or what stopped the run, where and why.
func (c *card) reason(state run.State, h *run.Halt) string {
	text := "Stopped"
	switch state {
	case run.Succeeded:
		text = "Ended early"
	case run.Paused, run.Escalated, run.Failed, run.Rejected, run.Cancelled:
		text = strings.ToUpper(string(state[:1])) + string(state[1:])
	}
	if by := h.By.String(); by != "" {
		text += " by " + c.short(oneLine(by))
	}
	if h.Step != "" {
		text += " at " + c.Name(h.Step)
	}
	if why := strings.TrimSpace(h.Reason); why != "" {
		return text + ": " + c.short(why)
	}
	return text + "."
}

// next calls the people who should look, and says what they can type.
func (c *card) next(p *page) {
	var options []string
	step := cmp.Or(c.Name(c.Halt.Step), "the step")
	for _, word := range host.Advised(c.Run) {
		options = append(options, c.Prefix+word.Name+" "+strings.ReplaceAll(c.advice(word.Advice), "STEP", step))
		if strings.Contains(word.Advice, "STEP") {
			step = "it"
		}
	}
	if c.Unheard || len(options) == 0 && len(c.Halt.Notify) == 0 && c.State != run.Failed {
		return
	}
	c.address(p.line(), slices.Concat(c.Halt.Notify, c.starter()), c.EscalateTo, nil)
	if c.Halt.Fix != "" {
		p.text(c.short(oneLine(c.Halt.Fix)) + " ")
	}
	switch n := len(options); {
	case n == 0 && c.State == run.Failed:
		p.text(c.HowToRestart(c.Prefix))
	case n == 0:
		p.text("Please take a look.")
	case n == 1:
		p.text("Reply " + options[0] + ".")
	default:
		p.text("Reply " + strings.Join(options[:n-1], ", ") + ", or " + options[n-1] + ".")
	}
	if only := host.Advised(c.Run); len(only) == 1 && only[0].Name == host.Rerun {
		p.text(" " + c.HowToRestart(c.Prefix))
	}
}

// starter returns the id of who started a run that is in trouble, if they can be mentioned
// and may steer it.
func (c *card) starter() []string {
	by := c.Event.By
	troubled := c.State == run.Failed || c.State == run.Escalated
	steers := by.Role == run.Member || c.Event.Type.Typed()
	if !troubled || !steers || by.ID == "" || c.Mention == nil || len(c.Mention([]string{by.ID})) == 0 {
		return nil
	}
	return []string{by.ID}
}

// address writes "@Ana, @Ben: " for names, without the people to spare.
func (c *card) address(p *page, names []string, known, spared []run.Person) {
	var (
		spans []clickup.Span
		seen  = map[string]bool{}
	)
	for _, person := range spared {
		seen[person.ID] = true
	}
	labels := run.Labels(names, known)
	for i, name := range names {
		var people []run.Person
		if c.Mention != nil {
			people = c.Mention([]string{name})
		}
		if len(people) == 0 {
			spans = append(spans, clickup.Span{Text: oneLine(labels[i])})
		}
		for _, person := range people {
			if !seen[person.ID] {
				seen[person.ID] = true
				spans = append(spans, clickup.Span{Text: "@" + oneLine(person.String()), Mention: person.ID})
			}
		}
	}
	for i, s := range spans {
		if i == c.people {
			p.text(fmt.Sprintf(" and %d more", len(spans)-i))
			break
		}
		if i > 0 {
			p.text(", ")
		}
		p.span(s)
	}
	if len(spans) > 0 {
		p.text(": ")
	}
}
