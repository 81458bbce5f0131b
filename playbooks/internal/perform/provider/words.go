package provider

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/llm"
)

// MatchWords stands in for a model that picks one of several choices, so that a playbook can
// be tried out with answers that depend on its input and on its instructions.
//
// The choices are an enum among the keys of the schema, and each has a line of the instructions
// that starts with its name. The one whose line shares the most words with the input wins. A
// number from 0 to 1 is its share of all matches, and a text names the words. If nothing
// matches, it reports false.
func MatchWords(r Request) (Reply, bool) {
	decoded, _ := eval.Decode(r.Schema) // Without one there is nothing to choose from.
	schema, _ := decoded.(map[string]any)
	properties, _ := schema["properties"].(map[string]any)
	answer, ok := plainest(schema).(map[string]any)
	if !ok || len(r.Messages) == 0 {
		return Reply{}, false
	}
	for _, key := range slices.Sorted(maps.Keys(answer)) {
		property, _ := properties[key].(map[string]any)
		choices, _ := property["enum"].([]any)
		choice, words, share := match(choices, r.System, r.Messages[0].Text)
		if choice == nil {
			continue
		}
		for other := range answer {
			switch p, _ := properties[other].(map[string]any); {
			case p["type"] == "number" && eval.Text(p["maximum"]) == "1":
				answer[other] = share
			case p["type"] == "string" && p["enum"] == nil:
				answer[other] = "The words that match: " + strings.Join(words, ", ") + "."
			}
		}
		answer[key] = choice
		return Reply{Message: llm.Message{Text: string(eval.Encode(answer))}, Ending: Complete}, true
	}
	return Reply{}, false
}

// match returns the best choice, or nil. A word that two lines have counts for neither.
func match(choices []any, instructions, input string) (best any, words []string, share float64) {
	lines, count := make([][]string, len(choices)), map[string]int{}
	for i, choice := range choices {
		for line := range strings.Lines(instructions) {
			if lines[i] == nil && strings.HasPrefix(strings.TrimLeft(line, "-*`_ "), eval.Text(choice)) {
				lines[i] = wordsOf(line)
			}
		}
		for _, word := range lines[i] {
			count[word]++
		}
	}
	given, total := wordsOf(input), 0
	for i, line := range lines {
		found := slices.DeleteFunc(line, func(word string) bool { return count[word] > 1 || !slices.Contains(given, word) })
		if total += len(found); len(found) > len(words) {
			best, words = choices[i], found
		}
	}
	return best, words, float64(100*len(words)/max(total, 1)) / 100
}

// wordsOf returns the words that can mean something, in lower case and without a plural's s.
func wordsOf(text string) (words []string) {
	apart := func(r rune) bool { return !unicode.IsLetter(r) && r != '-' }
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), apart) {
		if len(word) > 3 {
			word = strings.TrimSuffix(word, "s")
		}
		if len(word) > 2 && !slices.Contains([]string{"and", "for", "the"}, word) {
			words = append(words, word)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(words)))
}
