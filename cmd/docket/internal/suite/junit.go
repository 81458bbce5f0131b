package suite

import (
	"encoding/xml"
	"fmt"
	"strconv"
	"strings"

	"docket/cmd/docket/internal/terminal"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name       string           `xml:"name,attr"`
	Class      string           `xml:"classname,attr"`
	File       string           `xml:"file,attr,omitempty"`
	Line       int              `xml:"line,attr,omitempty"`
	Time       string           `xml:"time,attr"`
	Properties *junitProperties `xml:"properties"`
	Failure    *junitProblem    `xml:"failure"`
	Error      *junitProblem    `xml:"error"`
}

type junitProperties struct {
	All []junitProperty `xml:"property"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

func (r *Rate) junit() *junitProperties {
	if r == nil {
		return nil
	}
	decimal := func(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }
	return &junitProperties{[]junitProperty{
		{"runs", strconv.Itoa(r.Runs)}, {"passes", strconv.Itoa(r.Passes)},
		{"passRate", decimal(r.PassRate)}, {"minPass", decimal(r.MinPass)},
		{"tokens", strconv.Itoa(r.Tokens)}, {"costUsd", decimal(r.CostUSD)},
	}}
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns the report as JUnit XML: a suite for each playbook, and one with
// an error if some file does not load.
func (r Report) JUnit() []byte {
	all := junitReport{junitCounts: junitCounts{Tests: r.Passed + r.Failed, Failures: r.Failed}}
	for _, p := range r.Playbooks {
		all.Suites = append(all.Suites, p.junit())
	}
	if len(r.Faults) > 0 {
		load := junitCase{Name: "the files load", Class: "docket", Time: "0", Error: &junitProblem{r.Faults[0], strings.Join(r.Faults, "\n")}}
		all.Suites = append(all.Suites, junitSuite{"docket", junitCounts{Tests: 1, Errors: 1}, []junitCase{load}})
		all.Tests, all.Errors = all.Tests+1, 1
	}
	data, _ := xml.MarshalIndent(all, "", "  ") // text and numbers always encode
	return fmt.Appendf(nil, "%s%s\n", xml.Header, data)
}

func (p Playbook) junit() junitSuite {
	s := junitSuite{Name: p.Name, junitCounts: junitCounts{Tests: len(p.Cases)}}
	for _, c := range p.Cases {
		out := junitCase{Name: c.Name, Class: p.Name, File: p.File, Line: c.Line, Time: fmt.Sprintf("%.3f", c.Seconds)}
		out.Properties = c.junit()
		if !c.Passed {
			first := c.Differences[0]
			out.Failure = &junitProblem{first.What, c.details(terminal.Screen{}, "")}
			if first.Want != "" {
				out.Failure.Message += ": want " + first.Want + ", got " + first.Got
			}
			if c.Rate != nil && c.Runs > 1 {
				out.Failure.Message = c.words() + "; first " + out.Failure.Message
			}
			s.Failures++
		}
		s.Cases = append(s.Cases, out)
	}
	return s
}
