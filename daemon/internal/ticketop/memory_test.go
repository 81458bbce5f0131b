package ticketop_test

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"docket/clickup"
	"docket/clickup/clickupsim"
	"docket/playbooks"
	"docket/playbooks/host/memory"
	"docket/playbooks/run"
)

// alike has operations that must come to the same in memory and on the simulator, each
// from the same start. "OTHER" stands for the URL of 86b, a ticket in another list.
//
// The board in memory has every status, list and field that it is asked for. So it does
// not know how they are spelt, nor what becomes of those that a ticket's new list lacks.
var alike = []run.TicketOp{
	{Field: map[string]run.JSON{"service": []byte(`"web"`), "Cost": []byte(`null`)}},
	{Tag: []string{" Live ", "OLD"}},
	{ID: "OTHER", Tag: []string{"live"}},
	{Untag: []string{"OLD", "absent"}},
	{Assign: []string{"releasers", "ben@example.com"}},
	{Attach: &run.Attachment{Name: "report.txt", Content: []byte("all well")}},
	{Comment: "shipped"},
	{ID: "OTHER", Command: "!release api"},
	{ID: "OTHER", Move: "Releases"},
	{Status: "In Prüfung"},
	{Status: "done"},
	{Close: "closed"},
	{ID: "OTHER", Close: "done"},
	{Create: &run.NewTicket{Title: "Next", Description: "Why", Tags: []string{"Auto"}, Assign: []string{"releasers"}}},
	{Create: &run.NewTicket{Title: "Next", List: "Inbox", Status: "closed"}},
	{Create: &run.NewTicket{Title: "Part", Parent: "OTHER"}},
	{Find: &run.Search{}},
	{Find: &run.Search{Lists: []string{"inbox", "Releases"}, Statuses: []string{"TO DO"}}},
	{Find: &run.Search{Lists: []string{"Releases", "Inbox"}, Tags: []string{"Old"}}},
	{Find: &run.Search{Lists: []string{"Releases", "Inbox"}, Limit: 1}},
	{Find: &run.Search{Assignee: "ben@example.com"}},
	{Details: &run.Details{Title: new("New"), Description: new("Why"), Priority: new("urgent"), Due: new("2027-03-31T17:00")}},
	{ID: "OTHER", Unassign: []string{"releasers"}},
	{Tick: []string{"review"}},
	step("link: 86b"),
	step("blockedBy: 86b"),
	{Create: &run.NewTicket{Title: "Next", Priority: "low", Due: "2027-03-31T17:00", Field: map[string]run.JSON{"Service": []byte(`"api"`)}}},
	{Find: &run.Search{Lists: []string{"Releases", "Inbox"}, Text: "IT ship"}},
	{Find: &run.Search{Field: map[string]run.JSON{"cost": []byte(`1`), "Service": []byte(`null`)}}},
	{Find: &run.Search{Parent: "OTHER"}},
	{Find: &run.Search{DueBefore: "2027-03-31"}},
	{Comments: &run.Thread{}},
	{Download: &run.Download{Names: []string{"*"}}},
	{Runs: "ben@example.com"},
	{Get: true},
	{ID: "OTHER", Get: true},
	{},
}

// parse returns a playbook with one step.
func parse(step string) *playbooks.Playbook {
	source := "{ apiVersion: docket/v1, kind: Playbook, name: p, version: 1.0.0, steps: [{ id: a, " + step + " }] }"
	p, faults := playbooks.Parse(fstest.MapFS{"p.yaml": {Data: []byte(source)}}, "p.yaml", ".", nil)
	if p == nil {
		panic(faults)
	}
	return p
}

func noCommand(string) (run.Command, bool) { return run.Command{}, false }

// step returns the operation of a ticket step with the given key.
func step(key string) run.TicketOp {
	h := parse("ticket: { "+key+" }").StandIn(memory.Given{}, memory.Options{Parse: noCommand})
	if err := h.Start(context.Background()); err != nil {
		panic(err)
	}
	return *h.Take()[0].Ticket
}

func TestEveryOperationIsComparedInMemory(t *testing.T) {
	for field := range reflect.TypeFor[run.TicketOp]().Fields() {
		uses := func(op run.TicketOp) bool { return !reflect.ValueOf(op).FieldByIndex(field.Index).IsZero() }
		if field.Name != "Mentions" && !slices.ContainsFunc(alike, uses) { // Those are a part of Comment.
			t.Errorf("no operation in alike has %s; add one", field.Name)
		}
	}
}

func TestOperationsComeToTheSameInMemory(t *testing.T) {
	for i, op := range alike {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			simulate(t, clickupsim.Options{}, func(w *world) {
				other, board, posts := w.twin()
				edit := op.Edit
				op.Edit = nil
				data, _ := json.Marshal(op)
				op := run.TicketOp{Edit: edit}
				data = []byte(strings.ReplaceAll(string(data), "OTHER", other.URL))
				if err := json.Unmarshal(data, &op); err != nil {
					w.Fatal(err)
				}
				want, got := w.do(op), board.Do(w.Context(), w.effect(op))

				var tickets []run.Ticket
				var posted []string
				for _, listed := range w.sim.Tasks() {
					task, err := w.performer.Client.Task(w.Context(), listed.ID)
					if err != nil {
						w.Fatal(err)
					}
					tickets = append(tickets, convert(task))
					for range len(w.sim.Comments(task.ID)) + len(task.Attachments) {
						posted = append(posted, task.ID)
					}
				}
				w.Logf("%s", data)
				w.equal("outcome", []any{got.Outcome, got.Error}, []any{want.Outcome, want.Error})
				inMemory := board.Tickets()
				w.equal("output", w.shared(got.Output, inMemory), w.shared(want.Output, tickets))
				w.equal("tickets", w.shared(encode(inMemory), inMemory), w.shared(encode(tickets), tickets))
				w.equal("tickets with a new comment or file", *posts, posted)
			})
		})
	}
}

// twin adds a ticket to the second list, and returns it with a board in memory that has
// the same tickets. posts has the ticket of each comment and file that goes there.
func (w *world) twin() (other clickup.Task, _ *memory.Host, posts *[]string) {
	for _, list := range []string{w.releases, w.inbox} {
		w.sim.SetStatuses(list, clickupsim.Statuses("to do", "In Prüfung", "done:done", "closed"))
		if _, err := w.lists.Reload(w.Context(), list); err != nil {
			w.Fatal(err)
		}
	}
	id := w.ben.Create(clickupsim.Task{ID: "86b", List: w.inbox, Name: "Other", Assignees: []string{w.ben.ID}})
	other, err := w.performer.Client.Task(w.Context(), id)
	if err != nil {
		w.Fatal(err)
	}
	given := memory.Given{Setting: memory.Setting{
		Groups: map[string][]string{"releasers": {w.ana.Email, w.ben.Email}},
		Ticket: memory.Ticket{
			ID: w.own.ID, Title: w.own.Name, List: memory.List{Name: "Releases"}, Tags: w.own.Tags,
			Checklists: []memory.Checklist{{Name: "Before", Items: []memory.Item{{Name: "Tests"}, {Name: "Review"}}}},
			Fields:     map[string]any{"Service": nil, "Cost": 1, "Owners": convert(w.own).Fields["Owners"]},
		},
		Tickets: []memory.Ticket{
			{ID: id, Title: "Other", List: memory.List{Name: "Inbox"}, Assignees: []string{w.ben.Email}},
		},
	}}
	posts = new([]string)
	return other, parse("value: 1").StandIn(given, memory.Options{Parse: noCommand, Posted: func(p memory.Post) {
		if p.Comment != "" || strings.HasPrefix(p.Change, "command:") || strings.HasPrefix(p.Change, "attached:") {
			*posts = append(*posts, p.Ticket)
		}
	}}), posts
}

// shared returns JSON without what only a ticket system can know: a ticket's id is
// replaced by its place among the tickets, and a list or a person is known by name.
func (w *world) shared(data []byte, tickets []run.Ticket) (v any) {
	text := string(data)
	for i, t := range tickets {
		text = strings.ReplaceAll(text, `"`+t.URL+`"`, fmt.Sprintf(`"url %d"`, i))
		text = strings.ReplaceAll(text, `"`+t.ID+`"`, fmt.Sprintf(`"id %d"`, i))
	}
	if err := json.Unmarshal([]byte(text), &v); err != nil && text != "" {
		w.Fatal(err)
	}
	var strip func(v any) any
	strip = func(v any) any {
		switch v := v.(type) {
		case []any:
			for i := range v {
				v[i] = strip(v[i])
			}
		case map[string]any:
			if email, isPerson := v["email"]; isPerson {
				return email
			} else if items, isChecklist := v["items"]; isChecklist {
				return strip(items)
			} else if checked, isItem := v["checked"]; isItem {
				return checked
			} else if name, isList := v["name"]; isList {
				return name
			}
			for key, value := range v {
				v[key] = strip(value)
				if value == nil || slices.Contains([]string{"creator", "created", "updated"}, key) {
					delete(v, key)
				}
			}
		}
		return v
	}
	return strip(v)
}

func encode(tickets []run.Ticket) []byte {
	data, _ := json.Marshal(tickets)
	return data
}

// convert returns a ticket with all that operations change, less docket's own marker.
func convert(t clickup.Task) run.Ticket {
	description, _, _ := strings.Cut(t.Description, "Created by docket")
	v := run.Ticket{
		ID: t.ID, URL: t.URL, Title: t.Name, Description: strings.TrimSpace(description), Parent: t.Parent,
		Status: t.Status.Name, StatusType: string(t.Status.Type), Closed: t.Status.Type == clickup.StatusClosed,
		List: run.List{ID: t.List.ID, Name: t.List.Name}, Priority: t.Priority, Created: t.Created,
		Tags: append([]string{}, t.Tags...), Assignees: []run.Person{}, Fields: map[string]run.JSON{},
		Due: clickup.Calendar{}.Local(t.Due), BlockedBy: append([]string{}, t.BlockedBy...), Checklists: []run.Checklist{},
	}
	for _, l := range t.Checklists {
		var items []run.ChecklistItem
		for _, item := range l.Items {
			items = append(items, run.ChecklistItem{Checked: item.Checked})
		}
		v.Checklists = append(v.Checklists, run.Checklist{Items: items})
	}
	for _, u := range t.Assignees {
		v.Assignees = append(v.Assignees, run.Person{Email: u.Email})
	}
	for _, f := range t.Fields {
		v.Fields[f.Name] = f.Value
	}
	return v
}
