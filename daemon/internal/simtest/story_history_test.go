package simtest_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"docket/clickup/clickupsim"
)

var record = flag.String("record", "", "store the workspace of the story histories/record as testdata/histories/`NAME`.json")

// history is a workspace as some version of docket left it.
type history struct {
	At      time.Time
	Vars    map[string]string // the story's names for its tickets
	Tickets []storedTicket
}

type storedTicket struct {
	Task     clickupsim.Task
	Comments []clickupsim.Comment
}

var historyVerbs = map[string]verb{"record": {0, (*story).record}, "restore": {1, (*story).restore}}

// TestHistories has this version take over what each earlier one has written.
func TestHistories(t *testing.T) {
	files, err := filepath.Glob(historyFile("*"))
	if err != nil || len(files) == 0 {
		t.Fatal("no histories:", err)
	}
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".json")
		t.Run(name, func(t *testing.T) { tell(t, "testdata/resume.txtar", "restore", file) })
	}
}

func historyFile(name string) string { return filepath.Join("testdata", "histories", name+".json") }

// record stores the workspace, if the flag asks for that. It never replaces a history.
func (s *story) record([]string) {
	if *record == "" {
		return
	}
	s.vars["HOME"] = s.Home()
	delete(s.vars, "NOISE")
	h := history{At: s.Sim.Now(), Vars: s.vars}
	for _, task := range s.Sim.Tasks() {
		t := storedTicket{task, s.Sim.Comments(task.ID)}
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
	file, err := os.OpenFile(historyFile(*record), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	s.must(err)
	_, err = file.Write(append(data, '\n'))
	s.must(err)
	s.must(file.Close())
}

// restore fills the workspace from a history, and sets the clock to its end. The
// checker cannot judge what it has not seen begin, so the story must.
func (s *story) restore(a []string) {
	data, err := os.ReadFile(a[0])
	s.must(err)
	var content io.Reader = bytes.NewReader(data)
	if filepath.Ext(a[0]) == ".gz" {
		content, err = gzip.NewReader(content)
		s.must(err)
	}
	var h history
	s.must(json.NewDecoder(content).Decode(&h))
	s.Sim.SetOffset(time.Until(h.At))
	for _, t := range h.Tickets {
		s.must(s.Sim.Restore(t.Task, t.Comments))
	}
	maps.Copy(s.vars, h.Vars)
	s.Unchecked()
}
