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
		advice := regexp.MustCompile(`reply (!.*)`).FindStringSubmatch(card.Text())[1]
		o.want("the advice", advice, `!run stock what="two dozen nuts".`)
		o.teams.Ana.Reply(o.ops, card.ID, advice)
		o.teams.AwaitPost(o.ops, "run 2 · failed", advice)
		o.want("tickets", len(o.made()), 1)
	}, stock)
}
