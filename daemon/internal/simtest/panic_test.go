package simtest_test

import (
	"testing"

	"docket/daemon/internal/simtest"
)

func TestAPanicHaltsOnlyItsRun(t *testing.T) {
	setup := simtest.Setup{Playbooks: []string{
		playbook("look", "triggers: [{ type: command }]\nsteps: [{ id: work, run: look, access: read-only }]"),
		playbook("ship", "triggers: [{ type: command }]\nsteps: [{ id: work, run: ship }]"),
	}}
	simtest.Run(t, setup, func(w *simtest.World) {
		w.Serve()
		for name, halt := range map[string]string{"look": "failed", "ship": "escalated"} {
			w.Steps.On("work", simtest.Act{Panics: true}, simtest.Act{})
			ticket := w.Ticket(name)
			w.Ana.Comment(ticket, "!"+name)
			w.Await(ticket, name, halt)
			w.Ana.Comment(ticket, "!retry")
			w.Await(ticket, name, "succeeded")
		}
	})
}
