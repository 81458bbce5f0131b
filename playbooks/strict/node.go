package strict

import (
	"encoding/json"
	"strconv"
	"strings"

	"docket/internal/text"
)

// Kind is the JSON type of a node.
type Kind int

// The kinds of node. A number is whatever JSON would read as one, so 007 and
// 1.2.0 are strings.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Map
)

// Node is one YAML value, with aliases and merge keys resolved. A struct field
// of type *Node takes whatever the file has there.
type Node struct {
	Pos   Pos
	Kind  Kind
	Text  string  // a scalar, as spelled
	Items []*Node // of a list
	Pairs []Pair  // of a map, in the file's order

	body []cell // where each stride of Text starts, if the file has it character for character
}

// Pair is one entry of a map.
type Pair struct{ Key, Value *Node }

// Scalar reports whether the node is a string, a number or a boolean.
func (n *Node) Scalar() bool { return n.Kind == String || n.Kind == Number || n.Kind == Bool }

// Get returns the value under a key, or nil. It is safe to call on nil.
func (n *Node) Get(key string) *Node {
	if n != nil {
		for _, p := range n.Pairs {
			if p.Key.Text == key {
				return p.Value
			}
		}
	}
	return nil
}

// Find follows a path of keys and list indexes as far as it exists.
func (n *Node) Find(path ...string) *Node {
	for _, part := range path {
		next := n.Get(part)
		if i, err := strconv.Atoi(part); err == nil && i >= 0 && i < len(n.Items) {
			next = n.Items[i]
		}
		if next == nil {
			break
		}
		n = next
	}
	return n
}

// Value returns the node as encoding/json would decode it, with [json.Number]
// for numbers.
func (n *Node) Value() any {
	switch n.Kind {
	case Bool:
		return strings.EqualFold(n.Text, "true")
	case Number:
		return json.Number(n.Text)
	case String:
		return n.Text
	case List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.Value()
		}
		return items
	case Map:
		pairs := make(map[string]any, len(n.Pairs))
		for _, p := range n.Pairs {
			pairs[p.Key.Text] = p.Value.Value()
		}
		return pairs
	default:
		return nil
	}
}

// String describes the node for a message.
func (n *Node) String() string {
	const most = 40
	switch n.Kind {
	case Null:
		return "nothing"
	case List:
		return "a list"
	case Map:
		return "a mapping"
	default:
		return strconv.Quote(text.Head(n.Text, most+1))
	}
}
