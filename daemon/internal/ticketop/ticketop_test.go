package ticketop_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"docket/clickup"
	"docket/clickup/clickupsim"
	"docket/daemon/internal/ticketop"
	"docket/playbooks/run"
)

const settle = 25 * time.Second

// world is a workspace with two lists, and a run on a ticket in the first.
type world struct {
	*testing.T
	sim             *clickupsim.Sim
	ana, ben        clickupsim.Person
	releases, inbox string
	own             clickup.Task
	performer       *ticketop.Performer
	lists           *lists
	changed         []clickup.Task
}

func simulate(t *testing.T, o clickupsim.Options, test func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, sim: clickupsim.New(o)}
		w.ana = w.sim.AddUser(clickupsim.User{Name: "Ana", Email: "ana@example.com", Token: "pk_ana"})
		w.ben = w.sim.AddUser(clickupsim.User{Name: "Ben", Email: "ben@example.com"})
		w.releases = w.sim.AddList(clickupsim.List{
			Name: "Releases", Statuses: clickupsim.Statuses("to do", "In Prüfung", "shipped:done", "complete"),
			Fields: []clickupsim.Field{
				{Name: "Service", Type: "drop_down", Options: []string{"api", "web"}},
				{Name: "Cost", Type: "number"}, {Name: "Owners", Type: "users"},
			},
		})
		w.inbox = w.sim.AddList(clickupsim.List{Name: "Inbox", Statuses: clickupsim.Statuses("new", "complete", "resolved")})
		id := w.ben.Create(clickupsim.Task{
			List: w.releases, Name: "Ship it", Tags: []string{"old"},
			Fields: map[string]any{"Cost": 1, "Owners": []string{w.ana.ID}},
		})
		w.ben.AddChecklist(id, "Before", "Tests", "Review")
		time.Sleep(time.Minute)

		client := w.client(clickupsim.Link{Label: "docket"})
		w.lists = &lists{client: client, known: map[string]clickup.List{}}
		var err error
		for _, list := range []string{w.releases, w.inbox} {
			if _, err = w.lists.Reload(t.Context(), list); err != nil {
				t.Fatal(err)
			}
		}
		if w.own, err = client.Task(t.Context(), id); err != nil {
			t.Fatal(err)
		}
		w.lists.reloads = 0
		w.performer = &ticketop.Performer{
			Client: client, Lists: w.lists, People: w.people, Notes: notes{w}, Settle: settle,
			Convert: convert, Chains: unchained{}, Dues: dues{}, Decode: decode, Account: w.ana.ID,
			Person:  func(u clickup.User) run.Person { return run.Person{ID: u.ID, Email: u.Email} },
			Runs:    func(context.Context, run.Person, string) ([]run.Standing, error) { return []run.Standing{}, nil },
			Changed: func(t clickup.Task) { w.changed = append(w.changed, t) },
		}
		test(w)
	})
}

func (w *world) client(link clickupsim.Link) *clickup.Client {
	link.Latency = 50 * time.Millisecond
	return clickup.New(clickup.Options{URL: clickupsim.URL, Token: "pk_ana", Workspace: w.sim.Workspace(), Transport: w.sim.Connect(link)})
}

func (w *world) people(names []string) (people []run.Person) {
	for _, p := range []clickupsim.Person{w.ana, w.ben} {
		if person := (run.Person{ID: p.ID, Email: p.Email, Groups: []string{"releasers"}}); person.In(names) {
			people = append(people, person)
		}
	}
	return people
}

func (w *world) effect(op run.TicketOp) run.Effect {
	return run.Effect{Key: fmt.Sprint("key-", w.sim.RequestCount()), Started: w.sim.Now(), Timeout: time.Minute, Ticket: &op}
}

func (w *world) do(op run.TicketOp) run.Result {
	return w.performer.On(w.own).Do(w.Context(), w.effect(op))
}

// succeed performs op and returns its output.
func (w *world) succeed(op run.TicketOp) string {
	w.Helper()
	r := w.do(op)
	if r.Outcome != run.Done {
		w.Fatalf("outcome %d: %s\n%s", r.Outcome, r.Error, w.sim.Transcript(nil))
	}
	return string(r.Output)
}

func (w *world) ticket() clickupsim.Task {
	t, _ := w.sim.Task(w.own.ID)
	return t
}

// prepare adds the ticket 86b, if an operation names it.
func (w *world) prepare(op run.TicketOp) {
	if op.ID == "86b" || op.Edit != nil {
		w.ben.Create(clickupsim.Task{ID: "86b", List: w.inbox, Name: "Other", Assignees: []string{w.ben.ID}})
		time.Sleep(time.Minute)
	}
}

func (w *world) other() clickupsim.Task {
	t, _ := w.sim.Task("86b")
	return t
}

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		w.Errorf("%s (-want +got):\n%s\n%s", what, diff, w.sim.Transcript(nil))
	}
}

type lists struct {
	client  *clickup.Client
	known   map[string]clickup.List
	reloads int
}

func (l *lists) Get(ctx context.Context, id string) (clickup.List, error) {
	if list, ok := l.known[id]; ok {
		return list, nil
	}
	return l.client.List(ctx, id)
}

func (l *lists) Reload(ctx context.Context, id string) (clickup.List, error) {
	list, err := l.client.List(ctx, id)
	if err == nil {
		l.known[id] = list
		l.reloads++
	}
	return list, err
}

func (l *lists) Watched() (watched []clickup.List) {
	for _, id := range slices.Sorted(maps.Keys(l.known)) {
		watched = append(watched, l.known[id])
	}
	return watched
}

// notes posts straight into the simulator, with the effect's key for a signature.
type notes struct{ *world }

func (n notes) Post(_ context.Context, ticket string, e run.Effect, body clickup.Body) error {
	n.ana.Comment(ticket, body.String()+"\n"+e.Key)
	return nil
}

func (n notes) Posted(_ context.Context, ticket string, e run.Effect) (bool, error) {
	return slices.ContainsFunc(n.sim.Comments(ticket), func(c clickupsim.Comment) bool { return strings.HasSuffix(c.Text, e.Key) }), nil
}

// operations has each kind of write, what it may cost, and what must come of it.
var operations = []struct {
	name     string
	op       run.TicketOp
	requests int
	got      func(*world) any
	want     any
}{
	{
		"details", run.TicketOp{Details: &run.Details{
			Title: new("Shipped"), Description: new("See **the** [notes](https://example.com)"), Priority: new("high"), Due: new("2027-03-31"),
		}}, 1,
		func(w *world) any {
			t := w.ticket()
			return []any{t.Name, t.Description, t.Priority, t.Due.Format(time.DateOnly)}
		}, []any{"Shipped", "See **the** [notes](https://example.com)", 2, "2027-03-31"},
	},
	{
		"check", run.TicketOp{Tick: []string{"tests"}}, 2,
		func(w *world) any {
			items := w.ticket().Checklists[0].Items
			return []bool{items[0].Resolved, items[1].Resolved}
		}, []bool{true, false},
	},
	{"unassign", run.TicketOp{ID: "86b", Unassign: []string{"releasers"}}, 2, func(w *world) any { return w.other().Assignees }, []string{}},
	{"link", step("link: 86b"), 4, func(w *world) any { return len(w.other().Relations) }, 1},
	{"blockedBy", step("blockedBy: 86b"), 4, func(w *world) any { return w.ticket().Relations[0].To }, "86b"},
	{"status", run.TicketOp{Status: "in pru\u0308fung"}, 2, func(w *world) any { return w.ticket().Status }, "In Prüfung"},
	{"close", run.TicketOp{Close: "closed"}, 2, func(w *world) any { return w.ticket().Status }, "complete"},
	{"done", run.TicketOp{Close: "done"}, 2, func(w *world) any { return w.ticket().Status }, "shipped"},
	{"move", run.TicketOp{Move: "inbox"}, 2, func(w *world) any { return w.ticket().Status }, "new"},
	{"tag", run.TicketOp{Tag: []string{"Live", "a/b"}}, 3, func(w *world) any { return w.ticket().Tags }, []string{"old", "live", "a/b"}},
	{"untag", run.TicketOp{Untag: []string{"OLD"}}, 2, func(w *world) any { return w.ticket().Tags }, []string{}},
	{"assign", run.TicketOp{Assign: []string{"releasers", "ben@example.com"}}, 1, func(w *world) any { return len(w.ticket().Assignees) }, 2},
	{
		"field", run.TicketOp{Field: map[string]run.JSON{"service": []byte(`"Web"`), "Cost": []byte(`null`), "Owners": []byte(`"ben@example.com"`)}}, 5,
		func(w *world) any { return w.ticket().Fields }, map[string]any{"Service": "web", "Owners": []string{"1002"}},
	},
	{
		"attach", run.TicketOp{Attach: &run.Attachment{Name: "report.txt", Content: []byte("all well")}}, 1,
		func(w *world) any { return len(w.ticket().Attachments) }, 1,
	},
	{
		"create", run.TicketOp{Create: &run.NewTicket{Title: "Follow up", Status: "SHIPPED", Tags: []string{"Auto"}, Assign: []string{"1002"}}}, 1,
		func(w *world) any {
			var tickets []string
			for _, t := range w.sim.Tasks()[1:] {
				tickets = append(tickets, fmt.Sprint(t.Name, t.Tags, t.Status, t.Assignees))
			}
			return tickets
		}, []string{"Follow up[auto]shipped[1002]"},
	},
	{"comment", run.TicketOp{Comment: "**shipped**"}, 0, func(w *world) any { return len(w.sim.Comments(w.own.ID)) }, 1},
}

func TestEachOperationAndItsProbe(t *testing.T) {
	for _, c := range operations {
		t.Run(c.name, func(t *testing.T) {
			simulate(t, clickupsim.Options{Switches: clickupsim.Unfriendliest()}, func(w *world) {
				w.prepare(c.op)
				p, e := w.performer.On(w.own), w.effect(c.op)
				w.equal("probe before", p.Probe(w.Context(), e), run.Result{Key: e.Key, Outcome: run.NotDone})

				before := w.sim.RequestCount()
				result := p.Do(w.Context(), e)
				w.equal("error", result.Error, "")
				w.equal("requests", w.sim.RequestCount()-before, c.requests)
				w.equal("state", c.got(w), c.want)
				w.equal("changes shown", len(w.changed) == 1, c.op.Attach == nil && c.op.Comment == "")
				w.equal("probe after", p.Probe(w.Context(), e), result)
			})
		})
	}
}

func TestEachOperationHappensOnceUnderFaults(t *testing.T) {
	for _, c := range operations {
		t.Run(c.name, func(t *testing.T) {
			for seed := range uint64(40) {
				r := rand.New(rand.NewPCG(seed, 0))
				simulate(t, clickupsim.Options{Seed: seed, Switches: clickupsim.DrawSwitches(r)}, func(w *world) {
					w.prepare(c.op)
					faults := clickupsim.DrawFaults(r, settle)
					faults.LostReply, faults.LateWrite, faults.ServerError = 0.2, 0.2, 0.2
					w.sim.SetFaults(faults)
					w.succeed(c.op)
					changes := len(w.sim.Changes())
					time.Sleep(time.Hour)
					w.equal("state", c.got(w), c.want)
					w.equal("changes after the step had ended", len(w.sim.Changes()), changes)
				})
			}
		})
	}
}

// A crash before or after any request, then a probe, and Do again if it says so.
func TestEachOperationHappensOnceAcrossACrash(t *testing.T) {
	for _, c := range operations {
		t.Run(c.name, func(t *testing.T) {
			for n := 1; n <= c.requests; n++ {
				for _, link := range []clickupsim.Link{{CutBefore: n}, {CutAfter: n}} {
					simulate(t, clickupsim.Options{Switches: clickupsim.Unfriendliest()}, func(w *world) {
						w.prepare(c.op)
						ctx, crash := context.WithCancel(w.Context())
						defer crash()
						link.Label, link.OnCut = "doomed", crash
						doomed, e := *w.performer, w.effect(c.op)
						doomed.Client = w.client(link)
						if r := doomed.On(w.own).Do(ctx, e); r.Outcome == run.Errored {
							w.Errorf("an interrupted step failed: %s", r.Error)
						}
						time.Sleep(settle)

						r := w.performer.On(w.own).Probe(w.Context(), e)
						if r.Outcome == run.NotDone {
							r = w.performer.On(w.own).Do(w.Context(), e)
						}
						w.equal("outcome", r.Outcome, run.Done)
						w.equal("state", c.got(w), c.want)
					})
				}
			}
		})
	}
}

func TestAnOutageOutlastsTheTimeout(t *testing.T) {
	simulate(t, clickupsim.Options{}, func(w *world) {
		w.sim.SetFaults(clickupsim.Faults{Outage: true})
		time.AfterFunc(time.Hour, func() { w.sim.SetFaults(clickupsim.Faults{}) })
		w.equal("output", w.succeed(run.TicketOp{Close: "closed"}), `{"id":"`+w.own.ID+`","url":"`+w.own.URL+`","status":"complete"}`)
		if n := w.sim.RequestCount(); n > 140 {
			w.Errorf("%d requests in an hour's outage", n)
		}
	})
}

func TestAnUnconfirmedWriteThatCannotBeFoundIsUncertain(t *testing.T) {
	simulate(t, clickupsim.Options{}, func(w *world) {
		w.sim.Once(clickupsim.OpUpdateTask, clickupsim.LostReply)
		time.AfterFunc(time.Second, func() { w.sim.HideList(w.releases, true) })
		w.equal("outcome", w.do(run.TicketOp{Close: "closed"}).Outcome, run.Uncertain)
	})
}

func TestOutdatedKnowledge(t *testing.T) {
	t.Run("moved to a list where the closed name is an ordinary column", func(t *testing.T) {
		simulate(t, clickupsim.Options{}, func(w *world) {
			w.ben.Move(w.own.ID, w.inbox)
			w.succeed(run.TicketOp{Close: "closed"})
			w.equal("status", w.ticket().Status, "resolved")
			w.equal("changes shown", len(w.changed), 1)
		})
	})
	t.Run("statuses renamed", func(t *testing.T) {
		simulate(t, clickupsim.Options{}, func(w *world) {
			w.sim.SetStatuses(w.releases, clickupsim.Statuses("to do", "Closed"))
			w.succeed(run.TicketOp{Close: "closed"})
			w.equal("status and reloads", []any{w.ticket().Status, w.lists.reloads}, []any{"Closed", 1})
		})
	})
	t.Run("dragged before a move", func(t *testing.T) {
		simulate(t, clickupsim.Options{}, func(w *world) {
			w.ben.Drag(w.own.ID, "shipped")
			w.succeed(run.TicketOp{Move: w.inbox})
			w.equal("status", w.ticket().Status, "resolved")
		})
	})
	t.Run("steps that follow each other faster than reads", func(t *testing.T) {
		for seed := range uint64(20) {
			simulate(t, clickupsim.Options{Seed: seed, Faults: clickupsim.Faults{StaleReads: settle}}, func(w *world) {
				var created struct{ ID, URL string }
				if err := json.Unmarshal([]byte(w.succeed(run.TicketOp{Create: &run.NewTicket{Title: "New"}})), &created); err != nil {
					w.Fatal(err)
				}
				w.succeed(run.TicketOp{ID: created.URL, Move: "Inbox"})
				w.succeed(run.TicketOp{ID: created.ID, Status: "resolved"})
				got, _ := w.sim.Task(created.ID)
				w.equal("status", got.Status, "resolved")
			})
		}
	})
}

func TestFailuresSayWhatExists(t *testing.T) {
	field := func(name, value string) run.TicketOp {
		return run.TicketOp{Field: map[string]run.JSON{"Cost": []byte(`2`), name: []byte(value)}}
	}
	for says, op := range map[string]run.TicketOp{
		`no status "landed"; its statuses are "to do", "In Prüfung", "shipped", "complete"`: {Status: "landed"},
		`no status "old"; its statuses are "new", "complete", "resolved"`:                   {Create: &run.NewTicket{Title: "a", List: "Inbox", Status: "old"}},
		`no status "nwe" to search; the statuses are "complete", "new", "resolved"`:         {Find: &run.Search{Lists: []string{"Inbox"}, Statuses: []string{"nwe"}}},

		`no list "Outbox"; its lists are "Releases", "Inbox"`:         {Move: "Outbox"},
		`no field "Team"; its fields are "Service", "Cost", "Owners"`: field("Team", `"a"`),
		`its options are "api", "web"`:                                field("Service", `"db"`),
		`nobody in the workspace goes by "eve@example.com"`:           field("Owners", `["eve@example.com"]`),
		`nobody in the workspace goes by "Ben"`:                       {Assign: []string{"releasers", "Ben"}},
		`cannot read list 4711`:                                       {Move: "4711"},
		`cannot read ticket 86nothing`:                                {ID: "86nothing", Comment: "hello"},
		`is neither a ticket's id`:                                    {ID: "../list/901", Tag: []string{"a"}},
		`title is empty`:                                              {Create: &run.NewTicket{Title: " "}},
		`must be in its parent's list`:                                {Create: &run.NewTicket{Title: "a", List: "Inbox", Parent: "86a000001"}},
		`without a folder`:                                            {Attach: &run.Attachment{Name: "out/a.txt"}},
		`nothing to do`:                                               {},
	} {
		simulate(t, clickupsim.Options{}, func(w *world) {
			changes := len(w.sim.Changes())
			if r := w.do(op); r.Outcome != run.Errored || !strings.Contains(r.Error, says) {
				w.Errorf("outcome %d, error %q; want a failure that says %q", r.Outcome, r.Error, says)
			}
			w.equal("changes", len(w.sim.Changes()), changes)
			most := 1
			if op.Move == "Outbox" {
				most = len(w.lists.known) // any of them may have been renamed
			}
			if w.lists.reloads > most {
				w.Errorf("%s: %d reloads", says, w.lists.reloads)
			}
		})
	}
}

func TestProbesTellOtherWorkFromTheirOwn(t *testing.T) {
	simulate(t, clickupsim.Options{}, func(w *world) {
		p := w.performer.On(w.own)
		w.ben.Attach(w.own.ID, "a.txt", []byte("mine"))
		time.Sleep(time.Minute)
		attach := w.effect(run.TicketOp{Attach: &run.Attachment{Name: "a.txt", Content: []byte("mine")}})
		w.ben.Attach(w.own.ID, "a.txt", []byte("ours"))
		w.equal("an older file, and one with other content", p.Probe(w.Context(), attach).Outcome, run.NotDone)

		op := run.TicketOp{Create: &run.NewTicket{Title: "Twin"}}
		first := w.effect(op)
		result := p.Do(w.Context(), first)
		w.equal("the same ticket from another step", p.Probe(w.Context(), w.effect(op)).Outcome, run.NotDone)
		w.ben.Move(w.changed[0].ID, w.inbox)
		w.equal("its own ticket, moved since", p.Probe(w.Context(), first), result)
	})
}

func TestFind(t *testing.T) {
	simulate(t, clickupsim.Options{Switches: clickupsim.Unfriendliest()}, func(w *world) {
		for _, t := range []clickupsim.Task{
			{Name: "review", List: w.releases, Status: "In Prüfung", Tags: []string{"api"}},
			{Name: "closed", List: w.releases, Status: "complete", Tags: []string{"api"}},
			{Name: "subtask", List: w.releases, Parent: w.own.ID},
			{Name: "shared", List: w.inbox, Locations: []string{w.releases}},
			{Name: "column", List: w.inbox, Status: "complete"},
		} {
			w.ben.Create(t)
		}
		w.sim.Once(clickupsim.OpListTasks, clickupsim.ServerError, clickupsim.LostReply)
		for want, search := range map[string]run.Search{
			"Ship it,review,subtask,shared":        {},
			"Ship it,review":                       {Limit: 2},
			"review,closed":                        {Tags: []string{"API"}, Closed: true},
			"review":                               {Lists: []string{"Inbox", "Releases"}, Statuses: []string{"in prüfung"}},
			"closed,column":                        {Lists: []string{"Inbox", "Releases"}, Statuses: []string{"Complete"}},
			"Ship it,review,subtask,shared,column": {Lists: []string{"Inbox", "Releases"}},
			"":                                     {Tags: []string{"none"}},
		} {
			var tickets []run.Ticket
			if err := json.Unmarshal([]byte(w.succeed(run.TicketOp{Find: &search})), &tickets); err != nil || tickets == nil {
				w.Fatalf("the output is no list: %v", err)
			}
			var titles []string
			for _, t := range tickets {
				titles = append(titles, t.Title)
			}
			w.equal("found", strings.Join(titles, ","), want)
		}

		for range 12 {
			w.ben.Create(clickupsim.Task{Name: "long", List: w.releases, Description: strings.Repeat("x", run.MaxOutput/10)})
		}
		if r := w.do(run.TicketOp{Find: &run.Search{}}); !strings.Contains(r.Error, "set a limit") {
			w.Errorf("too many tickets: outcome %d, error %q", r.Outcome, r.Error)
		}
	})
}
