package compare

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"docket/clickup/clickupsim"
	"docket/cmd/docket/internal/spend"
	"docket/daemon"
	"docket/daemon/config"
	"docket/playbooks"
	"docket/playbooks/run"
	"docket/statebus/command"
)

// desk is a workspace with the lists Inbox and Billing.
type desk struct {
	*testing.T
	*clickupsim.Sim
	config   config.Config
	local    *playbooks.Local
	ana, ben clickupsim.Person
}

// atDesk runs a test on a simulated clock, and then holds docket to having only read.
func atDesk(t *testing.T, test func(desk)) {
	local, err := playbooks.NewLocal(playbooks.LocalOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer local.Close()
	synctest.Test(t, func(t *testing.T) {
		d := desk{T: t, Sim: clickupsim.New(clickupsim.Options{Offset: 26 * 365 * 24 * time.Hour}), config: config.Default(), local: local}
		d.ana = d.AddUser(clickupsim.User{ID: "11", Name: "Ana", Email: "ana@example.com"})
		d.ben = d.AddUser(clickupsim.User{ID: "12", Name: "Ben", Email: "ben@example.com"})
		d.AddUser(clickupsim.User{ID: "13", Name: "Cleo", Email: "cleo@example.com"})
		d.AddUser(clickupsim.User{Name: "docket", Token: "pk_docket"})
		fields := []clickupsim.Field{
			{Name: "Team", Type: "drop_down", Options: []string{"Billing", "Mobile"}},
			{Name: "Areas", Type: "labels", Options: []string{"API", "Web", "Docs"}},
			{Name: "Points", Type: "number"},
			{Name: "Urgent", Type: "checkbox"},
			{Name: "Review", Type: "date"},
			{Name: "Owner", Type: "users"},
			{Name: "Note", Type: "short_text"},
		}
		for i, name := range []string{"Inbox", "Billing"} {
			statuses := clickupsim.Statuses("to do", "triaged", "shipped:done", "declined:done", "complete")
			d.AddList(clickupsim.List{ID: fmt.Sprint(901 + i), Name: name, Statuses: statuses, Fields: fields})
		}
		c := &d.config.ClickUp
		c.URL, c.Token, c.Workspace, c.Lists = clickupsim.URL, "pk_docket", d.Workspace(), []string{"901", "902"}
		d.config.Key, d.config.Timezone = strings.Repeat("k", 32), time.UTC
		d.config.Groups = map[string][]string{"billing": {"ana@example.com", "ben@example.com"}, "mobile": {"cleo@example.com"}}
		test(d)
		for _, r := range d.Requests() {
			if r.Method != http.MethodGet {
				t.Errorf("it has sent %s %s", r.Method, r.URL)
			}
		}
	})
}

// closed adds a ticket that Ana has made and closed.
func (d desk) closed(task clickupsim.Task) string {
	status := task.Status
	if task.Status = ""; status == "" {
		status = "complete"
	}
	if task.Name == "" {
		task.Name = "A ticket"
	}
	if task.List == "" {
		task.List = "901"
	}
	id := d.ana.Create(task)
	time.Sleep(time.Hour)
	d.ana.Drag(id, status)
	time.Sleep(time.Second)
	return id
}

func (d desk) playbook(body string) *playbooks.Playbook {
	d.Helper()
	source := "apiVersion: docket/v1\nkind: Playbook\nname: route\nversion: 1.0.0\n" + body
	p, faults := playbooks.Parse(fstest.MapFS{"p.yaml": {Data: []byte(source)}}, "p.yaml", "", d.config.Names())
	if p == nil {
		d.Fatalf("%v\n%s", faults, source)
	}
	return p
}

func (d desk) compare(body string, last int) *Report {
	d.Helper()
	r, err := Run(d.Context(), Options{
		Playbook: d.playbook(body), Last: last, Cases: true, Local: d.local, Guard: new(spend.Guard),
		Daemon: daemon.Options{Config: &d.config, Log: zap.NewNop(), Transport: d.Connect(clickupsim.Link{})},
		Say:    func(string) {}, Progress: func(string, int, int) {},
	})
	if err != nil {
		d.Fatal(err)
	}
	return r
}

// play returns what is wrong when a playbook is given the cases of a report.
func (d desk) play(body string, r *Report) (wrong string) {
	d.Helper()
	var cases strings.Builder
	if err := playbooks.PrintCases(&cases, r.Cases...); err != nil {
		d.Fatal(err)
	}
	for _, result := range d.playbook(body+"\ntests:\n"+cases.String()).Test(d.Context(), playbooks.TestOptions{
		Parse: func(text string) (run.Command, bool) { return command.ParseText(text, []string{"!"}) },
		Card:  func(run.Run) string { return "" }, Plain: strings.TrimSpace, Groups: d.config.Groups,
	}) {
		for _, difference := range result.Differences {
			wrong += fmt.Sprintln(difference, "in\n", cases.String())
		}
	}
	return wrong
}

func differences(r *Report) string {
	var all []string
	for _, d := range r.Differences {
		for _, v := range d.Fields {
			all = append(all, fmt.Sprintf("%s: %s / %s", v.Name, v.Playbook, v.People))
		}
	}
	return strings.Join(all, "; ")
}

// judges holds two ticket steps against the one closed ticket. The right one must find what hidden
// says, and agree. The wrong one must differ as wanted, with a case that only the right one passes.
func (d desk) judges(right, wrong, hidden, want string) {
	d.Helper()
	playbook := func(when, keys string) string {
		return fmt.Sprintf("triggers: [{ type: created, lists: [Inbox] }]\nsteps: [{ id: set, when: %q, ticket: { %s } }]", when, keys)
	}
	if r := d.compare(playbook(hidden, right), 5); r.Tickets != 1 || r.Agreed != 1 {
		d.Errorf("the right playbook: %+v", r)
	}
	r := d.compare(playbook("true", wrong), 5)
	if got := differences(r); got != want || r.Agreed != 0 {
		d.Errorf("got %q, want %q", got, want)
	}
	if d.play(playbook("true", wrong), r) == "" {
		d.Errorf("the wrong playbook passes %+v", r.Cases)
	}
	if why := d.play(playbook("true", right), r); why != "" {
		d.Errorf("the right playbook fails: %s", why)
	}
}

func TestEveryKindOfField(t *testing.T) {
	type task = clickupsim.Task
	with := func(name string, value any) task { return task{Fields: map[string]any{name: value}} }
	day := time.Date(2027, 3, 31, 4, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		ticket       task
		right, wrong string // the keys of a ticket step
		hidden       string // what the playbook finds
		want         string
	}{
		{task{Tags: []string{"billing", "vip"}}, `tag: "{{ true ? 'Billing' : 'mobile' }}"`, `tag: "{{ false ? 'billing' : 'mobile' }}"`,
			`ticket.tags == ["vip"]`, "tags: mobile / billing"},
		{task{Tags: []string{"billing"}}, `tag: "{{ lower('BILLING') }}"`, `tag: "{{ lower('X') }}"`, "ticket.tags == []", "tags: x / billing"},
		{task{Tags: []string{"new"}}, `untag: old`, `untag: new`, `ticket.tags == ["new"]`, "tags: (none) / still new"},
		{task{Assignees: []string{"12"}}, `assign: billing`, `assign: mobile`, "ticket.assignees == []", "assignees: mobile / ben@example.com"},
		{task{}, `assign: []`, `assign: cleo@example.com`, "true", "assignees: cleo@example.com / (none)"},
		{task{Priority: 2}, `priority: 2`, `priority: low`, `ticket.priority == ""`, "priority: low / high"},
		{task{Due: day}, `due: "2027-03-31T17:00"`, `due: none`, "ticket.due == nil", "due: (none) / 2027-03-31"},
		{task{Status: "shipped"}, `status: Shipped`, `status: declined`, `ticket.status == "to do"`, "status: declined / shipped"},
		{task{}, `close: true`, `close: done`, "!ticket.closed", "status: shipped / complete"},
		{task{List: "902"}, `move: "902"`, `move: "{{ trim('Inbox') }}"`, `ticket.list.name == "Inbox"`, "list: Inbox / Billing"},
		{task{Name: "Refund"}, `title: Refund`, `title: Other`, `ticket.title != "Refund"`, "title: Other / Refund"},
		{task{Description: "Pay **now**"}, `description: Pay **now**`, `description: Later`, `ticket.description == ""`, "description: Later / Pay **now**"},
		{with("Team", "Billing"), `field: { team: billing }`, `field: { Team: Mobile }`, "ticket.fields.Team == nil", "Team: Mobile / Billing"},
		{with("Team", "Billing"), `field: "{{ {Team: 'Billing'} }}"`, `field: "{{ {Team: nil} }}"`, "ticket.fields.Team == nil", "Team: (none) / Billing"},
		{with("Areas", []string{"Web", "API"}), `field: { Areas: [web, API] }`, `field: { Areas: Web }`, "ticket.fields.Areas == nil", "Areas: Web / API, Web"},
		{with("Points", 3), `field: { Points: "3" }`, `field: { Points: 3.5 }`, "ticket.fields.Points == nil", "Points: 3.5 / 3"},
		{task{}, `field: { Urgent: false }`, `field: { Urgent: true }`, "true", "Urgent: true / (none)"},
		{with("Review", day), `field: { Review: 2027-03-31 }`, `field: { Review: 2027-04-01 }`, "ticket.fields.Review == nil", "Review: 2027-04-01 / 2027-03-31"},
		{with("Owner", []string{"13"}), `field: { Owner: cleo@example.com }`, `field: { Owner: billing }`, "ticket.fields.Owner == nil",
			"Owner: ana@example.com, ben@example.com / cleo@example.com"},
		{with("Note", `say "hi" {{ x }}`), `field: { Note: "say \"hi\" {{ '{' + '{ x }' + '}' }}" }`, `field: { Note: b }`, "ticket.fields.Note == nil",
			`Note: b / say "hi" {{ x }}`},
	} {
		t.Run(c.right, func(t *testing.T) {
			atDesk(t, func(d desk) {
				d.closed(c.ticket)
				d.judges(c.right, c.wrong, c.hidden, c.want)
			})
		})
	}
}

func TestRunsThatMakeNoChoice(t *testing.T) {
	for _, c := range []struct{ steps, counts, want string }{
		{`{ id: set, when: "false", ticket: { priority: low } }`, "0 0 0", "priority: (none) / high"},
		{`{ id: set, ticket: { priority: "{{ ticket.title }}" } }`, "0 0 1", "priority: (failed) / high"},
		{`{ id: ask, ask: Which }, { id: set, ticket: { priority: "{{ steps.ask?.output ?? 'high' }}" } }`, "0 1 0", "priority: (undecided) / high"},
		{`{ id: ask, ask: Which }, { id: set, when: 'steps.ask.output == "a"', ticket: { priority: high } }`, "0 1 0", "priority: (undecided) / high"},
		{`{ id: a, value: 1, stop: [{ when: "true", as: escalated, say: Look }] }, { id: set, ticket: { priority: high } }`, "0 1 0", "priority: (undecided) / high"},
		{`{ id: ok, approval: Sure }, { id: set, ticket: { priority: high, comment: "{{ steps.ok.output.note }}" } }`, "1 0 0", ""},
		{`{ id: set, ticket: { priority: high, status: triaged } }, { id: other, ticket: { id: abc, tag: x } }`, "1 0 0", ""},
		{`{ id: ask, ask: Which }, { id: set, ticket: { title: "{{ steps.ask.output }}" } }`, "0 1 0", "title: (undecided) / A ticket"},
		{`{ id: all, parallel: { forEach: [low, high], max: 1, steps: [{ id: set, ticket: { priority: "{{ item }}" } }] } }`, "1 0 0", ""},
		{`{ id: set, ticket: { field: { Nope: x } } }`, "0 0 0", "Nope: x / (no such field)"},
	} {
		atDesk(t, func(d desk) {
			d.closed(clickupsim.Task{Priority: 2, List: "902"})
			r := d.compare("steps: ["+c.steps+"]", 5)
			if got := fmt.Sprint(r.Agreed, r.Undecided, r.Failed); got != c.counts || differences(r) != c.want || r.Tickets != 1 {
				d.Errorf("%s: %+v", c.steps, r)
			}
		})
	}
}

func TestAStatusThatNoLongerShowsIsLeftOutAndOneThatWasMissedIsNot(t *testing.T) {
	atDesk(t, func(d desk) {
		d.closed(clickupsim.Task{})
		d.closed(clickupsim.Task{Status: "declined"})
		if r := d.compare("steps: [{ id: set, ticket: { status: triaged } }]", 5); r.Tickets != 0 || r.LeftOut[untold] != 2 {
			d.Errorf("an earlier status: %+v", r)
		}
		r := d.compare(`steps: [{ id: set, when: "false", ticket: { status: declined } }]`, 5)
		if r.Tickets != 1 || differences(r) != "status: (unchanged) / declined" {
			d.Errorf("a missed status: %+v", r)
		}
	})
}

func TestChecklistsAndBlockers(t *testing.T) {
	atDesk(t, func(d desk) {
		blocker, other := d.ana.Create(clickupsim.Task{List: "902", Name: "b"}), d.ana.Create(clickupsim.Task{List: "902", Name: "o"})
		id := d.closed(clickupsim.Task{})
		d.ana.Block(id, blocker)
		d.ana.AddChecklist(id, "Steps", "Tested", "Told")
		d.ana.Tick(id, "Tested")
		for _, c := range []struct{ right, wrong, hidden, want string }{
			{"check: tested", `check: "{{ true ? 'Told' : 'Tested' }}"`, "none(ticket.checklists[0].items, .checked)", "checklists: Told / Tested"},
			{"blockedBy: " + blocker, `blockedBy: "{{ trim('` + other + `') }}"`, "len(ticket.blockedBy) == 0", "blockedBy: " + other + " / " + blocker},
			{"blockedBy: https://app.clickup.com/t/" + blocker, "blockedBy: " + other, "true", "blockedBy: " + other + " / (none)"},
		} {
			d.judges(c.right, c.wrong, c.hidden, c.want)
		}
	})
}

func TestEachTriggerFindsTheTicketThatItWaitsFor(t *testing.T) {
	for trigger, when := range map[string]string{
		"{ type: moved, from: to do, to: triaged }":       `ticket.status == "triaged" && event.from == "to do"`,
		"{ type: moved, toList: [Inbox] }":                `event.toList == "Inbox"`,
		"{ type: updated, tag: unrouted }":                `"unrouted" in ticket.tags`,
		"{ type: updated, fields: [Team] }":               `event.fields == ["Team"]`,
		"{ type: commented }":                             `event.text == "first"`,
		"{ type: command, word: route }":                  `event.type == "command"`,
		`{ type: cron, schedule: "@daily", list: Inbox }`: "true",
		"{ type: created, when: '!ticket.closed' }":       `event.by.email == "ana@example.com"`,
	} {
		atDesk(t, func(d desk) {
			id := d.closed(clickupsim.Task{Priority: 2})
			d.ben.At(d.Now().Add(-time.Minute)).Comment(id, "first")
			r := d.compare(fmt.Sprintf("triggers: [%s]\nsteps: [{ id: set, when: %q, ticket: { priority: high } }]", trigger, when), 5)
			if r.Agreed != 1 {
				d.Errorf("%s: %+v", trigger, r)
			}
		})
	}
}

func TestNothingFromAfterTheDecisionIsRead(t *testing.T) {
	atDesk(t, func(d desk) {
		d.closed(clickupsim.Task{Name: "earlier", List: "902", Tags: []string{"x"}})
		id := d.ana.Create(clickupsim.Task{List: "901", Name: "own", Tags: []string{"x"}})
		time.Sleep(time.Hour)
		first := d.ana.Comment(id, "before")
		d.ana.Attach(id, "before.txt", []byte("a"))
		time.Sleep(time.Hour)
		d.ana.Drag(id, "complete")
		time.Sleep(time.Hour)
		d.ben.Comment(id, "after")
		d.ben.Reply(first, "after")
		d.ben.Attach(id, "after.txt", []byte("a"))
		d.ben.Create(clickupsim.Task{List: "901", Name: "later", Tags: []string{"x"}})
		const steps = `
steps:
  - { id: said, ticket: { comments: { last: 1 } } }
  - { id: files, ticket: { download: "*" } }
  - { id: found, ticket: { find: { list: [Inbox, Billing], tag: x, closed: true } } }
  - id: set
    ticket: { field: { Note: "{{ concat(map(steps.said.output, .text), map(steps.files.output, .name), map(steps.found.output, .title)) }}" } }
`
		for trigger, want := range map[string]string{"command, word: route": "before, before.txt, earlier", "created": "earlier"} {
			r := d.compare("triggers: [{ type: "+trigger+", lists: [Inbox] }]"+steps, 5)
			if got := differences(r); got != "Note: "+want+" / (none)" || len(r.Cases[0].Given.Ticket.Comments) != strings.Count(want, "before,") {
				d.Errorf("%s: %s in %+v", trigger, got, r)
			}
		}
	})
}

func TestItTakesTheLastClosedAndHalfOfTheQuota(t *testing.T) {
	atDesk(t, func(d desk) {
		oldest := d.closed(clickupsim.Task{})
		for range 120 {
			d.closed(clickupsim.Task{Priority: 2})
			time.Sleep(5 * 24 * time.Hour)
		}
		d.ana.Comment(oldest, "It has changed since, and is no newer for that.")
		d.ana.Create(clickupsim.Task{List: "901", Name: "open"})
		r := d.compare("steps: [{ id: said, ticket: { comments: {} } }, { id: set, ticket: { priority: high } }]", 120)
		if r.Tickets != 120 || r.Agreed != 120 {
			d.Errorf("it agreed on %d of %d", r.Agreed, r.Tickets)
		}
		requests := d.Requests()
		for i, r := range requests[50:] {
			if took := r.Sent.At.Sub(requests[i].Sent.At); took < time.Minute {
				d.Fatalf("51 of the minute's 100 requests were sent in %v", took)
			}
		}

		before := d.RequestCount()
		d.compare("steps: [{ id: set, ticket: { priority: high } }]", 50)
		if n := d.RequestCount() - before; n > 12 {
			d.Errorf("50 tickets took %d requests", n)
		}
	})
}
