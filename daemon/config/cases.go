package config

import (
	"strings"

	"docket/clickup"
	"docket/playbooks"
	"docket/playbooks/run"
	"docket/statebus/card"
	"docket/statebus/command"
)

// TestOptions returns what a playbook's cases are played with, by docket test and before a
// version is published alike. It has nothing that could execute a step.
func (c *Config) TestOptions() playbooks.TestOptions {
	style := card.Style{Prefix: "!", Zone: c.Timezone, Limit: c.ClickUp.CommentLimit}
	return playbooks.TestOptions{
		Parse: func(comment string) (run.Command, bool) { return command.ParseText(comment, []string{"!", "/"}) },
		Card:  func(r run.Run) string { return indented(card.Render(r, style)) },
		Plain: func(markdown string) string { return clickup.Markdown(markdown).String() },

		Groups: c.Groups, Services: c.Services, MaxFileBytes: c.MaxFileBytes,
	}
}

// indented returns the text of a comment with its indents.
func indented(body clickup.Body) string {
	lines := make([]string, len(body))
	for i, l := range body {
		if l.Kind == clickup.CodeBlock {
			l.Indent += 2
		}
		lines[i] = strings.Repeat("  ", l.Indent) + l.String()
	}
	return strings.Join(lines, "\n")
}
