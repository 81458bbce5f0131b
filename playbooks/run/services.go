package run

import (
	"cmp"
	"math"
	"slices"
)

// Class says how sensitive data is. The empty Class is [Internal].
type Class string

// The classes, from the lowest.
const (
	Public       Class = "public"
	Internal     Class = "internal"
	Confidential Class = "confidential"
	Restricted   Class = "restricted"
)

// Above reports whether c is more sensitive than limit.
func (c Class) Above(limit Class) bool {
	order := []Class{Public, Internal, Confidential, Restricted}
	return slices.Index(order, cmp.Or(c, Internal)) > slices.Index(order, cmp.Or(limit, Internal))
}

// Services is the models, tools and coding agents that the operator offers, by name.
type Services struct {
	Providers map[string]Provider
	Servers   map[string]Server
	Coders    map[string]Coder
	Pipelines Pipelines
	Runners   []string  // the places besides this machine where scripts can run
	Priced    bool      // the operator has limited what all models cost, so each needs a price
	Committer Committer // zero if the operator names none
}

// Committer is who git commits as. Neither field has a quote, a backslash or a line break.
type Committer struct{ Name, Email string }

// Pipelines is what openagentix files leave to the installation that runs them.
type Pipelines struct {
	List     string              // takes the tickets of their cron triggers
	Timezone string              // of a schedule that names none
	Roles    map[string][]string // the groups and people that an approver role stands for
	Waived   []string            // the kinds of restriction that a pipeline may run without
}

// ApproverRoles returns the roles that a pipeline can ask for an approval.
func ApproverRoles() []string {
	return []string{"admin", "agent-developer", "agent-engineer", "agent-maintainer", "auditor", "integrator", "operator", "viewer"}
}

// The types of provider. Simulated is also the name of the one that is built in.
const (
	Anthropic = "anthropic"
	OpenAI    = "openai"
	Ollama    = "ollama"
	Simulated = "simulated"
)

// The APIs of a provider of the type [OpenAI].
const (
	ChatAPI      = "chat"
	ResponsesAPI = "responses"
)

// Tickets is the name of the server that is built in.
const Tickets = "tickets"

// BuiltIn reports whether a name means docket's own server: config can replace it.
func (s Services) BuiltIn(server string) bool {
	_, replaced := s.Servers[server]
	return server == Tickets && !replaced
}

// Provider is a service that runs models.
type Provider struct {
	Type      string
	URL       string
	Key       string
	Headers   map[string]string
	Clearance Class
	Prices    map[string]Price // by model; "*" stands for any other

	Context      int  // for Ollama, the size of the context in tokens; 0 is the server's
	Unstructured bool // a schema is only described to the model, not sent as its format

	MatchWords bool // a simulated one picks among choices by the words of its input

	API string // for OpenAI; if it is empty, [ChatAPI] until the provider asks for [ResponsesAPI]
}

// Price is US dollars for a million tokens.
type Price struct{ Input, Output float64 }

// Of returns the cost of a call, rounded up.
func (p Price) Of(input, output int) Money {
	return Money(math.Ceil(p.Input*float64(input) + p.Output*float64(output)))
}

// Server is an MCP server, with either a Command or a URL.
type Server struct {
	Command []string
	Dir     string
	Env     map[string]string

	URL     string
	Headers map[string]string

	Reads    []string // the tools that change nothing; any other counts as writing
	Profiles map[string][]string
}
