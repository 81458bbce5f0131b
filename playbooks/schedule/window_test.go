package schedule_test

import (
	"testing"
	"time"

	"docket/playbooks/schedule"
)

func TestAWindowFollowsTheClocksOfItsZone(t *testing.T) {
	for _, c := range []struct {
		window, at string
		want       bool
	}{
		{"* 9-15 * * mon-thu", "2026-01-05T08:00:00Z", true},
		{"* 9-15 * * mon-thu", "2026-01-05T07:59:59Z", false},
		{"* 9-15 * * mon-thu", "2026-01-05T14:59:59Z", true},
		{"* 9-15 * * mon-thu", "2026-01-05T15:00:00Z", false},
		{"* 9-15 * * mon-thu", "2026-07-06T07:00:00Z", true},
		{"* 9-15 * * mon-thu", "2026-01-09T10:00:00Z", false},
		{"* * * * fri-sun", "2026-01-08T23:30:00Z", true},
		{"* 2 * * *", "2026-10-25T00:30:00Z", true}, // The clocks show this hour twice,
		{"* 2 * * *", "2026-10-25T01:30:00Z", true},
		{"* 2 * * *", "2026-03-29T01:00:00Z", false}, // and here not at all.
	} {
		window, err := schedule.ParseWindow(c.window, "Europe/Berlin")
		if err != nil {
			t.Fatal(err)
		}
		at, _ := time.Parse(time.RFC3339, c.at)
		if got := window.Matches(at); got != c.want {
			t.Errorf("%q matches %s: %v, want %v", c.window, c.at, got, c.want)
		}
	}
}
