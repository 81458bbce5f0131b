// Package standin is a front for [memory], under its former name.
//
// Deprecated: Use docket/playbooks/host/memory.
//
//nolint:revive // Each name is documented where it now lives.
package standin

import (
	"cmp"
	"context"
	"strings"

	"docket/playbooks/host"
	"docket/playbooks/host/memory"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Deprecated: Use the types of the same names in [memory].
type (
	Board   = memory.Board
	Event   = memory.Event
	Given   = memory.Given
	Host    = memory.Host
	List    = memory.List
	Options = memory.Options
	Post    = memory.Post
	Setting = memory.Setting
	Ticket  = memory.Ticket
	Time    = memory.Time
)

// Deprecated: Use [memory.AnyList].
var AnyList = memory.AnyList

// Playbook is what [New] needs of a playbook.
//
// Deprecated: Use [memory.Playbook].
type Playbook interface {
	// Open starts a run by the first trigger that takes the opening. If none does,
	// the error is a [run.Refusal] that says why.
	Open(o Opening, s run.Scene) (run.Run, error)
	Advance(ctx context.Context, j run.Journal, s run.Scene, r run.Run, sig run.Signal) (run.Run, []run.Effect, error)
	// People returns every person and group that the playbook names.
	People() []string
}

// Opening is what is meant to start a run.
//
// Deprecated: Use [host.Cause].
type Opening struct {
	Event   run.Event
	Command run.Command // without a word, the playbook is run by its name
	Input   run.JSON
	DryRun  bool
}

// Deprecated: Use [memory.New].
func New(p Playbook, g Given, o Options) *Host {
	typed, _ := o.Parse(cmp.Or(g.Comment, strings.Replace(g.Event.Text, "@", "!", 1)))
	return memory.New(opener{p, host.Trigger{Word: typed.Word, Fields: g.Event.Fields, Tag: g.Event.Tag}}, g, o)
}

// opener is a [Playbook] with triggers that take whatever is given, and leave the
// choice to Open.
type opener struct {
	Playbook
	given host.Trigger
}

func (opener) Ref() run.Ref                            { return run.Ref{Name: "the playbook"} }
func (opener) Description() string                     { return "" }
func (opener) HasRounds() bool                         { return false }
func (opener) Shadow() bool                            { return false }
func (opener) Manual() host.Trigger                    { return host.Trigger{Type: run.OnCommand} }
func (opener) TitleFor(host.Trigger, run.Event) string { return "" }

func (p opener) Triggers() (all []host.Trigger) {
	for _, row := range host.TriggerTypes() {
		p.given.Type = row.Type
		all = append(all, p.given)
	}
	return all
}

func (p opener) Start(c host.Cause, s run.Scene) (run.Run, error) {
	return p.Open(Opening{c.Event, c.Command, c.Input, c.DryRun}, s)
}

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
