package simtest_test

import (
	"regexp"
	"testing"
)

func TestTeamsTakesWhatACardAdvises(t *testing.T) {
	stock := playbook("stock", `triggers: [{ type: chat, word: buy, args: [what...], list: Releases }]
		input: { schema: { type: object, required: [what], properties: { what: { type: string } } } }
		steps: [{ id: pick, value: "{{ [1][len(input.what)] }}" }]`)
	inTeams(t, func(o office) {
		o.Serve()
		o.teams.Ana.Say(o.ops, "!buy two dozen nuts")
		card := o.teams.AwaitPost(o.ops, "run 1 · failed", "To start a new run")
		advice := regexp.MustCompile(`reply (!run .*)`).FindStringSubmatch(card.Text())[1]
		o.want("the advice", advice, `!run stock what="two dozen nuts".`)
		o.teams.Ana.Reply(o.ops, card.ID, advice)
		o.teams.AwaitPost(o.ops, "run 2 · failed", advice)
		o.want("tickets", len(o.made()), 1)
	}, stock)
}

func TestTeamsReruns(t *testing.T) {
	stock := playbook("stock", `triggers: [{ type: chat, word: buy, args: [n], list: Releases }]
		input: { schema: { type: object, properties: { n: { type: integer } } } }
		steps: [{ id: order, run: order }, { id: pick, value: "{{ [1, 2][input.n] }}" }, { id: tell, chat: "Got {{ steps.pick.output }}" }]`)
	inTeams(t, func(o office) {
		o.Serve()
		o.teams.Ana.Say(o.ops, "!buy 5")
		card := o.teams.AwaitPost(o.ops, "run 1 · failed", "Reply !rerun to go on from pick")
		o.teams.Ana.Reply(o.ops, card.ID, "!rerun --from pcik")
		o.teams.AwaitPost(o.ops, "!rerun --from pick")
		o.teams.Ana.Say(o.ops, "!rerun n=1")
		o.teams.AwaitPost(o.ops, "run 2 · succeeded", "from run 1")

		// From the ticket, its steps still speak in the chat where it began.
		o.Ben.Comment(o.Latest("", "stock").Ticket(), "!rerun --from pick n=0")
		o.teams.AwaitPost(o.ops, "Got 1")
		o.want("orders", o.Happened("order"), 1)
	}, stock)
}
