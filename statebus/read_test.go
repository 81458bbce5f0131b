package statebus

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"docket/clickup/clickupsim"
	"docket/playbooks/run"
)

func (f *fixture) chatter(remarks int) {
	for i := range remarks {
		f.ana.Comment(f.ticket, fmt.Sprint("remark ", i))
		time.Sleep(time.Second)
	}
}

// cost returns how many requests do makes.
func (f *fixture) cost(do func()) int {
	before := f.sim.RequestCount()
	do()
	return f.sim.RequestCount() - before
}

func TestAFailedRequestKeepsThePagesBeforeIt(t *testing.T) {
	onTicket(t, clickupsim.Switches{}, func(f *fixture) {
		f.save(f.ledger(), f.running(1))
		f.chatter(240)
		l, asked, answered := f.bus().Ledger(f.ticket), 0, 0
		f.sim.SetFaults(clickupsim.Faults{Choose: func(clickupsim.Request) (fault clickupsim.Fault) {
			if asked++; asked%4 > 1 {
				return clickupsim.ServerError
			}
			answered++
			return fault
		}})
		f.ana.Comment(f.ticket, "before")
		for tries := 1; l.ReadAll(f.Context()) != nil; tries++ {
			if tries == 20 {
				f.Fatal("the read never ends")
			}
		}
		if answered > 11 || len(l.Inbox()) != 241 || !l.HasRuns() {
			f.Errorf("%d pages were read for %d comments, and a run: %v", answered, len(l.Inbox()), l.HasRuns())
		}
	})
}

func TestRefreshReadsWhatIsNewOrMayBeEdited(t *testing.T) {
	onTicket(t, clickupsim.Unfriendliest(), func(f *fixture) {
		l := f.ledger()
		f.save(l, f.running(0))
		f.chatter(200)
		bus, isRecord := f.bus(), func(e Entry) bool { return e.Record != nil }
		old, err := bus.Read(f.Context(), f.ticket, time.Time{})
		f.must(err)
		f.save(l, f.running(2))
		f.chatter(3)
		time.Sleep(testSettle)

		var page Page
		var ok bool
		requests := f.cost(func() { page, ok, err = bus.Refresh(f.Context(), f.ticket, old, isRecord) })
		f.must(err)
		if !ok || requests != 2 || len(page.Entries) != 204 || page.Entries[203].Record.Seq != 2 {
			f.Fatalf("ok: %v, with %d requests for %d comments", ok, requests, len(page.Entries))
		}
		f.ana.DeleteComment(page.Entries[203].ID)
		if _, ok, err := bus.Refresh(f.Context(), f.ticket, page, isRecord); ok || err != nil {
			f.Errorf("a record has gone, and got %v, %v", ok, err)
		}
	})
}

// bookmarked returns the ledger of a successor that has the bookmark of l.
func (f *fixture) bookmarked(l *Ledger) *Ledger {
	f.Helper()
	f.reread(l)
	for _, m := range l.Inbox() {
		l.Hear(m)
	}
	next := f.bus().Ledger(f.ticket)
	next.Resume(l.Bookmark(nil))
	f.must(next.ReadLatest(f.Context()))
	if through, _ := next.Skipped(); through.IsZero() {
		f.Fatal("the successor has read everything")
	}
	return next
}

func TestAnyOfManyRunsIsFoundInAFewRequests(t *testing.T) {
	onTicket(t, clickupsim.Unfriendliest(), func(f *fixture) {
		l := f.ledger()
		for n := 1; n <= 200; n++ {
			r := f.running(3)
			r.ID, r.Number, r.State = fmt.Sprint("r", n), n, run.Succeeded
			f.chatter(1)
			f.save(l, r)
		}
		next := f.bookmarked(l)
		for _, n := range []int{1, 64, 65, 150} {
			requests := f.cost(func() { f.must(next.ReadRun(f.Context(), n)) })
			if s, ok := next.Run(fmt.Sprint("r", n)); !ok || s.Run.Number != n || requests > 2 {
				f.Errorf("run %d: found: %v, in %d requests", n, ok, requests)
			}
		}
	})
}

func TestALatePostDoesNotReviveARunThatWasLeftOut(t *testing.T) {
	onTicket(t, clickupsim.Switches{}, func(f *fixture) {
		deposed, l := f.ledger(), f.ledger()
		for n := 1; n <= 5; n++ {
			r := f.running(3)
			r.ID, r.Number, r.State = fmt.Sprint("r", n), n, run.Succeeded
			f.save(l, r)
		}
		f.chatter(130)
		next := f.bookmarked(l)
		f.save(deposed, f.running(1))
		time.Sleep(testSettle)
		f.must(next.Read(f.Context(), f.sim.Now()))
		f.must(next.ReadLatest(f.Context()))
		if slices.ContainsFunc(next.Runs(), func(s Snapshot) bool { return !s.Run.State.Ended() }) {
			f.Error("run 1 is open again")
		}
	})
}
