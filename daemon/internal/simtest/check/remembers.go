package check

import (
	"bytes"
	"encoding/json"
	"slices"
)

// Remembered is the history in a snapshot. An entry that is in an attachment is null.
type Remembered struct {
	Ticket, Steps []json.RawMessage
	Cut           bool
}

// remembers checks that a run has a history if its playbook asks for one, that this has the
// attempts which others have replaced, and that no crash takes anything out of it.
func (a *audit) remembers() {
	for _, c := range a.runs {
		for _, t := range a.transitions(c) {
			now, at, p := t.to.Run, t.to.Change.Moment, a.playbook(t.to.Run.Playbook)
			switch {
			case p == nil || now.Disowned:
			case p.History != (len(now.History.Ticket) > 0):
				a.flag(Remembers, at, "%s has %d looks at its ticket, and history is %v", now, len(now.History.Ticket), p.History)
			case !p.History || t.from == nil:
			case !extends(now.History.Ticket, t.from.Run.History.Ticket) || !extends(now.History.Steps, t.from.Run.History.Steps):
				a.flag(Remembers, at, "%s has lost or changed a part of its history", now)
			case len(now.History.Steps) == 0 && !now.History.Cut && slices.ContainsFunc(now.Steps, inLaterRound) && now.Rerun == nil:
				a.flag(Remembers, at, "%s has forgotten its first round", now)
			}
		}
	}
}

func inLaterRound(s Step) bool { return s.Rounds.Number > 1 }

// extends reports whether a list begins with all of another.
func extends(now, was []json.RawMessage) bool {
	return len(now) >= len(was) && slices.EqualFunc(now[:len(was)], was, func(x, y json.RawMessage) bool {
		return bytes.Equal(x, y) || string(x) == "null" || string(y) == "null"
	})
}
