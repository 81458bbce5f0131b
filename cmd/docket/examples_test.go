package main

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"testing"

	"docket/cmd/docket/internal/suite"
	"docket/playbooks/examples"
)

// TestExamples runs the cases of the examples as they are embedded, which is
// without the modes of their files.
func TestExamples(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.CopyFS(dir, examples.FS); err != nil {
		t.Fatal(err)
	}
	docket := func(args ...string) []byte {
		cmd := exec.CommandContext(t.Context(), "docket", args...)
		cmd.Dir, cmd.Stderr = dir, t.Output()
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("docket %s: %v\n%s", args[0], err, out)
		}
		return out
	}

	docket("validate", "--strict")
	var tested suite.Report
	if json.Unmarshal(docket("test", "--json"), &tested) != nil {
		t.Fatal("docket did not print JSON")
	}
	entries, _ := fs.ReadDir(examples.FS, ".")
	for _, folder := range entries {
		hasCases := func(p suite.Playbook) bool { return path.Dir(p.File) == folder.Name() && len(p.Cases) > 0 }
		if folder.IsDir() && !slices.ContainsFunc(tested.Playbooks, hasCases) {
			t.Errorf("%s holds no playbook with test cases", folder.Name())
		}
	}
}

func TestExamplesPassFromTheRoot(t *testing.T) {
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), "docket", "test", "playbooks/examples")
	cmd.Dir = repository
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// example copies one of the examples among a script's playbooks.
func (w *world) example(args []string) {
	folder, err := fs.Sub(examples.FS, args[0])
	w.ts.Check(err)
	w.ts.Check(os.CopyFS(w.ts.MkAbs(path.Join("playbooks", args[0])), folder))
}
