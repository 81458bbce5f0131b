// Package standin is the former name of [memory].
//
// Deprecated: Use docket/playbooks/host/memory, which has the same names.
package standin

import (
	"docket/playbooks/host/memory"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Deprecated: Use the types of the same names in [memory].
type (
	Board    = memory.Board
	Event    = memory.Event
	Given    = memory.Given
	Host     = memory.Host
	List     = memory.List
	Opening  = memory.Opening
	Options  = memory.Options
	Playbook = memory.Playbook
	Post     = memory.Post
	Setting  = memory.Setting
	Ticket   = memory.Ticket
	Time     = memory.Time
)

// Deprecated: Use [memory.AnyList].
var AnyList = memory.AnyList

// Deprecated: Use [memory.New].
func New(p Playbook, g Given, o Options) *Host { return memory.New(p, g, o) }

// Deprecated: Use [memory.ParseGiven].
func ParseGiven(file string, data []byte) (Given, strict.Faults) {
	return memory.ParseGiven(file, data)
}

// Deprecated: Use [memory.Among].
func Among(name string, others ...string) bool { return memory.Among(name, others...) }

// Deprecated: Use [memory.TypeOf].
func TypeOf(status string) string { return memory.TypeOf(status) }

// Deprecated: Use [memory.Simulates].
func Simulates(e run.Effect) bool { return memory.Simulates(e) }
