package simtest_test

import (
	"fmt"
	"testing"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon/internal/simtest"
)

// TestCrashDuringRerun kills docket after each request on the way from a !rerun, through the
// cancelling of the escalated run and its finally step, to the end of the new run.
func TestCrashDuringRerun(t *testing.T) {
	job := playbook("job", `triggers: [{ type: command }]
		lock: prod
		steps: [{ id: migrate, run: migrate }, { id: deploy, run: deploy, access: read-only, stop: [{ when: run.number == 1 }] }]
		finally: { undoes: false, steps: [{ id: tidy, run: tidy, onInterrupt: repeat }] }`)
	setup := simtest.Setup{Playbooks: []string{job}, Sim: clickupsim.Options{Switches: clickupsim.Unfriendliest()}}
	for n, crashed := 1, true; crashed && !t.Failed(); n++ {
		crashed = false
		simtest.Run(t, setup, func(w *simtest.World) {
			w.Config.ClickUp.Poll = 10 * time.Second // Most requests would be idle polls.
			ticket, d := w.Ticket("Ship the API"), w.Serve()
			w.Ana.Comment(ticket, "!job")
			w.Await(ticket, "job", "escalated")
			d.Crash()
			w.Sleep(time.Second)
			w.Ben.Comment(ticket, "!rerun")
			d = w.Start(simtest.Options{CrashAfter: n})
			w.Until(fmt.Sprint("run 2 to succeed after a crash at request ", n), func() bool {
				if !d.Running() {
					d, crashed = w.Start(simtest.Options{}), true
				}
				return w.Latest(ticket, "job").Run.State == "succeeded"
			})
			w.Finish()
			if runs := w.Runs(ticket); len(runs) != 2 || runs[0].Run.State != "cancelled" || w.Happened("migrate") != 1 {
				t.Errorf("after a crash at request %d, %d runs have migrated %d times", n, len(runs), w.Happened("migrate"))
			}
		})
	}
}
