package perform

import (
	"encoding/json"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"docket/playbooks/run"
)

// project is a remote with one commit, and a run that works on it.
type project struct {
	*testing.T
	local *Local
	dir   string // holds the remote, remote.git, and a person's clone of it
	ws    run.Workspace
	runID string
}

func newProject(t *testing.T) *project {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	t.Parallel()
	p := &project{T: t, local: newLocal(t, Options{}), dir: t.TempDir(), runID: "run-1"}
	p.ws = run.Workspace{Repo: filepath.Join(p.dir, "remote.git"), Branch: "docket/run-1"}
	p.person(`git init -q --bare -b trunk ../remote.git; git init -q -b trunk; git remote add origin ../remote.git
		echo one > file; echo old > old; echo /build > .gitignore; git add .; git commit -qm first; git tag -am v1 v1; git push -q origin trunk v1`)
	p.ws.Commit = p.person("git rev-parse HEAD")
	return p
}

// person runs a script in the person's clone.
func (p *project) person(script string) string {
	p.Helper()
	cmd := exec.CommandContext(p.Context(), "sh", "-ec", "mkdir -p clone; cd clone; "+script)
	cmd.Dir = p.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=Ana", "GIT_COMMITTER_NAME=Ana", "EMAIL=ana@example.com"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("%v: %s", err, out)
	}
	return strings.TrimSpace(string(out))
}

func (p *project) expectRemote(args, want string) {
	p.Helper()
	if got := p.person("git -C ../remote.git " + args); got != want {
		p.Errorf("git %s: got %q, want %q", args, got, want)
	}
}

func (p *project) after(key string) run.Workspace {
	w := p.ws
	w.After = key
	return w
}

func (p *project) effect(key, after, script string) run.Effect {
	e := shell(p.dir, "set -e; "+script)
	e.Key, e.Run, e.Script.Workspace = key, p.runID, new(p.after(after))
	return e
}

func (p *project) script(key, after, script, want string) {
	p.Helper()
	expect(p, p.local.Do(p.Context(), p.effect(key, after, script)), run.Done, want)
}

func (p *project) git(op run.GitOp, after string) run.Result {
	return p.local.Do(p.Context(), run.Effect{Run: p.runID, Git: &run.Git{Op: op, Workspace: p.after(after), Message: "Change things"}})
}

// commit returns the commit in a result.
func (p *project) commit(r run.Result) string {
	p.Helper()
	var out struct{ Commit string }
	if json.Unmarshal(r.Output, &out) != nil || out.Commit == "" {
		p.Fatalf("no commit: %s\n%s", r.Error, r.Log)
	}
	return out.Commit
}

// wipe removes all scratch files from under a running docket.
func (p *project) wipe() {
	dir, err := p.local.scratch.Run(p.runID)
	must(p, err)
	must(p, os.RemoveAll(filepath.Dir(dir)))
}

func (p *project) restart() { p.local = newLocal(p, Options{}) }

func TestWorkspaceAcrossWipes(t *testing.T) {
	p := newProject(t)
	p.ws.Commit = ""
	p.ws.Commit = p.commit(p.git(run.Checkout, ""))
	p.person("echo later > file; git commit -qam later; git push -q origin trunk")
	p.wipe()

	p.script("a", "", "git describe; git branch --show-current; git status -s; echo two >> file; mv old 'nü w'; chmod +x file; touch build", "v1\ndocket/run-1")
	p.script("check", "a", "cat file", "one\ntwo")
	expect(t, p.git(run.Changes, "a"), run.Done, `{"paths":["file","nü w","old"]}`)
	p.ws.Commit = p.commit(p.git(run.Push, "a"))

	p.script("b", "", "git diff-index HEAD; git rev-parse HEAD; ls build", p.ws.Commit+"\nbuild")
	expect(t, p.git(run.Changes, "b"), run.Done, `{"paths":[]}`)
	expect(t, p.git(run.Push, "b"), run.Done, `{"commit":"`+p.ws.Commit+`"}`)
	p.restart()

	p.script("c", "", "test -x file; echo three >> file; git -c user.name=x -c user.email=x@example.com commit -qam mine", "")
	p.ws.Commit = p.commit(p.git(run.Push, "c"))
	p.expectRemote("show docket/run-1:file", "one\ntwo\nthree")
	p.expectRemote("log --format=%s docket/run-1", "Change things\nChange things\nfirst")
}

func TestScriptAfterItsProbeIsPushed(t *testing.T) {
	p := newProject(t)
	probe := p.effect("a", "", "grep two file")
	probe.Script.ReadOnly = true
	expect(t, p.local.Probe(t.Context(), probe), run.NotDone, "")
	p.script("a", "", "echo two > file", "")
	p.commit(p.git(run.Push, "a"))
	p.expectRemote("show docket/run-1:file", "two")
}

func TestWorkspaceRefs(t *testing.T) {
	p := newProject(t)
	first := p.ws.Commit
	second := p.person("git commit -q --allow-empty -m second; git push -q origin HEAD:refs/pull/1/head; git rev-parse HEAD")
	for ref, want := range map[string]string{"trunk": first, "v1": first, first[:10]: first, "refs/pull/1/head": second} {
		p.ws.Ref = ref
		expect(t, p.git(run.Checkout, ""), run.Done, `{"commit":"`+want+`"}`)
	}
	p.restart()
	p.ws.Commit = second
	p.script("a", "", "git log -1 --format=%s", "second")

	good := p.ws
	for want, spoil := range map[string]func(*run.Workspace){
		"cannot find nope":     func(w *run.Workspace) { w.Ref = "nope" },
		"workspace.ref \"--":   func(w *run.Workspace) { w.Ref = "--all" },
		"workspace.branch":     func(w *run.Workspace) { w.Branch = "a:refs/heads/trunk" },
		"check workspace.repo": func(w *run.Workspace) { w.Repo = filepath.Join(p.dir, "nope") },
		"holds a password":     func(w *run.Workspace) { w.Repo = "https://me:secret@127.0.0.1:0/x" },
	} {
		p.ws = good
		spoil(&p.ws)
		expect(t, p.git(run.Checkout, ""), run.Errored, want)
	}
}

func TestNewAttemptSeesNoLeftovers(t *testing.T) {
	p := newProject(t)
	expect(t, p.local.Do(t.Context(), p.effect("a", "", "echo bad > file; touch junk build; git add junk; rm -rf .git/objects; exit 1")), run.Errored, "exit status 1")
	p.script("b", "", "cat file; git status -s --ignored", "one")
}

func TestLostChangesAreNeverTakenForNone(t *testing.T) {
	for name, lose := range map[string]func(*project){"wipe": (*project).wipe, "restart": (*project).restart} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.script("a", "", "echo two > file", "")
			lose(p)
			expect(t, p.local.Do(t.Context(), p.effect("check", "a", "true")), run.Uncertain, "lost")
			expect(t, p.git(run.Changes, "a"), run.Uncertain, "lost")
			expect(t, p.git(run.Push, "a"), run.Uncertain, "lost")
		})
	}
}

func TestPushAfterCrash(t *testing.T) {
	p := newProject(t)
	p.script("a", "", "echo two > file", "")
	pushed := string(p.git(run.Push, "a").Output)
	expect(t, p.git(run.Push, "a"), run.Done, pushed)
	p.restart()
	expect(t, p.git(run.Push, "a"), run.Done, pushed)

	// A new attempt takes the place of the commit that was never recorded.
	p.script("b", "", "echo again >> file", "")
	p.commit(p.git(run.Push, "b"))
	p.expectRemote("show docket/run-1:file", "one\nagain")
	p.expectRemote("rev-list --count docket/run-1", "2")
}

func TestPushRefused(t *testing.T) {
	p := newProject(t)
	p.person("git -C ../remote.git branch docket/run-1/below trunk")
	p.script("a", "", "echo two > file", "")
	got := p.git(run.Push, "a")
	expect(t, got, run.Errored, "cannot push the branch docket/run-1")
	if !strings.Contains(got.Log, "docket/run-1/below") {
		t.Errorf("the log is %q", got.Log)
	}
}

func TestStepsConfigDoesNotRun(t *testing.T) {
	p := newProject(t)
	p.ws.Commit = p.person(`git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),sub"; git commit -qm sub; git push -q origin trunk; git rev-parse HEAD`)
	marker := filepath.Join(p.dir, "ran")
	p.script("a", "", `git clone -q . "$TMPDIR/sub"; git -C "$TMPDIR/sub" checkout -q v1; rmdir sub; mv "$TMPDIR/sub" .
		for repo in . sub; do (cd $repo
			mkdir -p .git/hooks
			for hook in pre-commit pre-push post-index-change reference-transaction; do
				printf '#!/bin/sh\ntouch `+marker+`' > .git/hooks/$hook; chmod +x .git/hooks/$hook
			done
			git config core.fsmonitor .git/hooks/pre-push; git config filter.x.clean .git/hooks/pre-push
			echo '* filter=x' > .gitattributes; echo two > file)
		done`, "")
	expect(t, p.git(run.Changes, "a"), run.Done, `{"paths":[".gitattributes","file"]}`)
	p.ws.Commit = p.commit(p.git(run.Push, "a"))
	if _, err := os.Stat(marker); err == nil {
		t.Error("the step's program ran")
	}

	p.script("b", "", "git init -q nested; touch nested/file", "")
	expect(t, p.git(run.Push, "b"), run.Errored, "nested/ is a git repository of its own")
}

func TestReadOnlyStepsShareACheckout(t *testing.T) {
	p := newProject(t)
	results := make([]run.Result, 4)
	var wg sync.WaitGroup
	for i := range results {
		e := p.effect(string(rune('a'+i)), "", "cat file; git status -s")
		e.Script.ReadOnly = true
		wg.Go(func() { results[i] = p.local.Do(t.Context(), e) })
	}
	wg.Wait()
	for _, got := range results {
		expect(t, got, run.Done, "one")
	}
	p.wipe()
	p.script("check", "a", "cat file", "one")
}

func TestToken(t *testing.T) {
	const token = `s3cret $(t0ken) "%s`
	p := newProject(t)
	backend := &cgi.Handler{
		Path: filepath.Join(p.person("git --exec-path"), "git-http-backend"),
		Env:  []string{"GIT_PROJECT_ROOT=" + p.dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=docket"},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != token {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	p.ws.Repo, p.ws.Token = server.URL+"/remote.git", "wrong"
	expect(t, p.git(run.Checkout, ""), run.Errored, "Authentication failed")

	p.ws.Token = token
	p.script("a", "", "env > env; git remote get-url origin; ! git fetch", p.ws.Repo)
	p.commit(p.git(run.Push, "a"))
	dir, err := p.local.scratch.Run(p.runID)
	must(t, err)
	if files := p.person("grep -rl s3cret " + dir + " || test $? = 1"); files != "" {
		t.Errorf("the token is in %s", files)
	}

	moved := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, server.URL+r.RequestURI, http.StatusFound)
	}))
	defer moved.Close()
	p.ws.Repo = moved.URL + "/remote.git"
	expect(t, p.git(run.Checkout, ""), run.Errored, "could not read Username")
}
