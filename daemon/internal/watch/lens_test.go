package watch

import (
	"fmt"
	"testing"
	"time"

	"docket/clickup"
	"docket/clickup/clickupsim"
	"docket/daemon/internal/scope"
	"docket/playbooks"
	"docket/playbooks/run"
)

func TestWhichChangesAreEvents(t *testing.T) {
	sim := clickupsim.New(clickupsim.Options{RateLimit: 10_000})
	ana := sim.AddUser(clickupsim.User{Name: "Ana", Token: "pk_ana"})
	shape := clickupsim.List{
		Name: "Work", Statuses: clickupsim.Statuses("to do", "Review", "Größe prüfen", "resolved"),
		Fields: []clickupsim.Field{{Name: "Service", Type: "short_text"}, {Name: "Size", Type: "number"}},
	}
	work := sim.AddList(shape)
	shape.Name = "Archive"
	archive := sim.AddList(shape)
	client := clickup.New(clickup.Options{URL: clickupsim.URL, Token: "pk_ana", Workspace: sim.Workspace(), Transport: sim.Connect(clickupsim.Link{})})
	lists, err := scope.Open(t.Context(), client, scope.Selection{Lists: []string{work, archive}})
	if err != nil {
		t.Fatal(err)
	}

	type action func(id string)
	drag := func(status string) action { return func(id string) { ana.Drag(id, status) } }
	move := func(id string) { ana.Move(id, archive) }
	tag := func(id string) { ana.Tag(id, "urgent") }
	untag := func(id string) { ana.Untag(id, "urgent") }
	set := func(v string) action { return func(id string) { ana.SetField(id, "Service", v) } }
	rename := func(id string) { ana.Rename(id, "Renamed") }
	comment := func(id string) { ana.Comment(id, "hello") }
	named := func(name string) []playbooks.Column { return []playbooks.Column{{Name: name}} }
	closed := []playbooks.Column{{Type: "closed"}}
	moved := func(tr playbooks.Trigger) playbooks.Trigger { tr.Type = run.OnMoved; return tr }
	updated := func(tr playbooks.Trigger) playbooks.Trigger { tr.Type = run.OnUpdated; return tr }

	for name, c := range map[string]struct {
		trigger playbooks.Trigger
		actions []action
		want    string // an x for each action that fires
	}{
		"to a column":          {moved(playbooks.Trigger{To: named("GRÖSSE PRÜFEN")}), []action{drag("Review"), drag("Größe prüfen"), comment, move, drag("to do"), drag("Größe prüfen")}, ".x...x"},
		"from a column":        {moved(playbooks.Trigger{From: named("review")}), []action{drag("Review"), comment, drag("resolved"), drag("to do")}, "..x."},
		"between two":          {moved(playbooks.Trigger{From: named("review"), To: closed}), []action{drag("resolved"), drag("Review"), drag("resolved")}, "..x"},
		"reopened":             {moved(playbooks.Trigger{From: closed}), []action{drag("resolved"), comment, drag("Review")}, "..x"},
		"any move":             {moved(playbooks.Trigger{}), []action{drag("Review"), rename, move, drag("resolved"), comment, drag("to do")}, "x.xx.x"},
		"to a list":            {moved(playbooks.Trigger{ToList: []string{"archive"}}), []action{drag("Review"), move, drag("resolved")}, ".x."},
		"from a list":          {moved(playbooks.Trigger{FromList: []string{work}}), []action{drag("Review"), move, drag("to do")}, ".x."},
		"in another list only": {moved(playbooks.Trigger{To: named("review"), Lists: []string{"Archive"}}), []action{drag("Review"), drag("to do"), move, drag("Review")}, "...x"},
		"a tag":                {updated(playbooks.Trigger{Tag: "Urgent"}), []action{tag, rename, untag, tag}, "x..x"},
		"a field":              {updated(playbooks.Trigger{Fields: []string{"Size", "service"}}), []action{set("api"), set("api"), rename, set("web")}, "x..x"},
		"the title":            {updated(playbooks.Trigger{Fields: []string{"title"}}), []action{set("api"), rename}, ".x"},
	} {
		lens, id := NewLens("p", c.trigger, lists), ana.Create(clickupsim.Task{List: work, Name: "A ticket"})
		row := func() Row {
			task, err := client.Task(t.Context(), id)
			if err != nil {
				t.Fatal(err)
			}
			return Row{Task: task}
		}
		got, mark := "", lens.Mark(row().Task)
		for _, act := range c.actions {
			act(id)
			_, fires := lens.Event(mark, row(), time.Time{})
			got, mark = got+map[bool]string{true: "x", false: "."}[fires], lens.Mark(row().Task)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}

	// What is presumed of a ticket that has no mark.
	id, since := ana.Create(clickupsim.Task{List: work, Name: "A ticket", Status: "Review"}), sim.Now().Add(-time.Minute)
	fires := func(tr playbooks.Trigger, since time.Time, fresh bool) string {
		task, _ := client.Task(t.Context(), id)
		lens := NewLens("p", moved(tr), lists)
		e, ok := lens.Event(lens.Presume(task, since, fresh), Row{Task: task}, since)
		return fmt.Sprint(ok, " ", e.From, ">", e.To)
	}
	expect := func(what, got, want string) {
		if got != want {
			t.Errorf("%s: got %q, want %q", what, got, want)
		}
	}
	expect("created and dragged unseen", fires(playbooks.Trigger{From: named("to do")}, since, true), "true to do>Review")
	expect("unchanged since the trigger began", fires(playbooks.Trigger{To: named("review")}, since.Add(time.Hour), false), "false >")
	ana.Drag(id, "resolved")
	expect("just closed", fires(playbooks.Trigger{To: closed}, since, false), "true >resolved")
	expect("closed long ago", fires(playbooks.Trigger{To: closed}, since.Add(time.Hour), false), "false >")
}
