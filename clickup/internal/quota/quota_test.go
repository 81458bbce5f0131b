package quota

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func acquire(t *testing.T, s *Scheduler, class Class) (Permit, time.Duration) {
	t.Helper()
	start := time.Now()
	p, err := s.Acquire(t.Context(), class)
	if err != nil {
		t.Fatal(err)
	}
	return p, time.Since(start)
}

// told returns a scheduler that has had one reply.
func told(t *testing.T, r Report) *Scheduler {
	s := new(Scheduler)
	p, _ := acquire(t, s, Read)
	p.Done(r)
	return s
}

func TestEachClassLeavesItsReserve(t *testing.T) {
	for class, reserve := range map[Class]int{Lease: 0, Answer: 2, Recheck: 4, Write: 4, Read: 4, Poll: 4, Intake: 5, Sweep: 30, Scan: 40} {
		synctest.Test(t, func(t *testing.T) {
			s := told(t, Report{Limit: 100, Remaining: reserve + 1, Reset: 20 * time.Second})
			_, last := acquire(t, s, class)
			_, next := acquire(t, s, class)
			if reset := 21 * time.Second; last >= reset || last+next != reset {
				t.Errorf("class %d waited %v for the last request that is its to take, and %v for the next", class, last, next)
			}
		})
	}
}

func TestABacklogIsSpreadOverTheWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := told(t, Report{Limit: 100, Remaining: 100, Reset: 59 * time.Second})
		atOnce := 0
		for range 50 {
			_, wait := acquire(t, s, Write)
			if wait == 0 {
				atOnce++
			} else if wait > time.Second {
				t.Errorf("a write waited %v", wait)
			}
		}
		if atOnce != headStart {
			t.Errorf("%d writes went at once, want %d", atOnce, headStart)
		}
		if _, wait := acquire(t, s, Answer); wait != 0 {
			t.Errorf("an answer waited %v", wait)
		}
	})
}

func TestABacklogDoesNotSpendASlidingWindowAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := told(t, Report{Limit: 100, Remaining: 100}), time.Now()
		for left := 99; left > 50; left-- {
			p, _ := acquire(t, s, Intake)
			p.Done(Report{Limit: 100, Remaining: left}) // The reset is always now.
		}
		if took := time.Since(start); took < 20*time.Second {
			t.Errorf("half of the window was spent in %v", took)
		}
	})
}

func TestAHurriedRequestLeavesItsQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := told(t, Report{Limit: 100, Remaining: 4, Reset: time.Minute}), time.Now()
		ctx, hurry := WithHurry(t.Context(), Answer)
		time.AfterFunc(time.Second, hurry)
		if _, err := s.Acquire(ctx, Write); err != nil || time.Since(start) != time.Second || s.Busy() {
			t.Errorf("it waited %v: %v; still busy: %v", time.Since(start), err, s.Busy())
		}
	})
}

func TestRechecksGoBeforeWritesAndLeaveQuotaForAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := told(t, Report{Limit: 100, Remaining: 100, Reset: 59 * time.Second})
		ctx, hurry := WithHurry(t.Context(), Recheck)
		for range 100 {
			go func() { _, _ = s.Acquire(t.Context(), Write) }()
		}
		synctest.Wait()
		hurry()
		for range 30 {
			start := time.Now()
			p, err := s.Acquire(ctx, Write)
			if wait := time.Since(start); err != nil || wait == 0 || wait > 2*time.Second {
				t.Fatalf("a hurried write waited %v, want it paced and before the others: %v", wait, err)
			}
			p.Done(Report{})
		}
		if _, wait := acquire(t, s, Answer); wait != 0 {
			t.Errorf("an answer waited %v", wait)
		}
	})
}

func TestOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := told(t, Report{Limit: 100, Reset: time.Second})
		served := make(chan Class, 20)
		queue := []Class{Scan, Sweep, Intake, Poll, Read, Write, Write, Write, Write, Write, Answer, Lease}
		for _, class := range queue {
			go func() {
				p, _ := acquire(t, s, class)
				served <- class
				p.Done(Report{Limit: 100, Reset: time.Second}) // one at a time
			}()
		}
		var got []Class
		for range queue {
			got = append(got, <-served)
		}
		if want := []Class{Lease, Answer, Write, Write, Read, Write, Poll, Write, Write, Intake, Sweep, Scan}; !slices.Equal(got, want) {
			t.Errorf("served %v, want %v", got, want)
		}
	})
}

func TestRefusalsPauseEveryone(t *testing.T) {
	for _, c := range []struct {
		report Report
		waits  []int // in seconds, after each in a row
	}{
		{Report{Limit: 100, Reset: 20 * time.Second}, []int{21, 21}},
		{Report{Limit: 100, Reset: 20 * time.Second, RetryAfter: time.Minute}, []int{60}},
		{Report{RetryAfter: 24 * time.Hour}, []int{300}},
		{Report{}, []int{1, 2, 4, 8, 16, 32, 60, 60}},
		{Report{Limit: 100}, []int{1, 2, 4}}, // a reset that is always past
	} {
		synctest.Test(t, func(t *testing.T) {
			c.report.Refused = true
			s := told(t, c.report)
			for _, want := range c.waits {
				p, wait := acquire(t, s, Lease)
				if wait != time.Duration(want)*time.Second {
					t.Errorf("%+v: waited %v, want %d s", c.report, wait, want)
				}
				p.Done(c.report)
			}
		})
	}
}

func TestWithoutHeadersItKeepsItsOwnCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s Scheduler
		for i := range 101 {
			p, wait := acquire(t, &s, Lease)
			p.Done(Report{})
			if (wait >= time.Minute) != (i == 100) {
				t.Fatalf("request %d waited %v", i, wait)
			}
		}
	})
}

func TestSlowRequestsHoldNobodyUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := new(Scheduler)
		slow, _ := acquire(t, s, Poll)
		p, wait := acquire(t, s, Write)
		if wait != probeEvery {
			t.Errorf("waited %v behind a slow probe", wait)
		}
		p.Done(Report{Limit: 1000, Remaining: 1000, Reset: time.Minute})
		slow.Done(Report{Limit: 1000, Remaining: 1, Reset: time.Minute}) // old news
		for range maxInFlight {
			acquire(t, s, Read)
		}
		if _, wait := acquire(t, s, Lease); wait != 0 || !s.Spare() {
			t.Errorf("the lease waited %v behind open requests; spare: %v", wait, s.Spare())
		}
	})
}

func TestGivingUpLeavesNothingBehind(t *testing.T) {
	// The second deadline falls on the very instant of the grant.
	for _, patience := range []time.Duration{time.Second, 21 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			s := told(t, Report{Limit: 100, Reset: 20 * time.Second})
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			if p, err := s.Acquire(ctx, Write); err == nil {
				p.Done(Report{})
			} else if !errors.Is(err, context.DeadlineExceeded) {
				t.Error(err)
			}
			synctest.Wait()
			if s.waiting() || s.window.inFlight() != 0 || s.timer.Stop() {
				t.Errorf("still waiting, in flight or timed: %+v", s.window)
			}
		})
	}
}

func TestReadReport(t *testing.T) {
	now := time.Unix(1_700_000_000, 0).UTC()
	for _, c := range []struct {
		limit, remaining, reset, retry string
		want                           Report
	}{
		{"100", "7", "1700000020", "", Report{Limit: 100, Remaining: 7, Reset: 20 * time.Second}},
		{"100", "7", "1700000020000", "60", Report{Limit: 100, Remaining: 7, Reset: time.Minute, RetryAfter: time.Minute}},
		{"100", "7", "5", "", Report{Limit: 100, Remaining: 7}},
		{"100", "7", "", "", Report{Limit: 100, Remaining: 7, Reset: time.Minute}},
		{"100", "many", "", now.Add(time.Second).Format(http.TimeFormat), Report{RetryAfter: time.Second}},
		{"", "", "", "soon", Report{}},
	} {
		h := http.Header{}
		h.Set("X-RateLimit-Limit", c.limit)
		h.Set("X-RateLimit-Remaining", c.remaining)
		h.Set("X-RateLimit-Reset", c.reset)
		h.Set("Retry-After", c.retry)
		if got := ReadReport(http.StatusOK, h, now); got != c.want {
			t.Errorf("%v: got %+v, want %+v", h, got, c.want)
		}
	}
}
