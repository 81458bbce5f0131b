package simtest_test

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"
)

// A daemon's heap is tiny, so by default the collector would take a third of the time.
func TestMain(m *testing.M) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(800)
	}
	m.Run()
}

// playbooks returns the sources of some of the playbooks in testdata.
func playbooks(t testing.TB, names ...string) []string {
	t.Helper()
	var sources []string
	for _, name := range names {
		source, err := os.ReadFile(filepath.Join("testdata", "playbooks", name+".yaml"))
		if err != nil {
			t.Fatal(err)
		}
		sources = append(sources, string(source))
	}
	return sources
}
