package simtest_test

import (
	"maps"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/tools/txtar"
)

// release is the history from which some schedules start.
const release = "3db8a6f"

// upgrade begins with a workspace that a release has left with runs in every state, some of
// them in the middle of a step. People go on with a few of its tickets, and answer on all.
func (s *schedule) upgrade() {
	published, err := txtar.ParseFile(filepath.Join("testdata", "histories", release+".txtar"))
	if err != nil {
		s.T.Fatal(err)
	}
	var sources []string
	for _, f := range published.Files {
		sources = append(sources, string(f.Data))
	}
	h := readHistory(s.T, historyFile(release))
	s.Inherit(h.At.Add(s.upTo(pick(s, time.Minute, time.Hour))), h.Tickets, sources)
	for range 3 {
		s.tickets = append(s.tickets, pick(s, slices.Sorted(maps.Keys(h.Runs))...))
	}
}
