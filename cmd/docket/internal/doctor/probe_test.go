package doctor

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon/config"
	"docket/playbooks/strict"
)

// trial is one probe of a simulated workspace, at the lowest rate limit.
type trial struct {
	clickupsim.Options
	prepare func(sim *clickupsim.Sim, interrupt func())
	garble  func(reply string) string
}

type outcome struct {
	lines    []string
	settings map[string]string
	requests int
}

func (o outcome) String() string { return strings.Join(o.lines, "\n") }

type garbler struct {
	http.RoundTripper
	garble func(string) string
}

func (g garbler) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := g.RoundTripper.RoundTrip(r)
	if err != nil || g.garble == nil {
		return resp, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	garbled := *resp
	garbled.Body = io.NopCloser(strings.NewReader(g.garble(string(body))))
	return &garbled, err
}

// run also checks that the probe touches only its own ticket, and removes it.
func (tr trial) run(t *testing.T) (o outcome) {
	synctest.Test(t, func(t *testing.T) {
		sim := clickupsim.New(tr.Options)
		robot := sim.AddUser(clickupsim.User{Name: "Robot", Token: "pk_robot"})
		cfg := config.Default()
		c := &cfg.ClickUp
		c.URL, c.Token, c.Workspace, cfg.Key = clickupsim.URL, robot.Token, sim.Workspace(), strings.Repeat("k", 32)
		c.Lists = []string{
			sim.AddList(clickupsim.List{Name: "Releases", Fields: []clickupsim.Field{{Name: "Service", Type: "drop_down", Options: []string{"api"}}}}),
			sim.AddList(clickupsim.List{Name: "Bugs"}),
		}
		bystander := robot.Create(clickupsim.Task{List: c.Lists[0], Name: "Not yours"})

		conn := sim.Connect(clickupsim.Link{Label: "doctor", Latency: 40 * time.Millisecond})
		e := newExam(Options{Transport: garbler{conn, tr.garble}})
		e.cfg = &cfg
		sim.SetFaults(clickupsim.Faults{})
		e.token(t.Context())
		e.Findings = nil
		sim.SetFaults(tr.Faults)
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		if tr.prepare != nil {
			tr.prepare(sim, interrupt)
		}
		e.probe(ctx)

		o = outcome{settings: e.Settings, requests: conn.Sent()}
		for _, f := range e.Findings {
			if o.lines = append(o.lines, fmt.Sprintf("%s %s: %s", f.Level, f.Check, f.Text)); (f.Level == Warning || f.Level == Failure) && f.Fix == "" {
				t.Errorf("no fix for: %s", f.Text)
			}
		}
		if left := sim.Tasks(); len(left) != 1 {
			t.Errorf("%d tickets are left:\n%s", len(left), o)
		}
		if slices.ContainsFunc(sim.Requests(), func(r clickupsim.Request) bool { return r.Task == bystander }) {
			t.Error("the probe touched another ticket")
		}
	})
	return o
}

func (o outcome) expect(t *testing.T, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(o.String()) {
			t.Errorf("nothing matches %s in:\n%s", pattern, o)
		}
	}
}

func TestAFriendlyClickUpIsOnlyOfferedLinks(t *testing.T) {
	o := trial{}.run(t)
	t.Logf("%d requests:\n%s", o.requests, o)
	o.expect(t, "^ok lag: reads .* at once", "^ok changes: a move to another list changes", "^ok changes: a custom field changes",
		"^ok records", "^ok files", "^ok length: .* 50000 characters or more", "^ok scratch: .* deleted")
	if !maps.Equal(o.settings, map[string]string{"state": "link"}) || strings.Count(o.String(), "\nok ") != len(o.lines)-1 {
		t.Errorf("it recommends %v:\n%s", o.settings, o)
	}
}

// Each switch changes the findings that are listed for it, and no others.
func TestEverySwitch(t *testing.T) {
	told := map[string][]string{
		"SilentReplies":    {"^note changes: a threaded reply leaves"},
		"SilentMoves":      {"^note changes: a move to another list leaves"},
		"SilentTags":       {"^note changes: a tag leaves"},
		"SilentFields":     {"^note changes: a custom field leaves"},
		"EditsTouch":       {"^ok changes: editing a comment changes"},
		"AttachmentsTouch": {"^ok changes: an attachment changes"},
		"CommentLag":       {`^ok lag: reads .* lagged by [34]\.\d+s`},
		"MaxComment":       {"^ok length: a comment holds about 10000 "},
		"FoldSpace":        {"^note records: blanks"},
		"Decompose":        {"^note records: accents"},
		"MaxLink":          {"^ok links: .* does not come back whole"},
		"DropsFragments":   {"^ok links: .* does not come back whole"},
		"StorageFull":      {"^warning changes: ClickUp refuses an attachment", "^failure files: ClickUp refuses an upload"},
		"TagsForbidden":    {"^warning changes: ClickUp refuses a tag"},
	}
	hard := clickupsim.Unfriendliest()
	hard.StorageFull, hard.TagsForbidden, hard.FieldWrites = true, true, 1
	usual := trial{}.run(t)
	for field, value := range reflect.ValueOf(hard).Fields() {
		t.Run(field.Name, func(t *testing.T) {
			var tr trial
			reflect.ValueOf(&tr.Switches).Elem().FieldByIndex(field.Index).Set(value)
			o := tr.run(t)
			o.lines = slices.DeleteFunc(o.lines, func(line string) bool { return slices.Contains(usual.lines, line) })
			if o.expect(t, told[field.Name]...); value.IsZero() || len(o.lines) != len(told[field.Name]) {
				t.Errorf("with %v, these are new:\n%s", value, o)
			}
		})
	}
	t.Run("all", func(t *testing.T) {
		o := trial{Options: clickupsim.Options{Switches: clickupsim.Unfriendliest()}}.run(t)
		delete(told, "StorageFull")
		delete(told, "TagsForbidden")
		o.expect(t, slices.Concat(slices.Collect(maps.Values(told))...)...)
	})
}

func TestAFieldQuotaThatIsSpent(t *testing.T) {
	trial{
		Options: clickupsim.Options{Switches: clickupsim.Switches{FieldWrites: 1}},
		prepare: func(sim *clickupsim.Sim, _ func()) {
			sim.SetFaults(clickupsim.Faults{})
			sim.Once(clickupsim.OpSetField, clickupsim.LostReply) // which spends it
		},
	}.run(t).expect(t, "^warning changes: ClickUp refuses a custom field")
}

func TestRecommendedSettingsCoverWhatIsTrue(t *testing.T) {
	for seed := range uint64(10) {
		const lag = 40 * time.Second
		o := trial{Options: clickupsim.Options{Seed: seed, Faults: clickupsim.Faults{StaleReads: lag}, Switches: clickupsim.Switches{SilentTags: true}}}.run(t)
		o.expect(t, "^(warning|failure) lag: reads", "a tag leaves", "a custom field changes", "editing a comment leaves", "^ok records", "^ok files")
		settle, _ := strict.ParseDuration(o.settings["settle"])
		lease, _ := strict.ParseDuration(o.settings["lease"])
		if settle < lag || lease != 0 && lease <= settle || lease == 0 && settle >= config.Default().ClickUp.Lease {
			t.Errorf("seed %d: for a lag of %s it recommends %v", seed, lag, o.settings)
		}
	}

	o := trial{Options: clickupsim.Options{Faults: clickupsim.Faults{IndexLag: time.Hour}}}.run(t)
	o.expect(t, "^warning lag: the search .* lagged by 3m")
	if overlap, _ := strict.ParseDuration(o.settings["overlap"]); overlap <= config.Default().ClickUp.Overlap {
		t.Errorf("it recommends %v", o.settings)
	}

	for limit, want := range map[int]string{8000: "", 7999: "7110", 5050: "4500", 3000: "3000", 2500: ""} {
		o := trial{Options: clickupsim.Options{Switches: clickupsim.Switches{MaxComment: limit}}}.run(t)
		if o.settings["commentLimit"] != want || strings.Contains(o.String(), "failure length") != (limit < 3000) {
			t.Errorf("with a limit of %d it recommends %v:\n%s", limit, o.settings, o)
		}
	}
}

// The simulator has no switch for these, since docket could not work with them.
func TestAClickUpThatBreaksAnAssumption(t *testing.T) {
	replace := func(pattern, with string) trial {
		re := regexp.MustCompile(pattern)
		return trial{garble: func(reply string) string { return re.ReplaceAllString(reply, with) }}
	}
	replace(`(docket:v1:\w+:)`, "${1}AAAA").run(t).expect(t, "^failure records: a record that was posted did not come back")
	replace(`(x{1000})x+`, "$1$1$1$1").run(t).expect(t, "^warning length: a comment holds about 4001 ")
	replace(`"date_updated":"\d+"`, `"date_updated":"1000"`).run(t).expect(t, "^failure changes: a comment leaves", "^failure changes: a new status leaves")
	replace(`/files/`, "/elsewhere/").run(t).expect(t, "^failure files: an attachment cannot be read back")
}

func TestTheScratchTicketGoesWhateverHappens(t *testing.T) {
	for _, op := range []clickupsim.Op{clickupsim.OpCreateTask, clickupsim.OpPost, clickupsim.OpDeleteTask} {
		for _, fault := range []clickupsim.Fault{clickupsim.LostReply, clickupsim.LateWrite, clickupsim.TimeoutApplied} {
			trial{prepare: func(sim *clickupsim.Sim, _ func()) { sim.Once(op, fault) }}.run(t).expect(t, "^ok length", "^ok scratch: .* deleted")
		}
	}
	all := trial{}.run(t).requests
	for n := 1; n <= all; n++ {
		o := trial{prepare: func(sim *clickupsim.Sim, interrupt func()) {
			sim.SetFaults(clickupsim.Faults{Choose: func(r clickupsim.Request) clickupsim.Fault {
				if r.N == n {
					interrupt()
				}
				return ""
			}})
		}}.run(t)
		if strings.Contains(o.String(), "failure") || strings.Contains(o.String(), "warning") {
			t.Errorf("an interruption at request %d is blamed on ClickUp:\n%s", n, o)
		}
	}
}
