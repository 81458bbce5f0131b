package run

import (
	"encoding/json"
	"regexp"
)

// Model carries on a conversation with a model, and makes the calls that it asks
// for as long as they only read. It ends when the model has answered, when it asks
// for a call that must be recorded first, or before it would exceed the effect's
// Allowance. So it changes nothing, and is safe to repeat.
type Model struct {
	Provider    string
	Name        string
	Class       Class    // of all that the model is shown
	Temperature *float64 // nil leaves it to the provider
	MaxTokens   int      // of one reply

	System string
	Schema JSON // of the answer, with no $ref; nil for text
	Talk   JSON // the conversation so far, which the output continues

	Grants   []Grant
	ReadOnly bool
	Ticket   string // the id of the run's own

	Simulation *Simulation // what the provider [Simulated] replies
}

// Simulation scripts a model. Its strings may hold {{a.b}}, which reads Data or
// lastToolResult.
type Simulation struct {
	Replies []Scripted
	Data    JSON
}

// Scripted is one reply of a [Simulation].
type Scripted struct {
	Text                      string
	Calls                     []Tool
	InputTokens, OutputTokens *int // nil to have them estimated
}

// Tool is one call of a tool on an MCP server. The output is the tool's result.
// A result that is [Errored] has an output only if the tool itself said no.
type Tool struct {
	Server, Name string
	Args         JSON // an object
	ReadOnly     bool // the call is refused unless the tool is known only to read
	ForModel     bool // the output is the text that a model is shown
	Keep         bool // another effect of the step follows at once, and gets the same sessions
}

// Grant lets a model call the tools that either Tool or Profile names.
type Grant struct {
	Server  string
	Tool    string // may end in *
	Profile string

	Args     map[string]Constraint
	Closed   bool // an argument that Args leaves out is denied
	Approval bool
	MaxCalls int   // of each tool, in the whole run; 0 is no limit
	Class    Class // the highest that the tools may be given; empty is any
}

// Constraint bounds one argument. Its JSON is what the model is told of it.
type Constraint struct {
	Type      string           `json:"type,omitempty"`
	Required  bool             `json:"required,omitempty"`
	Enum      []JSON           `json:"enum,omitempty"`
	MinLength *int             `json:"minLength,omitempty"`
	MaxLength *int             `json:"maxLength,omitempty"`
	Minimum   *float64         `json:"minimum,omitempty"`
	Maximum   *float64         `json:"maximum,omitempty"`
	MaxItems  *int             `json:"maxItems,omitempty"`
	Pattern   *regexp.Regexp   `json:"pattern,omitempty"`
	Deny      []*regexp.Regexp `json:"-"` // for every string in the value

	// These stand for Minimum and Maximum where a float64 would lose digits.
	ExactMinimum json.Number `json:"-"`
	ExactMaximum json.Number `json:"-"`
}
