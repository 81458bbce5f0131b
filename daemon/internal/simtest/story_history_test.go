package simtest_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"docket/daemon"
	"docket/daemon/internal/simtest"
	"docket/playbooks/run"
	"docket/teams/teamssim"
)

// history is a workspace as some version of docket left it.
type history struct {
	At      time.Time
	Vars    map[string]string   // the story's names for its tickets
	Runs    map[string][]string // the states of each ticket's runs, and what they wait for; v1 lacks it
	Tickets []simtest.Stored
}

var historyVerbs = map[string]verb{
	"record": {0, (*story).record}, "restore": {1, (*story).restore}, "bus": {0, (*story).bus},
	"replay":  {1, (*story).replay},
	"doubted": {1, (*story).doubted},
}

// TestHistories has this version take over what each earlier one has written.
func TestHistories(t *testing.T) {
	files, err := filepath.Glob(historyFile("*"))
	if err != nil || len(files) == 0 {
		t.Fatal("no histories:", err)
	}
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".json")
		t.Run(name, func(t *testing.T) {
			tell(t, "testdata/resume.txtar", "restore", file)
			tell(t, "testdata/resume-rerun.txtar", "restore", file)
			if name == "v1" { // it has only the tickets of that story
				return
			}
			tell(t, "testdata/resume-rest.txtar", "restore", file)
			found := slices.Concat(slices.Collect(maps.Values(readHistory(t, file).Runs))...)
			for _, want := range statesAndWaits() {
				if !slices.Contains(found, want) {
					t.Errorf("no run is %q, or waits for that", want)
				}
			}
		})
	}
}

// statesAndWaits returns those that every release has.
func statesAndWaits() (all []string) {
	for _, state := range []run.State{
		run.Queued, run.Running, run.Waiting, run.Paused, run.Escalated,
		run.Succeeded, run.Failed, run.Rejected, run.Cancelled,
	} {
		all = append(all, string(state))
	}
	for _, wait := range []run.WaitKind{
		run.ForApproval, run.ForAnswer, run.ForTime, run.ForTicket, run.ForClosed, run.ForReply,
	} {
		all = append(all, string(wait))
	}
	return all
}

func readHistory(t *testing.T, file string) (h history) {
	data, err := os.ReadFile(file)
	var content io.Reader = bytes.NewReader(data)
	if err == nil && filepath.Ext(file) == ".gz" {
		content, err = gzip.NewReader(content)
	}
	if err == nil {
		err = json.NewDecoder(content).Decode(&h)
	}
	if err != nil {
		t.Fatal(err)
	}
	return h
}

// bus adds Teams, where docket is the agent builder, and another is called scout.
func (s *story) bus([]string) {
	o := office{World: s.World, teams: s.UseTeams(teamssim.Options{})}
	s.Config.Teams.Bus, s.Config.Teams.Alerts = busOf("builder", s.Ana.Email), ""
	o.say(o.outsider(o.teams.Olga), daemon.BusMessage{From: "scout", Text: "here I am", Hop: 1})
}

func historyFile(name string) string { return filepath.Join("testdata", "histories", name+".json") }

// record stores the workspace, if DOCKET_PIN names a release. It never replaces a history.
func (s *story) record([]string) {
	name := os.Getenv("DOCKET_PIN")
	if name == "" {
		return
	}
	s.vars["HOME"] = s.Home()
	delete(s.vars, "NOISE")
	h := history{At: s.Sim.Now(), Vars: s.vars, Runs: map[string][]string{}}
	for _, r := range s.Runs("") {
		h.Runs[r.Ticket()] = append(h.Runs[r.Ticket()], r.Run.State)
		for _, step := range r.Run.Steps {
			if step.Wait != nil {
				h.Runs[r.Ticket()] = append(h.Runs[r.Ticket()], step.Wait.For)
			}
		}
	}
	for _, task := range s.Sim.Tasks() {
		t := simtest.Stored{Task: task, Comments: s.Sim.Comments(task.ID)}
		for _, c := range s.Sim.Comments(task.ID) {
			t.Comments = append(t.Comments, s.Sim.Replies(c.ID)...)
		}
		for i := range t.Comments {
			t.Comments[i].Text = "" // the blocks have it
		}
		h.Tickets = append(h.Tickets, t)
	}
	data, err := json.Marshal(h)
	s.must(err)
	data = bytes.ReplaceAll(data, []byte(`{"ID":`), []byte("\n"+`{"ID":`))
	file, err := os.OpenFile(historyFile(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	s.must(err)
	_, err = file.Write(append(data, '\n'))
	s.must(err)
	s.must(file.Close())
}

// restore fills the workspace from a history, and sets the clock to its end. The
// checker cannot judge what it has not seen begin, so the story must.
func (s *story) restore(a []string) {
	h := readHistory(s.T, a[0])
	s.Sim.SetOffset(time.Until(h.At))
	for _, t := range h.Tickets {
		s.must(s.Sim.Restore(t.Task, t.Comments))
	}
	maps.Copy(s.vars, h.Vars)
	s.Unchecked()
}
