package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestAgentsAndScripts runs the files that docs/outside.md has its reader save. They are in page/.
func TestAgentsAndScripts(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(repository, "docs", "outside.md"))
	if err != nil {
		t.Fatal(err)
	}
	withPage := func(env *testscript.Env) error {
		for _, b := range blocksOf("outside.md", page) {
			if b.file != "" {
				desk{t, env.WorkDir}.save(filepath.Join("page", b.file), b.text)
			}
		}
		return setUp(env)
	}
	testscript.Run(t, testscript.Params{Dir: "testdata/manual", Setup: withPage, Cmds: scriptCommands(), Condition: condition})
}
