package config

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"go.uber.org/zap/zapcore"

	"docket/clickup"
	"docket/internal/lazy"
	"docket/internal/warning"
	"docket/playbooks/run"
	"docket/playbooks/schedule"
	"docket/playbooks/strict"
)

const (
	minKey    = 32
	minSecret = 8 // hiding a shorter one would garble ordinary text, and so give it away
)

var (
	idSyntax     = lazy.Regexp(`^[\w-]+$`)
	personSyntax = lazy.Regexp(`^(-?\d+|[^@\s,;<>]+@[^@\s,;<>]+|(playbook|agent):\S+)$`)
)

// known reports whether the file gives a value there that is resolved, and that
// has no fault yet.
func (l *loader) known(at strict.Pos) bool {
	failed := func(f strict.Fault) bool { return f.Pos == at && !f.Warning }
	return at.Line > 0 && !l.unresolved[at] && !slices.ContainsFunc(l.Faults, failed)
}

// set overrides a default with the file's value, if it has one.
func set[T any](l *loader, to *T, from strict.At[T]) {
	if l.known(from.Pos) {
		*to = from.Value
	}
}

// config applies the file to the defaults, and checks what its types cannot.
func (l *loader) config(root *strict.Node, f *file) Config {
	c := Default()
	l.clickUp(&c.ClickUp, root.Get("clickup"), &f.ClickUp)
	c.Teams = l.teams(root.Get("teams"), f.Teams)
	c.Key = l.key(f.Key)
	for _, key := range f.PreviousKeys {
		c.PreviousKeys = append(c.PreviousKeys, l.key(key))
	}
	set(l, &c.Playbooks, f.Playbooks)
	c.Playbooks = l.beside(c.Playbooks)
	c.Groups = l.groups(root.Get("groups"), f.Groups)
	c.Secrets = l.secrets(root.Get("secrets"), f.Secrets)
	c.Services = l.services(root, f, c.Secrets)
	c.Services.Coders = l.agents(root.Get("agents"), f.Agents, c.Secrets)
	c.Services.Pipelines = l.pipelines(root.Get("openagentix"), f, &c)
	if c.Kubernetes = l.kubernetes(root.Get("kubernetes"), f.Kubernetes); c.Kubernetes != nil {
		c.Services.Runners = slices.Sorted(maps.Keys(c.Kubernetes.Runners))
	}
	c.Services.Committer = l.committer(f.Git.Committer)
	set(l, &c.MaxTokensPerDay, f.MaxTokensPerDay)
	set(l, &c.MaxCostUsdPerDay, f.MaxCostPerDay)
	if l.known(f.CommandPrefixes.Pos) {
		c.CommandPrefixes = l.prefixes(f.CommandPrefixes)
	}
	c.IgnoreWords = l.ignoreWords(f.IgnoreWords)
	set(l, &c.CommandMaxAge, f.CommandMaxAge)
	set(l, &c.Drain, f.Drain)
	set(l, &c.Publish.Timeout, f.Publish.Timeout)
	c.Publish.TestsRequired, c.Accepted = f.Publish.Tests.Value == "required", f.AcceptWarnings
	c.Listen = l.listen(f.Listen)
	set(l, &c.MaxRunsPerHour, f.MaxRunsPerHour)
	set(l, &c.Chain.MaxDepth, f.Chain.MaxDepth)
	set(l, &c.Chain.MaxRuns, f.Chain.MaxRuns)
	set(l, &c.Chain.MaxTickets, f.Chain.MaxTickets)
	set(l, &c.MaxSteps, f.MaxSteps)
	if l.known(f.MaxFileBytes.Pos) {
		c.MaxFileBytes = int64(f.MaxFileBytes.Value)
	}
	c.LogLevel, _ = zapcore.ParseLevel(f.LogLevel.Value) // the decoder has checked it; none is info
	if zone, err := schedule.Zone(f.Timezone.Value); err != nil {
		l.Faults.Errorf(f.Timezone.Pos, "%v", err)
	} else {
		c.Timezone = zone
	}
	return c
}

func (l *loader) clickUp(c *ClickUp, node *strict.Node, f *clickUpSection) {
	c.Token = strings.TrimSpace(f.Token.Value)
	unprintable := func(r rune) bool { return r < ' ' || r > '~' }
	if l.known(f.Token.Pos) && (c.Token == "" || strings.ContainsFunc(c.Token, unprintable)) {
		l.Faults.Errorf(f.Token.Pos, "the token is blank, or holds a line break or a character that no token has; copy it again from ClickUp")
	}
	if l.known(f.URL.Pos) {
		c.URL = strings.TrimSuffix(l.baseURL(f.URL, c.URL), "/api/v2")
	}
	c.Workspace = l.id(f.Workspace, "workspace")
	if l.known(f.Home.Pos) && f.Home.Value != "" {
		var err error
		if c.Home, err = clickup.TaskID(f.Home.Value); err != nil {
			l.Faults.Errorf(f.Home.Pos, "home must be a ticket's id, such as 86abc1234, or its address; docket init creates that ticket")
		}
	}
	c.Lists, c.Folders, c.Spaces = l.ids(f.Lists, "list"), l.ids(f.Folders, "folder"), l.ids(f.Spaces, "space")
	if node != nil && len(f.Lists)+len(f.Folders)+len(f.Spaces) == 0 && !misspelt(node) && l.Optional == nil {
		l.Faults.Errorf(node.Find("lists").Pos, `docket has nothing to watch; give the ids of lists, folders or spaces, as in lists: ["901"]`)
	}

	set(l, &c.Poll, f.Poll)
	set(l, &c.Settle, f.Settle)
	set(l, &c.Overlap, f.Overlap)
	set(l, &c.Lease, f.Lease)
	set(l, &c.CommentLimit, f.CommentLimit)
	if l.known(f.State.Pos) {
		c.State = State(f.State.Value)
		if c.State != StateText && c.State != StateLink {
			l.Faults.Errorf(f.State.Pos, "state must be text or link; docket doctor --probe says whether link works here")
		}
	}
	under := func(short string, a time.Duration, long string, b time.Duration, otherwise string) {
		if a < b {
			return
		}
		at := node.Find(long).Pos
		if given := node.Get(short); given != nil {
			at = given.Pos
		}
		l.Faults.Errorf(at, "%s (%s) must be under %s (%s), or %s; lower %[1]s or raise %[3]s",
			short, strict.FormatDuration(a), long, strict.FormatDuration(b), otherwise)
	}
	under("poll", c.Poll, "overlap", c.Overlap, "a change can slip between two looks")
	under("settle", c.Settle, "overlap", c.Overlap, "a change that ClickUp shows late is missed")
	under("settle", c.Settle, "lease", c.Lease, "the lease lapses before it is won")
}

// misspelt reports whether the clickup section has a fault that may explain why
// a key seems to be missing.
func misspelt(n *strict.Node) bool {
	return n.Kind != strict.Map || slices.ContainsFunc(n.Pairs, func(p strict.Pair) bool {
		return !slices.Contains(strict.Keys[clickUpSection](), p.Key.Text)
	})
}

func (l *loader) baseURL(t text, example string) string {
	base, err := baseURL(t.Value, example)
	if err != nil {
		l.Faults.Errorf(t.Pos, "%v", err)
	}
	return base
}

// APIURL checks an address of ClickUp's API, and returns it as [ClickUp.URL] holds it.
func APIURL(address string) (string, error) {
	base, err := baseURL(address, Default().ClickUp.URL)
	return strings.TrimSuffix(base, "/api/v2"), err
}

// baseURL checks an address that a token is to be sent to.
func baseURL(address, example string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return "", fmt.Errorf("url must be an address such as %s, with no user, password or query", example)
	}
	if u.Scheme == "http" && !loopback(u) {
		return "", errors.New("http:// would send the token over the network unencrypted; use https://")
	}
	return strings.TrimRight(u.String(), "/"), nil
}

func (l *loader) id(t text, of string) string {
	id := strings.TrimSpace(t.Value)
	switch {
	case !l.known(t.Pos) || idSyntax.MatchString(id):
	case strings.Contains(id, "/"):
		l.Faults.Errorf(t.Pos, "this is an address; give only the id of the %s, which is a part of it", of)
	case strings.Contains(id, ","):
		l.Faults.Errorf(t.Pos, `this is not the id of one %s; where a key takes several, write ["901", "902"]`, of)
	default:
		l.Faults.Errorf(t.Pos, "this is not the id of a %s; take the id from its address in ClickUp", of)
	}
	return id
}

func (l *loader) ids(list []text, of string) []string {
	var ids []string
	for _, t := range list {
		if id := l.id(t, of); id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

func (l *loader) key(t text) string {
	key := strings.TrimSpace(t.Value)
	if n := utf8.RuneCountInString(key); l.known(t.Pos) && n < minKey {
		l.Faults.Errorf(t.Pos, "a key needs %d characters or more, and this has %d; make one with: openssl rand -hex 32", minKey, n)
	}
	return key
}

func (l *loader) groups(node *strict.Node, given map[string][]text) map[string][]string {
	if given == nil {
		return nil
	}
	groups := make(map[string][]string)
	for _, p := range node.Pairs {
		name := p.Key.Text
		if _, builtIn := run.Everyone(name); builtIn {
			l.Faults.Errorf(p.Key.Pos, "%q is a group that docket has built in; give yours another name", name)
		} else if personSyntax.MatchString(name) {
			l.Faults.Errorf(p.Key.Pos, "a playbook would read %q as one person; name the group with a word", name)
		}
		if len(given[name]) == 0 {
			l.Faults.Warn(warning.NamesNobody, p.Key.Pos,
				"the group %q is empty, so it allows nobody; add mail addresses or user ids", name)
		}
		groups[name] = nil
		for _, t := range given[name] {
			if who := strings.TrimSpace(t.Value); personSyntax.MatchString(who) {
				groups[name] = append(groups[name], who)
				if strings.Contains(who, "*") && !run.IsPattern(who) {
					l.Faults.Warn(warning.NamesNobody, t.Pos,
						"%q names nobody, since only a mail address can have a *; name each in full", who)
				}
			} else if l.known(t.Pos) {
				l.Faults.Errorf(t.Pos, "a member of %s must be one mail address, user id or playbook:NAME, not a name or a group; list several as [a, b]", name)
			}
		}
	}
	return groups
}

func (l *loader) secrets(node *strict.Node, given map[string]text) map[string]string {
	if given == nil {
		return nil
	}
	secrets := make(map[string]string)
	for _, p := range node.Pairs {
		t := given[p.Key.Text]
		switch {
		case !identifier.MatchString(p.Key.Text):
			l.Faults.Errorf(p.Key.Pos, "a secret's name becomes a variable, so it can have only letters, digits and _; write it like deploy_token: ${DEPLOY_TOKEN}")
			continue
		case !t.Set():
			l.Faults.Errorf(p.Key.Pos, "this secret has no value; give it one, such as ${DEPLOY_TOKEN}")
		case l.known(t.Pos) && len(strings.TrimSpace(t.Value)) < minSecret:
			l.Faults.Errorf(t.Pos, "the secret %s has under %d characters, too few to hide safely in output; use a longer one, or a step's env if it is no secret", p.Key.Text, minSecret)
		}
		secrets[p.Key.Text] = t.Value
	}
	return secrets
}

func (l *loader) prefixes(given strict.At[[]text]) []string {
	if len(given.Value) == 0 {
		l.Faults.Errorf(given.Pos, `with no prefix nothing is a command; list one such as "!", or "" for bare words`)
	}
	var prefixes []string
	for _, t := range given.Value {
		if strings.ContainsFunc(t.Value, unicode.IsSpace) {
			l.Faults.Errorf(t.Pos, "a prefix is part of a comment's first word; take the blank out")
		}
		if l.known(t.Pos) {
			prefixes = append(prefixes, t.Value)
		}
	}
	return prefixes
}
