package config

import (
	"reflect"
	"slices"
)

// A key is one key of the file, and the field of a [Config] that it sets.
type key struct {
	name  string
	field func(*Config) any // returns a pointer
}

// liveKeys are those that a docket takes up while it serves.
var liveKeys = []key{
	{"groups", func(c *Config) any { return &c.Groups }},
	{"secrets", func(c *Config) any { return &c.Secrets }},
	{"providers", func(c *Config) any { return &c.Services.Providers }},
	{"servers", func(c *Config) any { return &c.Services.Servers }},
	{"agents", func(c *Config) any { return &c.Services.Coders }},
	{"git", func(c *Config) any { return &c.Services.Committer }},
	{"openagentix.roles", func(c *Config) any { return &c.Services.Pipelines.Roles }},
	{"openagentix.waive", func(c *Config) any { return &c.Services.Pipelines.Waived }},
	{"ignoreWords", func(c *Config) any { return &c.IgnoreWords }},
	{"maxRunsPerHour", func(c *Config) any { return &c.MaxRunsPerHour }},
	{"chain", func(c *Config) any { return &c.Chain }},
	{"maxConcurrentSteps", func(c *Config) any { return &c.MaxSteps }},
	{"maxTokensPerDay", func(c *Config) any { return &c.MaxTokensPerDay }},
	{"maxCostUsdPerDay", func(c *Config) any { return &c.MaxCostUsdPerDay }},
	{"maxCostUsdPerDay", func(c *Config) any { return &c.Services.Priced }},
	{"maxFileBytes", func(c *Config) any { return &c.MaxFileBytes }},
	{"publish", func(c *Config) any { return &c.Publish }},
	{"acceptWarnings", func(c *Config) any { return &c.Accepted }},
	{"drain", func(c *Config) any { return &c.Drain }},
}

// startKeys are those that a docket reads only when it starts.
var startKeys = []key{
	{"clickup.token", func(c *Config) any { return &c.ClickUp.Token }},
	{"clickup.workspace", func(c *Config) any { return &c.ClickUp.Workspace }},
	{"clickup.lists", func(c *Config) any { return &c.ClickUp.Lists }},
	{"clickup.folders", func(c *Config) any { return &c.ClickUp.Folders }},
	{"clickup.spaces", func(c *Config) any { return &c.ClickUp.Spaces }},
	{"clickup.home", func(c *Config) any { return &c.ClickUp.Home }},
	{"clickup.url", func(c *Config) any { return &c.ClickUp.URL }},
	{"clickup.poll", func(c *Config) any { return &c.ClickUp.Poll }},
	{"clickup.settle", func(c *Config) any { return &c.ClickUp.Settle }},
	{"clickup.overlap", func(c *Config) any { return &c.ClickUp.Overlap }},
	{"clickup.lease", func(c *Config) any { return &c.ClickUp.Lease }},
	{"clickup.commentLimit", func(c *Config) any { return &c.ClickUp.CommentLimit }},
	{"clickup.state", func(c *Config) any { return &c.ClickUp.State }},
	{"key", func(c *Config) any { return &c.Key }},
	{"previousKeys", func(c *Config) any { return &c.PreviousKeys }},
	{"playbooks", func(c *Config) any { return &c.Playbooks }},
	{"teams", func(c *Config) any { return &c.Teams }},
	{"kubernetes", func(c *Config) any { return &c.Kubernetes }},
	{"openagentix.list", func(c *Config) any { return new(c.pipelineList()) }},
	{"commandPrefixes", func(c *Config) any { return &c.CommandPrefixes }},
	{"commandMaxAge", func(c *Config) any { return &c.CommandMaxAge }},
	{"timezone", func(c *Config) any { return new(c.Timezone.String()) }},
	{"listen", func(c *Config) any { return &c.Listen }},
	{"logLevel", func(c *Config) any { return &c.LogLevel }},
}

// pipelineList returns openagentix.list, unless it merely follows clickup.lists.
func (c *Config) pipelineList() string {
	if list := c.Services.Pipelines.List; !slices.Equal(c.ClickUp.Lists, []string{list}) {
		return list
	}
	return ""
}

// Reloaded returns the config that a docket which serves with c has after it has read
// next. It names the keys that this changes, and those that differ until a restart.
// The files that c hides stay hidden.
func (c *Config) Reloaded(next *Config) (_ *Config, changed, waiting []string) {
	merged := *c
	merged.sources = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.sources, next.sources))))
	for _, k := range liveKeys {
		reflect.ValueOf(k.field(&merged)).Elem().Set(reflect.ValueOf(k.field(next)).Elem())
	}
	return &merged, differing(liveKeys, c, next), differing(startKeys, c, next)
}

func differing(keys []key, a, b *Config) (names []string) {
	for _, k := range keys {
		if !reflect.DeepEqual(k.field(a), k.field(b)) {
			names = append(names, k.name)
		}
	}
	return slices.Compact(names)
}
