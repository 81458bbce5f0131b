package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode"

	"docket/internal/warning"
	"docket/playbooks/host"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// The variables that stand in for a config, for commands outside the daemon.
const (
	tokenVariable = "CLICKUP_TOKEN"
	urlVariable   = "CLICKUP_URL"
)

// LoadClickUp is [Load] for a command that acts on tickets as any account could. Of the file
// it needs only clickup.token, and Key is empty unless this machine has that too. A file that
// is not required may be missing: $CLICKUP_TOKEN and $CLICKUP_URL then say all.
func LoadClickUp(path string, required bool) (*Config, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && !required {
		return fromEnvironment(path)
	}
	c, err := loadPart(path, "clickup", "token", "workspace", "url")
	switch {
	case err != nil:
		return nil, err
	case c.ClickUp.Token == "":
		return nil, fmt.Errorf("%s has no token; write clickup: { token: \"${%s}\" } there", path, tokenVariable)
	}
	return c, nil
}

func fromEnvironment(path string) (_ *Config, err error) {
	l := newLoader(path, false)
	if l.readDotenv(); l.Faults.Failed() {
		return nil, l.Faults
	}
	variable := func(name string) string { return strings.TrimSpace(cmp.Or(os.Getenv(name), l.dotenv[name])) }
	c := Default()
	if c.ClickUp.Token = variable(tokenVariable); c.ClickUp.Token == "" {
		return nil, fmt.Errorf("there is no %s, and %s is not set; set it to an API token, "+
			"which ClickUp shows under Settings, Apps", path, tokenVariable)
	}
	if c.ClickUp.URL, err = APIURL(cmp.Or(variable(urlVariable), c.ClickUp.URL)); err != nil {
		return nil, fmt.Errorf("%s: %w", urlVariable, err)
	}
	return &c, nil
}

// loadPart reads a file that need have only one section. Its other keys count as far as this
// machine can resolve them. The references in that section must be resolved, or those under the
// given keys: a default in place of an address would be sent the token.
func loadPart(path, section string, keys ...string) (*Config, error) {
	return loadNeeded(path, func(root *strict.Node) (needed []*strict.Node) {
		if len(keys) == 0 {
			return []*strict.Node{root.Get(section)}
		}
		for _, key := range keys {
			needed = append(needed, root.Get(section).Get(key))
		}
		return needed
	})
}

// LoadServices is [Load] for a command that reaches neither ClickUp nor Teams. It needs only
// the groups, the providers, the agents and the secrets that those name.
func LoadServices(path string) (*Config, error) {
	return loadNeeded(path, func(root *strict.Node) []*strict.Node {
		needed := []*strict.Node{root.Get("groups"), root.Get("providers"), root.Get("agents")}
		for _, agent := range pairs(root.Get("agents")) {
			for _, secret := range pairs(agent.Value.Get("secrets")) {
				needed = append(needed, root.Get("secrets").Get(secret.Value.Text))
			}
		}
		return needed
	})
}

func pairs(n *strict.Node) []strict.Pair { return cmp.Or(n, &strict.Node{}).Pairs }

// loadNeeded reads a file in which only the references below some nodes must be resolved.
func loadNeeded(path string, pick func(root *strict.Node) []*strict.Node) (*Config, error) {
	l := newLoader(path, true)
	l.Optional = []string{"clickup", "token", "workspace", "key"}
	c, faults := l.read(path)
	needed := pick(l.root)
	for i, f := range faults {
		here := func(n *strict.Node) bool { return holds(n, f.Pos) }
		faults[i].Warning = f.Warning && (!l.unresolved[f.Pos] || !slices.ContainsFunc(needed, here))
	}
	return usable(c, faults)
}

// holds reports whether a value at a position is a node, which may be nil, or is below it.
func holds(n *strict.Node, at strict.Pos) bool {
	below := func(n *strict.Node) bool { return holds(n, at) }
	return n != nil && (n.Pos == at || slices.ContainsFunc(n.Items, below) ||
		slices.ContainsFunc(n.Pairs, func(p strict.Pair) bool { return below(p.Value) }))
}

// Ignores reports whether a command is another bot's.
func (c *Config) Ignores(command run.Command) bool {
	return slices.Contains(c.IgnoreWords, command.Word) || slices.Contains(c.IgnoreWords, command.Prefix+command.Word)
}

func (l *loader) ignoreWords(given []text) (words []string) {
	for _, t := range given {
		typed := strings.ToLower(strings.TrimSpace(t.Value))
		word := strings.TrimLeftFunc(typed, func(r rune) bool { return !unicode.IsLetter(r) })
		_, builtIn := host.LookUp(typed)
		switch {
		case !l.known(t.Pos):
			continue
		case !chatName.MatchString(word):
			l.Faults.Errorf(t.Pos, `this is not one control word; list several as [giphy, "/remind"]`)
		case builtIn:
			l.Faults.Warn(warning.OwnWordIgnored, t.Pos, `nobody can now give docket its own word %s; to leave only one prefix `+
				`to the other bot, write it with that, as in "/%[1]s"`, word)
		}
		words = append(words, typed)
	}
	return words
}
