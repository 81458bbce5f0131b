package perform

import (
	"context"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"docket/playbooks/run"
)

const standInFlag = "--stand-in"

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == standInFlag {
		os.Exit(standIn(os.Args[2]))
	}
	os.Exit(m.Run())
}

// standIn plays a docket that drains on a signal. It runs script once stdin ends.
func standIn(script string) (status int) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGTERM)
	_, _ = io.ReadAll(os.Stdin)
	l, err := New(Options{})
	if err != nil || l.Do(context.Background(), shell(".", script)).Outcome != run.Done {
		return 1
	}
	return 0
}

func newLocal(t testing.TB, o Options) *Local {
	t.Helper()
	l, err := New(o)
	must(t, err)
	t.Cleanup(func() { must(t, l.Close()) })
	return l
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func shell(dir, script string) run.Effect {
	return run.Effect{
		Key: "key-1", Run: "run-1", Number: 3, Step: "deploy", Playbook: run.Ref{Name: "release", Version: "1.2.0"},
		Script: &run.Script{Argv: []string{"sh", "-c", script}, Folder: run.Folder{Dir: dir}},
	}
}

// expect checks a result's outcome, and that its output is text if it is done,
// or else that its error holds text.
func expect(t testing.TB, got run.Result, outcome run.Outcome, text string) {
	t.Helper()
	matches := strings.Contains(got.Error, text)
	if outcome == run.Done {
		matches = strings.TrimSpace(string(got.Output)) == text
	}
	if got.Outcome != outcome || !matches {
		t.Fatalf("want outcome %d with %q, got %d\noutput: %.500s\nerror: %s\nlog: %.500s",
			outcome, text, got.Outcome, got.Output, got.Error, got.Log)
	}
}

func TestScriptOutcomes(t *testing.T) {
	l := newLocal(t, Options{})
	for _, c := range []struct {
		script    string
		do, probe run.Outcome
		text      string
	}{
		{"echo out; echo log >&2", run.Done, run.Done, "out"},
		{"exit 1", run.Errored, run.NotDone, ""},
		{"exit 3", run.Errored, run.Uncertain, "exit status 3"},
		{"kill -9 0", run.Errored, run.Uncertain, "signal 9"},
		{"head -c 1048577 /dev/zero", run.Errored, run.Uncertain, "redirect"},
		{"kill -9 $PPID", run.Uncertain, run.Uncertain, "was killed"},
	} {
		t.Run(c.script, func(t *testing.T) {
			e := shell(t.TempDir(), c.script)
			got := l.Do(t.Context(), e)
			expect(t, got, c.do, c.text)
			if got.Key != e.Key {
				t.Errorf("the key is %q", got.Key)
			}
			expect(t, l.Probe(t.Context(), e), c.probe, c.text)
		})
	}
}

func TestScriptThatCannotStart(t *testing.T) {
	l := newLocal(t, Options{})
	folder := run.Folder{Files: []run.File{
		{Path: "plain", Data: []byte("#!/bin/sh\n")},
		{Path: "bare", Data: []byte("true\n"), Executable: true},
		{Path: "windows", Data: []byte("#!/bin/sh\r\n"), Executable: true},
	}}
	for want, s := range map[string]run.Script{
		"not on the PATH": {Argv: []string{"no-such-program"}},
		"no such file":    {Argv: []string{"./missing"}, Folder: folder},
		"chmod +x":        {Argv: []string{"./plain"}, Folder: folder},
		"#!/bin/sh":       {Argv: []string{"./bare"}, Folder: folder},
		"line endings":    {Argv: []string{"./windows"}, Folder: folder},
		"no program":      {},
		"argument 1":      {Argv: []string{"echo", "a\x00"}},
		"$TITLE holds":    {Argv: []string{"true"}, Env: map[string]string{"TITLE": "a\x00"}},
		"cannot be the":   {Argv: []string{"true"}, Env: map[string]string{"A=B": ""}},
		"too large":       {Argv: []string{"true"}, Env: map[string]string{"BIG": strings.Repeat("x", 8<<20)}},
		"cannot enter":    {Argv: []string{"true"}, Folder: run.Folder{Dir: filepath.Join(t.TempDir(), "gone")}},
		"lies outside":    {Argv: []string{"true"}, Folder: run.Folder{Files: []run.File{{Path: "../x"}}}},
	} {
		expect(t, l.Do(t.Context(), run.Effect{Script: &s}), run.Errored, want)
	}
}

func TestEnvironment(t *testing.T) {
	t.Setenv("CLICKUP_TOKEN", "private")
	e := shell(t.TempDir(), `echo "$CLICKUP_TOKEN|$DOCKET_STEP_KEY $DOCKET_STEP $DOCKET_RUN_ID $DOCKET_RUN_NUMBER $DOCKET_PLAYBOOK@$DOCKET_PLAYBOOK_VERSION|$TITLE|$(cat)|$(ls -A "$HOME")"`)
	e.Script.Env = map[string]string{"TITLE": "$(exit) \xff"}
	e.Script.Stdin = []byte("{}")
	expect(t, newLocal(t, Options{}).Do(t.Context(), e), run.Done, "|key-1 deploy run-1 3 release@1.2.0|$(exit) \xff|{}|")
}

func TestNothingCarriesOverBetweenScripts(t *testing.T) {
	l := newLocal(t, Options{})
	e := shell("", `./bin/hello; ls -A "$HOME"; ls -A "$TMPDIR"; echo exit > bin/hello; touch "$HOME/a" "$TMPDIR/b"`)
	e.Script.Folder.Files = []run.File{{Path: "bin/hello", Executable: true, Data: []byte("#!/bin/sh\necho hello\n")}}
	for range 2 {
		expect(t, l.Do(t.Context(), e), run.Done, "hello")
	}
}

func TestFloodOfOutput(t *testing.T) {
	l := newLocal(t, Options{})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := l.Do(t.Context(), shell(t.TempDir(), "yes 'a line of the log' | head -c 250000000; head -c 250000000 /dev/zero; echo the end"))
	runtime.ReadMemStats(&after)

	expect(t, got, run.Errored, "redirect")
	if !strings.HasSuffix(got.Log, "the end\n") || len(got.Log) > 64<<10 {
		t.Errorf("the log has %d bytes, or lacks the end", len(got.Log))
	}
	allocated := after.TotalAlloc - before.TotalAlloc
	t.Logf("allocated %d KiB", allocated>>10)
	if allocated > 20<<20 {
		t.Error("that is over 20 MiB")
	}
}

func TestTimeout(t *testing.T) {
	e := shell(t.TempDir(), "sleep 600")
	e.Timeout = 50 * time.Millisecond
	expect(t, newLocal(t, Options{}).Do(t.Context(), e), run.Errored, "timed out after 50ms")
}

func BenchmarkScript(b *testing.B) {
	l, e := newLocal(b, Options{}), shell(b.TempDir(), "true")
	for b.Loop() {
		expect(b, l.Do(b.Context(), e), run.Done, "")
	}
}

func TestScratchIsRemoved(t *testing.T) {
	l := newLocal(t, Options{})
	dir, err := l.scratch.Run("run-1")
	must(t, err)
	expect(t, l.Do(t.Context(), shell(t.TempDir(), "mkdir -p ~/cache/module; chmod -R a-w ~")), run.Done, "")
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("the step left %v (%v)", left, err)
	}
	l.Forget("run-1")
	if left, err := os.ReadDir(filepath.Dir(dir)); err != nil || len(left) > 0 {
		t.Errorf("the run left %v (%v)", left, err)
	}
}

func TestOutputArrivesAsWords(t *testing.T) {
	l := newLocal(t, Options{})
	for printed, want := range map[string]string{
		`\033[32mok\033[0m`:     "ok",
		`1%%\r99%%\rdone`:       "done",
		`\357\273\277{}`:        "{}",
		`\377\376h\000\351\000`: "hé",
	} {
		expect(t, l.Do(t.Context(), shell(t.TempDir(), "printf '"+printed+"'")), run.Done, want)
	}
	if got := l.Do(t.Context(), shell(t.TempDir(), `printf '1%%\r\033[31mno\033[m' >&2`)); got.Log != "no" {
		t.Errorf("the log is %q", got.Log)
	}
}

func TestScriptKnowsItsUser(t *testing.T) {
	expect(t, newLocal(t, Options{}).Do(t.Context(), shell(t.TempDir(), `test "$USER" = "$(id -un)"`)), run.Done, "")
}
