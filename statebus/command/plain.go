package command

import (
	"strings"

	"docket/playbooks/run"
)

// AsAnswer returns the command that a plain text would be with !answer before it.
func AsAnswer(text, prefix string) run.Command {
	c, _ := ParseText(prefix+"answer "+strings.TrimSpace(text), []string{prefix})
	return c
}
