package provider

import (
	"encoding/json"
	"strings"

	"docket/internal/lazy"
)

// thinkingTags are what models put around their thinking. It stays in the text if
// the server has no parser for it.
var thinkingTags = [][2]string{
	{"<think>", "</think>"},
	{"<thinking>", "</thinking>"},
	{"<thought>", "</thought>"},
	{"<reasoning>", "</reasoning>"},
	{"<seed:think>", "</seed:think>"},
	{"[THINK]", "[/THINK]"},
	{"◁think▷", "◁/think▷"},
	{"<|channel>thought", "<channel|>"},
	{"<|channel|>analysis", "<|channel|>final<|message|>"},
}

// endOfThinking matches the closing tag, but not where a sentence or a quote names it.
var endOfThinking = lazy.Regexp("(^|[^ `'\"(])</think>| </think>(\r?\n|[{\\[]|$)")

// withoutThinking returns what follows the thinking that a text starts with. Nothing
// follows thinking that has no end. Tags further on belong to the answer.
func withoutThinking(text string) string {
	if json.Valid([]byte(text)) {
		return text
	}
	rest := strings.TrimSpace(text)
	for _, tags := range thinkingTags {
		if strings.HasPrefix(rest, tags[0]) {
			_, answer, _ := strings.Cut(rest, tags[1])
			return strings.TrimSpace(withoutThinking(answer))
		}
	}
	// A chat template may have written the opening tag, as the end of the prompt.
	if at := endOfThinking.FindStringIndex(rest); at != nil {
		before, answer, _ := strings.Cut(rest[at[0]:], "</think>")
		before = rest[:at[0]] + before
		if !strings.Contains(before, "<think>") && strings.Count(before, "```")%2 == 0 {
			return strings.TrimSpace(answer)
		}
	}
	return text
}
