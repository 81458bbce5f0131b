package command_test

import (
	"testing"

	"pgregory.net/rapid"

	"docket/internal/text"
	"docket/statebus/command"
)

func TestAnyTextCanBeAnArgument(t *testing.T) {
	awkward := rapid.RuneFrom([]rune("ab \n\t\r\"'“’`\\$=-{[.!\u200b\u00a0\U000e0041é"))
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.StringOf(awkward).Draw(t, "a"), rapid.StringN(0, 40, -1).Draw(t, "b")
		line := "!go " + text.Argument(a) + " k=" + text.Argument(b) + " last"
		c, _ := command.ParseText(line, []string{"!"})
		if len(c.Args) != 3 || c.Args[0].Key != "" || c.Args[0].Value != a || c.Args[1].Value != b || c.Fault != "" {
			t.Fatalf("%s is read as %+v", line, c)
		}
	})
}

func TestAnEscapedValueIsItselfInFreeText(t *testing.T) {
	c, _ := command.ParseText(`!revise see $"a\nb" and $"\"c\""`, []string{"!"})
	if got, want := c.Text(), "see a\nb and \"c\""; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
