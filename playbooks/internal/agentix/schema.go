package agentix

import (
	"slices"

	"docket/internal/warning"
	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// library compiles a pipeline's schemas, whose patterns are ECMAScript's.
type library struct {
	exact   *eval.Library // with the patterns rewritten for Go
	written *eval.Library // with those that models know; its faults do not count
}

func newLibrary(root *strict.Node, named map[string]*strict.Node, faults *strict.Faults) library {
	rewritten := map[string]*strict.Node{}
	for name, n := range named {
		if rewritten[name] = forGo(n); !mentions(root, "#/schemas/"+name) {
			faults.Warn(warning.UnusedPart, n.Pos, "nothing refers to the schema %s; use it or remove it", name)
		}
	}
	return library{eval.NewLibrary(rewritten, faults), eval.NewLibrary(named, new(strict.Faults))}
}

func (l library) compile(n *strict.Node) *eval.Schema { return l.exact.Compile(forGo(n)) }

// document returns a schema for a model, as it was written if Go can read that.
func (l library) document(n *strict.Node) run.JSON {
	if document := l.written.Compile(n).Document(); document != nil {
		return document
	}
	return l.compile(n).Document()
}

func mentions(n *strict.Node, text string) bool {
	return n.Text == text || slices.ContainsFunc(n.Items, func(item *strict.Node) bool { return mentions(item, text) }) ||
		slices.ContainsFunc(n.Pairs, func(p strict.Pair) bool { return mentions(p.Value, text) })
}

// forGo returns a schema, or a list of them, with all of its patterns rewritten.
func forGo(n *strict.Node) *strict.Node {
	if n == nil {
		return nil
	}
	return mapped(withGoPatterns(n, "pattern"), func(key string, child *strict.Node) *strict.Node {
		switch key {
		case "", "items", "additionalProperties", "anyOf":
			return forGo(child)
		case "properties":
			return mapped(child, func(_ string, property *strict.Node) *strict.Node { return forGo(property) })
		}
		return child
	})
}

// withGoPatterns returns a mapping with the patterns under the given keys rewritten.
func withGoPatterns(n *strict.Node, keys ...string) *strict.Node {
	var rewrite func(string, *strict.Node) *strict.Node
	rewrite = func(_ string, n *strict.Node) *strict.Node {
		n = mapped(n, rewrite)
		n.Text = goPattern(n.Text)
		return n
	}
	return mapped(n, func(key string, child *strict.Node) *strict.Node {
		if slices.Contains(keys, key) {
			return rewrite(key, child)
		}
		return child
	})
}

// mapped returns a copy of n with f applied to its children, since an alias can
// put one node in several places. An item of a list has no key.
func mapped(n *strict.Node, f func(key string, child *strict.Node) *strict.Node) *strict.Node {
	c := *n
	c.Items, c.Pairs = slices.Clone(n.Items), slices.Clone(n.Pairs)
	for i, item := range c.Items {
		c.Items[i] = f("", item)
	}
	for i, p := range c.Pairs {
		c.Pairs[i].Value = f(p.Key.Text, p.Value)
	}
	return &c
}
