package watch

import (
	"testing"
	"time"

	"docket/clickup"
	"docket/clickup/clickupsim"
	"docket/daemon/internal/scope"
	"docket/playbooks"
	"docket/playbooks/run"
)

// The first release kept no layouts, and marked an option by its name.
func TestMarksOfTheFirstRelease(t *testing.T) {
	sim := clickupsim.New(clickupsim.Options{})
	ana := sim.AddUser(clickupsim.User{Name: "Ana", Token: "pk_ana"})
	list := sim.AddList(clickupsim.List{
		ID: "901", Name: "Work", Statuses: clickupsim.Statuses("to do", "active", "review", "closed"),
		Fields: []clickupsim.Field{{Name: "Size", Type: "drop_down", Options: []string{"S", "M"}}, {Name: "Due", Type: "date"}},
	})
	due := time.Date(2027, 1, 10, 15, 0, 0, 0, time.UTC)
	id := ana.Create(clickupsim.Task{List: list, Name: "A ticket", Status: "active", Fields: map[string]any{"Size": "S", "Due": due}})
	client := clickup.New(clickup.Options{URL: clickupsim.URL, Token: "pk_ana", Transport: sim.Connect(clickupsim.Link{})})
	lists, err := scope.Open(t.Context(), client, scope.Selection{Lists: []string{list}})
	if err != nil {
		t.Fatal(err)
	}
	task, err := client.Task(t.Context(), id)
	if err != nil {
		t.Fatal(err)
	}
	layout, _ := Layout{}.Next(lists.Watched()[0], sim.Now())
	moved := playbooks.Trigger{Type: run.OnMoved}
	updated := playbooks.Trigger{Type: run.OnUpdated, Fields: []string{"Size", "Due"}}
	date := digest(`"2027-01-10T15:00:00Z"`)
	for _, c := range []struct {
		trigger playbooks.Trigger
		mark    string
		fires   bool
	}{
		{moved, "901:custom:active", false},
		{moved, "901:custom:doing", false}, // renamed before the upgrade
		{moved, "901:custom:review", true},
		{moved, "901:open:new", true},
		{updated, "." + digest(`"S"`) + "." + date, false},
		{updated, "." + digest(`"M"`) + "." + date, true},
	} {
		lens, row := NewLens("p", c.trigger, lists), Row{Task: task}
		before := lens.Revise(c.mark, false, sim.Now().Add(-time.Hour), row, map[string]Layout{list: layout})
		if _, fires := lens.Event(before, row, time.Time{}); fires != c.fires {
			t.Errorf("from the mark %s, the trigger fires: %t", c.mark, fires)
		}
	}
}
