package simtest_test

import (
	"path/filepath"
	"slices"
	"testing"

	"docket/daemon/internal/simtest"
)

// TestHistoriesReplay plays again the runs that each release has stored.
func TestHistoriesReplay(t *testing.T) {
	files, _ := filepath.Glob(historyFile("*"))
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) { tell(t, "testdata/replay.txtar", "restore", file) })
	}
}

// replay holds a story to having at least so many runs that replay, none of them in doubt.
func (s *story) replay(a []string) {
	doubts := s.Replay()
	if len(doubts) < s.number(a[0]) {
		s.fatalf("only %d runs were replayed", len(doubts))
	}
	if doubts = slices.DeleteFunc(doubts, isEmpty); len(doubts) > 0 {
		s.fatalf("these runs are in doubt: %s", doubts)
	}
}

func (s *story) doubted(a []string) {
	if doubts := slices.DeleteFunc(s.Replay(), isEmpty); len(doubts) != s.number(a[0]) {
		s.fatalf("the runs in doubt are %q", doubts)
	}
}

func isEmpty(s string) bool { return s == "" }

// replaySome replays the runs of one schedule in twenty. Some faults leave a record in doubt.
func replaySome(w *simtest.World, seed uint64) {
	if seed%20 != 11 {
		return
	}
	for _, doubt := range slices.DeleteFunc(w.Replay(), isEmpty) {
		w.T.Log(doubt)
	}
}
