package worker

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestLagIsTheWorstOfLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l lag
		for _, step := range []struct{ after, missed, want time.Duration }{
			{0, 2 * time.Second, 4 * time.Second},
			{lagMemory / 2, time.Second, 4 * time.Second}, // It bears the worst out.
			{lagMemory * 3 / 4, time.Millisecond, 4 * time.Second},
			{lagMemory / 2, time.Millisecond, 2 * time.Millisecond},
		} {
			time.Sleep(step.after)
			l.note(step.missed)
			if got := l.likely(); got != step.want {
				t.Errorf("%+v: got %v", step, got)
			}
		}
	})
}
