package card

import (
	"strings"

	"docket/clickup"
	"docket/playbooks/run"
)

// mentioning writes a question, and notifies those whom the playbook has mentioned in it, whatever
// else the text says. The question keeps its words, since they are what is approved. So people
// whom it calls by a group or an address are notified after it.
func (c *card) mentioning(p *page, question string, called []run.Person) {
	if c.Mention == nil {
		called = nil
	}
	var others []clickup.Span
	for _, who := range called[:min(len(called), c.people)] {
		for _, person := range c.Mention([]string{who.ID}) {
			span := clickup.Span{Text: "@" + oneLine(person.String()), Mention: person.ID}
			before, after, found := strings.Cut(question, span.Text)
			if found && person.ID == who.ID {
				p.text(before).span(span)
				question = after
			} else if len(others) < c.people {
				others = append(others, span)
			}
		}
	}
	p.text(question)
	lead := " (cc "
	for _, span := range others {
		p.text(lead).span(span)
		lead = ", "
	}
	if len(others) > 0 {
		p.text(")")
	}
}
