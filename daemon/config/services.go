package config

import (
	"cmp"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"docket/internal/lazy"
	"docket/internal/warning"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

type providerSection struct {
	Type             text             `yaml:"type,required" enum:"anthropic,openai,ollama,simulated" help:"It is anthropic, ollama, or openai for any server that speaks that API."`
	API              text             `yaml:"api" enum:"chat,responses"`
	URL              text             `yaml:"url"`
	APIKey           text             `yaml:"apiKey"`
	Headers          map[string]text  `yaml:"headers"`
	Clearance        run.Class        `yaml:"clearance" enum:"public,internal,confidential,restricted"`
	Prices           map[string]price `yaml:"prices"`
	ContextLength    number           `yaml:"contextLength" min:"256"`
	StructuredOutput *bool            `yaml:"structuredOutput"`
	MatchWords       strict.At[bool]  `yaml:"matchWords"`
}

type price struct {
	Input  float64 `yaml:"input,required" min:"0" max:"100000" help:"It is dollars for a million tokens that the model reads."`
	Output float64 `yaml:"output,required" min:"0" max:"100000" help:"It is dollars for a million tokens that the model writes."`
}

type serverSection struct {
	Command  []string            `yaml:"command"`
	Env      map[string]text     `yaml:"env"`
	Secrets  map[string]text     `yaml:"secrets"`
	URL      text                `yaml:"url"`
	Headers  map[string]text     `yaml:"headers"`
	Tools    map[string]string   `yaml:"tools" enum:"read,write"`
	Profiles map[string][]string `yaml:"profiles"`
}

var (
	serviceName = lazy.Regexp(`^[A-Za-z][\w-]{0,39}$`)
	headerName  = lazy.Regexp(`^[\w-]+$`)
	secretive   = lazy.Regexp(`(?i)auth|token|key|secret|passw|credential|cookie`)
)

func (l *loader) services(root *strict.Node, f *file, secrets map[string]string) (s run.Services) {
	s.Priced = f.MaxCostPerDay.Set()
	for name, p := range f.Providers {
		if s.Providers == nil {
			s.Providers = map[string]run.Provider{}
		}
		node := root.Find("providers", name)
		if l.checkName(node, name); name == run.Simulated {
			l.Faults.Errorf(node.Pos, "the provider simulated is built in, and no real one may pass for it; give this one another name")
		}
		s.Providers[name] = l.provider(node, p)
	}
	for name, server := range f.Servers {
		if s.Servers == nil {
			s.Servers = map[string]run.Server{}
		}
		node := root.Find("servers", name)
		l.checkName(node, name)
		s.Servers[name] = l.server(node, server, secrets)
	}
	return s
}

func (l *loader) checkName(n *strict.Node, name string) {
	if !serviceName.MatchString(name) {
		l.Faults.Errorf(n.Pos, "the name %.40q must start with a letter, and have at most 40 letters, digits, - and _", name)
	}
}

func (l *loader) provider(n *strict.Node, f providerSection) run.Provider {
	p := run.Provider{
		Type: f.Type.Value, API: f.API.Value, MatchWords: f.MatchWords.Value,
		Key: strings.TrimSpace(f.APIKey.Value), Headers: l.headers(f.Headers), Clearance: run.Internal,
		Prices: map[string]run.Price{}, Context: f.ContextLength.Value, Unstructured: f.StructuredOutput != nil && !*f.StructuredOutput,
	}
	switch p.Type {
	case run.Anthropic:
		p.URL = "https://api.anthropic.com"
	case run.OpenAI:
		p.URL = "https://api.openai.com/v1"
	case run.Ollama:
		p.URL = "http://127.0.0.1:11434"
	}
	switch {
	case n.Kind == strict.Null:
		l.Faults.Errorf(n.Pos, "this provider is empty; write it like { type: ollama }")
	case l.known(f.URL.Pos):
		p.URL = l.serviceURL(f.URL, p.Key != "" || len(p.Headers) > 0)
	case !f.URL.Set() && !f.APIKey.Set() && len(f.Headers) == 0 && (p.Type == run.Anthropic || p.Type == run.OpenAI):
		l.Faults.Errorf(n.Pos, "this provider needs a key; add apiKey: ${%s_API_KEY}, or the url of a server that needs none", strings.ToUpper(p.Type))
	}
	if f.API.Set() && p.Type != run.OpenAI {
		l.Faults.Errorf(f.API.Pos, "only the type openai has a choice of APIs; remove api")
	}
	if f.MatchWords.Set() && p.Type != run.Simulated {
		l.Faults.Errorf(f.MatchWords.Pos, "only the type simulated matches words; remove matchWords")
	}
	if f.ContextLength.Set() && p.Type != run.Ollama {
		l.Faults.Errorf(f.ContextLength.Pos, "only Ollama takes the length of its context from docket; remove contextLength")
	}
	if p.Type == run.Simulated || p.Type == run.Ollama && p.Key == "" { // with a key, it is somebody's service
		p.Prices["*"] = run.Price{}
	}
	if u, err := url.Parse(p.URL); p.Type == run.Simulated || p.Type == run.Ollama && err == nil && loopback(u) {
		p.Clearance = run.Restricted // nothing leaves the machine
	}
	p.Clearance = cmp.Or(f.Clearance, p.Clearance)
	for model, given := range f.Prices {
		p.Prices[model] = run.Price(given)
	}
	return p
}

func (l *loader) server(n *strict.Node, f serverSection, secrets map[string]string) run.Server {
	s := run.Server{Command: f.Command, Dir: l.dir, Env: l.variables(n, f.Env), Headers: l.headers(f.Headers), Profiles: f.Profiles}
	keys, lacking := l.secretVariables(n, f.Secrets, secrets)
	maps.Copy(s.Env, keys)
	for _, secret := range lacking {
		l.Faults.Errorf(secret.Pos, "this must be the name of an entry under secrets, as in { GH_TOKEN: github_token }")
	}
	switch command := n.Get("command"); {
	case n.Kind != strict.Map && n.Kind != strict.Null: // the decoder has said so
	case (len(f.Command) > 0) == f.URL.Set():
		l.Faults.Errorf(n.Pos, "a server needs exactly one of command and url, as in { command: [deps-mcp, --stdio] }")
	case f.URL.Set() && len(f.Env)+len(f.Secrets) > 0:
		l.Faults.Errorf(n.Pos, "env and secrets are for a server with a command; give one with a url headers")
	case f.URL.Set():
		if l.known(f.URL.Pos) {
			s.URL = l.serviceURL(f.URL, len(s.Headers) > 0)
		}
	case len(f.Headers) > 0:
		l.Faults.Errorf(n.Find("headers").Pos, "headers are for a server with a url; give one with a command env or secrets")
	case command.Scalar() && strings.Contains(command.Text, " "):
		l.Faults.Errorf(command.Pos, "no shell reads this; write the program and its arguments as a list, as in [deps-mcp, --stdio]")
	}
	for _, tool := range slices.Sorted(maps.Keys(f.Tools)) {
		if f.Tools[tool] == "read" {
			s.Reads = append(s.Reads, tool)
		}
	}
	return s
}

// variables returns the values of a program's variables.
func (l *loader) variables(n *strict.Node, given map[string]text) map[string]string {
	vars := map[string]string{}
	for name, value := range given {
		if vars[name] = value.Value; !identifier.MatchString(name) {
			l.Faults.Errorf(n.Pos, "a variable's name can have only letters, digits and _")
		}
	}
	return vars
}

// secretVariables returns the values of variables that each name a secret, and those
// that name none. No message may repeat such a name, as it could be the secret itself.
func (l *loader) secretVariables(n *strict.Node, given map[string]text, secrets map[string]string) (vars map[string]string, lacking map[string]text) {
	vars, lacking = l.variables(n, given), map[string]text{}
	for name, secret := range given {
		var ok bool
		if vars[name], ok = secrets[secret.Value]; !ok {
			lacking[name] = secret
		}
	}
	return vars, lacking
}

func (l *loader) headers(given map[string]text) map[string]string {
	headers := map[string]string{}
	for name, t := range given {
		if headers[name] = strings.TrimSpace(t.Value); !headerName.MatchString(name) || strings.ContainsAny(headers[name], "\r\n\x00") {
			l.Faults.Errorf(t.Pos, "a header has a name of letters, digits and -, and a value of one line")
		}
	}
	return headers
}

// serviceURL allows plain HTTP, which is usual inside a cluster, and warns where
// it would carry a credential.
func (l *loader) serviceURL(t text, credentials bool) string {
	u, err := url.Parse(strings.TrimSpace(t.Value))
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" || u.User != nil {
		l.Faults.Errorf(t.Pos, "url must be an address that starts with https:// or http://, with no user or password; those go under headers")
		return ""
	}
	if credentials && u.Scheme == "http" && !loopback(u) {
		l.Faults.Warn(warning.UnencryptedURL, t.Pos,
			"http:// sends the key and the headers over the network unencrypted; use https://")
	}
	return u.String()
}

func loopback(u *url.URL) bool {
	ip, _ := netip.ParseAddr(u.Hostname())
	return ip.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost")
}

// credentials returns the providers' keys, and the headers and variables whose
// names suggest one.
func credentials(s run.Services) []string {
	var found []string
	add := func(values map[string]string) {
		for name, value := range values {
			if _, token, ok := strings.Cut(value, " "); ok && strings.EqualFold(name, "Authorization") {
				value = token
			}
			if secretive.MatchString(name) && len(value) >= minSecret {
				found = append(found, value)
			}
		}
	}
	for _, p := range s.Providers {
		add(map[string]string{"key": p.Key})
		add(p.Headers)
	}
	for _, server := range s.Servers {
		add(server.Env)
		add(server.Headers)
	}
	for _, c := range s.Coders {
		add(c.Env)
	}
	slices.Sort(found)
	return found
}
