package retry

import (
	"context"
	"errors"
	"math"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

var errDown, errRefused = errors.New("down"), errors.New("refused")

func down(err error) bool { return errors.Is(err, errDown) }

func TestDelayDoublesUpToTheLongest(t *testing.T) {
	for n, want := range map[int]float64{0: 0.5, 1: 0.5, 2: 1, 6: 16, 7: 32, 8: 32, math.MaxInt: 32} {
		if got := Delay(n).Seconds(); got != want {
			t.Errorf("after failure %d: %v s, want %v s", n, got, want)
		}
	}
}

func TestWhenALoopTriesAndEnds(t *testing.T) {
	for name, c := range map[string]struct {
		policy Policy
		third  error     // how the third try ends; all others find the server down
		at     []float64 // the seconds at which it tries
		want   error
	}{
		"success":   {Background, nil, []float64{0, 0.5, 1.5}, nil},
		"refusal":   {Background, errRefused, []float64{0, 0.5, 1.5}, errRefused},
		"one try":   {Tries(1), errDown, []float64{0}, errDown},
		"tries":     {Tries(4), errDown, []float64{0, 0.5, 1.5, 3.5}, errDown},
		"within":    {Within(2 * time.Second), errDown, []float64{0, 0.5, 1.5, 2}, errDown},
		"cancelled": {Background, errDown, []float64{0, 0.5, 1.5, 3.5, 7.5}, errDown},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
			defer cancel()
			began := time.Now()
			var at []float64
			tries, err := Get(ctx, c.policy, down, func() (int, error) {
				at = append(at, time.Since(began).Seconds())
				if len(at) == 3 {
					return len(at), c.third
				}
				return len(at), errDown
			})
			if !errors.Is(err, c.want) || !slices.Equal(at, c.at) || tries != len(at) {
				t.Errorf("%s: try %d ended with %v, after tries at %v", name, tries, err, at)
			}
		})
	}
}

func TestPausesStartOverAfterAQuietTimeAndTheBoundDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		again := Tries(4).Again(t.Context(), down)
		again(errDown)
		again(errDown)
		time.Sleep(time.Hour)
		began := time.Now()
		if !again(errDown) || time.Since(began) != Background.First {
			t.Errorf("paused for %v", time.Since(began))
		}
		if again(errDown) {
			t.Error("a fifth try is allowed")
		}
	})
}

func TestForegroundBoundsOnlyWhatHasNoBound(t *testing.T) {
	for policy, want := range map[Policy]time.Duration{Background: time.Minute, Within(time.Hour): time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			err := policy.Do(Foreground(t.Context()), down, func() error { return errDown })
			if !errors.Is(err, errDown) || time.Since(began) != want {
				t.Errorf("%+v ended after %v with %v", policy, time.Since(began), err)
			}
		})
	}
}

func TestAfter(t *testing.T) {
	now := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	const silent = -1
	for _, c := range []struct {
		seconds, ms string
		want        time.Duration
	}{
		{"", "", silent},
		{"soon", "", silent},
		{"-3", "", silent},
		{"NaN", "", silent},
		{"0", "", 0},
		{"7", "", 7 * time.Second},
		{"0.75", "", 750 * time.Millisecond},
		{"7", "20", 20 * time.Millisecond},
		{"7", "soon", 7 * time.Second},
		{"1e30", "", longestAsked},
		{"Fri, 02 Jan 2026 03:05:05 GMT", "", time.Minute},
		{"Thu, 01 Jan 2026 03:05:05 GMT", "", 0},
	} {
		got, said := After(http.Header{"Retry-After": {c.seconds}, "Retry-After-Ms": {c.ms}}, now)
		if got != max(c.want, 0) || said != (c.want != silent) {
			t.Errorf("%+v: got %v, %v", c, got, said)
		}
	}
}
