package card

import (
	"strings"

	"docket/clickup"
	"docket/playbooks/run"
)

// Question draws a run's open question without its card. A plain one that takes any text
// has none of docket's own words, so it can be in any language.
func Question(r run.Run, s Style) clickup.Body {
	c := newCard(r, s)
	c.detail = details[0]
	var p page
	for _, step := range r.Steps {
		switch w := step.Wait; {
		case w == nil || !w.Asks():
		case w.Plain && w.Form == "":
			c.address(p.line(), w.Audience(), w.People, nil)
			c.mentioning(&p, strings.TrimSpace(w.Question), w.Mentions)
		default:
			c.question(p.line(), step)
		}
	}
	return clickup.Body(p)
}
