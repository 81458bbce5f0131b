package simtest_test

import (
	"strings"
	"testing"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon/internal/simtest"
	"docket/daemon/internal/simtest/check"
	"docket/teams/teamssim"
)

func TestTeamsRunFromTriggerToEnd(t *testing.T) {
	for _, channel := range []bool{false, true} {
		inTeams(t, func(o office) {
			in := o.ops
			if channel {
				in = o.teams.Bugs
			}
			o.Steps.Otherwise(takes(20 * time.Second))
			d := o.Serve()
			said := o.teams.Ana.Say(in, "!ship api\nfor the launch")
			card := o.teams.AwaitPost(in, "▶ ship 1.0.0 · run 1 · running")
			ticket := o.made()[0]
			o.want("what the card replies to", card.Root+card.Quotes, said.ID)

			call := o.teams.AwaitPost(in, "ship api?", "@Ana")
			o.Sleep(time.Minute)
			o.teams.Ben.Reply(in, call.ID, "!approve")
			o.teams.AwaitPost(in, "↩ Ben: !approve", o.link(ticket))
			o.Await(ticket, "ship", "succeeded")
			o.want("the card that says so", o.teams.AwaitPost(in, "run 1 · succeeded", "approved by Ben").ID, card.ID)

			task, _ := o.Sim.Task(ticket)
			o.want("the title", task.Name, "Ship it: !ship api")
			o.want("the description has the note", strings.Contains(task.Description, "for the launch"), true)
			o.want("comments that say who approved where", o.comments(ticket, "↩ Ben in Teams"), 1)
			o.quiet(func() { // the last step's post begins with the trigger word
				d.Crash()
				o.Serve()
			})
			o.want("tickets", len(o.made()), 1)
			o.want("the start-up log has Microsoft's terms", d.Logged("once a day"), true)
		})
	}
}

func TestTeamsFindsTheTicket(t *testing.T) {
	triage := playbook("triage", `triggers: [{ type: chat, in: [ops], lists: [Bugs] }]
		steps: [{ id: done, value: 1 }]`)
	inTeams(t, func(o office) {
		o.Serve()
		plain, unfurled := o.Ticket("Plain"), o.Ticket("Unfurled")
		o.teams.Ana.Say(o.ops, "!ship "+o.link(plain)+" api")
		o.Await(plain, "ship", "waiting")
		o.teams.Ana.SayHTML(o.ops, `<p>!ship web <a href="`+o.link(unfurled)+`">Unfurled | ClickUp</a></p>`)
		o.Waive(check.Approved, check.ActsOnce) // the checker is not told of HTML
		o.Await(unfurled, "ship", "waiting")

		outside := o.Ana.Create(clickupsim.Task{List: o.Outside, Name: "Outside"})
		for text, want := range map[string]string{
			"!ship api " + o.link(outside):        "docket watches no ticket",
			"!ship api " + o.link("nosuch"):       "docket watches no ticket",
			"!ship api " + o.link(plain):          "run 1 of ship is still waiting",
			"!triage " + o.link(plain):            "not offered in the list Releases",
			"!status " + o.link(plain):            "sign_off waits for !approve",
			"!triage":                             "needs a ticket",
			"!ship mars":                          "Write !ship <service: api|web>",
			"!shipp api":                          "Did you mean !ship api?",
			"!shipp " + o.link(o.Home()) + " web": "Did you mean !ship web " + o.link(o.Home()) + "?",
			"!approve":                            "Which run do you mean?",
			"!retry":                              "No run in this chat takes !retry",
			"!status":                             o.link(unfurled),
			"!help me":                            "a playbook file has faults",
			"!help":                               "!ship <service: api|web> [n=…] — Ship one service.",
		} {
			o.answerTo(o.teams.Ana.Say(o.ops, text), want)
		}
		o.want("tickets made", len(o.made()), 0)
		o.want("comments outside the lists", len(o.Sim.Comments(outside)), 0)
		o.quiet(func() { o.teams.Ana.Say(o.teams.Bugs, "!triage "+o.link(plain)) })
	}, triage, playbook("broken", "steps: 1"))
}

func TestTeamsKeepsTheTicketsPermissions(t *testing.T) {
	inTeams(t, func(o office) {
		impostor := o.teams.Add(teamssim.User{Name: "Ana", Email: o.Ana.Email, External: true})
		ben := o.teams.Add(teamssim.User{Name: "Ben at home", Email: "b@home.example", HideEmail: true})
		o.Config.Teams.People = map[string]string{o.Ben.Email: ben.ID}
		o.Serve()
		for _, who := range []simtest.Talker{o.teams.Cem, o.teams.Gus, o.teams.Zoe} {
			o.answerTo(who.Say(o.ops, "!ship api"), "Only releasers may start ship")
		}
		o.answerTo(o.teams.Zoe.Say(o.ops, "!status"), "Only members")
		o.want("tickets made", len(o.made()), 0)

		o.teams.Ana.Say(o.ops, "!ship api")
		o.teams.AwaitPost(o.ops, "ship api?")
		o.teams.Ana.Invite(o.ops, impostor.Person)
		o.teams.Ana.Invite(o.ops, ben.Person)
		o.Sleep(time.Minute)
		for _, who := range []simtest.Talker{o.teams.Cem, o.teams.Zoe, impostor, o.teams.Ben} { // teams.people has another Ben
			o.answerTo(who.Say(o.ops, "!approve"), "Only releasers may approve")
		}
		o.want("refusals on the ticket", o.comments(o.made()[0], " in Teams (ops): !approve"), 4)
		o.Waive(check.Approved, check.Gated) // the checker knows nothing of teams.people
		ben.Say(o.ops, "!approve")
		o.teams.AwaitPost(o.ops, "succeeded", "approved by Ben")
	})
}

func TestTeamsHearsOnlyPeoplesOwnNewWords(t *testing.T) {
	inTeams(t, func(o office) {
		ana := o.teams.Ana
		old := ana.Say(o.ops, "!ship api") // from before the first start
		o.Sleep(2 * time.Second)
		d := o.Serve()
		o.want("posts", len(o.teams.Posts(o.ops)), 0)
		fired := ana.Say(o.ops, "!ship web")
		o.teams.AwaitPost(o.ops, "ship web?")
		chatter := ana.Say(o.ops, "hello")
		o.quiet(func() {
			ana.React(o.ops, old.ID)
			ana.React(o.ops, fired.ID)
			ana.Edit(o.ops, chatter.ID, "!ship api")
			ana.Edit(o.ops, fired.ID, "!ship api")
			ana.Forward(o.ops, "!ship api")
			ana.Reply(o.ops, old.ID, "did this work?")
			ana.Say(o.ops, "say !approve to go on")
			ana.Say(o.ops, "!giphy cats")
			ana.Delete(o.ops, ana.Say(o.ops, "!approve").ID)
			ana.Say(o.ops, "!approve\ndocket ref 0123456789") // as another docket under Ana's account would post it
			for _, html := range []string{"<p><code>!approve</code></p>", "<codeblock><code>!approve</code></codeblock>", "<blockquote>!approve</blockquote>", "<p><s>!approve</s></p>"} {
				ana.SayHTML(o.ops, html)
			}
			o.Sleep(time.Minute)
			d.Crash()
			o.Serve()
		})
		o.want("tickets made", len(o.made()), 1)

		// One that was edited before docket saw it is not lost in silence.
		typo := ana.Say(o.ops, "!ship apu")
		ana.Edit(o.ops, typo.ID, "!ship api")
		o.answerTo(typo, "was edited")
	})
}

// Docket posts with Olga's token, and the last step of ship posts "!ship api".
func TestTeamsTellsItsOperatorFromItself(t *testing.T) {
	inTeams(t, func(o office) {
		o.Config.Groups["releasers"] = []string{o.Olga.Email}
		d := o.Serve()
		o.teams.Olga.Say(o.ops, "!ship api")
		o.teams.AwaitPost(o.ops, "ship api?")
		o.Sleep(time.Minute)
		o.teams.SetFaults(teamssim.Faults{Choose: func(r teamssim.Request) teamssim.Fault {
			if r.Conn == d.Name && strings.Contains(r.Body, "shipped as") {
				d.Conn.Cut() // it dies between posting and saving
				return teamssim.LateWrite
			}
			return ""
		}})
		o.teams.Olga.Say(o.ops, "!approve")
		o.Until("the crash", func() bool { return !d.Running() })
		o.Serve()
		o.Await(o.made()[0], "ship", "succeeded")
		o.Sleep(5 * time.Minute)
		o.want("runs", len(o.Runs("")), 1)
		o.want("posts of the step", o.posts(o.ops, "shipped as"), 1)
	})
}

func TestTeamsApprovesOnlyWhatTheChatHasShown(t *testing.T) {
	twice := playbook("twice", `triggers: [{ type: chat, list: Releases }]
		steps: [{ id: one, approval: { show: "staging?" } }, { id: two, approval: { show: "production?" } }]`)
	inTeams(t, func(o office) {
		o.Serve()
		o.teams.Ana.Say(o.ops, "!twice")
		card := o.teams.AwaitPost(o.ops, "staging?")
		ticket := o.made()[0]

		// The ticket moves on to the next question, and the chat cannot be told.
		o.teams.SetFaults(teamssim.Faults{Outage: true})
		o.Ana.Comment(ticket, "!approve")
		o.Sleep(2 * time.Minute)
		late := o.teams.Ben.Reply(o.ops, card.ID, "!approve")
		o.teams.SetFaults(teamssim.Faults{})
		o.answerTo(late, "had not shown the current question")
		o.want("the run", o.Latest(ticket, "twice").Run.State, "waiting")

		// Ben is too slow for one question, and must not answer another run's.
		o.teams.Ana.Say(o.ops, "!ship api")
		o.teams.AwaitPost(o.ops, "ship api?")
		o.Ana.Comment(ticket, "!approve")
		o.teams.AwaitPost(o.ops, "twice 1.0.0 · run 1 · succeeded")
		o.answerTo(o.teams.Ben.Say(o.ops, "!approve"), "Which run do you mean?")
		o.Sleep(10 * time.Minute)
		o.answerTo(o.teams.Ben.Say(o.ops, "!approve"), "ship 1.0.0 · run 1")
	}, twice)
}

func TestTeamsLoneWordFindsItsRun(t *testing.T) {
	count := playbook("count", `triggers: [{ type: chat, list: Releases }]
		steps: [{ id: ask, ask: "how many?" }]`)
	inTeams(t, func(o office) {
		o.Serve()
		o.teams.Ana.Say(o.ops, "!gate")
		o.teams.Ana.Say(o.ops, "!ship api")
		o.teams.Ana.Say(o.ops, "!count")
		o.Sleep(time.Minute)
		o.answerTo(o.teams.Ben.Say(o.ops, "!answer 3"), "count 1.0.0 · run 1 · succeeded")
		o.answerTo(o.teams.Ben.Say(o.ops, "!reject not today"), "Which run do you mean?")
		o.answerTo(o.teams.Ben.Say(o.ops, "!approve Gate"), "gate 1.0.0 · run 1 · succeeded")
		o.answerTo(o.teams.Ben.Say(o.ops, "!reject gate"), "No run in this chat takes !reject")
		o.answerTo(o.teams.Ben.Say(o.ops, "!reject ship not today"), "ship 1.0.0 · run 1 · rejected")
	}, gate, count)
}

func TestTeamsCommandFromDaysAgoIsTooLate(t *testing.T) {
	inTeams(t, func(o office) {
		o.Serve().Crash()
		said := o.teams.Ana.Say(o.ops, "!ship api")
		o.Sleep(48 * time.Hour)
		o.Serve()
		o.answerTo(said, "too late")
		o.want("tickets made", len(o.made()), 0)
	})
}
