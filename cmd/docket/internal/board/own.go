package board

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"docket/daemon/config"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// borrow puts into the board's config what it takes from the user's. It copies key by key,
// so nothing that says how to reach the real ClickUp or Teams can come along.
func (k *keeper) borrow(c object) {
	own := k.own
	// The user's playbooks are held to the user's names, as their daemon would hold them.
	take := func(key string, entries object) {
		if k.set.own && len(entries) > 0 {
			c[key] = entries
		} else {
			maps.Copy(c[key].(object), entries)
		}
	}
	groups, providers, agents := object{}, object{}, object{}
	for name, members := range own.Groups {
		groups[name] = members
	}
	for name, p := range own.Services.Providers {
		providers[name] = providerSection(p)
	}
	for name, a := range own.Services.Coders {
		agents[name] = k.agentSection(name, a, c["secrets"].(object))
	}
	take("groups", groups)
	take("providers", providers)
	take("agents", agents)

	for role, members := range own.Services.Pipelines.Roles {
		c["openagentix"].(object)["roles"].(object)[role] = members
	}
	c["openagentix"].(object)["waive"] = own.Services.Pipelines.Waived
	c["clickup"].(object)["commentLimit"] = own.ClickUp.CommentLimit
	if c["maxTokensPerDay"] = own.MaxTokensPerDay; own.Services.Priced {
		c["maxCostUsdPerDay"] = own.MaxCostUsdPerDay
	}
}

func providerSection(p run.Provider) object {
	prices := object{}
	for model, price := range p.Prices {
		prices[model] = object{"input": price.Input, "output": price.Output}
	}
	return given(object{
		"type": p.Type, "api": p.API, "url": p.URL, "apiKey": p.Key, "headers": p.Headers, "prices": prices,
		"clearance": p.Clearance, "contextLength": p.Context, "structuredOutput": !p.Unstructured,
	})
}

// agentSection adds the agent's secrets under names of their own, so that a script which
// names the same secret still gets a made-up one.
func (k *keeper) agentSection(name string, a run.Coder, secrets object) object {
	named, env := object{}, object{}
	for _, variable := range slices.Sorted(maps.Keys(a.Keys)) {
		secret := fmt.Sprintf("agent_%x_%s", name, variable)
		if named[variable] = secret; !slices.Contains(a.Lacks, variable) {
			secrets[secret] = k.disarmed(a.Keys[variable])
		}
	}
	for variable, value := range a.Env {
		env[variable] = k.disarmed(value)
	}
	return given(object{
		"type": a.Type, "command": a.Command, "model": a.Model, "url": a.URL, "clearance": a.Clearance,
		"env": env, "secrets": named,
	})
}

// disarmed keeps the user's ClickUp token and signing key from an agent.
func (k *keeper) disarmed(value string) string {
	if bare := strings.TrimSpace(value); bare != "" && (bare == k.own.ClickUp.Token || bare == k.own.Key) {
		return "made-up-for-the-board"
	}
	return value
}

// given drops the keys that a file must leave out rather than leave empty.
func given(section object) object {
	maps.DeleteFunc(section, func(_ string, value any) bool { return value == "" || value == 0 })
	return section
}

// hidingServer returns an MCP server that nothing uses, and that refers to each of the files
// that the user's config comes from. A daemon lets no step read a file that it refers to.
func hidingServer(own *config.Config) object {
	env := object{}
	for i, path := range own.Hidden() {
		data, _ := os.ReadFile(path) // One that is missing needs no hiding.
		if text, faults := strict.Text(path, data); !faults.Failed() && strings.TrimSpace(text) != "" {
			env[fmt.Sprint("FILE_", i)] = reference("file:" + path)
		}
	}
	return object{"command": []string{"false"}, "env": env}
}

// folderOf returns the folder of a config's playbooks, or "" if it is the default one
// and does not exist.
func folderOf(own *config.Config) string {
	usual := filepath.Join(filepath.Dir(own.Path), config.Default().Playbooks)
	if _, err := os.Stat(usual); err != nil && own.Playbooks == usual {
		return ""
	}
	return own.Playbooks
}

// providerHosts returns what the fence must let the daemon reach.
func providerHosts(own *config.Config) (hosts []string) {
	for _, p := range own.Services.Providers {
		if u, err := url.Parse(p.URL); err == nil && u.Hostname() != "" {
			hosts = append(hosts, u.Hostname())
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(hosts)))
}

// members returns everybody whom the groups and roles of a config name.
func members(own *config.Config) (names []string) {
	for _, lists := range []map[string][]string{own.Groups, own.Services.Pipelines.Roles} {
		for _, name := range slices.Sorted(maps.Keys(lists)) {
			names = append(names, lists[name]...)
		}
	}
	return names
}
