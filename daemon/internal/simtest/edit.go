package simtest

import (
	"strings"

	"docket/daemon/internal/simtest/check"
)

// Source returns the file of the playbook with that name, as the folder has it.
func (w *World) Source(name string) string {
	w.T.Helper()
	file := w.folder.current()[name+".yaml"]
	if file == nil {
		w.T.Fatalf("the folder has no %s.yaml", name)
	}
	return string(file.Data)
}

// WithFailingCase returns a playbook's source with a test case that cannot pass. The checker
// knows it by its name, and objects to any run of that version.
func WithFailingCase(source string) string {
	return withoutCases(source) + "\ntests: [{ name: " + check.FailingCase + `, expect: { that: ["false"] } }]` + "\n"
}

// withoutCases cuts off the cases that a playbook's source has on its last line.
func withoutCases(source string) string {
	source, _, _ = strings.Cut(source, "\ntests: [")
	return strings.TrimRight(source, "\n")
}
