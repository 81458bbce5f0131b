package machine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"docket/internal/text"
	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

// A step with onInvalid: retry gets a draft back, with all that was
// found in it. So the checks go on after one has objected, but for those that
// would send the draft somewhere.

// findingsLength bounds the findings of one draft, in characters.
const findingsLength = 3000

func (n *node) mayRepair() bool { return n.Cursor.SentBack() < n.def.Repairs }

// objected reports whether the draft at hand is going to be sent back.
func (n *node) objected() bool {
	c := n.Cursor
	return n.mayRepair() && c.Findings != "" && (c.Objected || !c.Repaired)
}

// object notes err as a finding, and reports whether the step goes on with it.
func (a *advance) object(n *node, err error) bool {
	if err == nil || !n.mayRepair() {
		return false
	}
	if _, unevaluable := errors.AsType[*eval.Error](err); unevaluable {
		return n.objected() // it may rely on a check that has not passed
	}
	f := failure(err)
	if !f.Finding {
		return false
	}
	if !n.objected() { // Any findings are of the draft before.
		n.Cursor.Findings, n.Cursor.Objected = "", n.Cursor.Repaired
	}
	lines := []string{n.Cursor.Findings, "- " + text.Head(a.redact(f.Error()), reasonLength)}
	for _, e := range f.Evidence {
		if e.Label != "check" && (e.Label != "output" || n.Cursor.Stage == run.StageCheck) {
			lines = append(lines, text.Tail(strings.TrimSpace(a.redact(e.Text)), evidenceLength))
		}
	}
	n.Cursor.Findings = text.Head(strings.TrimSpace(strings.Join(lines, "\n")), findingsLength)
	if n.Cursor.Stage == run.StageAct { // there is no output to check
		n.sendBack()
	}
	return true
}

func (n *node) sendBack() {
	c := &n.Cursor
	c.Repairs = c.SentBack() + 1
	c.Stage, c.Checks, c.Repaired, c.Objected = run.StageAct, 0, true, false
	n.Output, n.Note = nil, "sent back once with findings"
	if c.Repairs > 1 {
		n.Note = fmt.Sprintf("sent back %d times with findings", c.Repairs)
	}
}

// verdict returns the line for the card of a step that has judged: those values
// of its output that the playbook itself could have spelled out.
func (a *advance) verdict(n *node) string {
	const most = 3
	output, _ := eval.Decode(n.Output)
	object, _ := output.(map[string]any)
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(object)) {
		t := n.def.Schema.Type().Fields[key]
		if t != nil && len(parts) < most && (t.Enum != nil || t.Kinds == eval.Bool || t.Kinds == eval.Number) {
			parts = append(parts, key+": "+eval.Text(object[key]))
		}
	}
	return a.line(strings.Trim(strings.Join(parts, ", ")+" · "+n.Note, " ·"))
}
