package simtest_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// speakers are the packages that word what docket posts, under the heading that the page gives them.
var speakers = []struct {
	heading string
	folders []string
}{
	{"Answers to commands", []string{"playbooks", "playbooks/host", "playbooks/host/files", "playbooks/internal/machine"}},
	{"On cards and tickets", []string{"statebus", "statebus/card", "daemon/internal/worker", "daemon/internal/history",
		"daemon/internal/chain", "daemon/internal/carry", "daemon/internal/ticketop"}},
	{"On the home ticket", []string{"daemon", "daemon/internal/home", "daemon/internal/catalog", "daemon/internal/cron",
		"daemon/internal/admit"}},
	{"In chats", []string{"daemon/internal/chat", "daemon/internal/chat/*"}},
}

const gap = "…"

var (
	placeholder = regexp.MustCompile(`%(\[\d\])?[-+.\d]*[sdqvg]`)
	gaps        = regexp.MustCompile(gap + `+`)

	// Errors and the log's lines have no full stop, so this leaves them out.
	sentence = regexp.MustCompile(`\pL+ \S+ .*[\pL)…”][.?](\s|$)`)
	ending   = regexp.MustCompile(`[.?…]\s*$`)
)

// unplayed returns the part of the page for the sentences in docket's source that no story
// brings about. So the page cannot fall behind when somebody adds a message.
func unplayed(t *testing.T, played string) string {
	played = strings.ReplaceAll(played, "\n       │ ", "\n")
	var out strings.Builder
	out.WriteString("## All other sentences\n\nThese are rarer, or variants of the above. They are taken from the source, " +
		"with … for a name, a number or a command's prefix.\n\n")
	for _, speaker := range speakers {
		var lines []string
		for _, folder := range speaker.folders {
			for _, s := range sentencesIn(t, folder) {
				shown := regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(strings.Trim(s, gap)), gap, ".*"))
				if line := strings.ReplaceAll(s, "\n", "\n  "); !shown.MatchString(played) && !slices.Contains(lines, line) {
					lines = append(lines, line)
				}
			}
		}
		slices.Sort(lines)
		fmt.Fprintf(&out, "### %s\n\n<!-- run by daemon/internal/simtest/messages_test.go -->\n```text\n%s\n```\n\n",
			speaker.heading, strings.Join(lines, "\n"))
	}
	return out.String()
}

func sentencesIn(t *testing.T, folder string) (all []string) {
	files, _ := filepath.Glob(filepath.Join("../../..", folder, "*.go"))
	if len(files) == 0 {
		t.Fatalf("%s has no source", folder)
	}
	for _, name := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		ast.Inspect(file, func(n ast.Node) bool {
			if _, declares := n.(*ast.Field); declares {
				return false // Its tag is help for editors.
			}
			text := gaps.ReplaceAllString(placeholder.ReplaceAllString(spelled(n), gap), gap)
			if !sentence.MatchString(text) || !ending.MatchString(text) {
				return true
			}
			all = append(all, strings.TrimSpace(text))
			return false
		})
	}
	return all
}

// spelled returns the text of a string or a sum of them, with a gap for what is not written out.
func spelled(n ast.Node) string {
	switch n := n.(type) {
	case *ast.BasicLit:
		if text, err := strconv.Unquote(n.Value); err == nil {
			return text
		}
	case *ast.BinaryExpr:
		if n.Op == token.ADD {
			return spelled(n.X) + spelled(n.Y)
		}
	}
	return gap
}
