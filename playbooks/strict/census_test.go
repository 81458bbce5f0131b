package strict

import (
	"math/rand/v2"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

// valuesOf returns how many values the library finds below the root.
func valuesOf(text string) (values int, valid bool) {
	var doc, second yaml.Node
	stream := yaml.NewDecoder(strings.NewReader(text))
	if stream.Decode(&doc) != nil || len(doc.Content) == 0 {
		return 0, false
	}
	if err := stream.Decode(&second); err == nil || err.Error() != "EOF" {
		return 0, false
	}
	for todo := doc.Content[0].Content; len(todo) > 0; values++ {
		todo = append(todo[1:], todo[0].Content...)
	}
	return values, true
}

func TestCensusCountsEntriesAndNoText(t *testing.T) {
	for _, text := range []string{
		"[1, [2, 3], {a: b, c}, ]",
		`{"a":[1,2],"b":{"c":"d,\",e"}}`,
		"---\na:\n- 1\n- - 2\n  -\n- b: &x [1, 2] # 3, 4\n  'c': *x\n",
		"a: |\n  [1, 2]\n\n  - b: c\nd: >-\n  - 1\ne: [1]\n",
		"a: it's\n  [1, 2]\n  - 3\nb: 'it''s\n  [1, 2]'\nc: [it's, 1]\n",
		"- &x a: |\n    - 1\n  b:\n    c: [1, 2]\n",
	} {
		want, valid := valuesOf(text)
		_, more := overfull(text, want)
		_, reached := overfull(text, want-1)
		if !valid || more || !reached {
			t.Errorf("%q: valid is %t; the census reaches %d: %t, and passes it: %t", text, valid, want, reached, more)
		}
	}
}

func neverTooMany(t *testing.T, text string) {
	text, faults := Text("", []byte(text))
	want, valid := valuesOf(text)
	if _, more := overfull(text, want); more && valid && faults == nil {
		t.Errorf("%q has %d values, and the census counts more", text, want)
	}
}

func TestCensusNeverCountsTooMany(t *testing.T) {
	parts := []string{
		"a", "a: ", "b:\n", "- ", "? ", ": ", ":", "\n", "\n ", "\n  ", "\n    ", " ", "\t", "[", "]", "{", "}", ",", "[1,2,3]",
		"'", `"`, `\`, " #", "|\n ", ">2\n  ", "&x ", "!t ", "--- ", "---\n", "é",
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var text strings.Builder
		for range 1 + r.IntN(10) {
			text.WriteString(parts[r.IntN(len(parts))])
		}
		neverTooMany(t, text.String())
	}
}

func FuzzCensus(f *testing.F) {
	f.Add("a:\n  - b: [1, {c: 'd'}]\n    e: |\n      [1, 2]\n")
	f.Fuzz(neverTooMany)
}
