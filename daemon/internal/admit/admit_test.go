package admit

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// office is a slots and the tickets that it has woken.
type office struct {
	*Slots
	woken []string
}

func newOffice(slots int) *office {
	o := &office{}
	o.Slots = NewSlots(slots, func(ticket string) string { return "t/" + ticket }, func(ticket string) { o.woken = append(o.woken, ticket) })
	o.Open()
	return o
}

// nth returns the run that started as the nth, on a ticket of its own.
func nth(n int) Claimant {
	name := string(rune('a' + n - 1))
	return Claimant{Run: name, Ticket: name, Number: n, Started: time.Unix(int64(n), 0)}
}

func (o *office) lock(n int, name string) string {
	held, s := o.Gate(nth(n), 0, "").Lock(name), Standing{Lock: name}
	if held != "" {
		s = Standing{Held: true}
	}
	o.Update(nth(n), s)
	return held
}

func (o *office) start(n, finishing int) string {
	held, s := o.Gate(nth(n), finishing, "").Start("key"), Standing{Effects: 1}
	if held != "" {
		s = Standing{Held: true}
	}
	o.Update(nth(n), s)
	return held
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALockGoesToTheRunThatStartedFirst(t *testing.T) {
	o := newOffice(8)
	expect(t, o.lock(1, "api"), "")
	expect(t, o.lock(3, "api"), "waiting for run 1 on t/a")
	expect(t, o.lock(2, "api"), "waiting for run 1 on t/a")
	expect(t, o.lock(4, "web"), "")

	o.woken = nil
	if o.Update(nth(1), Standing{}); !slices.Equal(o.woken, []string{"b", "c"}) {
		t.Errorf("woke %v", o.woken)
	}
	expect(t, o.lock(3, "api"), "waiting for run 2 on t/b")
	expect(t, o.lock(2, "api"), "")
}

func TestNoCardNamesARunThatHasEnded(t *testing.T) {
	const runs = 2 * front
	o, cards := newOffice(8), map[int]string{}
	for n := 1; n <= runs; n++ {
		cards[n] = o.lock(n, "api")
	}
	for holder := 2; holder <= runs; holder++ {
		o.woken = nil
		o.Update(nth(holder-1), Standing{})
		woken := o.woken
		for n := holder; n <= runs; n++ {
			if slices.Contains(woken, nth(n).Ticket) {
				cards[n] = o.lock(n, "api")
			}
			switch {
			case n == holder:
				expect(t, cards[n], "")
			case n <= holder+front:
				expect(t, cards[n], fmt.Sprintf("waiting for run %d on t/%s", holder, nth(holder).Ticket))
			default:
				expect(t, cards[n], "waiting in a long line for its lock")
			}
		}
	}
}

func TestARunThatLeavesTheLinePassesItsTurnOn(t *testing.T) {
	o := newOffice(8)
	for n := 1; n <= 4; n++ {
		o.lock(n, "api")
	}
	o.Update(nth(1), Standing{})
	o.Update(nth(2), Standing{})
	o.woken = nil
	if o.Update(nth(3), Standing{}); !slices.Contains(o.woken, "d") {
		t.Errorf("woke %v", o.woken)
	}
	expect(t, o.lock(4, "api"), "")
}

func TestNoLockIsGrantedBeforeAllHoldersAreKnown(t *testing.T) {
	o := &office{}
	o.Slots = NewSlots(8, func(s string) string { return s }, func(ticket string) { o.woken = append(o.woken, ticket) })
	expect(t, o.lock(2, "api"), "docket is catching up")
	expect(t, o.Gate(nth(3), 0, "as on the card").Lock("api"), "as on the card")
	o.Update(nth(5), Standing{Lock: "api"}) // found on a ticket that changed while docket was down
	o.Open()
	expect(t, o.lock(2, "api"), "waiting for run 5 on e")
}

func TestRunsAreFinishedBeforeMoreAreStarted(t *testing.T) {
	o := newOffice(1)
	expect(t, o.start(1, 0), "")
	expect(t, o.start(2, 0), "waiting for a free slot")
	expect(t, o.start(1, 1), "")
	o.woken = nil
	if o.Update(nth(1), Standing{}); !slices.Equal(o.woken, []string{"b"}) {
		t.Errorf("woke %v", o.woken)
	}
	expect(t, o.start(3, 0), "waiting for a free slot")
	expect(t, o.start(2, 0), "")
}

func TestPauseHoldsStepsUntilResumed(t *testing.T) {
	o := newOffice(8)
	o.Pause(true)
	expect(t, o.start(1, 0), "docket is paused")
	if o.Pause(false); !slices.Equal(o.woken, []string{"a"}) {
		t.Errorf("woke %v", o.woken)
	}
	expect(t, o.start(1, 0), "")
}

func TestDrainingDoesNotWaitForWhatIsDetached(t *testing.T) {
	o := newOffice(8)
	o.Update(nth(1), Standing{Effects: 2, Detached: 1})
	drained := o.Drain()
	for _, left := range []int{2, 1} {
		o.Update(nth(1), Standing{Effects: left, Detached: 1})
		select {
		case <-drained:
			if left == 2 {
				t.Error("drained while a step runs here")
			}
		default:
			if left == 1 {
				t.Error("not drained")
			}
		}
	}
}

func TestDrainingEndsWhenTheLastResultIsRecorded(t *testing.T) {
	o := newOffice(8)
	o.start(1, 0)
	drained := o.Drain()
	expect(t, o.Gate(nth(1), 1, "").Start("next"), "docket is restarting")
	select {
	case <-drained:
		t.Fatal("drained before the result was recorded")
	default:
	}
	o.Update(nth(1), Standing{Held: true})
	select {
	case <-drained:
	default:
		t.Error("not drained")
	}
}

func TestARunBetweenTwoStepsHasOneSlot(t *testing.T) {
	o := newOffice(2)
	expect(t, o.start(1, 0), "")
	between := o.Gate(nth(1), 1, "") // its record is on the way, so there is no Update yet
	expect(t, between.Start("key"), "")
	if free := o.Free(); free != 1 {
		t.Errorf("%d slots are free, want 1", free)
	}
	expect(t, o.start(2, 0), "")
	expect(t, between.Start("another"), "waiting for a free slot")
}

func TestARunThatIsSetAsideKeepsNoPlaceForARecordThatNeverLands(t *testing.T) {
	o := newOffice(8)
	o.OpenPlaces()
	broken, sound := nth(1), nth(2)
	broken.Turn, sound.Turn = Turn{Playbook: "p", Limit: 1}, Turn{Playbook: "p", Limit: 1}
	o.SetAside(broken.Ticket, true)
	expect(t, o.Gate(broken, 0, "").Start("key"), "") // Its worker is then stuck, and sends no Update.
	expect(t, o.Gate(sound, 0, "").Start("key"), "")
}
