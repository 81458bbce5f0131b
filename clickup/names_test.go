package clickup_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"docket/clickup"
	"docket/clickup/clickupsim"
)

func TestWhatANameFits(t *testing.T) {
	lists := []clickup.List{
		{ID: "1", Name: "Backlog"}, {ID: "2", Name: "Backlog"}, {ID: "3", Name: "QA"}, {ID: "4", Name: "qa"},
		{ID: "5", Name: "Won’t\u00a0fix – ever"}, {ID: "6", Name: "⚠️ Café"}, {ID: "7", Name: "3"},
	}
	for name, want := range map[string]string{
		"Backlog": "12", " BACKLOG ": "12", "2": "2", "Backlog (2)": "2", "QA": "3", "Qa": "34", "3": "3",
		"won't  fix - ever": "5", "⚠ cafe\u0301": "6", "Cafe": "", "": "",
	} {
		var ids []string
		for _, l := range clickup.Fitting(lists, name) {
			ids = append(ids, l.ID)
		}
		if got := strings.Join(ids, ""); got != want {
			t.Errorf("%q fits %q, want %q", name, got, want)
		}
	}
}

func TestOptionsThatShareAName(t *testing.T) {
	simulate(t, clickupsim.Options{}, func(f *fixture) {
		id := f.ticket()
		f.sim.RenameOption(f.list, "Service", "web", "api")
		service := func() clickup.Field { field, _ := must(f.client.Task(f.ctx, id)).Field("Service"); return field }
		first, second := service().Options[0].ID, service().Options[1].ID
		err := f.client.SetField(f.ctx, id, service(), json.RawMessage(`"api"`))
		if err == nil || !strings.Contains(err.Error(), `"api" fits two options`) || !strings.Contains(err.Error(), second) {
			t.Errorf("by name: %v", err)
		}
		byID := func(option string) json.RawMessage { return must(json.Marshal(option)) }
		if err := f.client.SetField(f.ctx, id, service(), byID(second)); err != nil {
			t.Fatal(err)
		}
		if must(service().Holds(byID(first))) || !must(service().Holds(byID(second))) {
			t.Errorf("the field holds %v, want %s", service().Chosen, second)
		}
	})
}

func TestADayIsTheSameDayInEveryZone(t *testing.T) {
	zones := []string{"Pacific/Kiritimati", "Pacific/Auckland", "Asia/Tokyo", "Europe/Berlin", "America/New_York", "Pacific/Pago_Pago"}
	simulate(t, clickupsim.Options{RateLimit: 10_000}, func(f *fixture) {
		id := f.ticket()
		for _, account := range zones {
			f.sim.AddUser(clickupsim.User{Token: "pk_" + account, Timezone: account})
			c := clickup.New(clickup.Options{URL: clickupsim.URL, Token: "pk_" + account, Transport: f.conn})
			for _, zone := range append(zones, "UTC") {
				calendar := must(c.Me(f.ctx)).Calendar(must(time.LoadLocation(zone)))
				due := func() clickup.Field { field, _ := must(c.Task(f.ctx, id)).Field("Due"); return field.In(calendar) }
				for _, day := range []string{"2027-01-15", "2027-03-28"} { // Berlin's clocks change on the second
					value := json.RawMessage(`"` + day + `"`)
					if must(due().Holds(value)) || c.SetField(f.ctx, id, due(), value) != nil || !must(due().Holds(value)) {
						t.Errorf("%s in %s, by an account in %s: the probe is wrong", day, zone, account)
					}
					shown := string(due().Value)
					if zone == "UTC" { // nobody has said where people are, so they are where the account is
						shown = string(due().In(clickup.Calendar{Zone: calendar.Account}).Value)
					}
					if !strings.HasPrefix(shown, `"`+day) {
						t.Errorf("%s in %s, by an account in %s, reads as %s", day, zone, account, shown)
					}
				}
			}
		}
	})
}

func TestATimeWithoutAnOffsetIsInTheCalendarsZone(t *testing.T) {
	simulate(t, clickupsim.Options{}, func(f *fixture) {
		id, calendar := f.ticket(), clickup.Calendar{Zone: must(time.LoadLocation("Pacific/Auckland"))}
		due := func() clickup.Field {
			field, _ := must(f.client.Task(f.ctx, id)).Field("Due")
			return field.In(calendar)
		}
		err := f.client.SetField(f.ctx, id, due(), json.RawMessage(`"2027-01-15 17:30"`))
		if got := string(due().Value); err != nil || got != `"2027-01-15T17:30:00+13:00"` {
			t.Errorf("got %s, %v", got, err)
		}
	})
}

func TestADescriptionKeepsItsAddresses(t *testing.T) {
	long := strings.Repeat("word word word\n", 5000)
	for _, c := range []struct{ plain, markdown, want string }{
		{"See Desktop.", "See [Desktop](https://f.test/a?b=1).", "See Desktop (https://f.test/a?b=1)."},
		{"my_var 2*3\nthe log", "# my\\_var 2\\*3\n\n*   [the **log**](https://l.test)", "my_var 2*3\nthe log (https://l.test)"},
		{"here, not here", "here, not [here](https://a.test)", "here, not here (https://a.test)"},
		{"a.test https://b.test", "[a.test](http://a.test/) [https://b.test](https://b.test)", "a.test https://b.test"},
		{"@Ana looks", "[@Ana](#user_mention#7) looks", "@Ana looks"},
		{"Broken:", "Broken:\n![](https://p.test/1.png)", "Broken:\nhttps://p.test/1.png"},
		{"", "![shot](https://p.test/1.png)", "shot (https://p.test/1.png)"},
		{"a[0](x)", "`a[0](x)`", "a[0](x)"},
		{long + "end", long + "[end](https://e.test)", long + "end (https://e.test)"},
	} {
		if got := (clickup.Task{Description: c.plain, Markdown: c.markdown}).Words(); got != c.want {
			t.Errorf("%.60q: got %.200q, want %.200q", c.markdown, got, c.want)
		}
	}
}

func TestACommentKeepsWhatItsFormatSays(t *testing.T) {
	simulate(t, clickupsim.Options{}, func(f *fixture) {
		cell := func(text string) map[string]any {
			return map[string]any{"content": []any{map[string]any{"insert": text}, map[string]any{"insert": "\n"}}}
		}
		id := f.ticket()
		f.ben.CommentRich(id,
			clickupsim.Typed("Ship to "), clickupsim.Styled("strike", "prod"), clickupsim.Typed(" staging, as in "),
			clickupsim.Blocks{{Text: "the plan", Attributes: map[string]any{"link": "https://p.test"}}}, clickupsim.Typed("\n"),
			clickupsim.Blocks{{Type: "table-embed", Content: map[string]any{"cells": map[string]any{
				"1:1": cell("api"), "1:2": cell("1.2"), "2:1": cell("web"), "2:2": cell("3.0"),
			}}}})
		page, _, err := f.client.Comments(f.ctx, id, clickup.Cursor{})
		const want = "Ship to ~~prod~~ staging, as in the plan (https://p.test)\n| api | 1.2 |\n| web | 3.0 |"
		if err != nil || page[0].Body.Words() != want {
			t.Errorf("got %q, %v", page[0].Body.Words(), err)
		}
	})
}

// withoutSpaces is the way to ClickUp of a token that was given only a folder.
type withoutSpaces struct{ http.RoundTripper }

func (w withoutSpaces) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Path, r.URL.RawPath = strings.Replace(r.URL.Path, "/space/", "/space/404", 1), ""
	return w.RoundTripper.RoundTrip(r)
}

func TestAFolderHoldsTheListsOfItsSubfolders(t *testing.T) {
	simulate(t, clickupsim.Options{}, func(f *fixture) {
		empty := f.sim.AddFolder(clickupsim.Folder{Name: "Clients"})
		acme := f.sim.AddFolder(clickupsim.Folder{Name: "Acme", Parent: empty})
		alpha := f.sim.AddFolder(clickupsim.Folder{Name: "Alpha", Parent: acme})
		f.sim.AddList(clickupsim.List{Name: "Delivery", Folder: alpha})
		f.sim.AddList(clickupsim.List{Name: "Contracts", Folder: acme})
		f.sim.AddList(clickupsim.List{Name: "Beside", Folder: f.sim.AddFolder(clickupsim.Folder{Name: "Other"})})
		for _, c := range []*clickup.Client{f.client, f.connect(clickupsim.URL, withoutSpaces{f.conn})} {
			for folder, want := range map[string]string{empty: "[Contracts Delivery]", acme: "[Contracts Delivery]", alpha: "[Delivery]"} {
				var names []string
				for _, l := range must(c.FolderLists(f.ctx, folder)) {
					names = append(names, l.Name)
				}
				if fmt.Sprint(names) != want {
					t.Errorf("folder %s holds %v, want %s", folder, names, want)
				}
			}
		}
	})
}
