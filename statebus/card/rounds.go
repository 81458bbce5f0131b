package card

import (
	"fmt"

	"docket/clickup"
	"docket/playbooks/run"
)

// round names the current round of a repeat.
func round(r run.Rounds) string {
	if r.Granted() > 0 {
		return fmt.Sprintf("round %d, past its max of %d", r.Number, r.Max)
	}
	return fmt.Sprintf("round %d of %d", r.Number, r.Max)
}

// earlierRounds writes a line for each round before the current one. Those that the run no
// longer knows, or that the card has no room for, share one.
func (c *card) earlierRounds(p *page, r run.Rounds, depth int) {
	line := func(text string) { p.start(clickup.Line{Indent: depth}).text("↻ " + text) }
	lined, folded := r.Earlier, r.Number-1
	if c.fold == foldAny {
		lined = nil
	} else if len(lined) > 0 {
		folded = lined[0].Number - 1
	}
	if folded == 1 {
		line("round 1")
	} else if folded > 1 {
		line(fmt.Sprint("rounds 1 to ", folded))
	}
	for _, past := range lined {
		text := fmt.Sprintf("round %d  %s", past.Number, past.Why)
		if past.Words != "" {
			text += ": " + past.Words
		}
		if past.Number < r.Number {
			line(c.short(oneLine(text)))
		}
	}
}
