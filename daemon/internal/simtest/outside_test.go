package simtest_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon/config"
	"docket/daemon/internal/simtest"
	"docket/daemon/internal/simtest/check"
	"docket/daemon/outside"
)

func outsiderRequests(w *simtest.World) []clickupsim.Request {
	return slices.DeleteFunc(slices.Clone(w.Sim.Requests()), func(r clickupsim.Request) bool { return r.Conn != check.Outsider })
}

func TestALostReplyNeverPostsTwice(t *testing.T) {
	for _, fault := range []clickupsim.Fault{
		clickupsim.LostReply, clickupsim.LateWrite, clickupsim.Throttled, clickupsim.ServerError,
		clickupsim.ServerErrorApplied, clickupsim.TimeoutApplied, clickupsim.LostRequest, clickupsim.Timeout,
	} {
		simtest.Run(t, simtest.Setup{Sim: clickupsim.Options{Switches: clickupsim.Unfriendliest()}}, func(w *simtest.World) {
			ticket := w.Ticket("Ship")
			w.Ana.Comment(ticket, "!ping") // which must not be taken for it
			w.Sleep(10 * time.Second)
			w.Sim.Once(clickupsim.OpPost, fault)
			_, err := w.Outsider(w.Ana, "").Say(w.T.Context(), ticket, "!ping", outside.Wait{})
			w.Sleep(time.Minute)
			if got := len(w.Sim.Comments(ticket)) - 1; got != 1 || err != nil {
				w.T.Errorf("after a %s there are %d comments, and the error is %v", fault, got, err)
			}
		})
	}
}

func TestAWaitIsFrugalAndOutlastsTrouble(t *testing.T) {
	simtest.Run(t, simtest.Setup{Playbooks: playbooks(t, "release")}, func(w *simtest.World) {
		w.Config.ClickUp.State = config.StateLink
		d, ticket := w.Serve(), w.Ticket("Ship")
		done := make(chan outside.Outcome, 1)
		go func() {
			o, err := w.Outsider(w.Ana, "ci").Say(w.T.Context(), ticket, "!release api", outside.Wait{For: time.Hour, Patient: true})
			if err != nil {
				w.T.Error(err)
			}
			done <- o
		}()
		asked := w.Await(ticket, "release", "waiting")
		w.Gus.CommentRich(ticket, asked.Change.Comment.Blocks)
		for i := range 60 {
			w.Cem.Comment(ticket, fmt.Sprint("Thought ", i))
		}
		w.Sleep(3 * time.Minute)
		d.Crash()
		for _, faults := range []clickupsim.Faults{{Outage: true}, {Throttled: 0.5}, {}} {
			w.Sim.SetFaults(faults)
			w.Sleep(3 * time.Minute)
		}
		w.Serve()
		w.Ben.Comment(ticket, "!approve")
		if o := <-done; o.State != "succeeded" || o.Verified {
			w.T.Errorf("the outcome is %+v", o)
		}
		requests := outsiderRequests(w)
		for i := 10; i < len(requests); i++ {
			from, to := requests[i-10].Sent.At, requests[i].Sent.At
			if from.Sub(requests[0].Sent.At) > time.Minute && to.Sub(from) < time.Minute {
				w.T.Errorf("there are 11 requests from %s to %s", from, to)
			}
		}
	})
}

func TestAnAnswerIsFollowedOnABuriedCard(t *testing.T) {
	const slow = `apiVersion: docket/v1
kind: Playbook
name: slow
version: 1.0.0
triggers: [{ type: command, word: slow }]
steps: [{ id: ask, approval: "Go?" }, { id: rest, wait: 1h }]`
	simtest.Run(t, simtest.Setup{Playbooks: []string{slow}}, func(w *simtest.World) {
		w.Serve()
		ticket := w.Ticket("Ship")
		w.Ana.Comment(ticket, "!slow")
		w.Await(ticket, "slow", "waiting")
		for i := range 60 {
			w.Cem.Comment(ticket, fmt.Sprint("Thought ", i))
		}
		o, err := w.Outsider(w.Ana, "").Say(w.T.Context(), ticket, "!approve", outside.Wait{For: time.Minute})
		if err != nil || o.Run != 1 || o.Needs != "" {
			w.T.Errorf("the outcome is %+v, and the error %v", o, err)
		}
	})
}

func TestWhoseStateCountsAndWhatItCosts(t *testing.T) {
	simtest.Run(t, simtest.Setup{Sim: clickupsim.Options{Switches: clickupsim.Unfriendliest()}}, func(w *simtest.World) {
		ctx, ticket := w.T.Context(), w.Ticket("Roll out")
		ana, olga := w.Outsider(w.Ana, ""), w.Outsider(w.Olga, "")
		reads := func(who *outside.Client, want string, requests int) {
			w.T.Helper()
			before := len(outsiderRequests(w))
			got, err := who.Get(ctx, ticket, "wavé")
			if made := len(outsiderRequests(w)) - before; err != nil || got.Text != want || made != requests {
				w.T.Errorf("got %q in %d requests, and want %q in %d: %v", got.Text, made, want, requests, err)
			}
		}
		for _, value := range []string{"1", "2  é ❤️"} {
			if _, err := ana.Set(ctx, ticket, "wavé", value); err != nil {
				w.T.Fatal(err)
			}
			reads(ana, value, 1)
		}
		reads(olga, "2  é ❤️", 2)

		first := slices.MinFunc(w.Sim.Comments(ticket), func(a, b clickupsim.Comment) int { return a.Date.Compare(b.Date) })
		w.Gus.CommentRich(ticket, first.Blocks)
		w.Gus.Comment(ticket, "docket:state:nonsense")
		for i := range 30 {
			w.Cem.Comment(ticket, fmt.Sprint("Thought ", i))
		}
		twin := w.Ana.Duplicate(ticket)
		w.Sleep(10 * time.Second)
		reads(ana, "2  é ❤️", 3)
		if _, err := ana.Get(ctx, twin, "wavé"); !errors.Is(err, outside.ErrNoValue) {
			w.T.Errorf("on a duplicate, the error is %v", err)
		}

		w.Cem.Comment(ticket, "docket:state:nonsense")
		w.Sleep(10 * time.Second)
		if got, err := ana.Get(ctx, ticket, "wavé"); err == nil || errors.Is(err, outside.ErrNoValue) {
			w.T.Errorf("past a member's malformed marker, got %q and %v", got.Text, err)
		}
	})
}

func TestAnOutsiderListsWhatIsOnOffer(t *testing.T) {
	simtest.Run(t, simtest.Setup{Playbooks: playbooks(t, "release", "ping")}, func(w *simtest.World) {
		w.Serve()
		w.Withdraw("ping")
		w.Sleep(2 * time.Minute)
		got, verified, err := w.Outsider(w.Ana, "scout").Playbooks(w.T.Context())
		want := outside.Playbook{Name: "release", Version: "1.0.0", Description: "Test, approve and roll out one service.", Usage: "<service: api|web>"}
		if err != nil || verified || !slices.Equal(got, []outside.Playbook{want}) {
			w.T.Errorf("got %+v, %t, %v", got, verified, err)
		}
	})
}
