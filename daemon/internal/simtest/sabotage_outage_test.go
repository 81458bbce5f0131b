package simtest_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon/internal/simtest"
	"docket/daemon/internal/simtest/check"
)

// TestCheckerCatchesInOutage tampers with a day on which one step has run on and been
// recorded, and another has been reported.
func TestCheckerCatchesInOutage(t *testing.T) {
	var good evidence
	simtest.Run(t, simtest.Setup{Playbooks: playbooks(t, "convert")}, func(w *simtest.World) {
		for _, step := range []string{"both.rewrite", "both.measure", "index"} {
			w.Steps.On(step, simtest.Act{Takes: 5 * time.Minute}, simtest.Act{})
		}
		d, ticket := w.Serve(), w.Ticket("Convert")
		w.Ana.Comment(ticket, "!convert")
		w.AwaitStep("both.measure", 1)
		d.Isolate()
		w.Sleep(6 * time.Minute)
		d.Reconnect()
		w.AwaitStep("index", 1)
		w.Start(simtest.Options{Host: "beta", Standby: true})
		d.Isolate()
		w.Sleep(6 * time.Minute)
		d.Reconnect()
		w.Sleep(2 * time.Minute)
		w.Finish()
		good = evidenceOf(w)
	})
	lapse := func(e *evidence) clickupsim.Moment {
		return e.change(func(c clickupsim.Change) bool { return strings.Contains(c.Detail, "starting over") }).Moment
	}
	notice := func(e *evidence) *check.Record {
		all := e.history().Records
		return all[first(e, all, func(r *check.Record) bool { return strings.Contains(r.Text, "succeeded on alpha") })]
	}
	catches(t, good, []breach{
		{check.RunsOn, "was stopped for the loss", func(e *evidence) {
			call := e.call("both.rewrite")
			call.Outcome, call.Ended = check.Killed, lapse(e)
		}},
		{check.OneDaemon, "went on without the lease", func(e *evidence) {
			e.call("both.measure").Ended = e.call("both.rewrite").Ended
		}},
		{check.RunsOn, "nobody else has claimed", func(e *evidence) {
			records := e.records("convert", 1)
			ended := slices.IndexFunc(records, func(r *check.Record) bool { return r.Run.Step("both.rewrite").Status == "succeeded" })
			e.step(records[ended], "both.rewrite").Status = "interrupted"
		}},
		{check.RunsOn, "what its notice says", func(e *evidence) { e.call("index").Outcome = check.Failed }},
		{check.RunsOn, "does not say how", func(e *evidence) { notice(e).Topic = "" }},
	})
}
