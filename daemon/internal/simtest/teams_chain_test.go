package simtest_test

import (
	"testing"
	"time"

	"docket/daemon/internal/simtest"
)

func TestBusTasksForOneselfAreAChain(t *testing.T) {
	split := playbook("split", `triggers: [{ type: chat, allow: [members, "agent:builder"], list: Releases }]
		steps: [{ id: one, chat: { to: "@builder", text: "!split" } }, { id: two, chat: { to: "@builder", text: "!split" } }]`)
	onBus(t, func(o office, d *simtest.Daemon) {
		d.Crash()
		o.Config.Teams.Bus.MaxHops, o.Config.Teams.Bus.MaxPerHour, o.Config.Chain.MaxTickets = 100, 1000, 10
		d = o.Serve()
		o.teams.Ana.Say(o.ops, "@builder !split")
		o.Until("a third run", func() bool { return len(o.Runs("")) >= 3 })
		d.Crash()
		o.Serve()
		o.Sleep(10 * time.Minute)
		o.want("notices", o.posts(o.ops, "cut the chain"), 1)
		if n := len(o.Sim.Tasks()) - 1; n > 10 {
			t.Errorf("there are %d tickets", n)
		}
	}, split)
}

func TestBusHopsCountThroughOtherRuns(t *testing.T) {
	take := playbook("take", `triggers: [{ type: chat, allow: ["agent:scout"], list: Releases }]
		steps: [{ id: on, ticket: { status: ready } }]`)
	pass := playbook("pass", `triggers: [{ type: moved, to: ready }]
		steps: [{ id: on, chat: { to: "@scout", text: "yours again" } }]`)
	onBus(t, func(o office, _ *simtest.Daemon) {
		o.task(o.outsider(o.teams.Olga), "!take", 3, false, "succeeded")
		o.want("the reason", o.Await("", "pass", "failed").Run.Halt.Reason,
			"agents have passed this task on 3 times, which is the limit; break the loop, or raise teams.bus.maxHops")
	}, take, pass)
}
