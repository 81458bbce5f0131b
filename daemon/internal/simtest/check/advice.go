package check

import (
	"regexp"
	"slices"
)

var (
	advised    = regexp.MustCompile(`(?m)(?:Reply|,|, or) (![a-z]+(?: --from [^< ]+)?) to |new run, reply (!.*)\.$`)
	byIndex    = regexp.MustCompile(`(?m)^\s*\S \S*\[\d+\]|^(Failed|Escalated) at \S*\[\d+\]`)
	outOfPlace = regexp.MustCompile(`nothing to |cannot try |cannot be skipped|cannot go on|did not start`)
)

// Advice returns the commands that the card of a halted run suggests.
func (r *Record) Advice() (commands []string) {
	for _, m := range advised.FindAllStringSubmatch(r.Text, -1) {
		commands = append(commands, m[1]+m[2])
	}
	return commands
}

// advice checks that whoever types what the newest card on a ticket advises is not
// told that it is out of place, and that no card calls an item by its index.
func (a *audit) advice() {
	cards := map[string]*Record{} // by ticket
	for _, r := range a.Records {
		card := cards[r.Ticket()]
		if r.Run != nil {
			if row := byIndex.FindString(r.Text); row != "" {
				a.flag(Advises, r.Change.Moment, "the card of %s calls an item by its index: %q", r.Run, row)
			}
			cards[r.Ticket()] = r
			continue
		}
		for _, id := range r.Answers {
			m := a.byID[id]
			followed := m != nil && card != nil && len(m.revisions) == 0 && m.posted.Comment.Parent == "" &&
				card.Change.Seq < m.posted.Seq && slices.Contains(card.Advice(), m.text)
			if followed && outOfPlace.MatchString(r.Text) && !a.meddled(a.tickets[r.Ticket()], r.Change.Moment) {
				a.flag(Advises, r.Change.Moment, "the card of %s advised %s, and the answer was %q", card.Run, m, r.Text)
			}
		}
	}
}
