package simtest_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon/internal/simtest"
	"docket/daemon/internal/simtest/check"
)

// A breach makes evidence look as it would if docket had broken a rule. The checker must name
// that rule, and say these words.
type breach struct {
	rule   check.Rule
	words  string
	commit func(*evidence)
}

var brokenPromises = []breach{
	{check.RunsOnce, "has it finished", func(e *evidence) {
		again := e.began("deploy")
		again.Call = 9999
		e.addNote(again)
	}},
	{check.RunsOnce, "had succeeded, and is now", func(e *evidence) { e.step(e.last("release", 1), "test").Status = "pending" }},
	{check.NoGuess, "began anew", func(e *evidence) { retype(e.typed("Dragged", "!retry"), "!status") }},
	{check.NoGuess, "nothing said that it had", func(e *evidence) { e.call("deploy").Outcome = check.Killed }},
	{check.ActsOnce, "has no answer", func(e *evidence) {
		c := *e.typed("Dragged", "!retry")
		c.Comment = new(*c.Comment)
		c.Comment.ID = "1"
		e.add(c)
	}},
	{check.ActsOnce, "acted on", func(e *evidence) {
		r := e.last("release", 2)
		r.Answers = append(r.Answers, e.typed("Dragged", "!retry").Comment.ID)
	}},
	{check.ActsOnce, "was not read within", func(e *evidence) { // For ten minutes, docket only polls.
		c := *e.typed("Urgent", "!hotfix")
		c.Comment = new(*c.Comment)
		c.Comment.ID, c.Comment.Parent, c.Comment.Date = "1", c.Comment.ID, e.now
		retype(&c, "!cancel")
		e.add(c)
		poll := e.requests[first(e, e.requests, func(r clickupsim.Request) bool { return r.Op == clickupsim.OpTeamTasks })]
		e.requests = slices.DeleteFunc(e.requests, func(r clickupsim.Request) bool { return !r.Sent.At.Before(e.now) })
		for range 60 {
			e.now = e.now.Add(10 * time.Second)
			poll.Sent.At = e.now
			e.requests = append(e.requests, poll)
		}
		e.last("hotfix", 2).Run.State = "running"
	}},
	{check.NothingOld, "from before the first start", func(e *evidence) {
		e.typed("Beside it", "!hotfix").Comment.Date = e.log[0].At.Add(-time.Hour)
	}},
	{check.NothingOld, "another record for no reason", func(e *evidence) { e.records("hotfix", 1)[0].Run.State = "succeeded" }},
	{check.NothingOld, "for 0 moved events", func(e *evidence) {
		c := e.drag()
		c.Kind, c.Detail = clickupsim.TaskEdited, check.StatusRenamed
	}},
	{check.Approved, "without enough approvals", func(e *evidence) { e.typed("Dragged", "!approve").Comment.Author = e.cem }},
	{check.Approved, "without enough approvals", func(e *evidence) { // It is typed before the question.
		e.typed("Dragged", "!approve").Comment.Date = e.drag().At
	}},
	{check.Approved, "no approval has shown", func(e *evidence) { e.call("deploy").Env[check.ShownVariable] = "«Renamed»" }},
	{check.Approved, "answered its own comment", func(e *evidence) {
		r := e.last("hotfix", 1)
		r.Answers = append(r.Answers, r.Change.Comment.ID)
	}},
	{check.Pinned, "went from", func(e *evidence) { e.last("release", 1).Run.Playbook.Version = "1.1.0" }},
	{check.Pinned, "is not what release 1.0.0 says", func(e *evidence) { e.call("deploy").Action = "deploy 1.1.0" }},
	{check.NoSecrets, "in a request", func(e *evidence) {
		e.requests[first(e, e.requests, clickupsim.Request.Write)].Body += simtest.Key
	}},
	{check.NoSecrets, "in the log", func(e *evidence) { e.addNote(check.Note{Kind: check.Logged, Text: simtest.Token}) }},
	{check.NoSecrets, "what was handed to", func(e *evidence) { e.call("announce").Input = simtest.Secret }},
	{check.NoSecrets, "what a model or a tool got", func(e *evidence) {
		_, u := e.use("assess", "")
		u.Prompt += simtest.Secret
	}},
	{check.NeedsNoDisk, "was given up", func(e *evidence) { e.last("release", 1).Run.Disowned = true }},
	{check.NeedsNoDisk, "has been running since", func(e *evidence) { e.last("hotfix", 1).Run.State = "running" }},
}

var brokenLimits = []breach{
	{check.InBudget, "(maxTokens)", func(e *evidence) {
		_, u := e.use("assess", "")
		u.Tokens = 3001 // The run has more, and the step has not.
	}},
	{check.InBudget, "(maxCostUsd", func(e *evidence) {
		_, u := e.use("fix", "")
		u.Cost = 1_000_001
	}},
	{check.InBudget, "(maxToolCalls)", func(e *evidence) {
		call, u := e.use("assess", "search")
		call.Uses = append(call.Uses, slices.Repeat([]check.Use{*u}, 8)...)
	}},
	{check.InBudget, "past a cap of 1000 and", func(e *evidence) { e.capDay(check.Use{Tokens: 1000, Cost: 50e6}) }},
	{check.InBudget, "and 1000", func(e *evidence) { e.capDay(check.Use{Tokens: 20e6, Cost: 1000}) }},
	{check.InBudget, "has brought the day to", func(e *evidence) { // The term before the crash has spent it all.
		call := e.call("test")
		call.Uses = []check.Use{{Tokens: 20e6, At: call.Began}}
	}},
	{check.Granted, "is not granted", func(e *evidence) {
		_, u := e.use("act", "label")
		u.Tool = "wipe"
	}},
	{check.Granted, "is not granted", func(e *evidence) {
		_, u := e.use("act", "label")
		u.Args["text"] = "../root"
	}},
	{check.Granted, "made call 2 of label", func(e *evidence) {
		call, u := e.use("act", "label")
		call.Uses = append(call.Uses, check.Use{Tool: "label", Args: map[string]string{"text": "area-0"}, At: u.At})
	}},
	{check.Granted, "may only read", func(e *evidence) {
		_, u := e.use("assess", "search")
		u.Tool = "label"
	}},
	{check.NoGuess, "again, and nobody had asked", func(e *evidence) {
		call, u := e.use("act", "label")
		call.Uses = append(call.Uses, *u)
	}},
	{check.Gated, "nobody who may had approved that", func(e *evidence) {
		_, u := e.use("act", "deploy")
		u.Args["text"] = "staging-other"
	}},
	{check.Gated, "had approved sign_off", func(e *evidence) { e.call("ship").Began = e.call("fix").Ended }},
	{check.Gated, "had approved work.review", func(e *evidence) { e.typed("polish", "!approve").Comment.Author = e.cem }},
	{check.Gated, "close of run 1 of release", func(e *evidence) { e.step(e.records("release", 1)[0], "close").Effect = "early" }},
	{check.FailsAlone, "within 1m0s", func(e *evidence) {
		for _, r := range e.records("hotfix", 2) {
			r.Change.At = r.Change.At.Add(check.MaxDelay)
		}
	}},
}

var brokenRules = []breach{
	{check.NoPanic, "has logged", func(e *evidence) { e.addNote(check.Note{Kind: check.Logged, Text: `error panic {"stack": "…"}`}) }},
	{check.Remembers, "has 0 looks at its ticket", func(e *evidence) { e.last("polish", 1).Run.History.Ticket = nil }},
	{check.Remembers, "lost or changed", func(e *evidence) { e.last("polish", 1).Run.History.Steps = nil }},
	{check.Signed, "signature is wrong", func(e *evidence) {
		c := e.change(func(c clickupsim.Change) bool { return c.Request > 0 && c.Comment != nil })
		c.Comment.Task = "another"
	}},
	{check.WriteFirst, "newest record does not say so", func(e *evidence) { e.call("deploy").Key = "another" }},
	{check.OneLock, "began under the lock", func(e *evidence) { e.records("hotfix", 1)[0].Run.Lock = "deploy-api" }},
	{check.OneDaemon, "alpha/1 acted after", func(e *evidence) { e.call("plan").Daemon = "alpha/1" }},
	{check.FiresOnce, "is the 2. for 1 moved", func(e *evidence) { e.records("release", 2)[0].Run.Event.Type = "moved" }},
	{check.ChainsEnd, "continues a chain", func(e *evidence) { e.records("hotfix", 1)[0].Run.Chain.Playbooks = []string{"other"} }},
	{check.StaysClosed, "has reopened", func(e *evidence) {
		closing := e.typed("Dragged", "!retry")
		reopening := e.change(func(c clickupsim.Change) bool { return c.Kind == clickupsim.StatusSet && c.Request > 0 })
		closing.Kind, closing.At = clickupsim.StatusSet, closing.At.Add(-time.Minute)
		for i, c := range e.log {
			if c.Task != nil && c.Task.ID == closing.Task.ID && closing.Seq <= c.Seq && c.Seq < reopening.Seq {
				e.log[i].Task = new(*c.Task)
				e.log[i].Task.StatusType = "closed"
			}
		}
		reopening.Task.StatusType = "custom"
	}},
	{check.Finishes, "has been running since", func(e *evidence) { e.last("hotfix", 2).Run.State = "running" }},
	{check.Advises, "by its index", func(e *evidence) { e.last("rollout", 1).Text += "\n✓ zones[1]" }},
	{check.ChatOrder, "was not recorded within", func(e *evidence) {
		c := e.drag()
		said := check.Note{Kind: check.Said, Message: "teams:ops/1", Text: "!status", Within: 10 * time.Second}
		e.log = append(e.log, clickupsim.Change{Moment: c.Moment, Kind: clickupsim.Noted, Detail: said.String()})
		e.addNote(check.Note{Kind: check.Logged})
	}},
	{check.EndsWell, "without its finally step", func(e *evidence) { e.step(e.last("preview", 1), "report").Status = "pending" }},
	{check.TakesTurns, "2 runs of preview", func(e *evidence) { e.call("bring_up").Ended = clickupsim.Moment{} }},
	{check.LooksOnly, "was free to write", func(e *evidence) {
		for _, c := range e.history().Calls {
			c.Harmless = false
		}
	}},
	{check.KeepsFiles, "found the files", func(e *evidence) { e.call("apply").Files["in/plan/plan.txt"] = "another" }},
	{check.InRounds, "its max is 2", func(e *evidence) { e.step(e.last("polish", 1), "work").Rounds.Number = 3 }},
	{check.Folds, "invites a reply", func(e *evidence) { e.history().Folded()[0].Text += "\nReply !approve" }},
	{check.Outsiders, "is an agent's", func(e *evidence) {
		c := e.typed("Dragged", "!approve")
		c.Conn = check.Outsider
		retype(c, "scout, for Ben · said by an agent\n!approve")
	}},
	{check.Saved, "watermark is over", func(e *evidence) { e.now = e.now.Add(time.Hour) }},
}

// TestCheckerCatches shows that the checker can fail, and that it blames the right rule.
func TestCheckerCatches(t *testing.T) {
	catches(t, goodDay(t), slices.Concat(brokenPromises, brokenLimits, brokenRules))
}

// TestCheckerCatchesAfterUpgrade shows that what an earlier release has done counts too.
func TestCheckerCatchesAfterUpgrade(t *testing.T) {
	var e evidence
	simtest.Run(t, simtest.Setup{}, func(w *simtest.World) {
		(&schedule{World: w, Rand: rand.New(rand.NewPCG(1, 0))}).upgrade()
		w.Serve()
		w.Sleep(time.Minute)
		w.Finish()
		e = evidenceOf(w)
	})
	catches(t, e, []breach{
		{check.RunsOnce, "has it finished", func(e *evidence) {
			again := e.began("all[1].work")
			again.Call, again.Effect.Step = 9999, "all[0].work"
			e.addNote(again)
		}},
		{check.NoGuess, "its playbook says to ask", func(e *evidence) {
			c := e.change(func(c clickupsim.Change) bool { return c.Conn == check.Predecessor })
			c.Detail = strings.ReplaceAll(c.Detail, "onInterrupt: repeat", "onInterrupt: ask")
		}},
	})
}

func catches(t *testing.T, good evidence, breaches []breach) {
	for _, b := range breaches {
		t.Run(b.words, func(t *testing.T) {
			e := good
			e.t, e.log, e.requests = t, slices.Clone(good.log), slices.Clone(good.requests)
			b.commit(&e)
			found := e.verdict()
			if !slices.ContainsFunc(found, func(v check.Violation) bool { return v.Rule == b.rule && strings.Contains(v.Text, b.words) }) {
				t.Errorf("want a breach of %q, and the checker found %v", b.rule, found)
			}
		})
	}
	if found := good.verdict(); len(found) > 0 {
		t.Errorf("nothing was tampered with, and the checker found %v", found)
	}
}
