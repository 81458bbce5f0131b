package playbooks_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"docket/playbooks"
	"docket/playbooks/examples"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

func files(pairs ...string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for pair := range slices.Chunk(pairs, 2) {
		fsys[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	return fsys
}

func TestDiscover(t *testing.T) {
	got, err := playbooks.Discover(files(
		"a.yaml", preamble, "deep/b.MD", "\ufeff---\r\n"+preamble+"---\r\n", "latin.yml", preamble+"description: Pr\xfcfung",
		"typo.yaml", "apiversion: v1\nkind: Playbook", "README.md", "# Sample\n```\n"+preamble+"```\n",
		"job.yaml", "apiVersion: batch/v1\nkind: Job", "notes.txt", preamble, "..data/a.yaml", preamble, ".#a.yaml", preamble,
	))
	if want := []string{"a.yaml", "deep/b.MD", "latin.yml", "typo.yaml"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestTheDigestFollowsOnlyTheContent(t *testing.T) {
	const source, script = preamble + "files: [bin]\nsteps: [{ id: a, run: ./bin/a }]\n", "#!/bin/sh\necho\n"
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	digest := func(name, source, script string) string {
		p, faults := playbooks.Parse(files("x/"+name, source, "x/bin/a", script, "x/bin/.swp", name), "x/"+name, "/srv", offered)
		if faults != nil {
			t.Fatal(faults)
		}
		if sum := fmt.Sprintf("%x", sha256.Sum256(p.Bundle())); sum != p.Ref().Digest {
			t.Errorf("the bundle's SHA-256 is %s, and the digest %s", sum, p.Ref().Digest)
		}
		return p.Ref().Digest
	}
	// Published versions are known by their digests, so this one must never change.
	const want = "0a9a09fdc23664bc2850f4db99cad0ab7645628132d27e62ff17302948d87884"
	if got := digest("p.yaml", source, script); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if digest("renamed.yml", windows(source), windows(script)) != want {
		t.Error("a name, a BOM or CRLF changed the digest")
	}
	if digest("p.yaml", source, script+"true\n") == want || digest("p.yaml", source+"# note\n", script) == want {
		t.Error("a change left the digest as it was")
	}
}

func TestAPublishedPlaybookTakesOverItsRun(t *testing.T) {
	source := "---\n" + preamble + "steps: [{ id: a, run: x, access: read-only, secrets: [deploy_token] }]\n---\n# Notes\n"
	p, faults := playbooks.Parse(files("ops/p.md", source), "ops/p.md", "/old", nil)
	if len(faults) != 1 || !faults[0].Warning || faults[0].File != filepath.FromSlash("/old/ops/p.md") {
		t.Fatalf("without config, want one warning about the secret; got %v", faults)
	}
	h := newHost(t, p)
	before, err := h.start(playbooks.Cause{Trigger: p.Manual(), Event: run.Event{By: cast["ana"]}})
	if err != nil {
		t.Fatal(err)
	}
	if h.playbook, err = playbooks.Unbundle(p.Bundle(), "/new"); err != nil {
		t.Fatal(err)
	}
	after, err := h.advance(run.Resume{})
	before[0].Script.Folder.Dir = filepath.FromSlash("/new/ops")
	if diff := cmp.Diff(before, after); err != nil || diff != "" || string(h.playbook.Source()) != source {
		t.Errorf("%v\n%s", err, diff)
	}
	h.playbook = mustParse(t, "steps: [{ id: a, run: other }]")
	if _, err := h.advance(run.Wake{}); err == nil {
		t.Error("another version advanced the run")
	}
}

func TestUnbundleDoesNotLint(t *testing.T) {
	data, _ := json.Marshal(map[string]string{"source": preamble + "steps: [{ id: a, run: 'echo {{ input.x }}', secrets: [gone] }]"})
	if _, err := playbooks.Unbundle(data, ""); err != nil {
		t.Error(err)
	}
	for _, data := range []string{`[]`, `{"source": "steps: 1"}`, `{"source": "", "folder": "../x"}`} {
		if _, err := playbooks.Unbundle([]byte(data), ""); err == nil {
			t.Errorf("%s was loaded", data)
		}
	}
}

func TestTriggers(t *testing.T) {
	p := mustParse(t, `
input: { schema: { properties: { service: { enum: [api, web] }, note: {} }, required: [] } }
triggers:
  - { type: moved, to: [ready, { type: closed }], fromList: 901, lists: [902] }
  - { type: command, word: "!Ship", args: [service], allow: releasers }
  - { type: cron, schedule: "30 2 * * *", timezone: Europe/Berlin, list: 903, title: "Backup {{ now().Format('2 Jan 15:04') }}" }
  - { type: cron, schedule: "@daily", ticket: t1, overlap: queue, catchUp: true }
steps:
  - { id: a, ticket: { status: In Prüfung } }
  - { id: b, ticket: { id: t2, status: other } }`)
	want := []playbooks.Trigger{
		{Type: run.OnMoved, Lists: []string{"902"}, To: []playbooks.Column{{Name: "ready"}, {Type: "closed"}}, FromList: []string{"901"}},
		{Type: run.OnCommand, Index: 1, Word: "ship", Usage: "[service: api|web] [note=…]", Allow: []string{"releasers"}},
		{Type: run.OnCron, Index: 2, Schedule: "30 2 * * *", Timezone: "Europe/Berlin", Overlap: "skip", CatchUp: time.Hour, List: "903"},
		{Type: run.OnCron, Index: 3, Schedule: "@daily", Overlap: "queue", CatchUp: playbooks.Forever, Ticket: "t1"},
	}
	anywhere := cmpopts.IgnoreTypes(strict.Pos{})
	if diff := cmp.Diff(want, p.Triggers(), anywhere) + cmp.Diff(want[1], p.Manual(), anywhere) +
		cmp.Diff([]playbooks.Column{{Name: "In Prüfung"}}, p.Statuses(), anywhere); diff != "" {
		t.Error(diff)
	}
	if got := p.Title(want[2], time.Date(2026, 7, 1, 0, 30, 0, 0, time.UTC)); got != "Backup 1 Jul 02:30" {
		t.Errorf("the title is %q", got)
	}
}

func TestInputFromTheHost(t *testing.T) {
	p := mustParse(t, "input: { schema: { properties: { count: { type: integer }, id: { type: string } } } }\nsteps: [{ id: a, value: 1 }]")
	for given, want := range map[string]string{
		`{"count": "3", "id": 9007199254740993}`: `{"count":3,"id":"9007199254740993"}`,
		`{"cuont": 3}`:                           `did you mean "count"`,
		`[3]`:                                    "must be an object",
	} {
		r, err := p.Start(playbooks.Cause{Trigger: p.Manual(), Event: run.Event{By: cast["ana"]}, Input: run.JSON(given)}, run.Scene{})
		if got := fmt.Sprint(string(r.Input), err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}

func TestVersions(t *testing.T) {
	for written, want := range map[string]string{"1.0": "1.0.0", "2": "2.0.0", "v1.10.0": "1.10.0", "1.1.0-dev": "1.1.0-dev"} {
		p, faults := playbooks.Parse(files("p.yml", strings.Replace(preamble, "1.0.0", written, 1)+"steps: [{ id: a, value: 1 }]"), "p.yml", "", nil)
		if p == nil || p.Ref().Version != want || p.Prerelease() != strings.Contains(want, "-") {
			t.Errorf("%s: %v", written, faults)
		}
	}
}

func TestLimits(t *testing.T) {
	large := []byte(strings.Repeat("x", run.MaxOutput))
	for _, c := range []struct {
		steps  string
		output []byte
		want   string
	}{
		{"[{ id: a, run: x }]", large, ""},
		{"[{ id: a, run: x }]", append(large, 'x'), "its output is larger than 1 MiB"},
		{"[{ id: a, run: x }]", []byte(strings.Repeat("\"\n", run.MaxOutput/2)), ""},
		{"[{ id: a, run: x, output: { schema: {} } }]", []byte(strings.Repeat("[", 200) + strings.Repeat("]", 200)), "nested more than 100"},
		{"[{ id: a, run: x, output: { schema: {} } }]", []byte("1e999999999"), "too large"},
		{"[{ id: a, parallel: { forEach: 1..9, max: 1, steps: [{ id: b, run: x }] } }]", large, "more than 8 MiB"},
		{"[{ id: a, parallel: { forEach: 0..200, steps: [{ id: b, run: x }] } }]", nil, "the limit is 200"},
		{"[{ id: a, parallel: { forEach: 1..99, steps: [{ id: b, parallel: { forEach: 1..99, steps: [{ id: c, value: 1 }] } }] } }]", nil, "maxSteps is 500"},
		{"[{ id: a, parallel: { forEach: 1..99, steps: [{ id: b, parallel: { forEach: 1..99, steps: [{ id: c, value: 1, when: false }] } }] } }]", nil, "the limit is 1000"},
		{"[{ id: a, run: x }, { id: b, approval: '{{ steps.a.output }}' }]", large, "the limit is 2000"},
	} {
		h := newHost(t, mustParse(t, "steps: "+c.steps))
		h.scene.Redact = nil
		effects, err := h.start(playbooks.Cause{Trigger: h.playbook.Manual(), Event: run.Event{By: cast["ana"]}})
		for err == nil && len(effects) > 0 {
			effects, err = h.advance(run.Result{Key: effects[0].Key, Output: c.output})
		}
		if halt := h.run.Halt; err != nil || (halt == nil) != (c.want == "") || halt != nil && !strings.Contains(halt.Reason, c.want) {
			t.Errorf("%s: got %v and %.300v, want %q", c.steps, err, halt, c.want)
		}
	}
}

func TestEvidenceIsRedactedBeforeItIsCut(t *testing.T) {
	p := mustParse(t, "steps: [{ id: a, run: x }]")
	for padding := 1480; padding < 1510; padding++ {
		h := newHost(t, p)
		effects, _ := h.start(playbooks.Cause{Trigger: p.Manual(), Event: run.Event{By: cast["ana"]}})
		log := strings.Repeat("ü", 5000) + token + strings.Repeat(".", padding)
		if _, err := h.advance(run.Result{Key: effects[0].Key, Outcome: run.Errored, Log: log}); err != nil {
			t.Fatal(err)
		}
		if text := h.run.Halt.Evidence[0].Text; len([]rune(text)) != 1500 || strings.Contains(text, "n.") {
			t.Errorf("%d characters, starting with %.40s", len([]rune(text)), text)
		}
	}
}

func TestAFailedSaveStartsNothing(t *testing.T) {
	h := newHost(t, mustParse(t, "steps: [{ id: a, run: x }]"))
	h.saveErr = errors.New("down")
	if effects, err := h.start(playbooks.Cause{Trigger: h.playbook.Manual(), Event: run.Event{By: cast["ana"]}}); !errors.Is(err, h.saveErr) || effects != nil {
		t.Errorf("got %v, %v", effects, err)
	}
}

func TestTheSchemaInTheDocsIsCurrent(t *testing.T) {
	const name = "../docs/playbook.schema.json"
	if *update {
		if err := os.WriteFile(name, playbooks.Schema(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if published, err := os.ReadFile(name); err != nil || string(published) != string(playbooks.Schema()) {
		t.Errorf("run go test ./playbooks -run Schema -update (%v)", err)
	}
}

func TestTheSchemaAgreesWithTheLoader(t *testing.T) {
	doc, err := jsonschema.UnmarshalJSON(strings.NewReader(string(playbooks.Schema())))
	compiler := jsonschema.NewCompiler()
	if err := errors.Join(err, compiler.AddResource("playbook.json", doc)); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("playbook.json")
	samples := map[string]bool{}
	for _, archive := range archives(t, "testdata/runs") {
		if source := string(archive.Comment); !strings.Contains(source, "\n# uses ") { // It is one file.
			samples[source] = true
		}
	}
	for _, step := range []string{
		"run: x, wait: 1m", "when: true", "run: x, timeout: 30", "run: x, access: all", "run: x, retyr: 1", "run: x, retry: -1", "tool: x",
		"run: x, onInterrupt: probe", "http: { method: GET }", "ticket: { close: false }", "approval: { count: 0 }", "run: { a: b }",
		"parallel: [{ id: b }]", "run: x, stop: [{ say: y }]", "run: x, checks: [{ exp: true }]",
	} {
		samples["steps: [{ id: a, "+step+" }]"] = false
	}
	for _, head := range []string{"triggers: [{ type: chat, schedule: x }]", "triggers: [{ type: created, word: x }]", "progress: loud", "budget: { maxSteps: 0 }", "step: 1"} {
		samples[head+"\nsteps: [{ id: a, value: 1 }]"] = false
	}
	for sample, valid := range samples {
		p, _ := playbooks.Parse(files("p.yaml", preamble+sample), "p.yaml", "", offered)
		node, _ := strict.Parse("p.yaml", []byte(preamble+sample))
		if err := schema.Validate(node.Value()); (p != nil) != valid || (err == nil) != valid {
			t.Errorf("want valid %v; the loader says %v and the schema %v:\n%s", valid, p != nil, err, sample)
		}
	}
	shipped, _ := fs.Glob(examples.FS, "*/*.md")
	for _, name := range shipped {
		if text, _ := fs.ReadFile(examples.FS, name); strings.HasPrefix(string(text), "---\napiVersion: docket/v1") {
			front, _, _ := strings.Cut(string(text), "\n---\n")
			_, tests, _ := strings.Cut(string(text), "## Tests\n\n```yaml")
			tests, _, _ = strings.Cut(tests, "\n```")
			node, faults := strict.Parse(name, []byte(front+when(tests != "", "\ntests:"+tests)))
			if node == nil {
				t.Fatal(faults)
			} else if err := schema.Validate(node.Value()); err != nil {
				t.Errorf("an editor would object to %s: %v", name, err)
			}
		}
	}
}

// FuzzParse checks that any file is either refused with a position, or loads,
// publishes and starts.
func FuzzParse(f *testing.F) {
	for _, archive := range archives(f, "testdata/runs") {
		f.Add(preamble+string(archive.Comment), false)
	}
	for _, archive := range archives(f, "testdata/faults") {
		for name, file := range folderOf(archive) {
			f.Add(string(file.Data), strings.HasSuffix(name, ".md"))
		}
	}
	f.Fuzz(func(t *testing.T, source string, markdown bool) {
		name := "p.yaml"
		if markdown {
			name = "p.md"
		}
		p, faults := playbooks.Parse(files(name, source), name, "", nil)
		if (p == nil) != faults.Failed() || slices.ContainsFunc(faults, func(f strict.Fault) bool { return f.Line < 1 || f.Col < 1 || f.Message == "" }) {
			t.Fatalf("playbook %v, with the faults\n%v", p, faults)
		}
		if p == nil {
			return
		}
		published, err := playbooks.Unbundle(p.Bundle(), "")
		if err != nil || published.Ref() != p.Ref() {
			t.Fatal("it does not load once published:", err)
		}
		for _, dryRun := range []bool{false, true} {
			h := newHost(t, published)
			effects, err := h.start(playbooks.Cause{Trigger: published.Manual(), Event: run.Event{By: cast["ana"]}, DryRun: dryRun})
			for turns := 0; err == nil && len(effects) > 0 && turns < 20; turns++ {
				effects, err = h.advance(run.Result{Key: effects[0].Key, Output: []byte(`{"commit": "c"}`)})
			}
			if _, refused := errors.AsType[run.Refusal](err); err != nil && !refused && !errors.Is(err, playbooks.ErrNotMatched) {
				t.Fatal(err)
			}
		}
	})
}

// BenchmarkRun measures a whole run of four steps, with a journal that costs nothing.
func BenchmarkRun(b *testing.B) {
	p := mustParse(b, string(archives(b, "testdata/runs")["testdata/runs/release.txt"].Comment))
	scene := newHost(b, p).scene
	scene.Gate = nil
	cause := playbooks.Cause{Trigger: p.Manual(), Event: run.Event{By: cast["ana"]}, Command: typed("!release api")}
	for b.Loop() {
		r, err := p.Start(cause, scene)
		var sig run.Signal = run.Wake{}
		for err == nil && !r.State.Ended() {
			var effects []run.Effect
			r, effects, err = p.Advance(b.Context(), forgetful{}, scene, r, sig)
			if sig = (run.Steer{Command: run.Command{Word: "approve"}, By: cast["ben"], At: scene.Now}); len(effects) > 0 {
				sig = run.Result{Key: effects[0].Key, Output: []byte(`{"commit": "c"}`)}
			}
		}
		if r.State != run.Succeeded {
			b.Fatal(r.State, err)
		}
	}
}

type forgetful struct{}

func (forgetful) Save(_ context.Context, r run.Run) (run.Run, error) {
	for _, w := range r.Waits() {
		w.Asked = time.Unix(1, 0)
	}
	return r, nil
}
