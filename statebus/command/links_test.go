package command_test

import (
	"testing"

	"docket/clickup"
	"docket/statebus/command"
)

func TestLinksKeepTheirAddresses(t *testing.T) {
	c, _ := command.Parse(clickup.Markdown("!fix [api](https://a.test) as in [the **plan**](https://p.test) now\nSee [this](https://t.test)"), []string{"!"})
	const rest = "as in the plan (https://p.test) now"
	if len(c.Args) != 6 || c.Args[0].Value != "api" || c.Args[1].Rest != rest || c.Args[5].Rest != "now" {
		t.Errorf("the arguments are %+v", c.Args)
	}
	if c.Line != "!fix api (https://a.test) "+rest || c.Note != "See this (https://t.test)" {
		t.Errorf("the line is %q, and the note %q", c.Line, c.Note)
	}
}
