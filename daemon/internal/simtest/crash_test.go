package simtest_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon/internal/simtest"
	"docket/daemon/internal/simtest/check"
)

var allErrands = flag.Bool("all-errands", false, "crash at every request of the long runs too")

// errand is one run, and what must have come of it whenever docket crashed.
type errand struct {
	playbook string
	cause    func(w *simtest.World, ticket string)
	once     []string // the steps that change the world exactly once
	status   string   // of the run's ticket
	tickets  int      // that docket makes, besides its home
}

// The first runs with -short, the first three by default.
var errands = []errand{
	{"ping", func(w *simtest.World, id string) { w.Ana.Drag(id, "shipped") }, []string{"pong"}, "shipped", 0},
	{"release", func(w *simtest.World, id string) { w.Ana.Comment(id, "!release api") }, []string{"deploy", "announce"}, "closed", 0},
	{"backup", func(*simtest.World, string) {}, nil, "closed", 1},
	{"intake", func(w *simtest.World, id string) { w.Ana.Comment(id, "!intake") }, nil, "ready", 1},
	{"tidy", func(w *simtest.World, id string) { w.Ana.Comment(id, "!tidy") }, []string{"both.lint"}, "shipped", 1},
	{"groom", func(w *simtest.World, id string) {
		w.Ana.Attach(id, "rows.csv", []byte("id,name"))
		w.Ana.AddChecklist(id, "Before", "Tests")
		w.Ana.Assign(id, w.Ben.ID)
		w.Ana.Comment(id, "!groom")
	}, nil, "to do", 1},
}

// TestCrashAtEveryRequest kills docket in place of each request that it makes, from
// its first start to the end of a run, and again just after ClickUp has served each.
func TestCrashAtEveryRequest(t *testing.T) {
	for i, e := range errands {
		if !*allErrands && (i > 2 || i > 0 && testing.Short()) {
			break
		}
		for _, when := range []string{"before", "after"} {
			t.Run(e.playbook+"/"+when, func(t *testing.T) {
				t.Parallel()
				n := 0
				for crashed := true; crashed && !t.Failed(); {
					o := simtest.Options{CrashBefore: n + 1}
					if n++; when == "after" {
						o = simtest.Options{CrashAfter: n}
					}
					crashed = e.run(t, o)
				}
				t.Logf("crashed %s each of %d requests", when, n-1)
			})
		}
	}
}

// run sees the errand through, and reports whether the first daemon crashed on the way.
func (e errand) run(t *testing.T, first simtest.Options) (crashed bool) {
	// The schedule of backup fires a minute after the start.
	start := time.Date(2026, 6, 1, 12, 9, 0, 0, time.UTC).Sub(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC))
	setup := simtest.Setup{Playbooks: playbooks(t, e.playbook), Sim: clickupsim.Options{Switches: clickupsim.Unfriendliest(), Offset: start}}
	simtest.Run(t, setup, func(w *simtest.World) {
		w.Config.ClickUp.Poll = 10 * time.Second // most requests would be idle polls
		ticket, d := w.Ticket("Ship the API"), w.Start(first)
		caused, helped := false, check.Rank{}
		w.Until(fmt.Sprintf("the run to succeed, with %+v", first), func() bool {
			if !d.Running() {
				d, crashed = w.Start(simtest.Options{}), true
			}
			if !caused && d.Serving() {
				caused = true
				e.cause(w, ticket)
			}
			r := w.Latest("", e.playbook)
			if r != nil && r.Rank != helped {
				helped = r.Rank
				help(w, r)
			}
			return r != nil && r.Run.State == "succeeded"
		})
		if !crashed { // the requests after the run's last, up to its checkpoint
			w.Sleep(2 * time.Minute)
			crashed = !d.Running()
		}
		w.Finish()
		e.verify(w)
	})
	return crashed
}

func (e errand) verify(w *simtest.World) {
	runs := w.Runs("")
	task, _ := w.Sim.Task(runs[0].Ticket())
	made := slices.DeleteFunc(w.Sim.Tasks(), func(t clickupsim.Task) bool { return t.Creator != w.Olga.ID || t.ID == w.Home() })
	if len(runs) != 1 || task.Status != e.status || len(made) != e.tickets {
		w.T.Errorf("%d runs have left the ticket in %q, and %d new tickets", len(runs), task.Status, len(made))
	}
	for _, step := range e.once {
		if n := w.Happened(step); n != 1 {
			w.T.Errorf("%s happened %d times", step, n)
		}
	}
}

// help does what a run waits for. Of an interrupted step, it looks whether it happened.
func help(w *simtest.World, r *check.Record) {
	if r.Run.State == "escalated" {
		word := "!retry"
		if w.Happened(r.Run.Halt.Step) > 0 {
			word = "!skip"
		}
		w.Ana.Comment(r.Ticket(), word)
	}
	for _, step := range r.Run.Steps {
		switch {
		case step.Wait == nil:
		case step.Wait.For == "approval":
			w.Ben.Comment(r.Ticket(), "!approve")
		case step.Wait.For == "answer":
			w.Ben.Comment(r.Ticket(), "!answer small")
		case step.Wait.For == "ticket":
			w.Ben.Drag(r.Ticket(), "doing")
		case step.Wait.For == "closed":
			w.Ben.Drag(step.Wait.Tickets[0], "closed")
		}
	}
}
