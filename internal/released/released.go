// Package released lets a test hold a list of names that users rely on, such as
// flags or config keys, against the same list of every release.
package released

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Keep fails the test for each line of testdata/released/*.txt that today's list
// lacks. If DOCKET_PIN names a release, it first stores the list under that name.
func Keep(t *testing.T, today []string) {
	t.Helper()
	today = slices.Compact(slices.Sorted(slices.Values(today)))
	if name := os.Getenv("DOCKET_PIN"); name != "" {
		list := []byte(strings.Join(today, "\n") + "\n")
		if err := os.WriteFile("testdata/released/"+name+".txt", list, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	files, _ := filepath.Glob("testdata/released/*.txt")
	if len(files) == 0 {
		t.Fatal("there is no testdata/released/*.txt")
	}
	for _, file := range files {
		list, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(list)) {
			if line = strings.TrimSpace(line); !slices.Contains(today, line) {
				t.Errorf("%s: %s is gone", file, line)
			}
		}
	}
}

type shape struct {
	Ref                         string `json:"$ref"`
	Enum                        []json.RawMessage
	Properties, Definitions     map[string]shape
	AnyOf, AllOf                []shape
	Items, AdditionalProperties json.RawMessage // a shape, or false
}

// Keys lists the keys that a JSON Schema allows, as in a.b, and their choices, as in a.b="c".
func Keys[S any](t *testing.T, label string, schema S) (keys []string) {
	var root shape
	data, _ := json.Marshal(schema) // if this fails, so does the next line
	if err := json.Unmarshal(data, &root); err != nil {
		t.Fatal(err)
	}
	var walk func(path string, s shape, within []string)
	walk = func(path string, s shape, within []string) {
		keys = append(keys, path)
		for _, choice := range s.Enum {
			keys = append(keys, path+"="+string(choice))
		}
		for key, inner := range s.Properties {
			walk(path+"."+key, inner, within)
		}
		for _, inner := range slices.Concat(s.AnyOf, s.AllOf) {
			walk(path, inner, within)
		}
		for suffix, data := range map[string][]byte{"": s.Items, ".*": s.AdditionalProperties} {
			if inner := new(shape); json.Unmarshal(data, inner) == nil {
				walk(path+suffix, *inner, within)
			}
		}
		if s.Ref != "" && !slices.Contains(within, s.Ref) {
			walk(path, root.Definitions[filepath.Base(s.Ref)], append(within, s.Ref))
		}
	}
	walk(label, root, nil)
	return keys
}
