// Package suite runs the test cases of some playbooks, and reports on them to
// people, to programs and to CI.
package suite

import (
	"context"

	"docket/cmd/docket/internal/validate"
	"docket/playbooks"
	"docket/playbooks/run"
)

// Report is how all cases went. Its JSON is what docket test --json prints.
type Report struct {
	Passed    int        `json:"passed"`
	Failed    int        `json:"failed"`
	Playbooks []Playbook `json:"playbooks"`
	Faults    []string   `json:"faults"` // why a playbook or the config does not load
}

// Playbook holds the cases of one playbook.
type Playbook struct {
	Name  string `json:"name"`
	File  string `json:"file"`
	Cases []Case `json:"cases"`
}

// Case is how one case went.
type Case struct {
	Name        string       `json:"name"`
	Line        int          `json:"line"`
	Passed      bool         `json:"passed"`
	Seconds     float64      `json:"seconds"`
	Differences []Difference `json:"differences"`
	Ticket      []string     `json:"ticket"` // what was written, with the last card at the end

	*Rate // if it really asks a model
}

// Difference is one way in which a run was not as expected.
type Difference struct {
	At   string `json:"at"` // file:line:col
	What string `json:"what"`
	Want string `json:"want,omitempty"`
	Got  string `json:"got,omitempty"`
}

// Run runs the cases that match, of every playbook that has loaded.
func Run(ctx context.Context, loaded validate.Report, performer run.Performer, match func(name string) bool, repeat Repeat) Report {
	options := loaded.Settings.TestOptions()
	options.Real, options.Match = performer, match
	report := Report{Playbooks: []Playbook{}, Faults: []string{}}
	for _, fault := range loaded.Faults {
		report.Faults = append(report.Faults, fault.Error())
	}
	for _, file := range loaded.Playbooks {
		if file.Playbook == nil {
			continue
		}
		p := Playbook{Name: file.Playbook.Ref().Name, File: file.Path, Cases: []Case{}}
		for _, result := range file.Playbook.Test(ctx, options) {
			c := caseOf(result)
			if result.AsksModel {
				c = repeat.play(ctx, file.Playbook, options, result)
			}
			p.Cases = append(p.Cases, c)
			if c.Passed {
				report.Passed++
			} else {
				report.Failed++
			}
		}
		report.Playbooks = append(report.Playbooks, p)
	}
	return report
}

func caseOf(r playbooks.TestResult) Case {
	c := Case{Name: r.Name, Line: r.Pos.Line, Passed: len(r.Differences) == 0, Seconds: r.Took.Seconds(), Differences: []Difference{}, Ticket: r.Story}
	for _, d := range r.Differences {
		c.Differences = append(c.Differences, Difference{d.Pos.String(), d.What, d.Want, d.Got})
	}
	return c
}
