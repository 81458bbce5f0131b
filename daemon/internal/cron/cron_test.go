package cron

import (
	"context"
	"testing"
	"time"

	"docket/clickup"
	"docket/daemon/internal/catalog"
	"docket/daemon/internal/home"
	"docket/playbooks/schedule"
)

// world is a checkpoint in memory, and a clock that is just past a firing.
type world struct {
	*home.Home
	settings home.Settings
}

func (w *world) Settings() home.Settings         { return w.settings }
func (w *world) Set(change func(*home.Settings)) { change(&w.settings) }
func (*world) Entry(string) home.Entry           { return home.Entry{} }
func (*world) Now() time.Time                    { return time.Date(2026, 6, 1, 12, 0, 20, 0, time.UTC) }

func (*world) Task(context.Context, string) (clickup.Task, error) { return clickup.Task{}, nil }

func TestATriggerThatIsBeingWithdrawnDoesNotFireAgain(t *testing.T) {
	w := new(world)
	var hourly catalog.Trigger
	var err error
	if hourly.Schedule, err = schedule.Parse("0 * * * *", "UTC"); err != nil {
		t.Fatal(err)
	}
	for want, armed := range map[bool]time.Time{true: w.Now().Add(-time.Hour), false: {}} {
		w.settings = home.Settings{Triggers: map[string]time.Time{hourly.Key: armed}, Cron: map[string]home.Firing{}}
		if due := (Scheduler{Home: w, ClickUp: w}).due(hourly); due != want {
			t.Errorf("armed at %v: due is %t, want %t", armed, due, want)
		}
	}
}
