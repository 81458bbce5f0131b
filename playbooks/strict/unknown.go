package strict

import (
	"fmt"
	"reflect"
	"slices"
)

// place is a mapping that is decoded into a struct, and what is around it.
type place struct {
	node   *Node
	fields []field
	under  string   // the key that it is the value of
	beside []string // the keys that could stand beside that one
}

// advise ends the message about an unknown key. It also returns the key of this
// mapping that was probably meant, if there is one.
func (p place) advise(key string) (hint, meant string) {
	keys := keysOf(p.fields)
	for _, ours := range synonyms[key] {
		if slices.Contains(keys, ours) && p.node.Get(ours) == nil {
			return fmt.Sprintf("; did you mean %q?", ours), ours
		}
	}
	if near, ok := Nearest(key, keys); ok {
		return Suggest(key, keys), near
	}
	for _, f := range p.fields {
		if f.key != "" && takes(f.Type, key) && p.node.Get(f.key) != nil {
			return "; it belongs under " + f.key, ""
		}
	}
	if key != p.under && slices.Contains(p.beside, key) {
		return fmt.Sprintf("; it belongs beside %s, not under it", p.under), ""
	}
	return Suggest(key, keys), ""
}

// takes reports whether t is, or points to, a struct with that key.
func takes(t reflect.Type, key string) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.Kind() == reflect.Struct && slices.Contains(keysOf(fieldsOf(t)), key)
}

// synonyms holds our keys for what other formats call something else, the likeliest first.
var synonyms = map[string][]string{
	"approvers":         {"by"},
	"arguments":         {"args"},
	"attempts":          {"max"},
	"command":           {"run"},
	"concurrency":       {"lock"},
	"condition":         {"when"},
	"continue-on-error": {"continueOnError"},
	"cron":              {"schedule"},
	"environment":       {"env"},
	"error":             {"fail"},
	"filename":          {"name"},
	"if":                {"when"},
	"jobs":              {"steps"},
	"json":              {"body"},
	"message":           {"say", "show", "question", "text"},
	"name":              {"title", "id", "description"},
	"on":                {"triggers"},
	"prompt":            {"instructions", "question", "show"},
	"retries":           {"retry"},
	"script":            {"run"},
	"shell":             {"run"},
	"show":              {"question"},
	"tasks":             {"steps"},
	"text":              {"content", "question", "show"},
	"timeout-minutes":   {"timeout"},
}
