package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"docket/clickup/clickupsim"
	"docket/playbooks"
)

// patience bounds every wait. It is only ever used up by a test that fails.
const patience = 2 * time.Minute

func TestMain(m *testing.M) {
	testscript.Main(crowded{m}, map[string]func(){
		"docket": docketMain, "notes-mcp": notesMain, "cve-mcp": cveMain, "odd-mcp": oddMain,
	})
}

// docketMain is main, on a machine with no sandbox if the script has set $NO_SANDBOX.
func docketMain() {
	if os.Getenv("NO_SANDBOX") != "" {
		if err := withholdSandbox(); err != nil {
			panic(err)
		}
	}
	main()
}

// crowded runs more tests at once than there are cores, as the scripts mostly
// wait. A -parallel on the command line is parsed later, and so still counts.
type crowded struct{ *testing.M }

func (m crowded) Run() int {
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	return m.M.Run()
}

// TestScript runs testdata/script. testdata/README.md describes the commands.
func TestScript(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/script", Setup: setUp, Cmds: scriptCommands(), Condition: condition, RequireUniqueNames: true})
}

// condition adds [sandbox] and [exists:PATH].
func condition(name string) (bool, error) {
	if name == "sandbox" {
		_, err := playbooks.Sandbox()
		return err == nil, nil
	}
	path, known := strings.CutPrefix(name, "exists:")
	if !known {
		return false, fmt.Errorf("unknown condition %q", name)
	}
	_, err := os.Stat(path)
	return err == nil, nil
}

// A check reports whether something holds, and what it saw.
type check func(w *world, args []string) (holds bool, saw string)

func scriptCommands() map[string]func(*testscript.TestScript, bool, []string) {
	checks := map[string]check{
		"posted": (*world).posted,
		"card":   (*world).card, "shows": (*world).shows, "status": (*world).status, "ran": (*world).ran,
		"logged": (*world).logged, "wrote": (*world).wrote, "leaked": (*world).leaked, "alive": (*world).alive,
		"asked": (*world).asked, "heard": (*world).heard,
		"serves": (*world).serves, "links": (*world).links, "archives": (*world).archives,
		"looks": (*world).looks, "titled": (*world).titled, "holds": (*world).holds, "sentinels": (*world).sentinels,
	}
	actions := map[string]func(*world, []string){
		"use": (*world).use, "configure": (*world).configure, "free": (*world).free, "lifeline": (*world).lifeline,
		"ticket": (*world).ticket, "home": (*world).home, "tamper": (*world).tamper, "mark": (*world).mark, "later": (*world).later,
		"start": (*world).start, "serve": (*world).serve, "refused": (*world).refused, "idle": (*world).idle,
		"signal": (*world).signal, "exited": (*world).exited, "exits": (*world).exits,
		"services": (*world).services, "model": (*world).model, "ollama": (*world).ollama,
		"dialect": (*world).dialect, "everything": (*world).everything,
		"conformance": (*world).conformance, "list": (*world).list, "paste": (*world).paste, "until": (*world).until,
		"website": (*world).website, "expand": (*world).expand, "clock": (*world).clock, "find": (*world).find,
		"arrange": (*world).arrange, "storage": (*world).storage, "spoil": (*world).spoil, "unspoil": (*world).unspoil,

		"teams": (*world).useTeams, "tell": (*world).tell, "mutter": (*world).mutter, "browse": (*world).browse, "capture": (*world).capture,

		"say":     func(w *world, a []string) { w.person(a[1]).Comment(a[0], a[2]) },
		"reply":   func(w *world, a []string) { w.person(a[1]).Reply(w.newest(a[0]).ID, a[2]) },
		"example": (*world).example,
		"amend":   (*world).amend,
		"drag":    func(w *world, a []string) { w.person("ana").Drag(a[0], a[1]) },
		"tag":     func(w *world, a []string) { w.person("ana").Tag(a[0], a[1]) },
		"untag":   func(w *world, a []string) { w.person("ana").Untag(a[0], a[1]) },
		"cut-links": func(w *world, _ []string) {
			cutting := switches
			cutting.MaxLink = 2048
			w.sim.SetSwitches(cutting)
		},
		"field": func(w *world, a []string) { w.person("ana").SetField(a[0], a[1], a[2]) },
		"priority": func(w *world, a []string) {
			n, _ := strconv.Atoi(a[1])
			w.person("ana").Prioritise(a[0], n)
		},
		"break": func(w *world, a []string) {
			w.sim.SetFaults(clickupsim.Faults{Choose: func(r clickupsim.Request) clickupsim.Fault {
				return map[bool]clickupsim.Fault{true: clickupsim.ServerError}[slices.Contains(a, r.Task)]
			}})
		},
		"outage":  func(w *world, a []string) { w.sim.SetFaults(clickupsim.Faults{Outage: a[0] == "on"}) },
		"revoke":  func(w *world, a []string) { w.sim.Revoke(a[0]) },
		"expire":  func(w *world, _ []string) { w.tenant.people["robot"].ExpireSignIns() },
		"archive": func(w *world, a []string) { w.person("ana").Archive(a[0], true) },
		"delete":  func(w *world, a []string) { w.person("ana").Delete(a[0]) },

		"await": func(w *world, args []string) {
			negated := args[0] == "!"
			if negated {
				args = args[1:]
			}
			w.await(strings.Join(args, " "), func() (bool, string) {
				holds, saw := checks[args[0]](w, args[1:])
				return holds != negated, saw
			})
		},
	}

	commands := map[string]func(*testscript.TestScript, bool, []string){}
	for name, c := range checks {
		commands[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			w := worldOf(ts)
			if holds, saw := c(w, args); holds == negated {
				w.fail("the check is %t; saw:\n%s", holds, saw)
			}
		}
	}
	for name, act := range actions {
		commands[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s cannot be negated", name)
			}
			act(worldOf(ts), args)
		}
	}
	return commands
}

func (w *world) await(what string, done func() (bool, string)) {
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		holds, saw := done()
		if holds {
			return
		}
		if time.Since(start) > patience {
			w.fail("gave up waiting for %s; saw:\n%s", what, saw)
		}
	}
}

// fail ends the script with all that could explain why.
func (w *world) fail(format string, args ...any) {
	var story strings.Builder
	for _, task := range w.sim.Tasks() {
		for _, c := range w.sim.Comments(task.ID) {
			fmt.Fprintf(&story, "--- %s on %s (%s):\n%s\n", w.sim.User(c.Author).Name, task.ID, task.Name, visible(c))
		}
	}
	story.WriteString(w.tenant.story())
	for _, d := range w.daemons {
		fmt.Fprintf(&story, "--- log of process %d:\n%s", d.cmd.Process.Pid, d.log())
	}
	w.ts.Logf("%s", story.String())
	w.ts.Fatalf(format, args...)
}
