package clickup_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"docket/clickup"
	"docket/clickup/clickupsim"
)

func TestLifeOfATask(t *testing.T) {
	underEachSwitch(t, func(f *fixture) {
		parent := f.ticket()
		task := must(f.client.CreateTask(f.ctx, f.list, clickup.NewTask{
			Name: "Migrate", Description: "carefully", Status: "In Prüfung", Parent: parent,
			Tags: []string{"Backend"}, Assignees: []string{f.ben.ID},
		}))
		equal(f, "status", task.Status.Type, clickup.StatusCustom)
		equal(f, "creator", task.Creator, clickup.User{ID: f.ana.ID, Name: "Ana", Email: "ana@example.com"})

		check(f.client.Tag(f.ctx, task.ID, "A/B test? 100% + #1"))
		check(f.client.Untag(f.ctx, task.ID, "backend"))
		f.ben.Prioritise(task.ID, 2)
		task = must(f.client.Assign(f.ctx, task.ID, []string{f.ana.ID}))
		equal(f, "tags", task.Tags, []string{"a/b test? 100% + #1"})
		equal(f, "assignees", len(task.Assignees), 2)
		equal(f, "details", []string{task.Parent, task.Description, task.Priority, task.List.Name}, []string{parent, "carefully", "high", "Releases"})

		task = must(f.client.SetStatus(f.ctx, task.ID, "shipped"))
		equal(f, "done sets only date_done", []time.Time{task.Done, task.Closed}, []time.Time{task.Updated, {}})
		task = must(f.client.SetStatus(f.ctx, task.ID, "resolved"))
		equal(f, "date_closed", task.Closed, task.Updated)

		check(f.client.DeleteTask(f.ctx, task.ID))
		if _, err := f.client.Task(f.ctx, task.ID); !errors.Is(err, clickup.ErrNotFound) {
			f.Errorf("reading a deleted task: %v", err)
		}
	})
}

func TestFields(t *testing.T) {
	underEachSwitch(t, func(f *fixture) {
		id := f.ticket()
		for _, c := range []struct{ field, write, read string }{
			{"service", `"WEB"`, `"web"`},
			{"Service", `"api"`, `"api"`}, // index 0
			{"Regions", `["us","EU"]`, `["eu","us"]`},
			{"Regions", `"us"`, `["us"]`},
			{"Cost", `"12.50"`, `12.5`},
			{"Cost", `0`, `0`},
			{"Urgent", `true`, `true`},
			{"Urgent", `false`, `false`},
			{"Due", `"2027-03-31T17:00:00+02:00"`, `"2027-03-31T15:00:00Z"`},
			{"Due", `"2027-04-01"`, `"2027-04-01T04:00:00Z"`},
			{"Note", `4711`, `"4711"`},
			{"Note", `null`, ``},
			{"Owners", `[` + f.ana.ID + `]`, `["ana@example.com"]`},
			{"Owners", `["` + f.ben.ID + `"]`, `["ben@example.com"]`},
			{"Baseline", `{"a":1}`, `{"a":1}`},
		} {
			value := json.RawMessage(c.write)
			before, _ := must(f.client.Task(f.ctx, id)).Field(c.field)
			check(f.client.SetField(f.ctx, id, before, value))
			after, _ := must(f.client.Task(f.ctx, id)).Field(c.field)
			got := string(after.Value)
			if got == `["us","eu"]` { // labels have no order
				got = `["eu","us"]`
			}
			equal(f, c.field+" = "+c.write, got, c.read)
			equal(f, c.field+" holds "+c.write+" before and after",
				[]bool{must(before.Holds(value)), must(after.Holds(value))}, []bool{false, true})
		}
	})
}

func TestBadFieldValueIsRefusedWithoutARequest(t *testing.T) {
	simulate(t, clickupsim.Options{}, func(f *fixture) {
		task := must(f.client.Task(f.ctx, f.ticket()))
		for _, c := range []struct{ field, value, says string }{
			{"Service", `"db"`, `its options are "api", "web"`},
			{"Regions", `["eu","mars"]`, `its options are "eu", "us"`},
			{"Regions", `{"eu":true}`, "a list of"},
			{"Cost", `"NaN"`, "a number"},
			{"Urgent", `"perhaps"`, "true or false"},
			{"Due", `"tomorrow"`, "2027-03-31"},
			{"Note", `{"a":1}`, "text"},
			{"Owners", `["Ana"]`, "not a user's id"},
			{"Owners", `{"a":1}`, "a list of"},
		} {
			field, _ := task.Field(c.field)
			err := f.client.SetField(f.ctx, task.ID, field, json.RawMessage(c.value))
			if err == nil || !strings.Contains(err.Error(), c.says) || !strings.Contains(err.Error(), c.field) {
				f.Errorf("%s = %s: got %v, want %q", c.field, c.value, err, c.says)
			}
		}
		equal(f, "requests", f.sim.RequestCount(), 1)
	})
}

func TestMove(t *testing.T) {
	underEachSwitch(t, func(f *fixture) {
		to := must(f.client.List(f.ctx, f.sim.AddList(clickupsim.List{
			Name: "Archive", Statuses: clickupsim.Statuses("new", "ready to ship", "TO DO", "Closed"),
		})))
		for from, want := range map[string]string{"to do": "TO DO", "In Prüfung": "new", "shipped": "Closed", "resolved": "Closed"} {
			id := f.ticket()
			check(f.client.Move(f.ctx, must(f.client.SetStatus(f.ctx, id, from)), to))
			got, _ := f.sim.Task(id)
			equal(f, "moved from "+from, []string{got.List, got.Status}, []string{to.ID, want})
		}
	})
}

func TestCustomTaskIDs(t *testing.T) {
	simulate(t, clickupsim.Options{}, func(f *fixture) {
		id := f.ben.Create(clickupsim.Task{List: f.list, Name: "Ship it", CustomID: "OPS-12"})
		must(f.client.Post(f.ctx, "OPS-12", clickup.Text("hello")))
		must(f.client.Attach(f.ctx, "OPS-12", "a.txt", []byte("a")))
		check(f.client.Tag(f.ctx, "OPS-12", "seen"))
		task := must(f.client.SetStatus(f.ctx, "OPS-12", "shipped"))
		equal(f, "ids", []string{task.ID, task.CustomID}, []string{id, "OPS-12"})
	})
}

func TestTaskID(t *testing.T) {
	for in, want := range map[string]string{
		"86abc1234": "86abc1234", " #86abc1234\n": "86abc1234", "CU-86abc1234": "86abc1234", "OPS-12": "OPS-12", "CU-12": "CU-12",
		"https://app.clickup.com/t/86abc1234":               "86abc1234",
		"app.clickup.com/t/86abc1234/?comment=901#x":        "86abc1234",
		"https://app.clickup.com/t/9001/OPS-12":             "OPS-12",
		"https://app.clickup.com/t/8612345":                 "8612345",
		"https://app.clickup.com/9001/v/li/901":             "",
		"https://app.clickup.com/t/86abc1234/../../list/90": "",
		"": "", "..": "", "a b": "", "a/comment": "", "a?x=1": "",
	} {
		if got, err := clickup.TaskID(in); got != want || (err == nil) != (want != "") {
			t.Errorf("TaskID(%q) = %q, %v; want %q", in, got, err, want)
		}
	}
}

func TestDotsInAPathAreNeverSent(t *testing.T) {
	simulate(t, clickupsim.Options{}, func(f *fixture) {
		for _, tag := range []string{"", ".", ".."} {
			if err := f.client.Untag(f.ctx, f.ticket(), tag); err == nil || clickup.Transient(err) {
				f.Errorf("Untag(%q): %v", tag, err)
			}
		}
		equal(f, "requests", f.sim.RequestCount(), 0)
	})
}

func TestAttachments(t *testing.T) {
	underEachSwitch(t, func(f *fixture) {
		id, data := f.ticket(), []byte("\x00\xff\r\n--binary")
		uploaded := must(f.client.Attach(f.ctx, id, `Größe "1".bin`, data))
		equal(f, "name", uploaded.Name, `Größe "1".bin`)
		equal(f, "content", must(f.client.Download(f.ctx, uploaded, int64(len(data)))), data)

		time.Sleep(time.Hour)
		if _, err := f.client.Download(f.ctx, uploaded, 100); err != nil && !errors.Is(err, clickup.ErrExpired) {
			f.Errorf("an old URL: %v", err)
		}
		listed := must(f.client.Task(f.ctx, id)).Attachments[0]
		equal(f, "content from a fresh URL", must(f.client.Download(f.ctx, listed, 100)), data)
		equal(f, "size and date", []int64{listed.Size, listed.Date.UnixMilli()}, []int64{uploaded.Size, uploaded.Date.UnixMilli()})

		listed.Size = 1 // a size that lies
		if _, err := f.client.Download(f.ctx, listed, 5); !errors.Is(err, clickup.ErrTooLarge) {
			f.Errorf("over the limit: %v", err)
		}
		f.ben.DeleteAttachment(id, listed.ID)
		if _, err := f.client.Download(f.ctx, listed, 100); !errors.Is(err, clickup.ErrNotFound) {
			f.Errorf("a deleted file: %v", err)
		}
		for _, r := range f.sim.Requests() {
			if r.Leak {
				f.Errorf("the token went to the attachment host: %v", r)
			}
		}
	})
}

func TestWorkspace(t *testing.T) {
	underEachSwitch(t, func(f *fixture) {
		guest := f.sim.AddUser(clickupsim.User{Role: clickupsim.Guest})
		f.sim.AddUser(clickupsim.User{Name: "Mailer", Role: clickupsim.Outsider})
		equal(f, "me", must(f.client.Me(f.ctx)).ID, f.ana.ID)
		equal(f, "members", must(f.client.Workspaces(f.ctx))[0].Members[1:], []clickup.Member{
			{User: clickup.User{ID: f.ben.ID, Name: "Ben", Email: "ben@example.com"}},
			{User: clickup.User{ID: guest.ID}, Guest: true},
		})

		space := f.sim.AddSpace(clickupsim.Space{Name: "Ops", Statuses: clickupsim.Statuses("Open", "Closed")})
		folder := f.sim.AddFolder(clickupsim.Folder{Name: "Sprints", Space: space})
		inherits := f.sim.AddList(clickupsim.List{Name: "Inbox", Space: space})
		overrides := f.sim.AddList(clickupsim.List{Name: "Sprint", Folder: folder, Statuses: clickupsim.Statuses("new", "complete", "accepted")})
		equal(f, "folder", must(f.client.FolderLists(f.ctx, folder)), []clickup.List{{ID: overrides, Name: "Sprint"}})
		equal(f, "space", must(f.client.SpaceLists(f.ctx, space)), []clickup.List{{ID: inherits, Name: "Inbox"}, {ID: overrides, Name: "Sprint"}})
		for list, want := range map[string]string{inherits: "Closed", overrides: "accepted"} {
			closed, _ := must(f.client.List(f.ctx, list)).StatusOfType(clickup.StatusClosed)
			equal(f, "the closed status", closed.Name, want)
		}

		f.sim.DeleteList(inherits)
		if _, err := f.client.List(f.ctx, inherits); !errors.Is(err, clickup.ErrNotFound) {
			f.Errorf("a deleted list: %v", err)
		}
	})
}

func TestFold(t *testing.T) {
	for _, pair := range [][2]string{
		{"In Prüfung", " in pru\u0308fung "}, {"IN REVIEW", "ın revıew"}, {"İptal", "iptal"}, {"GRÖSSE", "größe"},
	} {
		equal(t, pair[0], clickup.Fold(pair[0]), clickup.Fold(pair[1]))
	}
	if clickup.Fold("schön") == clickup.Fold("schon") {
		t.Error("Fold drops umlauts")
	}
}
