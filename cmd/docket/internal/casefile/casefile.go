// Package casefile prints test cases as YAML that can be put under a playbook's tests.
//
// A case holds what strangers have typed, so every text reads back as it was, and none
// can end a Markdown code block or steer a terminal.
package casefile

import (
	"io"
	"time"

	"go.yaml.in/yaml/v4"

	"docket/playbooks/host/memory"
	"docket/playbooks/run"
)

// Case is one test of a playbook. In all of its parts, a zero value is left out.
type Case struct {
	Remark string `yaml:"-"` // stands above it, as a comment

	Name   string            `yaml:"name"`
	Given  memory.Given      `yaml:"given"`
	Mock   map[string][]Mock `yaml:"mock"` // by id or path; one entry is printed without its list
	Then   []Turn            `yaml:"then"`
	Expect Expect            `yaml:"expect"`
}

// Mock is what one attempt at a step does.
type Mock struct {
	Real   bool              `yaml:"real"`
	Output run.JSON          `yaml:"output"`
	Fail   string            `yaml:"fail"`
	Files  map[string]string `yaml:"files"`
}

// Turn is one thing that happens to a run at rest.
type Turn struct {
	After   time.Duration  `yaml:"after"`
	Ticket  *memory.Ticket `yaml:"ticket"`
	Comment string         `yaml:"comment"`
	By      string         `yaml:"by"`
}

// Expect is what must hold at the end.
type Expect struct {
	State  run.State             `yaml:"state"`
	Steps  map[string]run.Status `yaml:"steps"`
	Output run.JSON              `yaml:"output"`
	That   []string              `yaml:"that"`
}

// Print writes cases as a list.
func Print(w io.Writer, cases ...Case) error {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, c := range cases {
		n := nodeOf(c)
		n.HeadComment = oneLine(c.Remark)
		list.Content = append(list.Content, n)
	}
	data, err := yaml.Dump(list, yaml.WithIndent(2), yaml.WithLineWidth(-1))
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}
