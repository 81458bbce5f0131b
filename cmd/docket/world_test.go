package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"docket/clickup/clickupsim"
)

// world is everything around the docket of one script.
type world struct {
	ts      *testscript.TestScript
	skip    func(why ...any)
	work    string
	sim     *clickupsim.Sim
	people  map[string]clickupsim.Person
	config  map[string]string // YAML by dotted key
	daemons []*process
	tenant  *tenant // nil without Teams
	puppet  *puppet
	marked  int // how many changes came before the mark
}

type worldKey struct{}

func worldOf(ts *testscript.TestScript) *world {
	w := ts.Value(worldKey{}).(*world)
	w.ts = ts
	return w
}

// helpers are the programs with which steps report to a script.
var helpers = map[string]string{
	"did":    `echo "$1" >>"$world/ledger"`,
	"hold":   `until [ -e "$world/$1.free" ]; do sleep 0.1; done`,
	"freed":  `[ -e "$world/$1.free" ]`,
	"keep":   `tee "$world/$1"`,
	"linger": `trap '' TERM HUP; $(command -v setsid) sleep 300 >"$world/$1.line" 2>&1 </dev/null &`,
}

// switches are the unfriendly answers that cost no waiting.
var switches = clickupsim.Switches{
	SilentReplies: true, EditsTouch: true, AttachmentsTouch: true, StrictSince: true, NoLastPage: true, CursorRepeats: true,
	RandomIDs: true, RepliesNewestFirst: true, OwnCommentsOnly: true, MaxComment: 8000, FoldSpace: true, OddShapes: true,
}

func setUp(env *testscript.Env) error {
	sim := clickupsim.New(clickupsim.Options{RateLimit: 100_000, Switches: switches})
	w := &world{skip: env.T().Skip, work: env.WorkDir, sim: sim, people: map[string]clickupsim.Person{}}
	env.Values[worldKey{}] = w
	for _, u := range []clickupsim.User{
		{Name: "Ana", Token: "pk_1_ANASTOKEN"},
		{Name: "Ben"},
		{Name: "Cleo"},
		{Name: "Gus", Role: clickupsim.Guest},
		{Name: "Robot", Token: "pk_5_ROBOTSTOKEN"},
	} {
		name := strings.ToLower(u.Name)
		u.Email = name + "@example.com"
		w.people[name] = w.sim.AddUser(u)
	}
	for i, last := range [][]string{{"complete"}, {"Closed"}, {"resolved"}, {"complete", "shipped"}} {
		w.sim.AddList(clickupsim.List{
			ID:       fmt.Sprint(901 + i),
			Name:     fmt.Sprint("List ", i+1),
			Statuses: clickupsim.Statuses(append([]string{"to do", "in progress", "ready to ship"}, last...)...),
			Fields:   []clickupsim.Field{{Name: "Service", Type: "short_text"}},
		})
	}
	server := w.sim.Listen("docket")
	env.Defer(server.Close)
	env.Defer(func() { w.stopAll(env.T()) })

	host, err := os.Hostname()
	bin := w.path("bin")
	env.Setenv("HOST", host)
	env.Setenv("NL", "\n")
	env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
	env.Setenv("CLICKUP_TOKEN", w.people["robot"].Token)
	env.Setenv("CLICKUP_URL", server.URL)
	env.Setenv("ANA_TOKEN", w.people["ana"].Token)
	env.Setenv("DOCKET_KEY", "a-key-for-tests-that-is-long-enough")
	err = errors.Join(err, os.MkdirAll(bin, 0o755), os.MkdirAll(filepath.Join(w.work, "playbooks"), 0o755))
	syscall.ForkLock.RLock() // or another test's child could hold a helper open for writing when it is to run
	for name, script := range helpers {
		err = errors.Join(err, os.WriteFile(filepath.Join(bin, name), fmt.Appendf(nil, "#!/bin/sh\nworld=${0%%/bin/*}\n%s\n", script), 0o755))
	}
	syscall.ForkLock.RUnlock()

	w.config = map[string]string{
		"clickup.url":       server.URL,
		"clickup.token":     "${CLICKUP_TOKEN}",
		"clickup.workspace": w.sim.Workspace(),
		"clickup.lists":     "[901, 902, 903, 904]",
		"clickup.poll":      "50ms",
		"clickup.settle":    "200ms",
		"key":               "${DOCKET_KEY}",
		"groups.releasers":  "[ana@example.com, ben@example.com]",
	}
	return errors.Join(err, w.writeConfig())
}

// path names one of the files that steps and script share.
func (w *world) path(name string) string { return filepath.Join(w.work, "world", name) }

func (w *world) writeConfig() error {
	var yaml strings.Builder
	last := ""
	for _, key := range slices.Sorted(maps.Keys(w.config)) {
		section, name, nested := strings.Cut(key, ".")
		if !nested {
			fmt.Fprintf(&yaml, "%s: %s\n", key, w.config[key])
			continue
		}
		if section != last {
			fmt.Fprintf(&yaml, "%s:\n", section)
		}
		fmt.Fprintf(&yaml, "  %s: %s\n", name, w.config[key])
		last = section
	}
	return os.WriteFile(filepath.Join(w.work, "docket.yaml"), []byte(yaml.String()), 0o600)
}

func (w *world) configure(args []string) {
	delete(w.config, args[0])
	if len(args) > 1 {
		w.config[args[0]] = args[1]
	}
	w.ts.Check(w.writeConfig())
}

func (w *world) use(names []string) {
	for _, name := range names {
		file := filepath.Join("playbooks", name+".yaml")
		data, err := os.ReadFile(filepath.Join("testdata", file))
		w.ts.Check(err)
		w.ts.Check(os.WriteFile(w.ts.MkAbs(file), data, 0o644))
	}
}

func (w *world) person(name string) clickupsim.Person {
	p, ok := w.people[name]
	if !ok {
		w.ts.Fatalf("there is nobody called %s", name)
	}
	return p.Or(w.ts.Check)
}

func (w *world) ticket(args []string) {
	given := map[string]string{}
	for _, arg := range args[1:] {
		key, value, _ := strings.Cut(arg, "=")
		given[key] = value
	}
	task := clickupsim.Task{Name: cmp.Or(given["title"], args[0]), List: cmp.Or(given["list"], "901"), Status: given["status"], Description: given["description"], CustomID: given["custom"]}
	w.ts.Setenv(args[0], w.person("ana").Create(task))
}

func (w *world) home(args []string) {
	homes := slices.DeleteFunc(w.sim.Tasks(), func(t clickupsim.Task) bool { return !slices.Contains(t.Tags, "docket-home") })
	if len(homes) != 1 {
		w.fail("there are %d home tickets", len(homes))
	}
	w.ts.Setenv(args[0], homes[0].ID)
}

func (w *world) amend(args []string) {
	p := w.person(args[1])
	for _, c := range slices.Backward(w.sim.Comments(args[0])) {
		if c.Author == p.ID {
			p.Edit(c.ID, args[2])
			return
		}
	}
	w.fail("%s has not commented", args[1])
}

func (w *world) tamper(args []string) {
	c := w.newest(args[0])
	payload := record.FindStringSubmatch(c.Text)[1]
	w.person("cleo").EditRich(c.ID, c.Blocks.Replace(payload, "AAAA"+payload))
}

func (w *world) later(args []string) {
	d, err := time.ParseDuration(args[0])
	w.ts.Check(err)
	w.sim.SetOffset(time.Until(w.sim.Now()) + d)
}

func (w *world) mark([]string) { w.marked = len(w.sim.Changes()) }

func (w *world) free(args []string) { w.ts.Check(os.WriteFile(w.path(args[0]+".free"), nil, 0o644)) }

// lifeline makes a named pipe. Whether anyone has it open for writing tells,
// in any PID namespace, whether the process that was given it still runs.
func (w *world) lifeline(args []string) { w.ts.Check(syscall.Mkfifo(w.path(args[0]+".line"), 0o666)) }
