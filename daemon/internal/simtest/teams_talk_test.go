package simtest_test

import (
	"strings"
	"testing"
	"time"

	"docket/teams/teamssim"
)

func TestTeamsTalksWithoutACard(t *testing.T) {
	for _, name := range []string{"chat", "channel"} {
		t.Run(name, func(t *testing.T) {
			inTeams(t, func(o office) {
				in := map[string]teamssim.Conversation{"chat": o.ops, "channel": o.teams.Bugs}[name]
				o.Serve()
				o.teams.Zoe.Say(in, "Ich brauche hilfe")
				o.teams.Zoe.Say(in, "ship api")
				call := o.teams.Zoe.Say(in, `Hilfe! x=1 "geht's nicht`)
				o.teams.Zoe.Reply(in, call.ID, "zu früh")
				question := o.teams.AwaitPost(in, `Seit wann: x=1 "geht's nicht?`)
				o.want("those called", len(question.Mentions), 1)
				o.teams.Zoe.Say(in, "etwas anderes")
				o.teams.Ana.Reply(in, call.ID, "hilfe kommt, @Ben")
				o.teams.Zoe.Reply(in, question.ID, "seit *gestern*")
				told := o.teams.AwaitPost(in, "notiert: Zoe – zu früh / Ana – hilfe kommt, @Ben / Zoe – seit *gestern*")
				o.want("those told", len(told.Mentions), 1)
				o.Finish()
				o.want("tickets", len(o.made()), 1)
				o.want("posts", len(o.teams.Posts(in)), 2)
				o.want("answers", o.comments(o.made()[0], "answered by Zoe") > 0, true)
				o.want("the question", strings.Contains(question.Text(), "Reply") || strings.Contains(question.Text(), "Ticket"), false)
			}, playbooks(t, "helpdesk")...)
		})
	}
}

func TestTeamsKeepsRepliesForARunThatStartsLate(t *testing.T) {
	inTeams(t, func(o office) {
		o.Serve()
		o.breakDown("always 500", o.List)
		call := o.teams.Zoe.Say(o.ops, "hilfe Drucker")
		o.teams.Zoe.Reply(o.ops, call.ID, "im Flur")
		o.Sleep(3 * time.Minute)
		o.Finish()
		o.teams.AwaitPost(o.ops, "Seit wann: Drucker?")
		o.Until("the copy", func() bool { return o.comments(o.made()[0], "im Flur") == 1 })
		o.want("posts", len(o.teams.Posts(o.ops)), 1)
	}, playbooks(t, "helpdesk")...)
}

func TestTeamsChatIsTheRunsOwn(t *testing.T) {
	vote := playbook("vote", `triggers: [{ type: chat, word: vote, allow: [chat], card: false, list: Releases }]
		steps: [{ id: size, ask: { question: "Size?", plain: true, by: chat, schema: { enum: [small, large] } } },
		{ id: go, approval: { show: "Go?", by: chat } }, { id: tell, chat: "It is {{ steps.size.output }}." }]`)
	inTeams(t, func(o office) {
		o.Serve()
		o.teams.Zoe.Say(o.ops, "!vote")
		question := o.teams.AwaitPost(o.ops, "Size? Reply with <small|large>")
		o.answerTo(o.teams.Gus.Reply(o.ops, question.ID, "huge"), "does not fit")
		o.teams.Gus.Reply(o.ops, question.ID, "large")
		question = o.teams.AwaitPost(o.ops, "Go? Reply !approve")
		o.teams.Gus.Reply(o.ops, question.ID, "approve")
		o.teams.Gus.Say(o.teams.Bugs, "!approve "+o.link(o.made()[0]))
		o.teams.AwaitPost(o.teams.Bugs, "Only people in the chat may approve")
		o.teams.Gus.Reply(o.ops, question.ID, "!approve")
		o.teams.AwaitPost(o.ops, "It is large.")
		o.Finish()
		o.want("posts", len(o.teams.Posts(o.ops)), 4)
	}, vote)
}

func TestTeamsKeepsAConfidentialThreadOffTheTicket(t *testing.T) {
	secret := playbooks(t, "helpdesk")[0] + "classification: confidential\n"
	inTeams(t, func(o office) {
		o.Serve()
		o.teams.Zoe.Say(o.ops, "hilfe")
		o.teams.Zoe.Reply(o.ops, o.teams.AwaitPost(o.ops, "Seit wann").ID, "seit der Kündigung")
		o.teams.AwaitPost(o.ops, "notiert: Zoe – seit der Kündigung")
		o.want("readable copies", o.comments(o.made()[0], "Kündigung"), 0)
	}, strings.Replace(secret, ": {{ input.problem }}", "", 1))
}

func TestTeamsGivesAStandingTicketTheMessage(t *testing.T) {
	inTeams(t, func(o office) {
		log := o.Ticket("Log")
		o.Offer(playbook("note", `triggers: [{ type: chat, word: note, args: [what...], bare: true, ticket: `+log+` }]
			input: { schema: { type: object, properties: { what: { type: string } } } }
			steps: [{ id: soak, wait: 1s }]`))
		o.Serve()
		o.teams.Ana.Say(o.ops, "note the door\nis open")
		o.teams.AwaitPost(o.ops, "run 1 · succeeded")
		o.want("copies", o.comments(log, "note the door\nis open"), 1)
	})
}

func TestTeamsEscalatesInTheChatThatIsTold(t *testing.T) {
	slow := playbook("slow", `announce: [ops]
		steps: [{ id: q, ask: { question: "Why?", plain: true, by: "{{ event.by }}", escalate: { after: 5m, to: ana@example.com } } }]`)
	inTeams(t, func(o office) {
		o.Serve()
		ticket := o.Ticket("Slow")
		o.Cem.Comment(ticket, "!run slow")
		o.teams.Ana.Reply(o.ops, o.teams.AwaitPost(o.ops, "@Cem: Why?").ID, "too soon")
		o.Sleep(6 * time.Minute)
		o.teams.Ana.Reply(o.ops, o.teams.AwaitPost(o.ops, "@Cem, @Ana: Why?", "escalated at").ID, "because")
		o.teams.AwaitPost(o.ops, "run 1 · succeeded", "answered by Ana")
		o.want("copies", []int{o.comments(ticket, "too soon"), o.comments(ticket, "because")}, []int{0, 1})
	}, slow)
}
