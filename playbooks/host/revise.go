package host

import (
	"fmt"
	"strings"

	"docket/playbooks/run"
)

// Revise is the word that sends the work of a round back.
const Revise = "revise"

func revisable(r *run.Run) bool {
	q := r.Question()
	return q != nil && q.Revisable
}

// revisers lets in those who may approve, also if they have done so already.
func revisers(r *run.Run, s run.Steer) error {
	if r.Question().NotStarter && started(r, s.By) {
		return run.Refusef("You started run %d, so someone else must approve or revise it.", r.Number)
	}
	return asked(r, s)
}

func saysWhat(_ *run.Run, s run.Steer) error {
	c := s.Command
	if cut := strings.HasSuffix(c.Line, "…") || strings.HasSuffix(c.Note, "…"); cut && c.Fault != "" && c.Args == nil {
		return run.Refusef("This %s%s does not count, because %s.", c.Prefix, Revise, c.Fault)
	}
	if c.Text() == "" || c.Text() == "<what to change>" { // The card's hint is pasted, and not filled in.
		return run.Refusef("Say what should change, as in %s%s shorter, please. The next round is given your words.",
			c.Prefix, Revise)
	}
	return nil
}

func noRounds(r run.Run) string {
	return fmt.Sprintf("Run %d cannot be revised: only an approval step inside a repeat can start another round.", r.Number)
}

// retryAdvice says what a retry does, which for a repeat that has had its rounds is no repeat.
func retryAdvice(r run.Run) string {
	for _, s := range r.Steps {
		if s.Rounds.Over && r.Halt != nil && r.Halt.Step == s.Path {
			return "to give STEP one more round"
		}
	}
	return "to run STEP again"
}
