package supervisor

import (
	"go/build"
	"slices"
	"testing"
)

// early is what Go initialises before it comes to reflect, fmt and strings, after which
// most libraries are ready.
var early = []string{
	"bytes", "errors", "io", "io/fs", "os", "os/signal", "path", "runtime", "slices", "strconv",
	"syscall", "time", "unsafe", "docket/playbooks/internal/perform/sandbox",
}

func TestTheSupervisorImportsOnlyWhatIsInitialisedEarly(t *testing.T) {
	for _, dir := range []string{".", "../../sandbox"} {
		pkg, err := build.ImportDir(dir, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Imports {
			if !slices.Contains(early, name) {
				t.Errorf("%s imports %s, so that every step would pay for more of the binary's start", pkg.Name, name)
			}
		}
	}
}
