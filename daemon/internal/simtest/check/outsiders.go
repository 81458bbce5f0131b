package check

import (
	"regexp"
	"strings"

	"docket/clickup/clickupsim"
)

// Outsider labels the connection of a script or agent outside docket. By convention, each
// comment that it means to post has words of its own.
const Outsider = "outsider"

var agentMark = regexp.MustCompile(`^(.+), for .+ said by an agent\n`)

func isState(text string) bool {
	return strings.HasPrefix(text, "Saved state") || strings.Contains(text, "\ndocket:state:")
}

// outsiders checks that they post nothing twice, that their state is nothing to docket, and
// that an agent decides nothing that is for people.
func (a *audit) outsiders() {
	posted, states := map[string]bool{}, map[string]clickupsim.Change{}
	for _, c := range a.changes {
		switch {
		case c.Comment == nil:
		case c.Kind != clickupsim.Commented:
			delete(states, c.Comment.ID) // An edit can make it anything.
		case c.Conn == Outsider:
			if posted[c.Comment.Text] {
				a.flag(Outsiders, c.Moment, "%q was posted twice", c.Comment.Text)
			}
			if posted[c.Comment.Text] = true; isState(c.Comment.Text) {
				states[c.Comment.ID] = c
			}
		}
	}
	for _, r := range a.Records {
		for _, id := range r.Answers {
			if _, ok := states[id]; ok {
				a.flag(Outsiders, r.Change.Moment, "the state in comment %s was answered", id)
			}
		}
	}
	for _, c := range a.runs {
		for _, t := range a.transitions(c) {
			for _, m := range t.commands {
				marked := m.posted.Conn == Outsider && agentMark.MatchString(m.posted.Comment.Text) && len(m.revisions) == 0
				if marked && m.says("approve", "revise", "reject", "skip") && !t.to.Run.Disowned {
					a.flag(Outsiders, t.to.Change.Moment, "%s is an agent's, and acted on %s", m, t.to.Run)
				}
			}
		}
	}
}
