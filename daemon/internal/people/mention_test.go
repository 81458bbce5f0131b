package people

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"docket/playbooks/run"
)

func TestOnlyAMentionNotifies(t *testing.T) {
	named := func(names []string) []run.Person {
		return map[string][]run.Person{"1": {{ID: "1", Name: "Ana"}}, "leads": {{ID: "2"}, {ID: "3"}}}[names[0]]
	}
	for _, c := range []struct {
		src, who, text string // The mention is the first @Ana.
		called         []string
	}{
		{"*Hi @Ana*, not @Ana or [@Ana](#user_mention#1)", "1", "Hi @Ana, not @Ana or @Ana", []string{"1"}},
		{"@Ana", "leads", "@2, @3", []string{"2", "3"}},
		{"@Ana", "gone", "@Ana", nil},
		{"`@Ana`", "1", "@Ana", nil},
		{"```\n@Ana\n```", "1", "@Ana", nil},
		{"[@Ana](https://example.com)", "1", "@Ana", nil},
	} {
		at := strings.Index(c.src, "@Ana")
		body := Markdown(c.src, []run.Mention{{Start: at, End: at + 4, Who: run.Person{ID: c.who, Name: "Ana"}}}, named)
		var called []string
		for _, line := range body {
			for _, span := range line.Spans {
				if span.Mention != "" {
					called = append(called, span.Mention)
				}
			}
		}
		if body.String() != c.text || !cmp.Equal(called, c.called) {
			t.Errorf("%q gives %q and calls %v, want %q and %v", c.src, body, called, c.text, c.called)
		}
	}
}
