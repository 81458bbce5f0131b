package modelloop

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"docket/playbooks/internal/grant"
	"docket/playbooks/internal/llm"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// CheckProvider returns the models that a provider offers.
func (m Means) CheckProvider(ctx context.Context, name string) ([]string, error) {
	p, err := grant.Provider(m.Services, name, run.Public)
	if err != nil || p.Type == run.Simulated {
		return nil, err
	}
	models, err := m.Models.Models(ctx, p)
	if err != nil {
		return nil, errors.New(m.Redact(err.Error()))
	}
	return models, nil
}

// CheckServer returns the tools that a server offers, and holds the config against them.
func (m Means) CheckServer(ctx context.Context, name string) ([]string, error) {
	servers := sessions{}
	var tools []llm.Tool
	session, err := servers.get(ctx, m, name)
	if err == nil {
		tools, err = session.Tools(ctx)
	}
	if log := strings.TrimSpace(m.Redact(servers.close())); err != nil {
		lastLine := log[strings.LastIndexByte(log, '\n')+1:]
		return nil, errors.New(strings.TrimSuffix(m.Redact(err.Error())+": "+lastLine, ": "))
	}
	var names []string
	for _, t := range tools {
		names = append(names, t.Name)
	}
	server := m.Services.Servers[name]
	named := slices.Concat(append(slices.Collect(maps.Values(server.Profiles)), server.Reads)...)
	for _, tool := range slices.Sorted(slices.Values(named)) {
		if !slices.Contains(names, tool) {
			return names, fmt.Errorf("docket.yaml names the tool %q, which the server %s does not have%s", tool, name, strict.Suggest(tool, names))
		}
	}
	return names, nil
}
