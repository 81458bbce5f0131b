package simtest_test

import (
	"crypto/sha512"
	"fmt"
	"testing"

	"docket/daemon/internal/simtest"
	"docket/playbooks/run"
)

// A restart does not draw the card of a failed run from the part that its record holds.
func TestTeamsCardOfARunInPacksOutlastsARestart(t *testing.T) {
	wide := playbook("wide", `triggers: [{ type: chat, word: wide, list: Releases }]
		steps:
		  - { id: each, parallel: { forEach: 1..100, max: 25, steps: [{ id: sum, run: sum }] } }
		  - { id: last, run: last }`)
	inTeams(t, func(o office) {
		o.Steps.Otherwise(func(e run.Effect) simtest.Act {
			return simtest.Act{Output: fmt.Sprintf("sum %x", sha512.Sum512([]byte(e.Step)))}
		})
		o.Steps.On("last", simtest.Act{Fail: "boom"})
		d := o.Serve()
		o.teams.Ana.Say(o.ops, "!wide")
		o.teams.AwaitPost(o.ops, "boom")
		o.want("the run is in packs", o.Latest(o.made()[0], "wide").Packed != nil, true)
		o.quiet(func() {
			d.Crash()
			o.Serve()
		})
	}, wide)
}
