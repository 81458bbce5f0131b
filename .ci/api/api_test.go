// Package api holds docket's exported Go API against that of every release, which
// released/ has. Run it with: go -C .ci/api test -count=1
//
// The judge is apidiff. It compares one package at a time, so by itself it would
// refuse a type that has moved and left an alias behind, and would not look into
// an internal type that an alias exports. It is therefore given the whole API as
// a single package: see [flatten].
//
// This is a module of its own, so that docket does not depend on apidiff.
package api

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
)

func TestReleased(t *testing.T) {
	m, err := load("../..")
	if err != nil {
		t.Fatal(err)
	}
	if name := os.Getenv("DOCKET_PIN"); name != "" {
		if err := os.WriteFile("released/"+name+".txt", []byte(flatten(m)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	releases, _ := filepath.Glob("released/*.txt")
	if len(releases) == 0 {
		t.Fatal("there is no released/*.txt")
	}
	for _, file := range releases {
		released, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		changes, err := m.breaks(string(released))
		if err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		for _, change := range changes {
			t.Errorf("%s: %s", file, change)
		}
	}
}

// module is a compiled Go module.
type module struct {
	path     string
	public   []*types.Package
	importer types.Importer
}

func load(dir string) (*module, error) {
	const format = "{{.ImportPath}}\t{{.Name}}\t{{.Export}}\t{{if not .DepOnly}}{{.Module.Path}}{{end}}"
	cmd := exec.Command("go", "list", "-export", "-deps", "-f", format, "./...")
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("compiling %s: %w", dir, err)
	}
	exports := map[string]string{}
	open := func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) }
	m := &module{importer: importer.ForCompiler(token.NewFileSet(), "gc", open)}
	for line := range strings.Lines(string(out)) {
		columns := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		path, name, export, owner := columns[0], columns[1], columns[2], columns[3]
		exports[path] = export
		if owner == "" || export == "" || name == "main" || strings.Contains(path+"/", "/internal/") {
			continue
		}
		p, err := m.importer.Import(path)
		if err != nil {
			return nil, err
		}
		m.path, m.public = owner, append(m.public, p)
	}
	return m, nil
}

// breaks returns the changes since a flattened API that could stop its users' code compiling.
func (m *module) breaks(released string) ([]string, error) {
	before, err := m.check(released)
	if err != nil {
		return nil, err
	}
	after, err := m.check(flatten(m))
	if err != nil {
		return nil, fmt.Errorf("today's API does not flatten: %w", err)
	}
	var changes []string
	for _, change := range apidiff.Changes(before, after).Changes {
		if !change.Compatible {
			changes = append(changes, change.Message)
		}
	}
	return changes, nil
}

func (m *module) check(source string) (*types.Package, error) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "api", source, 0)
	if err != nil {
		return nil, err
	}
	config := types.Config{Importer: m.importer, IgnoreFuncBodies: true}
	return config.Check("api", files, []*ast.File{file}, nil)
}
