package simtest_test

import (
	"testing"

	"docket/daemon/internal/simtest"
	"docket/daemon/internal/simtest/check"
)

func TestCheckerCatchesAShadowThatActs(t *testing.T) {
	var e evidence
	simtest.Run(t, simtest.Setup{Playbooks: playbooks(t, "sort")}, func(w *simtest.World) {
		w.Serve()
		see(w, w.Ticket("Sort"), "!sort")
		w.Finish()
		e = evidenceOf(w)
	})
	catches(t, e, []breach{
		{check.InShadow, "is no dry run", func(e *evidence) { e.last("sort", 1).Run.DryRun = false }},
		{check.InShadow, "which writes or asks", func(e *evidence) { e.step(e.last("sort", 1), "label").Effect = "dk-1" }},
		{check.InShadow, "a second comment", func(e *evidence) {
			c := &e.last("sort", 1).Change
			c.Comment = new(*c.Comment)
			c.Comment.ID = "1"
		}},
	})
}
