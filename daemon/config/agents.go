package config

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"docket/internal/warning"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

type agentSection struct {
	Type      run.CoderType   `yaml:"type,required" enum:"claude-code,codex,command" help:"It is claude-code, codex, or command for any other program."`
	Command   []string        `yaml:"command"`
	Model     string          `yaml:"model"`
	URL       text            `yaml:"url"`
	Env       map[string]text `yaml:"env"`
	Secrets   map[string]text `yaml:"secrets"`
	Clearance run.Class       `yaml:"clearance" enum:"public,internal,confidential,restricted"`
}

// knownAgents has each agent's program, and the variable in which it looks for its key.
var knownAgents = map[run.CoderType]struct{ program, key string }{
	run.ClaudeCode: {"claude", "ANTHROPIC_API_KEY"},
	run.Codex:      {"codex", "OPENAI_API_KEY"},
}

func (l *loader) agents(node *strict.Node, given map[string]agentSection, secrets map[string]string) map[string]run.Coder {
	if given == nil {
		return nil
	}
	agents := map[string]run.Coder{}
	for _, p := range node.Pairs {
		l.checkName(p.Key, p.Key.Text)
		agents[p.Key.Text] = l.agent(p.Value, given[p.Key.Text], secrets)
	}
	return agents
}

func (l *loader) agent(n *strict.Node, f agentSection, secrets map[string]string) run.Coder {
	c := run.Coder{
		Type: f.Type, Command: l.agentCommand(n, f), Model: f.Model, Clearance: cmp.Or(f.Clearance, run.Internal),
		Env: l.variables(n, f.Env),
	}
	var lacking map[string]text
	c.Keys, lacking = l.secretVariables(n, f.Secrets, secrets)
	c.Lacks = slices.Sorted(maps.Keys(lacking))
	for _, secret := range lacking { // only the playbooks that use this agent are refused
		l.Faults.Warn(warning.AgentNotSignedIn, secret.Pos,
			"this agent cannot be used, because this is not the name of an entry under secrets; add that entry")
	}
	switch usual, known := knownAgents[f.Type]; {
	case n.Kind == strict.Null:
		l.Faults.Errorf(n.Pos, "this agent is empty; write it like { type: claude-code, secrets: { ANTHROPIC_API_KEY: anthropic } }")
	case f.Type == run.AnyCommand && f.URL.Set():
		l.Faults.Errorf(f.URL.Pos, "docket cannot tell a command where its model is; pass the address in command or env")
	case l.known(f.URL.Pos):
		c.URL = l.serviceURL(f.URL, len(c.Keys) > 0)
	case known && !f.URL.Set() && len(c.Keys)+len(c.Env) == 0:
		l.Faults.Warn(warning.AgentNotSignedIn, n.Pos,
			"an agent starts with an empty home folder, so it is not signed in; add secrets: { %s: NAME }", usual.key)
	}
	return c
}

// agentCommand makes a program's path absolute, since it starts in a workspace,
// whose files must not decide what runs.
func (l *loader) agentCommand(n *strict.Node, f agentSection) []string {
	command := slices.Clone(f.Command)
	switch written := n.Get("command"); {
	case len(command) == 0 && f.Type == run.AnyCommand:
		l.Faults.Errorf(n.Pos, "this agent needs its program, as in command: [my-agent, --yes]")
	case len(command) == 0:
		command = []string{knownAgents[f.Type].program}
	case written.Scalar() && strings.Contains(written.Text, " "):
		l.Faults.Errorf(written.Pos, "no shell reads this; write the program and its arguments as a list, as in [my-agent, --yes]")
	case strings.Contains(command[0], "/"):
		if path, err := filepath.Abs(l.beside(command[0])); err == nil {
			command[0] = path
		}
	}
	return command
}
