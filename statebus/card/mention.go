package card

import (
	"strings"

	"docket/clickup"
	"docket/playbooks/run"
)

// mentioning writes a question, and notifies those whom the playbook has mentioned in it. Only
// they can be notified, whatever else the text says. The name of a group stays, before its people.
func (c *card) mentioning(p *page, question string, called []run.Person) {
	room := c.people
	for _, who := range called {
		name := "@" + who.String()
		before, after, found := strings.Cut(question, name)
		if !found || c.Mention == nil {
			continue
		}
		people := c.Mention([]string{who.ID})
		if len(people) == 0 || len(people) > room {
			continue
		}
		p.text(before)
		question, room = after, room-len(people)
		if len(people) > 1 || !run.NamesOne(who.ID) && people[0].ID != who.ID {
			p.text(name + " ")
		}
		for i, person := range people {
			if i > 0 {
				p.text(", ")
			}
			p.span(clickup.Span{Text: "@" + oneLine(person.String()), Mention: person.ID})
		}
	}
	p.text(question)
}
