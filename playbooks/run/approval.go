package run

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// Approval says who let a run go on at one of its steps.
type Approval struct {
	Step string    `json:"step"`
	By   []Person  `json:"by"`
	At   time.Time `json:"at"` // when the last of them did
}

// Approvals returns the approvals that the run has had. One that still lacks people is
// not among them.
func (r *Run) Approvals() []Approval {
	var older []Approval
	for _, s := range r.Steps {
		// The first release said so only in the step's note and output.
		var output struct{ By []Person }
		noted := slices.ContainsFunc(r.Approved, func(a Approval) bool { return a.Step == s.Path })
		if !noted && s.Used == (Usage{}) && strings.HasPrefix(s.Note, "approved by ") &&
			json.Unmarshal(s.Output, &output) == nil && len(output.By) > 0 {
			older = append(older, Approval{s.Path, output.By, s.Ended})
		}
	}
	return append(older, r.Approved...)
}
