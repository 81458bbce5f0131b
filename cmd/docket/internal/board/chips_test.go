package board

import (
	"slices"
	"testing"

	"docket/playbooks/run"
	"docket/statebus"
)

func TestChipsShowTheRunsThatMatter(t *testing.T) {
	card := func(playbook string, number int, state run.State, dry bool, seq int) runView {
		return runView{playbook, number, state, dry, statebus.Rank{Epoch: 1, Seq: seq}}
	}
	waiting, done := card("ship", 1, run.Waiting, false, 2), card("ship", 1, run.Succeeded, false, 3)
	failed, again := card("ship", 1, run.Failed, false, 3), card("ship", 3, run.Succeeded, false, 1)
	dry, other := card("ship", 2, run.Succeeded, true, 1), card("notes", 2, run.Succeeded, false, 1)
	for name, c := range map[string]struct{ cards, want []runView }{
		"a dry run hides no open run":    {[]runView{waiting, dry}, []runView{waiting}},
		"a dry run hides no failure":     {[]runView{failed, dry}, []runView{failed}},
		"a dry run alone":                {[]runView{dry}, []runView{dry}},
		"an open run comes first":        {[]runView{waiting, other}, []runView{waiting, other}},
		"the later run of a playbook":    {[]runView{failed, other, again}, []runView{again, other}},
		"a late card does not turn back": {[]runView{done, waiting}, []runView{done}},
	} {
		var comments []post
		for _, r := range c.cards {
			comments = append(comments, post{Run: &r}, post{})
		}
		if got := chips(comments); !slices.Equal(got, c.want) {
			t.Errorf("%s: the chips are %+v, want %+v", name, got, c.want)
		}
	}
}
