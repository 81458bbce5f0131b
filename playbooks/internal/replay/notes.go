package replay

import (
	"strings"

	"docket/playbooks/run"
)

// Records say some things about an attempt only in words. No other file reads that English,
// and the machine must keep to it for as long as this one does.

// wasSkipped reports whether a person has passed over the attempt.
func wasSkipped(a run.Step) bool { return strings.HasPrefix(a.Note, "skipped by ") }

// wasSentBack reports whether a person has answered the approval with !revise.
func wasSentBack(a run.Step) bool { return strings.HasPrefix(a.Note, "sent back by ") }

// answeredBy returns the name of the person who has answered an ask.
func answeredBy(a run.Step) string { return strings.TrimPrefix(a.Note, "answered by ") }

// forgivenReason returns why an attempt has failed, if the run has gone on all the same.
func forgivenReason(a run.Step) string {
	if reason, forgiven := strings.CutSuffix(a.Note, "; the run goes on"); forgiven {
		return reason
	}
	return ""
}

// blamesOutput reports whether the reason for a failure is that the output was refused.
func blamesOutput(reason string) bool { return strings.HasPrefix(reason, "its output ") }
