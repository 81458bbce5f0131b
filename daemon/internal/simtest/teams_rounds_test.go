package simtest_test

import "testing"

func TestTeamsRevises(t *testing.T) {
	draft := playbook("draft", `triggers: [{ type: chat, word: draft, list: Releases }]
		steps: [{ id: work, repeat: { max: 3, steps: [{ id: write, run: write }, { id: review, approval: "Send {{ round }}, after {{ previous?.review.output.note ?? 'nothing' }}?" }] } }]`)
	inTeams(t, func(o office) {
		o.Serve()
		o.teams.Ana.Say(o.ops, "!draft")
		card := o.teams.AwaitPost(o.ops, "Send 1, after nothing?", "!revise <what to change>")
		o.teams.Ana.Reply(o.ops, card.ID, "!revise 2 lines only")
		o.teams.AwaitPost(o.ops, "Send 2, after 2 lines only?")
		o.teams.Ana.Say(o.ops, "!revise warmer")
		o.teams.AwaitPost(o.ops, "Send 3, after warmer?")
		o.teams.Ana.Say(o.ops, "!approve")
		o.teams.AwaitPost(o.ops, "run 1 · succeeded", "round 3 of 3")
		o.want("drafts", o.Happened("work.write"), 3)
	}, draft)
}

func TestTeamsKeepsAConfidentialRunsAnswersOffTheTicket(t *testing.T) {
	draft := playbook("draft", `classification: confidential
		triggers: [{ type: chat, word: draft, list: Releases }]
		steps: [{ id: q, ask: { question: "How, {{ mention(event.by) }}?", schema: { enum: [hushed, loud] } } },
		{ id: work, repeat: { max: 3, steps: [{ id: review, approval: "Send {{ round }}?" }] } }]`)
	inTeams(t, func(o office) {
		o.Serve()
		o.teams.Ana.Say(o.ops, "!draft")
		card := o.teams.AwaitPost(o.ops, "How, @Ana?")
		o.answerTo(o.teams.Ana.Reply(o.ops, card.ID, "!answer hush-hush"), "does not fit")
		o.teams.Ana.Reply(o.ops, card.ID, "!answer hushed")
		o.teams.Ana.Reply(o.ops, o.teams.AwaitPost(o.ops, "Send 1?").ID, "!revise hush it up")
		o.teams.AwaitPost(o.ops, "Send 2?")
		o.want("comments with the words", o.comments(o.made()[0], "hush-")+o.comments(o.made()[0], "hush it")+
			o.comments(o.made()[0], "!answer hushed"), 0)
		o.want("comments that name the word", o.comments(o.made()[0], "!revise …"), 1)
	}, draft)
}
