// Package kinds holds the kinds of step, one to a file. Each is the declaration
// that a playbook is decoded into, and a step.Kind. The ticket step, which is a table
// of operations, has the package tickets to itself.
package kinds
