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
