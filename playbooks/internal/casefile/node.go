package casefile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v4"

	"docket/internal/lazy"
	"docket/playbooks/host/memory"
	"docket/playbooks/internal/cases"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// The YAML library cannot encode these types by itself: their tags are package strict's,
// and it leaves texts unquoted that a playbook's reader takes for mistakes.

// maxFlow is the most characters of a list or a mapping that stands on one line.
const maxFlow = 72

func nodeOf(value any) *yaml.Node {
	switch v := value.(type) {
	case nil:
		return literal("null")
	case run.JSON:
		var decoded any
		d := json.NewDecoder(bytes.NewReader(v))
		d.UseNumber()
		_ = d.Decode(&decoded) // What is no JSON is null.
		return nodeOf(decoded)
	case json.Number:
		return literal(v.String())
	case memory.Time:
		return text(time.Time(v).UTC().Format(time.RFC3339Nano))
	case time.Duration:
		return text(strict.FormatDuration(v))
	case []cases.Mock:
		if len(v) == 1 {
			return nodeOf(v[0])
		}
	case cases.Verdict:
		if v.Fail == "" && v.Is != "" {
			return text(v.Is)
		}
	case cases.Mock:
		if v.Real {
			return text("real")
		}
	}

	var content []*yaml.Node
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.String:
		return text(v.String())
	case reflect.Pointer:
		return nodeOf(v.Elem().Interface())
	case reflect.Slice:
		for _, item := range v.Seq2() {
			content = append(content, nodeOf(item.Interface()))
		}
		return collection(yaml.SequenceNode, content)
	case reflect.Map:
		byName := func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) }
		for _, key := range slices.SortedFunc(v.Seq(), byName) {
			content = append(content, text(key.String()), nodeOf(v.MapIndex(key).Interface()))
		}
		return collection(yaml.MappingNode, content)
	case reflect.Struct:
		return collection(yaml.MappingNode, keysOf(v))
	}
	return literal(fmt.Sprint(value))
}

// keysOf returns the keys and values of a struct's fields that are set.
func keysOf(v reflect.Value) (content []*yaml.Node) {
	for field, value := range v.Fields() {
		key, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		switch {
		case options == "inline":
			content = append(content, keysOf(value)...)
		case key == "", key == "-", value.IsZero(), value.Kind() == reflect.Map && value.Len() == 0:
		default:
			content = append(content, text(key), nodeOf(value.Interface()))
		}
	}
	return content
}

func collection(kind yaml.Kind, content []*yaml.Node) *yaml.Node {
	n := &yaml.Node{Kind: kind, Content: content}
	if width(n) <= maxFlow {
		n.Style = yaml.FlowStyle
	}
	return n
}

// width returns about how long a node is on one line.
func width(n *yaml.Node) int {
	sum := len(n.Value) + 2
	for _, child := range n.Content {
		sum += width(child)
	}
	return sum
}

func literal(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }

var harmless = lazy.Regexp(`^\pL([\pL\pN _.@/'-]*[\pL\pN.])?$`)

func text(value string) *yaml.Node {
	value = strings.ToValidUTF8(value, "\ufffd")
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
	switch {
	case harmless.MatchString(value):
	case strings.Contains(value, `"`) && !strings.ContainsFunc(value, invisible):
		n.Style = yaml.SingleQuotedStyle
	default:
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

func invisible(r rune) bool { return !unicode.IsPrint(r) }

func oneLine(s string) string { return strings.Join(strings.FieldsFunc(s, invisible), " ") }
