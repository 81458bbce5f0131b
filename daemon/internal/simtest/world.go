// Package simtest runs whole daemons against a simulated ClickUp, on a simulated
// clock, and holds what they did against docket's promises.
//
// [Run] makes a [World]: a workspace with people and lists, a folder of
// playbooks, and a config with the default settings. A test starts, crashes and
// drains a [Daemon] in it, acts as the people, and lets time pass. Scripts and
// requests go to a stand-in that takes time, fails when told to, and answers
// probes truthfully. Everything lands in the simulator's log, and when the test
// ends, package check reads that log. So each test also tests every promise.
//
//	simtest.Run(t, simtest.Setup{Playbooks: []string{release}}, func(w *simtest.World) {
//		d := w.Serve()
//		ticket := w.Ticket("Ship the API")
//		w.Ana.Comment(ticket, "!release api")
//		w.Await(ticket, "release", "waiting")
//		d.Crash()
//		w.Ben.Comment(ticket, "!approve")
//		w.Serve()
//		w.Await(ticket, "release", "succeeded")
//	})
//
// This package knows no playbook and no story. Those are in its tests.
package simtest

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon/config"
	"docket/daemon/internal/simtest/check"
)

// What the config holds that nobody may see.
const (
	Key    = "a-key-of-more-than-thirty-two-characters"
	Token  = "pk_4711_THEOPERATORSTOKEN"
	Secret = "s3cr3t/deploy+token" // as secrets.deploy_token
)

// offset is how far ClickUp's clock is ahead, unless the setup says otherwise.
const offset = 26*365*24*time.Hour + 7*time.Hour + 421*time.Millisecond

// Setup is how a world begins. The zero value is a friendly ClickUp and no playbooks.
type Setup struct {
	Sim       clickupsim.Options
	Playbooks []string // their sources
	Verbose   bool     // a failure's transcript also has the reads that went well

	// Transcript names a file for a failure's transcript, which otherwise goes to the test's log.
	Transcript string
}

// World is a workspace, and all that daemons need to work in it.
type World struct {
	T   *testing.T
	Sim *clickupsim.Sim

	// Ana and Ben are in the group releasers, and Cem is only a member. Gus is a
	// guest. Docket has Olga's token.
	Ana, Ben, Cem, Gus, Olga clickupsim.Person

	// Docket watches List and Other, and not Outside. Each has the statuses "to do",
	// "doing", "ready", "shipped" (of the type done) and "closed", and the text
	// field "Service".
	List, Other, Outside string

	// Config is what the next daemon starts with. A test may change it.
	Config config.Config

	// TestTime is how long the next daemon takes to play a playbook's test cases.
	TestTime time.Duration

	// Steps stands in for the world that scripts and requests act on.
	Steps *Steps

	folder    folder
	tenant    *Tenant // nil without Teams
	history   *check.History
	daemons   []*Daemon
	processes sync.Map // the same by process id, for the daemons to ask
	waived    []check.Rule
	unchecked bool
	verbose   bool
	file      string // for the transcript
}

// Run calls f with a new world in a synctest bubble. Afterwards it crashes the
// daemons that are left, and fails the test if any promise was broken. A test
// that fails prints a transcript.
func Run(t *testing.T, s Setup, f func(*World)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, s)
		defer w.end()
		f(w)
	})
}

func newWorld(t *testing.T, s Setup) *World {
	s.Sim.Offset = cmp.Or(s.Sim.Offset, offset)
	sim := clickupsim.New(s.Sim)
	w := &World{T: t, Sim: sim, Config: config.Default(), Steps: newSteps(sim, s.Sim.Seed), verbose: s.Verbose, file: s.Transcript}
	w.Config.Publish.TestsRequired = true // as docket init has it
	person := func(name string, role clickupsim.Role, token string) clickupsim.Person {
		return sim.AddUser(clickupsim.User{Name: name, Email: strings.ToLower(name) + "@example.com", Role: role, Token: token})
	}
	w.Ana, w.Ben, w.Cem = person("Ana", clickupsim.Member, "pk_1_ANASTOKEN"), person("Ben", clickupsim.Member, ""), person("Cem", clickupsim.Member, "")
	w.Gus, w.Olga = person("Gus", clickupsim.Guest, ""), person("Olga", clickupsim.Admin, Token)
	list := func(name string) string {
		return sim.AddList(clickupsim.List{
			Name: name, Statuses: clickupsim.Statuses("to do", "doing", "ready", "shipped:done", "closed"),
			Fields: []clickupsim.Field{{Name: "Service", Type: "short_text"}},
		})
	}
	w.List, w.Other, w.Outside = list("Releases"), list("Bugs"), list("Elsewhere")

	c := &w.Config
	c.ClickUp.URL, c.ClickUp.Token, c.ClickUp.Workspace = clickupsim.URL, Token, sim.Workspace()
	c.ClickUp.Lists, c.Key = []string{w.List, w.Other}, Key
	c.Groups = map[string][]string{"releasers": {w.Ana.Email, w.Ben.ID}}
	c.Secrets = map[string]string{"deploy_token": Secret}
	c.Services = standIns()

	w.history = check.NewHistory(check.Facts{User: sim.User, ListNames: map[string]string{w.List: "Releases", w.Other: "Bugs"}})
	w.learnConfig()
	for _, source := range s.Playbooks {
		w.Offer(source)
	}
	return w
}

// learnConfig tells the checker what the config says now.
func (w *World) learnConfig() {
	f, c := &w.history.Facts, w.Config
	f.Keys = slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.Keys, c.PreviousKeys, []string{c.Key}))))
	f.Tokens = slices.Compact(append(f.Tokens, c.ClickUp.Token))
	f.Secrets, f.Groups, f.Lists = maps.Clone(c.Secrets), maps.Clone(c.Groups), slices.Clone(c.ClickUp.Lists)
	f.MaxChainDepth = c.Chain.MaxDepth
	most := check.Use{Tokens: c.MaxTokensPerDay, Cost: int(math.Round(c.MaxCostUsdPerDay * 1e6))}
	if len(w.daemons) == 0 { // No daemon has had an earlier config.
		f.DailyCaps = nil
	}
	f.DailyCaps = append(f.DailyCaps, check.DailyCap{From: w.Sim.Now(), Zone: c.Timezone, Most: most})
	f.Settle, f.Overlap, f.CommandMaxAge = c.ClickUp.Settle, c.ClickUp.Overlap, c.CommandMaxAge
}

// end runs also when the test has called Fatal, since a bubble must be left empty.
func (w *World) end() {
	for _, d := range w.daemons {
		d.Crash()
	}
	for _, d := range w.daemons {
		<-d.exited
	}
	var found []check.Violation
	if history := w.History(); !w.unchecked {
		found = w.report(history.Safety(w.Sim.Requests()))
	}
	if !w.T.Failed() {
		return
	}
	transcript := w.history.Transcript(w.Sim.Requests(), found, w.verbose)
	if w.tenant != nil {
		transcript += "\nin Teams:\n" + w.tenant.Transcript()
	}
	if w.file == "" || os.WriteFile(w.file, []byte(transcript), 0o600) != nil {
		w.T.Logf("transcript:\n%s", transcript)
	}
}

// report fails the test for each violation that it has not waived.
func (w *World) report(found []check.Violation) []check.Violation {
	w.T.Helper()
	found = slices.DeleteFunc(found, func(v check.Violation) bool { return slices.Contains(w.waived, v.Rule) })
	for _, v := range found {
		w.T.Error(v)
	}
	return found
}

// Waive keeps rules from failing the test. It is for a test that goes beyond the
// stated limits on purpose.
func (w *World) Waive(rules ...check.Rule) { w.waived = append(w.waived, rules...) }

// Unchecked turns the checker off, for a world whose past is not in the log.
func (w *World) Unchecked() { w.unchecked = true }

// History returns the log up to now, decoded.
func (w *World) History() *check.History {
	w.history.Read(w.Sim.Changes())
	return w.history
}

// Remark puts a line in the transcript.
func (w *World) Remark(format string, args ...any) { w.Sim.Note("test", fmt.Sprintf(format, args...)) }

// Ticket has Ana create a ticket in List, and returns its id.
func (w *World) Ticket(name string) string {
	return w.Ana.Create(clickupsim.Task{List: w.List, Name: name})
}
