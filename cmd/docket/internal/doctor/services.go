package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"docket/internal/lazy"
	"docket/playbooks"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// listing is how long a provider may take to list its models.
const listing = 20 * time.Second

// eachService calls check for each name, with the means to reach that service.
func (e *exam) eachService(names []string, check func(local *playbooks.Local, name string)) {
	if len(names) == 0 {
		return
	}
	local, err := playbooks.NewLocal(playbooks.LocalOptions{Hide: e.cfg.Hidden(), Services: e.cfg.Services, Redact: e.redact.String})
	if e.failed(err) {
		return
	}
	defer local.Close()
	for _, name := range names {
		check(local, name)
	}
}

// needs returns what the playbooks ask of one service, each name once.
func (e *exam) needs(provider, server string) (needs []playbooks.Need) {
	for _, f := range e.files {
		for _, n := range f.Playbook.Needs() {
			if n.Provider == provider && n.Server == server && !slices.ContainsFunc(needs, func(o playbooks.Need) bool { return o.Name == n.Name }) {
				needs = append(needs, n)
			}
		}
	}
	return needs
}

func (e *exam) providers(ctx context.Context) {
	for _, n := range e.needs(run.Simulated, "") {
		e.note("%s: the provider is simulated, so no model answers this step", n.Pos)
	}
	e.eachService(slices.Sorted(maps.Keys(e.cfg.Services.Providers)), func(local *playbooks.Local, name string) {
		ctx, cancel := context.WithTimeoutCause(ctx, listing, errors.New("it did not answer within "+strict.FormatDuration(listing)))
		defer cancel()
		models, err := local.CheckProvider(ctx, name)
		switch p := e.cfg.Services.Providers[name]; {
		case p.Type == run.Simulated:
			e.note("%s is simulated, so no model answers its steps", name)
		case err != nil:
			e.unusable(name, err, "check its url in "+e.Config+", and that it is running")
		case len(models) == 0 && p.Type != run.Ollama:
			e.warn(name+" answers, but lists no models", "check its url in "+e.Config+"; a deployment on Azure keeps no list")
		default:
			e.ok("%s offers %s", name, someOf(models))
			e.models(name, p, models)
		}
		e.apis(name)
	})
}

// models holds the playbooks against what a provider offers.
func (e *exam) models(provider string, p run.Provider, offered []string) {
	for _, n := range e.needs(provider, "") {
		_, priced := p.Prices[n.Name]
		_, priceForAll := p.Prices["*"]
		missing := fmt.Sprintf("%s: %s does not list the model %s", n.Pos, provider, n.Name)
		switch {
		case p.Type == run.Ollama && !slices.Contains(offered, n.Name) && !slices.Contains(offered, n.Name+":latest"):
			e.fail(missing, "ollama pull "+n.Name)
		case !slices.ContainsFunc(offered, func(name string) bool { return isModel(name, n.Name) }):
			e.warn(missing, "check its name, unless it is an alias or a deployment")
		case !priced && !priceForAll:
			e.warn(fmt.Sprintf("%s has no price, so cards show no cost for it, and only maxTokensPerDay limits it", n.Name),
				fmt.Sprintf("add it under providers.%s.prices in %s", provider, e.Config))
		}
	}
}

// isModel reports whether a listed name is the wanted one. An alias has no date, and
// Gemini lists its models under a folder.
func isModel(listed, wanted string) bool {
	return strings.HasPrefix(strings.TrimPrefix(listed, "models/"), strings.TrimPrefix(wanted, "models/"))
}

// OpenAI's list of models does not say which API each one takes, so their names must tell.
var (
	onlyResponses      = lazy.Regexp(`^(gpt-\d|o\d)\S*-(pro|codex|deep-research)\b|^codex-|^computer-use`)
	toolsNeedResponses = lazy.Regexp(`^gpt-(5\.([6-9]|\d\d)|[6-9])\b`)
)

// apis names the models that do not work with Chat Completions.
func (e *exam) apis(provider string) {
	p := e.cfg.Services.Providers[provider]
	if p.Type != run.OpenAI || p.API == run.ResponsesAPI {
		return
	}
	fix := fmt.Sprintf("set providers.%s.api to responses in %s", provider, e.Config)
	for _, n := range e.needs(provider, "") {
		always, forTools := onlyResponses.MatchString(n.Name), toolsNeedResponses.MatchString(n.Name)
		needs := fmt.Sprintf("%s: %s needs OpenAI's Responses API", n.Pos, n.Name)
		if !always {
			needs += " to call tools"
		}
		switch {
		case !always && !forTools:
		case p.API == "":
			e.note("%s, so docket moves to that when a request is turned down; to start there, %s", needs, fix)
		case always:
			e.fail(needs+", and "+provider+" is held to Chat Completions", fix)
		default:
			e.warn(needs+", and "+provider+" is held to Chat Completions", fix)
		}
	}
}

func (e *exam) servers(ctx context.Context) {
	e.eachService(slices.Sorted(maps.Keys(e.cfg.Services.Servers)), func(local *playbooks.Local, name string) {
		tools, err := local.CheckServer(ctx, name)
		if err != nil {
			e.unusable(name, err, "correct servers."+name+" in "+e.Config)
			return
		}
		e.ok("%s offers %s; %d of %d count as writing", name, someOf(tools), len(tools)-len(e.cfg.Services.Servers[name].Reads), len(tools))
		for _, n := range e.needs("", name) {
			prefix, wild := strings.CutSuffix(n.Name, "*")
			if !slices.ContainsFunc(tools, func(tool string) bool { return tool == n.Name || wild && strings.HasPrefix(tool, prefix) }) {
				e.unusable(n.Pos.String(), fmt.Errorf("%s has no tool %q%s", name, n.Name, strict.Suggest(n.Name, tools)), "name a tool that it has")
			}
		}
	})
}

// unusable reports a service's error, which may end in a fix of its own.
func (e *exam) unusable(what string, err error, fix string) {
	cause, own := split(err.Error(), "; ")
	if own != "" {
		fix = own
	}
	e.fail(what+": "+cause, fix)
}

func someOf(names []string) string {
	if len(names) == 0 {
		return "nothing"
	}
	return some(names)
}
