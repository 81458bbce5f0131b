package simtest_test

import (
	"testing"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon/internal/simtest"
	"docket/teams/teamssim"
)

func TestTeamsDownLeavesTicketsAlone(t *testing.T) {
	inTeams(t, func(o office) {
		d := o.Serve()
		o.teams.Ana.Say(o.ops, "!ship api")
		o.teams.AwaitPost(o.ops, "ship api?")
		ticket, card := o.made()[0], o.teams.Posts(o.ops)[0]
		o.teams.SetFaults(teamssim.Faults{Outage: true})
		o.Ben.Comment(ticket, "!reject")
		o.Await(ticket, "ship", "rejected")
		o.teams.Ana.Say(o.ops, "!ship web")
		o.Sleep(time.Hour)
		d.Crash()
		o.Serve()
		o.teams.SetFaults(teamssim.Faults{})
		o.want("the card that is owed", o.teams.AwaitPost(o.ops, "rejected", "✓ build").ID, card.ID)
		o.teams.AwaitPost(o.ops, "ship web?")
	})
}

func TestTeamsAnswersAtOnceWhileClickUpIsSlow(t *testing.T) {
	inTeams(t, func(o office) {
		o.Serve()
		o.Sleep(15 * time.Minute) // the workspace's members are due to be read again
		o.Sim.SetFaults(clickupsim.Faults{Outage: true})
		o.teams.Ana.Say(o.ops, "!ship api")
		ack := o.teams.AwaitPost(o.ops, "waiting for ClickUp")
		o.Sim.SetFaults(clickupsim.Faults{})
		o.Await("", "ship", "waiting")
		o.Sleep(time.Minute)
		o.want("the first post, now the card", o.teams.Posts(o.ops)[0].ID == ack.ID && o.posts(o.ops, "waiting for ClickUp") == 0, true)
		o.want("tickets made", len(o.made()), 1)
	})
}

func TestTeamsIdleChatCostsOneRequestPerPoll(t *testing.T) {
	inTeams(t, func(o office) {
		o.Config.Teams.Bus = busOf("builder", o.Ana.Email)
		o.Serve()
		for range 60 {
			o.teams.Cem.Say(o.ops, "chatter")
			o.teams.Cem.Say(o.teams.Bugs, "chatter")
		}
		o.Sleep(5 * time.Minute)
		o.want("requests in 60 polls of two chats", o.asked(teamssim.Conversation{}, 10*time.Minute), 120)
	})
}

func TestTeamsForbiddenChatSlowsNoOther(t *testing.T) {
	inTeams(t, func(o office) {
		o.teams.Forbid(o.teams.Bugs, true)
		o.Serve()
		o.Sleep(10 * time.Minute)
		o.want("requests in 60 polls", o.asked(o.ops, 10*time.Minute), 60)
		o.want("it backs off", o.asked(o.teams.Bugs, 10*time.Minute) < 5, true)
		o.want("reports", o.comments(o.Home(), "cannot use the Teams chat bugs"), 1)
		o.teams.Ana.Say(o.teams.Bugs, "!ship api")
		o.teams.Forbid(o.teams.Bugs, false)
		o.teams.AwaitPost(o.teams.Bugs, "ship api?")
	})
}

func TestTeamsReportsADeadTokenOnce(t *testing.T) {
	inTeams(t, func(o office) {
		d := o.Serve()
		o.Sim.Revoke(simtest.Token)
		o.teams.AwaitPost(o.ops, "ClickUp does not accept the token")
		o.Sleep(10 * time.Minute)
		d.Crash()
		for range 3 { // a supervisor keeps restarting it
			o.want("it gives up", o.Start(simtest.Options{}).Wait() != nil, true)
			o.Sleep(time.Minute)
		}
		o.want("reports", o.posts(o.ops, "does not accept"), 1)
	})
}

func TestTeamsReportsAnExpiredSignInOnce(t *testing.T) {
	inTeams(t, func(o office) {
		d := o.Serve()
		o.Sleep(time.Minute)
		o.teams.Olga.ExpireSignIns()
		o.Sleep(10 * time.Minute)
		d.Crash()
		o.Serve()
		o.teams.Ana.Say(o.ops, "!ship api")
		o.Sleep(10 * time.Minute)
		o.want("reports", o.comments(o.Home(), "run docket login teams"), 1)
		o.teams.SignIn()
		o.teams.AwaitPost(o.ops, "ship api?")
	})
}

func TestTeamsStaysSignedInWithoutUse(t *testing.T) {
	inTeams(t, func(o office) {
		c := &o.Config
		c.Teams.Poll, c.ClickUp.Poll, c.ClickUp.Overlap, c.ClickUp.Lease = 0, 12*time.Hour, 24*time.Hour, 72*time.Hour
		d := o.Serve()
		o.Sleep(100 * 24 * time.Hour)
		d.Crash()
		c.Teams.Poll, c.ClickUp.Poll = time.Minute, time.Minute
		o.Serve()
		o.teams.Ana.Say(o.ops, "!ship api")
		o.teams.AwaitPost(o.ops, "ship api?")
	})
}
