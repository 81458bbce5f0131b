package kinds

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"docket/internal/text"
	"docket/playbooks/run"
)

// What people are told of a model's calls.

// who names the model at the start of a sentence.
func (d *dialogue) who() string {
	if d.simulated(d.c.Services) {
		return "The simulated model"
	}
	return "The model"
}

// note returns the step's line on the card. A denial is on it because it may be
// the only sign that a ticket's text has led the model astray.
func (d *dialogue) note() string {
	denied := 0
	for call := range d.Talk.Calls() {
		if call.Verdict.Denied != "" {
			denied++
		}
	}
	var parts []string
	if d.Decided != "" {
		parts = append(parts, d.Decided)
	}
	if denied > 0 {
		parts = append(parts, text.Count(denied, "call")+" denied")
	}
	return strings.Join(parts, " · ")
}

// changes returns the writing calls that have succeeded, as evidence.
func (d *dialogue) changes() []run.Evidence {
	var lines []string
	for call := range d.Talk.Calls() {
		if call.Changed() {
			lines = append(lines, fmt.Sprintf("%s %.200s", call.Verdict.Target(), visible(call.Args)))
		}
	}
	return []run.Evidence{{Label: "calls made", Text: strings.Join(lines, "\n")}}
}

// visible escapes what a person could not see in JSON, or that could reorder it.
func visible(text string) string {
	var out strings.Builder
	for i, r := range text {
		hidden := !unicode.IsPrint(r) || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
		if !hidden && (r != ' ' || !strings.HasSuffix(text[:i], " ")) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
