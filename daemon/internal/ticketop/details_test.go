package ticketop_test

import (
	"strings"
	"testing"

	"docket/clickup/clickupsim"
	"docket/playbooks/run"
)

func TestAChangeThatCannotBeMadeSaysWhyAndChangesNothing(t *testing.T) {
	simulate(t, clickupsim.Options{}, func(w *world) {
		w.ben.AddChecklist(w.own.ID, "More", "Docs", "Docs")
		waiting := w.ben.Create(clickupsim.Task{List: w.inbox, Name: "Waits on it"})
		w.ben.Block(waiting, w.own.ID)
		changes := len(w.sim.Changes())
		field := func(name, value string) map[string]run.JSON { return map[string]run.JSON{name: []byte(value)} }
		for want, op := range map[string]run.TicketOp{
			`no checklist item "Tsts"; its items are "Tests"`: {Tick: []string{"Tests", "Tsts"}},
			`fits two checklist items`:                        {Tick: []string{"Docs"}},
			`cannot be tied to itself`:                        step("link: [" + waiting + ", '" + w.own.URL + "']"),
			`cannot read ticket 86none`:                       step("blockedBy: 86none"),
			`waits on this one already`:                       step("blockedBy: " + waiting),
			`no field "Servic"; its fields are "Service"`:     {Create: &run.NewTicket{Title: "a", Field: field("Servic", `"api"`)}},
			`the field "Service" cannot be set to "db"`:       {Create: &run.NewTicket{Title: "a", Field: field("Service", `"db"`)}},
			`no field "Servic" to search`:                     {Find: &run.Search{Field: field("Servic", `"api"`)}},
		} {
			if r := w.do(op); r.Outcome != run.Errored || !strings.Contains(r.Error, want) {
				w.Errorf("got %q, want %q", r.Error, want)
			}
		}
		w.equal("changes", len(w.sim.Changes()), changes)
	})
}

func TestDetailsAreClearedAndTiesAreMadeOnce(t *testing.T) {
	simulate(t, clickupsim.Options{Switches: clickupsim.Unfriendliest()}, func(w *world) {
		w.succeed(run.TicketOp{Details: &run.Details{Description: new("Why"), Priority: new("low"), Due: new("2027-03-31T17:00")}})
		w.equal("due", w.ticket().Due.Format("2006-01-02 15:04"), "2027-03-31 17:00")
		w.succeed(run.TicketOp{Details: &run.Details{Description: new(""), Priority: new(""), Due: new("")}})
		task := w.ticket()
		w.equal("cleared", []any{task.Name, task.Description, task.Priority, task.Due.IsZero()}, []any{"Ship it", "", 0, true})

		other := w.ben.Create(clickupsim.Task{List: w.inbox, Name: "Other", CustomID: "OPS-2"})
		for range 2 {
			w.succeed(step("blockedBy: [OPS-2, " + other + "]"))
		}
		w.equal("relations", w.ticket().Relations, []clickupsim.Relation{{From: w.own.ID, To: other, Waits: true}})
	})
}
