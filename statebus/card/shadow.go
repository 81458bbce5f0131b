package card

import "docket/playbooks/run"

// shadowLimit keeps the card of a shadow run short: nobody has asked for it.
const shadowLimit = 1500

// shadowStyle returns the style of a card that says what a run would have done, and calls nobody.
func shadowStyle(s Style) Style {
	s.Unheard = true
	if s.Rows == nil {
		s.Rows = tells
	}
	if s.Limit <= 0 || s.Limit > shadowLimit {
		s.Limit = shadowLimit
	}
	return s
}

// tells reports whether a step says what a shadow run would do, or why.
func tells(s run.Step) bool {
	switch s.Status {
	case run.StepPending, run.StepSkipped:
		return s.Described && s.Note != ""
	case run.StepSucceeded:
		return usage(s) != nil // A model's answer is the reason.
	}
	return true
}
