package eval

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"docket/internal/text"
)

// longestForm is how much of a description a finding quotes.
const longestForm = 200

// explain is [finding], but in place of a regular expression it gives the author's words
// for what that asks, if there are any.
func (s *Schema) explain(root, leaf *jsonschema.ValidationError) string {
	if _, isPattern := leaf.ErrorKind.(*kind.Pattern); isPattern {
		if form := s.formOf(root, leaf); form != "" {
			where := cmp.Or(strings.Join(leaf.InstanceLocation, "."), "it")
			return where + " is not in the right form (" + text.Head(form, longestForm) + ")"
		}
	}
	return finding(leaf)
}

// formOf returns the nearest words for the value that leaf objects to: those of its own
// schema, or of one that has led there from e.
func (s *Schema) formOf(e, leaf *jsonschema.ValidationError) string {
	if e != leaf {
		i := slices.IndexFunc(e.Causes, func(cause *jsonschema.ValidationError) bool {
			return slices.Contains(leaves(cause), leaf)
		})
		form := s.formOf(e.Causes[i], leaf)
		if form != "" || !slices.Equal(e.InstanceLocation, leaf.InstanceLocation) {
			return form
		}
	}
	_, pointer, _ := strings.Cut(e.SchemaURL, "#")
	return cmp.Or(s.wordsAt(pointer), s.wordsAt(strings.TrimSuffix(pointer, "/items")))
}

// wordsAt returns the description, title or first example of the schema at a JSON pointer.
func (s *Schema) wordsAt(pointer string) string {
	var at any = s.document
	for _, token := range strings.Split(pointer, "/")[1:] {
		token, _ = url.PathUnescape(token) // The library has escaped it.
		if list, ok := at.([]any); ok {
			i, _ := strconv.Atoi(token)
			at = list[i]
		} else {
			object, _ := at.(map[string]any)
			at = object[strings.NewReplacer("~1", "/", "~0", "~").Replace(token)]
		}
	}
	schema, _ := at.(map[string]any)
	words := cmp.Or(Text(schema["description"]), Text(schema["title"]))
	if examples, _ := schema["examples"].([]any); words == "" && len(examples) > 0 {
		words = "such as " + Text(examples[0])
	}
	return strings.TrimSuffix(text.OneLine(words), ".")
}
