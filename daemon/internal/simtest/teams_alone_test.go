package simtest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon"
	"docket/daemon/internal/simtest"
	"docket/teams/teamssim"
)

var gate = playbook("gate", `triggers: [{ type: chat, list: Bugs }, { type: command }]
	announce: [ops]
	steps: [{ id: ask, approval: { show: "go on?", timeout: 1h } }]`)

// eachBreakage tells a story once for each way in which a ticket can be broken. It begins
// when the chat has shown the question of a run on that ticket, which is still sound.
func eachBreakage(t *testing.T, story func(o office, how string, d *simtest.Daemon, ticket string)) {
	for how := range breakages {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			inTeams(t, func(o office) {
				d := o.Serve()
				o.teams.Ana.Say(o.ops, "!gate")
				o.teams.AwaitPost(o.ops, "go on?")
				o.Sleep(time.Minute)
				story(o, how, d, o.made()[0])
			}, gate)
		})
	}
}

// goesOn wants a command for a new ticket to be on that ticket within a minute.
func (o office) goesOn(in teamssim.Conversation) {
	o.T.Helper()
	said := o.teams.Ana.SayDue(in, fmt.Sprint("!ship api n=", len(o.teams.Said)), time.Minute)
	o.AwaitAnswer(said.Cause())
}

// reply returns docket's first post in reply to a message, as it reads now.
func (o office) reply(s simtest.Said) string {
	if posts := answersTo(o.teams, s); len(posts) > 0 {
		return posts[0].Text()
	}
	return ""
}

func (o office) awaitReply(s simtest.Said, want string) {
	o.T.Helper()
	o.Until(fmt.Sprintf("the reply to %s to say %q", s.Text, want), func() bool {
		return strings.Contains(o.reply(s), want)
	})
}

func TestTeamsBrokenTicketHoldsUpOnlyItsOwnCommands(t *testing.T) {
	eachBreakage(t, func(o office, how string, d *simtest.Daemon, ticket string) {
		o.breakDown(how, ticket)
		var words []simtest.Said
		for _, word := range []string{"!pause", "!resume", "!cancel"} {
			words = append(words, o.teams.Ana.Say(o.ops, word+" "+o.link(ticket)))
			o.Sleep(10 * time.Second)
		}
		o.goesOn(o.ops)
		for _, said := range words {
			o.awaitReply(said, "is waiting for ClickUp")
		}
		o.Sleep(20 * time.Minute) // the cursor is far past them
		d.Crash()
		o.Serve()
		o.goesOn(o.ops)

		o.breakDown(how)
		for i, state := range []string{"paused", "waiting", "cancelled"} {
			o.awaitReply(words[i], "run 1 · "+state)
		}
		o.Sleep(time.Minute)
		o.want("posts that still say to wait", o.posts(o.ops, "waiting for ClickUp"), 0)
		o.want("answers", o.posts(o.ops, "↩"), 3)
	})
}

func TestTeamsBrokenListHoldsUpOnlyItsOwnCommands(t *testing.T) {
	eachBreakage(t, func(o office, how string, d *simtest.Daemon, _ string) {
		o.breakDown(how, o.Other)
		said := o.teams.Ben.Say(o.teams.Bugs, "!gate")
		o.goesOn(o.teams.Bugs)
		o.awaitReply(said, "is waiting for ClickUp")
		o.Sleep(10 * time.Minute)
		d.Crash()
		o.Serve()
		o.goesOn(o.teams.Bugs)
		o.breakDown(how)
		o.awaitReply(said, "go on?")
		o.want("tickets made", len(o.made()), 4)
	})
}

func TestTeamsApprovalThatWaitsForItsTicketIsInTime(t *testing.T) {
	eachBreakage(t, func(o office, how string, _ *simtest.Daemon, ticket string) {
		o.breakDown(how, ticket)
		o.teams.Ben.Say(o.ops, "!approve")
		o.Sleep(70 * time.Minute)
		o.breakDown(how)
		o.Ana.Comment(ticket, "it is back") // so its worker looks at the clock before the chat tries again
		o.Await(ticket, "gate", "succeeded")
	})
}

func TestTeamsGivesUpOnACommandAndSaysSo(t *testing.T) {
	eachBreakage(t, func(o office, how string, d *simtest.Daemon, ticket string) {
		d.Crash()
		o.Config.CommandMaxAge = 20 * time.Minute
		o.breakDown(how, ticket)
		d = o.Serve()
		expired := o.teams.Ana.Say(o.ops, "!status "+o.link(ticket))
		edited := o.teams.Ana.Say(o.ops, "!cancel "+o.link(ticket))
		deleted := o.teams.Ana.Say(o.ops, "!reject "+o.link(ticket))
		o.Sleep(10 * time.Minute)
		d.Crash()
		o.teams.Ana.Edit(o.ops, edited.ID, "never mind")
		o.teams.Ana.Delete(o.ops, deleted.ID)
		d = o.Serve()
		o.awaitReply(edited, "it was edited or deleted")
		o.awaitReply(deleted, "it was edited or deleted")
		o.awaitReply(expired, "docket has stopped trying")

		o.Sleep(5 * time.Minute)
		d.Crash()
		o.breakDown(how)
		before := len(o.teams.Requests())
		o.Serve()
		o.Sleep(5 * time.Minute)
		reread := func(r teamssim.Request) bool { return r.Op == teamssim.OpMessage }
		o.want("a route is still open", slices.ContainsFunc(o.teams.Requests()[before:], reread), false)
		o.want("the run", o.Latest(ticket, "gate").Run.State, "waiting")
	})
}

func TestTeamsKeepsOnlySoManyCommandsWaiting(t *testing.T) {
	inTeams(t, func(o office) {
		o.Config.ClickUp.CommentLimit = 3000 // the least that docket ever assumes
		d := o.Serve()
		var tickets []string
		for range 4 {
			tickets = append(tickets, o.Ticket("Broken"))
		}
		o.Sleep(time.Minute)
		o.breakDown("always 500", tickets...)
		for _, ticket := range tickets {
			for range 12 {
				o.teams.Ana.Say(o.ops, "!status "+o.link(ticket))
				o.Sleep(time.Second)
			}
		}
		o.Sleep(15 * time.Minute)
		o.goesOn(o.ops)
		waiting := o.posts(o.ops, "is waiting for ClickUp. It keeps trying")
		o.want("commands that wait", waiting, 30)
		told := o.posts(o.ops, "has not taken this") + o.posts(o.ops, "has stopped trying")
		o.want("commands that are told why not", told, 18)

		d.Crash()
		o.Serve()
		o.breakDown("")
		o.Sleep(5 * time.Minute)
		o.want("answers", o.posts(o.ops, "No playbook has run"), waiting)
	})
}

// A lone word must not go to a healthy run if a broken ticket's may be meant.
func TestTeamsLoneWordAsksWhileATicketIsUnknown(t *testing.T) {
	inTeams(t, func(o office) {
		d := o.Serve()
		o.teams.Ana.Say(o.ops, "!ship api")
		o.teams.AwaitPost(o.ops, "ship api?")
		o.Sleep(time.Minute)

		// The chat shows a second question, and docket dies before it can note that.
		other := o.Ticket("Other")
		o.teams.SetFaults(teamssim.Faults{Choose: func(r teamssim.Request) teamssim.Fault {
			if r.Conn == d.Name && strings.Contains(r.Body, "go on?") {
				d.Conn.Cut()
				return teamssim.LostReply
			}
			return ""
		}})
		o.Ana.Comment(other, "!gate")
		o.Until("the crash", func() bool { return !d.Running() })
		o.breakDown("always 500", other)
		said := o.teams.Ben.Say(o.ops, "!approve")
		o.Serve()
		o.awaitReply(said, "Which run do you mean?")
		o.breakDown("")

		// A run is about to start, and the word may be for that.
		o.breakDown("always 500", o.Other)
		o.teams.Ana.Say(o.ops, "!gate")
		o.Sleep(time.Minute)
		o.awaitReply(o.teams.Ana.Say(o.ops, "!cancel ship"), "Which run do you mean?")
		o.want("the healthy run", o.Latest(o.made()[0], "ship").Run.State, "waiting")
	}, gate)
}

// failInTeams makes Teams answer some requests with a server error, always.
func (o office) failInTeams(strikes func(teamssim.Request) bool) {
	o.teams.SetFaults(teamssim.Faults{Choose: func(r teamssim.Request) teamssim.Fault {
		if strikes(r) {
			return teamssim.ServerError
		}
		return ""
	}})
}

func TestTeamsCardThatCannotBeWrittenHoldsUpNoOther(t *testing.T) {
	inTeams(t, func(o office) {
		o.Serve()
		o.teams.Ana.Say(o.ops, "!gate")
		card, ticket := o.teams.AwaitPost(o.ops, "go on?"), o.made()[0]
		o.failInTeams(func(r teamssim.Request) bool {
			return r.Op == teamssim.OpEdit && strings.Contains(r.Path, card.ID)
		})
		o.Ana.Comment(ticket, "!cancel")
		o.Await(ticket, "gate", "cancelled")
		o.goesOn(o.ops)
		o.teams.AwaitPost(o.ops, "ship api?")
		o.teams.SetFaults(teamssim.Faults{})
		o.want("the card that was owed", o.teams.AwaitPost(o.ops, "run 1 · cancelled", "■ ask").ID, card.ID)
	}, gate)
}

func TestTeamsThreadOrMessageThatCannotBeReadHoldsUpNoOther(t *testing.T) {
	inTeams(t, func(o office) {
		o.Serve()
		thread, parent := o.teams.Ana.Say(o.teams.Bugs, "!gate"), o.teams.Ana.Say(o.ops, "hello")
		o.teams.AwaitPost(o.teams.Bugs, "go on?")
		o.failInTeams(func(r teamssim.Request) bool {
			return r.Op == teamssim.OpReplies && strings.Contains(r.Path, thread.ID) ||
				r.Op == teamssim.OpMessage && strings.Contains(r.Path, parent.ID)
		})
		said := o.teams.Ana.Reply(o.ops, parent.ID, "!status")
		o.Sleep(2 * time.Minute)
		o.goesOn(o.ops)
		o.goesOn(o.teams.Bugs)
		o.awaitReply(said, "Teams keeps failing on it")
		o.Sleep(time.Minute)
		o.want("notices", o.comments(o.Home(), "Teams keeps failing on the thread"), 1)
	}, gate)
}

// After a restart, the checkpoint owes a card of the broken ticket, and much has changed.
func TestTeamsIsHeardBeforeTheBacklogIsRead(t *testing.T) {
	eachBreakage(t, func(o office, how string, d *simtest.Daemon, ticket string) {
		o.teams.SetFaults(teamssim.Faults{Outage: true})
		o.Ana.Comment(ticket, "!pause")
		o.Await(ticket, "gate", "paused")
		o.Sleep(time.Minute)
		d.Crash()
		o.teams.SetFaults(teamssim.Faults{})
		o.Ana.Comment(ticket, "!resume")
		for range 300 {
			o.Ana.Create(clickupsim.Task{List: o.List, Name: "Imported"})
		}
		o.breakDown(how, ticket)
		o.Serve()
		o.goesOn(o.ops)
	})
}

func TestBusTaskForABrokenTicketHoldsUpNoOther(t *testing.T) {
	onBus(t, func(o office, d *simtest.Daemon) {
		scout, ticket := o.outsider(o.teams.Olga), o.Ticket("Broken")
		o.breakDown("always 500", ticket)
		stuck := o.say(scout, daemon.BusMessage{From: "scout", To: "builder", Text: "!mute " + o.link(ticket), Hop: 1})
		o.task(scout, "are you there?", 1, false, "you said are you there?")
		o.Sleep(10 * time.Minute)
		d.Crash()
		o.Serve()
		o.breakDown("")
		o.Await(ticket, "mute", "succeeded")
		o.teams.AwaitPost(o.ops, "mute 1.0.0 · run 1 · succeeded", "re "+stuck.ID)
	}, parrot, mute)
}
