// Package effects is the table of the things that a step can do to the world.
//
// A [run.Effect] is plain data with one payload set, and each payload has a [Row].
// The host, the performer on this machine, the step machine and docket test all ask
// that row, so that none of them has to know which sorts of effect there are.
package effects

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/tickets"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Performer names the part of a host that takes an effect.
type Performer int

// The zero Performer is nobody.
const (
	Local Performer = iota + 1
	Tickets
	Chats
	Files // the keeper of files, which goes around all the others
)

// Row is all that docket knows of one sort of effect.
type Row struct {
	Name string
	is   func(e *run.Effect) bool // nil if it comes as a [run.Payload] of that name

	By Performer
	Do Func // for those that are Local

	Probes  bool // its performer can find out whether it has happened
	Tells   bool // it says what it is busy with
	Untimed bool // it is docket's own doing, or as slow as the ticket system, so no limit on a step's work ends it

	reads func(e *run.Effect) bool // nil if it may always change something

	// These two are its stand-in in docket test. Without them, a case sees only
	// that the step was called, and the output of its mock is returned as JSON.
	call func(e *run.Effect) Call
	mock func(e *run.Effect, output *strict.Node, schema *eval.Schema) run.Result
}

// Driver makes one try at the effects that need this machine's scratch space, sandbox or
// connections. Any other can be built on these.
type Driver interface {
	Script(context.Context, run.Effect) run.Result
	HTTP(context.Context, run.Effect) run.Result
	Git(context.Context, run.Effect) run.Result
	Model(context.Context, run.Effect) run.Result
	Tool(context.Context, run.Effect) run.Result
	Agent(context.Context, run.Effect) run.Result
}

// Func makes one try at an effect.
type Func func(context.Context, Driver, run.Effect) run.Result

func by(method func(Driver, context.Context, run.Effect) run.Result) Func {
	return func(ctx context.Context, d Driver, e run.Effect) run.Result { return method(d, ctx, e) }
}

var table = []Row{
	{
		Name: "script", is: func(e *run.Effect) bool { return e.Script != nil },
		By: Local, Do: by(Driver.Script), Probes: true, mock: mockScript,
		reads: func(e *run.Effect) bool { return e.Script.ReadOnly },
		call:  func(e *run.Effect) Call { return Call{Env: e.Script.Env, Input: e.Script.Stdin} },
	},
	{
		Name: "http", is: func(e *run.Effect) bool { return e.HTTP != nil },
		By: Local, Do: by(Driver.HTTP), call: requestCall, mock: mockRequest,
		reads: func(e *run.Effect) bool { return SafeRequest(e.HTTP) },
	},
	{
		Name: "diff", is: func(e *run.Effect) bool { return e.Git != nil && e.Git.Op == run.Diff },
		By: Local, Do: by(Driver.Git), Untimed: true,
		reads: func(*run.Effect) bool { return true },
	},
	{
		Name: "git", is: func(e *run.Effect) bool { return e.Git != nil },
		By: Local, Do: by(Driver.Git), Probes: true,
		reads: func(e *run.Effect) bool { return e.Git.Op != run.Push },
	},
	{
		Name: "model", is: func(e *run.Effect) bool { return e.Model != nil },
		By: Local, Do: by(Driver.Model), call: modelCall, mock: mockModel,
		reads: func(*run.Effect) bool { return true },
	},
	{
		Name: "tool", is: func(e *run.Effect) bool { return e.Tool != nil },
		By: Local, Do: by(Driver.Tool),
		reads: func(e *run.Effect) bool { return e.Tool.ReadOnly },
		call:  func(e *run.Effect) Call { return Call{Input: e.Tool.Args} },
	},
	{
		Name: "agent", is: func(e *run.Effect) bool { return e.Agent != nil },
		By: Local, Do: by(Driver.Agent), Tells: true, mock: mockText,
		call: func(e *run.Effect) Call { return Call{Env: e.Agent.Env, Input: e.Agent.Stdin} },
	},
	{
		Name: "ticket", is: func(e *run.Effect) bool { return e.Ticket != nil },
		By: Tickets, Probes: true, Untimed: true,
		reads: func(e *run.Effect) bool { return tickets.Reads(e.Ticket) },
	},
	{
		Name: "chat", is: func(e *run.Effect) bool { return e.Chat != nil },
		By: Chats, Probes: true,
		reads: func(e *run.Effect) bool { return e.Chat.Read != nil },
	},
	{Name: "store", By: Files, Untimed: true},
}

// Of returns the row of an effect. Without one, it returns a row that nobody performs.
func Of(e *run.Effect) Row {
	for _, row := range table {
		if row.is != nil && row.is(e) || e.Other != nil && e.Other.Name() == row.Name {
			return row
		}
	}
	return Row{Name: "unknown"}
}

// Reads reports whether an effect is known to change nothing.
func Reads(e *run.Effect) bool {
	row := Of(e)
	return row.reads != nil && row.reads(e)
}

// SafeRequest reports whether a request's method promises to change nothing.
func SafeRequest(r *run.Request) bool {
	safe := []string{"", http.MethodGet, http.MethodHead, http.MethodOptions}
	return slices.Contains(safe, strings.ToUpper(r.Method))
}
