package inbox

import (
	"slices"
	"testing"
	"time"
)

func served(l *line) (tickets []string) {
	for p := l.next(); p != nil; p = l.next() {
		tickets = append(tickets, p.ticket)
	}
	return tickets
}

func TestTurnsGoToTheLatestChangeAndTheLongestWait(t *testing.T) {
	var l line
	waiters := map[string]*waiter{}
	for _, join := range []struct {
		ticket  string
		changed int64
	}{{"a", 1}, {"b", 2}, {"c", 5}, {"d", 3}, {"echo", 0}, {"e", 4}, {"b", 6}} {
		if waiters[join.ticket] == nil {
			waiters[join.ticket] = &waiter{ticket: join.ticket}
		}
		var changed time.Time
		if join.changed > 0 {
			changed = time.Unix(join.changed, 0)
		}
		l.join(waiters[join.ticket], changed)
	}
	if got, want := served(&l), []string{"b", "a", "c", "d", "e", "echo"}; !slices.Equal(got, want) {
		t.Errorf("served %v, want %v", got, want)
	}
}

func TestEveryOtherTurnGoesToALikelyComment(t *testing.T) {
	var l line
	for i, ticket := range []string{"a", "b", "X", "Y", "c", "d"} {
		w := &waiter{ticket: ticket}
		w.mail.Likely = ticket < "a"
		l.join(w, time.Unix(int64(i+1), 0))
	}
	if got, want := served(&l), []string{"Y", "d", "X", "a", "c", "b"}; !slices.Equal(got, want) {
		t.Errorf("served %v, want %v", got, want)
	}
}

func TestATicketInTwoLinesIsServedOnce(t *testing.T) {
	var slow, fast line
	both := &waiter{ticket: "both"}
	slow.join(both, time.Time{})
	slow.join(&waiter{ticket: "other"}, time.Time{})
	fast.join(both, time.Unix(1, 0))
	if got, want := append(served(&fast), served(&slow)...), []string{"both", "other"}; !slices.Equal(got, want) {
		t.Errorf("served %v, want %v", got, want)
	}
}
