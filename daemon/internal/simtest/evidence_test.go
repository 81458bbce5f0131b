package simtest_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon/internal/simtest"
	"docket/daemon/internal/simtest/check"
)

// evidence is what the checker is shown of a world. A test may tamper with its log, and
// after that with what the checker has decoded.
type evidence struct {
	t        *testing.T
	facts    check.Facts
	log      []clickupsim.Change
	requests []clickupsim.Request
	now      time.Time
	cem      string

	decoded *check.History
}

func evidenceOf(w *simtest.World) evidence {
	return evidence{facts: w.History().Facts, log: w.Sim.Changes(), requests: w.Sim.Requests(), now: w.Sim.Now(), cem: w.Cem.ID}
}

// goodDay returns the evidence of a day on which docket did a little of everything, and all of it right.
func goodDay(t *testing.T) (e evidence) {
	sources := playbooks(t, "release", "preview", "infra", "polish", "rollout", "stage", "assist", "mend", "hotfix")
	simtest.Run(t, simtest.Setup{Playbooks: sources}, func(w *simtest.World) {
		w.Config.MaxRunsPerHour = 100
		w.Steps.On("plan", simtest.Act{Files: "plan.txt"})
		w.Steps.On("apply", simtest.Act{Files: "applied.txt"})
		w.Steps.On("work.test", simtest.Act{Fail: "red"}, simtest.Act{})
		d := w.Serve()

		dragged := w.Ticket("Dragged")
		w.Ana.Drag(dragged, "ready")
		w.Await(dragged, "release", "waiting")
		see(w, w.Ticket("Beside it"), "!hotfix")
		w.Sleep(6 * time.Minute) // The checkpoint is saved again.
		w.Ben.Comment(dragged, "!approve")
		w.AwaitStep("announce", 1)
		d.Crash()
		w.Serve()
		w.Await(dragged, "release", "escalated")
		w.Ana.Comment(dragged, "!retry")
		w.Await(dragged, "release", "succeeded")
		see(w, dragged, "!release web")

		for _, command := range []string{"!preview", "!preview", "!infra", "!polish", "!rollout"} {
			see(w, w.Ticket(command[1:]), command)
		}
		for i := 0; i < 50 && !used("ship", "deploy")(w); i++ {
			see(w, w.Ticket("Mend"), "!mend")
		}
		for i := 0; i < 50 && (!used("act", "deploy")(w) || !used("act", "label")(w) || !used("assess", "search")(w)); i++ {
			see(w, w.Ticket("Assist"), "!assist")
		}
		urgent := w.Ana.Comment(w.Ticket("Urgent"), "!hotfix")
		w.Sim.Note("test", check.Note{Kind: check.Urgent, Message: urgent}.String())
		w.Sleep(3 * time.Minute)
		w.Finish()
		e = evidenceOf(w)
	})
	return e
}

// see starts a run, and approves all that it asks until it stops.
func see(w *simtest.World, ticket, command string) {
	w.AwaitAnswer(w.Ana.Comment(ticket, command))
	w.Until(command+" to stop", func() bool {
		runs := w.Runs(ticket)
		r := runs[len(runs)-1]
		if waitsFor(r, "approval") {
			w.Sleep(time.Second)
			w.AwaitAnswer(w.Ben.Comment(ticket, "!approve"))
		}
		return r.Run.Ended() || r.Run.State == "escalated"
	})
}

func (e *evidence) history() *check.History {
	if e.decoded == nil {
		e.decoded = check.NewHistory(e.facts)
		e.decoded.Read(e.log)
	}
	return e.decoded
}

func (e *evidence) verdict() []check.Violation {
	return slices.Concat(e.history().Safety(e.requests), e.history().Progress(e.requests, e.now))
}

// first returns the index of the first item that matches. Without one the test ends, since
// its tampering would change nothing.
func first[T any](e *evidence, items []T, match func(T) bool) int {
	e.t.Helper()
	i := slices.IndexFunc(items, match)
	if i < 0 {
		e.t.Fatal("there is nothing to tamper with")
	}
	return i
}

// change returns the first that matches, with a ticket and a comment that may be altered.
func (e *evidence) change(match func(clickupsim.Change) bool) *clickupsim.Change {
	c := &e.log[first(e, e.log, match)]
	if c.Task != nil {
		c.Task = new(*c.Task)
	}
	if c.Comment != nil {
		c.Comment = new(*c.Comment)
	}
	return c
}

// typed returns a person's first comment with some text on a ticket with some title.
func (e *evidence) typed(title, text string) *clickupsim.Change {
	return e.change(func(c clickupsim.Change) bool {
		return c.Request == 0 && c.Comment != nil && c.Task.Name == title && strings.TrimSpace(c.Comment.Text) == text
	})
}

func (e *evidence) drag() *clickupsim.Change {
	return e.change(func(c clickupsim.Change) bool { return c.Kind == clickupsim.StatusSet })
}

func retype(c *clickupsim.Change, text string) {
	c.Comment.Text, c.Comment.Blocks = text, clickupsim.Typed(text)
}

// add puts a change at the end of the log.
func (e *evidence) add(c clickupsim.Change) {
	c.Moment = clickupsim.Moment{Seq: e.log[len(e.log)-1].Seq + 1, At: e.now}
	e.log = append(e.log, c)
}

func (e *evidence) addNote(n check.Note) {
	e.add(clickupsim.Change{Kind: clickupsim.Noted, Conn: "alpha/2", Detail: n.String()})
}

// began returns the note with which a step first began.
func (e *evidence) began(step string) (n check.Note) {
	first(e, e.log, func(c clickupsim.Change) bool {
		n = check.Note{}
		return json.Unmarshal([]byte(c.Detail), &n) == nil && n.Kind == check.Began && n.Effect.Step == step
	})
	return n
}

// call returns the first call of a step.
func (e *evidence) call(step string) *check.Call {
	calls := e.history().Calls
	return calls[first(e, calls, func(c *check.Call) bool { return c.Step == step })]
}

// use returns the first time that a step used a tool, or for "" a model or an agent.
func (e *evidence) use(step, tool string) (*check.Call, *check.Use) {
	is := func(u check.Use) bool { return u.Tool == tool }
	calls := e.history().Calls
	call := calls[first(e, calls, func(c *check.Call) bool { return c.Step == step && slices.ContainsFunc(c.Uses, is) })]
	return call, &call.Uses[first(e, call.Uses, is)]
}

// capDay has every daemon held to a daily cap.
func (e *evidence) capDay(most check.Use) {
	e.facts.DailyCaps = []check.DailyCap{{Zone: time.UTC, Most: most}}
}

// records returns those of a playbook's nth run, from 1.
func (e *evidence) records(playbook string, nth int) []*check.Record {
	runs := e.history().Runs("")
	run := runs[first(e, runs, func(r *check.Record) bool {
		if r.Run.Playbook.Name == playbook {
			nth--
		}
		return nth == 0
	})].Run
	return slices.DeleteFunc(slices.Clone(e.history().Records), func(r *check.Record) bool { return r.Run == nil || r.Run.ID != run.ID })
}

// last returns the newest record of a playbook's nth run.
func (e *evidence) last(playbook string, nth int) *check.Record {
	records := e.records(playbook, nth)
	return records[len(records)-1]
}

func (e *evidence) step(r *check.Record, path string) *check.Step {
	return &r.Run.Steps[first(e, r.Run.Steps, func(s check.Step) bool { return s.Path == path })]
}
