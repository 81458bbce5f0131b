// Package grant decides what a model may be shown and may call.
//
// Every call that a model asks for passes [Kit.Judge], whatever the model was
// told or says. A [Kit] holds only granted tools, so a call is denied unless a
// grant is found for it. What a server says of its own tools is never believed.
package grant

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"docket/internal/lazy"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/llm"
	"docket/playbooks/internal/tickets"
	"docket/playbooks/run"
)

// Kit is the tools of one step.
type Kit struct {
	Tools []llm.Tool // what the model is told

	model    *run.Model
	verdicts map[string]llm.Verdict // by the name that the model knows
}

// NewKit works out a step's tools. It calls list once for each MCP server that
// has a grant. It is an error if a grant names something that is not there.
func NewKit(m *run.Model, s run.Services, list func(server string) ([]llm.Tool, error)) (*Kit, error) {
	k := &Kit{model: m, verdicts: map[string]llm.Verdict{}}
	var servers []string
	for _, g := range m.Grants {
		if err := Check(s, g, m.ReadOnly); err != nil {
			return nil, err
		}
		if !slices.Contains(servers, g.Server) {
			servers = append(servers, g.Server)
		}
	}
	for _, name := range servers {
		server, _ := Server(s, name) // checked above
		if s.BuiltIn(name) {
			k.addTickets(server)
			continue
		}
		tools, err := list(name)
		if err == nil {
			err = k.addAll(name, server, tools)
		}
		if err != nil {
			return nil, err
		}
	}
	return k, nil
}

func (k *Kit) addAll(name string, server run.Server, tools []llm.Tool) error {
	var names []string
	for _, t := range tools {
		if v, ok := k.find(name, server, t.Name); ok && !slices.Contains(names, t.Name) {
			k.add(t, v)
		}
		names = append(names, t.Name)
	}
	for _, g := range k.model.Grants {
		if g.Server == name && g.Tool != "" && !slices.ContainsFunc(names, func(tool string) bool { return matches(g.Tool, tool) }) {
			return noTool(g, names)
		}
	}
	return nil
}

func (k *Kit) addTickets(server run.Server) {
	for _, name := range tickets.Names() {
		v, granted := k.find(run.Tickets, server, name)
		g := k.model.Grants[v.Grant]
		t, usable := tickets.Describe(name, func(argument string) bool {
			_, named := g.Args[argument]
			return named || !g.Closed && !tickets.Reaches(argument)
		})
		if v.BuiltIn = true; granted && usable {
			k.add(t, v)
		}
	}
}

var notInName = lazy.Regexp(`[^A-Za-z0-9_-]`)

// Name returns what a model calls a tool, within what every provider accepts.
func Name(server, tool string) string {
	name := notInName.ReplaceAllString(server+"__"+tool, "_")
	return name[:min(len(name), 64)]
}

func (k *Kit) add(t llm.Tool, v llm.Verdict) {
	t.Name = Name(v.Server, v.Tool)
	if _, taken := k.verdicts[t.Name]; taken {
		t.Name = fmt.Sprintf("%.58s_%d", t.Name, len(k.Tools))
	}
	switch g := k.model.Grants[v.Grant]; {
	case g.Closed && len(g.Args) == 0:
		t.Description += "\nGive no arguments."
	case g.Closed:
		t.Description += "\nOnly these arguments are allowed: " + limits(g)
	case len(g.Args) > 0:
		t.Description += "\nThese arguments are limited: " + limits(g)
	}
	k.Tools, k.verdicts[t.Name] = append(k.Tools, t), v
}

func matches(pattern, tool string) bool {
	prefix, wild := strings.CutSuffix(pattern, "*")
	return pattern == tool || wild && strings.HasPrefix(tool, prefix)
}

// find returns the verdict on a tool. A grant of the tool itself beats those of
// profiles, whose limits add up, and those beat the first pattern.
func (k *Kit) find(name string, server run.Server, tool string) (llm.Verdict, bool) {
	var exact, profiles, patterns []int
	for i, g := range k.model.Grants {
		switch {
		case g.Server != name:
		case g.Profile != "":
			if slices.Contains(server.Profiles[g.Profile], tool) {
				profiles = append(profiles, i)
			}
		case g.Tool == tool && !strings.HasSuffix(tool, "*"):
			exact = append(exact, i)
		case matches(g.Tool, tool) && patterns == nil:
			patterns = []int{i}
		}
	}
	deciding := exact
	if deciding == nil {
		deciding = profiles
	}
	if deciding == nil {
		deciding = patterns
	}
	v := llm.Verdict{Server: name, Tool: tool, Writes: !slices.Contains(server.Reads, tool)}
	for _, i := range deciding {
		g := k.model.Grants[i]
		if g.Class != "" && k.model.Class.Above(g.Class) {
			return llm.Verdict{}, false
		}
		if !v.Approval {
			v.Grant, v.Approval = i, g.Approval
		}
		if g.MaxCalls > 0 {
			v.MaxCalls = min(cmp.Or(v.MaxCalls, g.MaxCalls), g.MaxCalls)
		}
	}
	return v, deciding != nil && (!v.Writes || !k.model.ReadOnly)
}

// Judge gives a call its verdict. It also rewrites the arguments as it read them,
// so that no server can read them otherwise.
func (k *Kit) Judge(call *llm.Call) {
	value, _ := eval.Decode([]byte(cmp.Or(strings.TrimSpace(call.Args), "{}")))
	args, isObject := value.(map[string]any)
	if isObject {
		call.Args = string(eval.Encode(args))
	}
	v, granted := k.verdicts[call.Name]
	call.Verdict = v
	switch {
	case !granted:
		call.Deny(fmt.Sprintf("%.64q is not granted to this step", call.Name))
	case !isObject:
		call.Deny("the arguments are not a JSON object")
	default:
		if err := k.allows(v, args); err != nil {
			call.Deny(err.Error())
		}
	}
}

func (k *Kit) allows(v llm.Verdict, args map[string]any) error {
	g := k.model.Grants[v.Grant]
	if err := constrain(g, args); err != nil || !v.BuiltIn {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		_, named := g.Args[name]
		if own := name != "list" && args[name] == k.model.Ticket; tickets.Reaches(name) && !named && !own && eval.Text(args[name]) != "" {
			return errors.New("the grant covers only this run's ticket and its list; leave out " + name)
		}
	}
	_, err := tickets.Plan(v.Tool, eval.Encode(args))
	return err
}
