package simtest_test

import "testing"

// A restart does not draw the card of an ended run from the part that its record holds.
func TestTeamsCardOfARunInPacksOutlastsARestart(t *testing.T) {
	wide := playbook("wide", `triggers: [{ type: chat, word: wide, list: Releases }]
		steps:
		  - id: each
		    parallel:
		      forEach: 1..200
		      steps: [{ id: a, value: "{{ index * 7919 }}" }, { id: b, value: "{{ index * 104729 }}" }]
		  - { id: last, run: last }`)
	inTeams(t, func(o office) {
		d := o.Serve()
		o.teams.Ana.Say(o.ops, "!wide")
		o.teams.AwaitPost(o.ops, "succeeded")
		o.quiet(func() {
			d.Crash()
			o.Serve()
		})
	}, wide)
}
