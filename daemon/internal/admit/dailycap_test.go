package admit

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"docket/playbooks/run"
)

// till is a daily cap of 1,000 tokens a day, and what it has told its hooks.
type till struct {
	*DailyCap
	recorded Spend
	woken    chan string
	notices  []string
}

func newTill(from Spend) *till {
	t := &till{woken: make(chan string, 10)}
	t.DailyCap = NewDailyCap(Limits{Tokens: 1000, Cost: run.Dollars(1), Now: func() time.Time { return time.Now().UTC() }}, from, DailyCapHooks{
		Record: func(s Spend) { t.recorded = s },
		Wake:   func(ticket string) { t.woken <- ticket },
		Notify: func(text string) { t.notices = append(t.notices, text) },
	})
	return t
}

// draw reserves tokens for an effect whose key is also its run and its ticket.
func (t *till) draw(key string, tokens int) (held string) {
	u := run.Usage{Tokens: tokens}
	_, held = t.For(Claimant{Run: key, Ticket: key}).Draw(key, run.Claim{Least: u, Need: u, Want: u})
	return held
}

func TestReservationsCountUntilTheyAreSettled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newTill(Spend{})
		if a, b := p.draw("a", 600), p.draw("b", 600); a != "" || !strings.Contains(b, "other models") || p.notices != nil {
			t.Fatalf("a is held by %q, b by %q, and people are told %q", a, b, p.notices)
		}
		if held := newTill(p.recorded).draw("b", 600); !strings.Contains(held, "tomorrow") {
			t.Errorf("after a crash, b is held by %q", held)
		}
		p.Settle("a", run.Usage{Tokens: 100})
		if woken, held := <-p.woken, p.draw("b", 600); woken != "b" || held != "" {
			t.Errorf("%s is woken, and b is held by %q", woken, held)
		}
		if p.Keep("b", nil); p.recorded.Tokens != 100 {
			t.Errorf("an effect that never started leaves %d tokens spent", p.recorded.Tokens)
		}
		if held := p.draw("c", 1001); !strings.Contains(held, "higher daily cap") {
			t.Errorf("c is held by %q", held)
		}
	})
}

func TestTheCapStartsAnewAtMidnight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(13 * time.Hour)
		p := newTill(Spend{Day: time.Now().UTC().Format(time.DateOnly), Tokens: 950})
		go p.Renew(t.Context())
		held := p.draw("a", 100)
		if !slices.ContainsFunc(p.notices, func(text string) bool { return strings.Contains(text, "maxTokensPerDay is 1000") }) {
			t.Errorf("a is held by %q, and people are told %q", held, p.notices)
		}
		<-p.woken
		if now, held := time.Now().UTC(), p.draw("a", 100); now.Hour() != 0 || held != "" {
			t.Errorf("at %v, a is held by %q", now, held)
		}
	})
}
