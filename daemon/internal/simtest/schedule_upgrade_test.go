package simtest_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/tools/txtar"
)

// release is the history from which some schedules start.
const release = "3db8a6f"

// upgrade begins with a workspace that a release has left with runs in every state, some of
// them in the middle of a step. People go on with a few of its tickets, and answer on all.
func (s *schedule) upgrade() {
	story, err := txtar.ParseFile("testdata/stories/histories/record.txtar")
	if err != nil {
		s.T.Fatal(err)
	}
	sources := playbooks(s.T, "release", "migrate", "intake", "batch", "ping", "backup")
	for _, f := range story.Files {
		const head = "apiVersion: docket/v1\nkind: Playbook\nname: %s\nversion: 1.0.0\n%s"
		sources = append(sources, fmt.Sprintf(head, strings.TrimSuffix(f.Name, ".yaml"), f.Data))
	}
	h := readHistory(s.T, historyFile(release))
	s.Inherit(h.At.Add(s.upTo(pick(s, time.Minute, time.Hour))), h.Tickets, sources)
	for range 3 {
		s.tickets = append(s.tickets, pick(s, slices.Sorted(maps.Keys(h.Runs))...))
	}
}
