package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// layers lists the packages of this module that each part of it may import,
// besides its own and the plumbing in internal/. A name that ends in a slash
// includes everything below it.
var layers = map[string][]string{
	"cmd/":                {"daemon/", "statebus/", "playbooks/", "teams/", "clickup/"},
	"daemon/":             {"statebus/", "playbooks/", "teams/", "clickup/"},
	"statebus/":           {"clickup/", "playbooks/run", "playbooks/host"},
	"playbooks/":          {},
	"playbooks/run/":      {},
	"clickup/":            {},
	"teams/":              {},
	"clickup/clickupsim/": {},
	"teams/teamssim/":     {},
	"internal/":           {},
}

var (
	simulators = []string{"clickup/clickupsim/", "teams/teamssim/", "internal/simnet/"}
	simulating = append([]string{"cmd/docket/internal/demo/", "cmd/docket/internal/board/", "daemon/internal/simtest/"}, simulators...)
)

func among(pkg string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return pkg == name || strings.HasSuffix(name, "/") && strings.HasPrefix(pkg+"/", name)
	})
}

// objection returns why product code in from may not import to, or "".
func objection(from, to string) string {
	if among(to, simulators...) && !among(from, simulating...) {
		return "only the demo and tests may know of a simulator"
	}
	if among(from, "playbooks/internal/machine/") && among(to, "playbooks/internal/kinds/") {
		return "the machine names no step kind"
	}
	if from == "playbooks/host" && among(to, "playbooks", "playbooks/internal/kinds/", "playbooks/internal/format/") {
		return "the loader and the kinds derive from the host's tables"
	}
	known := false
	for layer, below := range layers {
		if !among(from, layer) {
			continue
		}
		known = true
		if !among(to, layer, "internal/") && !among(to, below...) {
			return layer + " may import only " + strings.Join(append([]string{"itself"}, below...), ", ")
		}
	}
	if !known {
		return "it belongs to no layer"
	}
	return ""
}

func TestImportsPointOneWay(t *testing.T) {
	root, seen := os.DirFS("../.."), 0
	err := fs.WalkDir(root, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if d.IsDir() && name != "." && (d.Name()[0] == '.' || d.Name() == "testdata") {
			return fs.SkipDir
		}
		if path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		src, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, src, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			if to, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "docket/"); ours {
				seen++
				if why := objection(path.Dir(name), to); why != "" {
					t.Errorf("%s imports %s, but %s", name, to, why)
				}
			}
		}
		return nil
	})
	if err != nil || seen == 0 {
		t.Fatalf("read %d imports: %v", seen, err)
	}
}

func TestWrongImportsAreCaught(t *testing.T) {
	for _, wrong := range [][2]string{
		{"daemon/internal/worker", "cmd/docket/internal/demo"},
		{"statebus/card", "playbooks"},
		{"statebus", "daemon/config"},
		{"playbooks/internal/kinds", "clickup"},
		{"playbooks/run", "playbooks/strict"},
		{"playbooks/internal/machine", "playbooks/internal/kinds"},
		{"clickup", "playbooks/run"},
		{"clickup", "clickup/clickupsim"},
		{"clickup/clickupsim", "clickup"},
		{"daemon", "clickup/clickupsim"},
		{"cmd/docket", "clickup/clickupsim"},
		{"internal/retry", "clickup"},
		{"clickup", "internal/simnet"},
		{"util", "clickup"},
	} {
		if objection(wrong[0], wrong[1]) == "" {
			t.Errorf("%s may import %s", wrong[0], wrong[1])
		}
	}
}
