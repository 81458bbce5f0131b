package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"docket/playbooks"
	"docket/playbooks/examples"
	"docket/playbooks/strict"
)

const repository = "../.."

// block is one block of code on a page of the manual.
type block struct {
	at       string // page:line
	language string
	file     string // what the reader saves it as: ```yaml file=hello.yaml
	runBy    string // the test that a comment before it names: <!-- run by FILE -->
	excused  bool   // such a comment says why CI cannot run it: <!-- not run: WHY -->
	text     string
}

var (
	savedAs = regexp.MustCompile(`\bfile=(\S+)`)
	runBy   = regexp.MustCompile(`^<!-- run by (\S+)`)
)

func blocksOf(page string, source []byte) (blocks []block) {
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering || n.Kind() != ast.KindFencedCodeBlock && n.Kind() != ast.KindCodeBlock || n.Lines().Len() == 0 {
			return ast.WalkContinue, nil
		}
		b := block{at: fmt.Sprint(page, ":", bytes.Count(source[:n.Lines().At(0).Start], []byte("\n"))), text: string(n.Lines().Value(source))}
		if fenced, ok := n.(*ast.FencedCodeBlock); ok && fenced.Info != nil {
			b.language, b.file = string(fenced.Language(source)), submatch(savedAs, fenced.Info.Segment.Value(source))
		}
		if comment, ok := n.PreviousSibling().(*ast.HTMLBlock); ok {
			b.runBy = submatch(runBy, comment.Lines().Value(source))
			b.excused = bytes.HasPrefix(comment.Lines().Value(source), []byte("<!-- not run: "))
		}
		blocks = append(blocks, b)
		return ast.WalkContinue, nil
	})
	return blocks
}

func submatch(re *regexp.Regexp, data []byte) string {
	if m := re.FindSubmatch(data); m != nil {
		return string(m[1])
	}
	return ""
}

// TestDocs reads each page as a user would. testdata/README.md has the rules.
func TestDocs(t *testing.T) {
	pages, _ := filepath.Glob(filepath.Join(repository, "docs", "*.md"))
	readme, _ := filepath.Glob(filepath.Join(repository, "README.md"))
	if len(pages) == 0 {
		t.Fatal("there are no docs")
	}
	known := loadTests(t)
	for _, file := range append(readme, pages...) {
		page, _ := filepath.Rel(repository, file)
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			source, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for _, fault := range read(t, known, page, source) {
				t.Error(fault)
			}
		})
	}
}

func TestDocsThatAreWrongAreCaught(t *testing.T) {
	t.Parallel()
	known := loadTests(t)
	for page, want := range map[string]string{
		"```yaml\napiVersion: docket/v1\nkind: Playbook\nname: a\n```":                                "version",
		"```yaml\n- { id: a, run: make, timout: 1s }\n```":                                            "timout",
		"```yaml\ntriggers: [{ type: cron }]\n```":                                                    "needs a schedule",
		"```yaml\nsteps: [{ id: a, value: 1 }]\ntests: [{ name: a, expect: { state: failed } }]\n```": "want: failed",
		"```console\n$ docket validate nothing.yaml\nAll is well.\n```":                               "no such file",
		"```sh\ndocket validate --lenient\n```":                                                       "nothing runs",
		"```\nsudo make install\n```":                                                                 "nothing runs",
		"```sh\ngo test ./cmd/docket -run Nonesuch\n```":                                              "nothing runs",
		"<!-- run by cmd/docket/main.go -->\n```sh\nmake\n```":                                        "does not name",
	} {
		if faults := read(t, known, "docs/wrong.md", []byte(page)); len(faults) != 1 || !strings.Contains(faults[0], want) {
			t.Errorf("%s\nhas the faults %q, want one with %q", page, faults, want)
		}
	}
}

// read returns the faults of a page.
func read(t *testing.T, known tests, page string, source []byte) (faults []string) {
	d := desk{t, t.TempDir()}
	for _, b := range blocksOf(page, source) {
		if b.file != "" {
			d.save(b.file, b.text)
		}
		var err error
		switch playbook := b.playbook(); {
		case playbook != "":
			err = d.validate(b, playbook)
		case b.file != "":
		case b.excused:
			t.Logf("%s is not run", b.at)
		case b.runBy != "":
			err = vouch(b.runBy, page)
		case b.language == "console" && !slices.ContainsFunc(b.commands(), needsWorld):
			err = d.replay(b)
		default:
			err = known.cover(b.commands())
		}
		if err != nil {
			faults = append(faults, fmt.Sprintf("%s: %v", b.at, err))
		}
	}
	return faults
}

var ownFormat = regexp.MustCompile(`(?m)^apiVersion: *(docket|openagentix)`)

// playbook returns the playbook that a block shows, or "". It completes a part of
// one: some of its keys, or a list of steps.
func (b block) playbook() string {
	if ownFormat.MatchString(b.text) {
		return b.text
	}
	var schema struct{ Properties map[string]json.RawMessage }
	root, _ := strict.Parse("", []byte(b.text))
	if b.language != "yaml" || b.file != "" || root == nil || json.Unmarshal(playbooks.Schema(), &schema) != nil {
		return ""
	}
	const head = "apiVersion: docket/v1\nkind: Playbook\nname: example\nversion: 1.0.0\n"
	foreign := func(p strict.Pair) bool { return schema.Properties[p.Key.Text] == nil }
	switch {
	case len(root.Items) > 0 && root.Items[0].Get("id") != nil:
		return "steps:\n" + b.text + head
	case root.Get("steps") != nil:
		return b.text + head
	case len(root.Pairs) > 0 && !slices.ContainsFunc(root.Pairs, foreign):
		return b.text + head + "steps: [{ id: only, value: 1 }]\n"
	}
	return ""
}

// desk is the folder in which a reader follows one page.
type desk struct {
	t   *testing.T
	dir string
}

func (d desk) save(name, content string) {
	file := filepath.Join(d.dir, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		d.t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
		d.t.Fatal(err)
	}
}

// sh runs a script, and fails the test if that sends a request off the machine.
func (d desk) sh(script string) (string, error) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d.t.Errorf("the page sends a request to %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer proxy.Close()
	cmd := exec.CommandContext(d.t.Context(), "sh", "-c", script)
	cmd.Dir = d.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GOCOVERDIR=" + os.Getenv("GOCOVERDIR"), "HTTP_PROXY=" + proxy.URL, "HTTPS_PROXY=" + proxy.URL}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// validate loads a playbook and runs its cases. One that the reader saves is
// only loaded, since the page may go on to show a case of it failing.
func (d desk) validate(b block, playbook string) error {
	command := "docket validate " + b.file
	if b.file == "" {
		name := ".shown.yaml"
		if strings.HasPrefix(playbook, "---") {
			name = ".shown.md"
		}
		d.save(name, playbook)
		command = "docket test " + name
	}
	if out, err := d.sh(command); err != nil {
		return fmt.Errorf("this playbook has faults:\n%s", out)
	}
	return nil
}

// changing matches what differs from one run to the next. A time has its date if that is
// another day, and its year if that is another year.
var changing = regexp.MustCompile(`(\w{3} \d+ \w{3} (\d{4} )?)?\d\d:\d\d(  \d+ s\b)?`)

// replay runs the commands of a session and compares what they print. A line of
// only … stands for any lines.
func (d desk) replay(b block) error {
	if folder := filepath.Join(d.dir, "playbooks", "examples"); strings.Contains(b.text, "playbooks/examples") {
		if err := os.CopyFS(folder, examples.FS); err != nil && !os.IsExist(err) {
			return err
		}
	}
	var script, want strings.Builder
	for line := range strings.Lines(changing.ReplaceAllString(b.text, "TIME")) {
		if line == "…\n" {
			want.WriteString(`(.*\n)*`)
		} else {
			want.WriteString(regexp.QuoteMeta(line))
		}
	}
	for _, command := range b.commands() {
		fmt.Fprintf(&script, "printf '$ %%s\\n' '%s'\n%s\n", strings.ReplaceAll(command, "'", `'\''`), command)
	}
	got, _ := d.sh(script.String()) // a session can show a failure
	got = unconfined.ReplaceAllString(got, "")
	if !regexp.MustCompile(`\A` + want.String() + `\z`).MatchString(changing.ReplaceAllString(got, "TIME")) {
		return fmt.Errorf("this session really goes:\n%s", got)
	}
	return nil
}

var unconfined = regexp.MustCompile(`(?m)^.*no sandbox.*\n`)
