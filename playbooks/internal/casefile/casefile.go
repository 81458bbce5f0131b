// Package casefile prints test cases as YAML that can be put under a playbook's tests.
//
// A case holds what strangers have typed, so every text reads back as it was, and none
// can end a Markdown code block or steer a terminal.
package casefile

import (
	"io"

	"go.yaml.in/yaml/v4"

	"docket/playbooks/internal/cases"
)

// Print writes cases as a list.
func Print(w io.Writer, all ...cases.Written) error {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, c := range all {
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
