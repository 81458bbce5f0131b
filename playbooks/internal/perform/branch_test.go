package perform

import (
	"encoding/json"
	"errors"
	"io/fs"
	"regexp"
	"testing"

	"docket/playbooks/run"
)

// asRun returns a script that commits as the run would for a key, at a fraction of the cost.
func asRun(key string) string {
	return `git add .; GIT_AUTHOR_DATE='@1700000000 +0000' GIT_COMMITTER_DATE='@1700000000 +0000' GIT_COMMITTER_EMAIL=docket@localhost ` +
		`git commit -qm work -m "Docket-Run: run-1` + "\nDocket-Step-Key: " + key + `"`
}

// pushedOnce returns a project whose run has pushed the file notes.
func pushedOnce(t *testing.T) *project {
	p := newProject(t)
	p.ws.Commit = p.share("echo draft > notes; " + asRun("first"))
	return p
}

// share runs a script in the person's clone, and makes that the run's branch.
func (p *project) share(script string) (tip string) {
	return p.person(script + "; git push -qf origin HEAD:docket/run-1; git rev-parse HEAD")
}

func (p *project) ask(g run.Git, after string) (out run.GitOutput) {
	p.Helper()
	g.Workspace = p.after(after)
	r := p.local.Do(p.Context(), run.Effect{Run: p.runID, Git: &g})
	if json.Unmarshal(r.Output, &out) != nil {
		p.Fatalf("%s failed: %s\n%s", g.Op, r.Error, r.Log)
	}
	return out
}

const amend = "echo mine > notes; git commit -qa --amend --no-edit"

func TestOthersCommitsBeforeAStep(t *testing.T) {
	p := pushedOnce(t)
	p.script("a", "", "touch build", "")
	p.commit(p.git(run.Push, "a"))
	for _, script := range []string{"git reset -q --hard HEAD^", "git rm -q old; git commit -qm tidy"} {
		theirs := p.share(script)
		if p.ws.Commit = p.commit(p.git(run.Follow, "")); p.ws.Commit != theirs {
			t.Errorf("after %q, the next step starts from %s and not %s", script, p.ws.Commit, theirs)
		}
	}
	p.script("b", "", "ls; git status -s", "build\nfile")
}

func TestOthersCommitsDuringAStep(t *testing.T) {
	p := pushedOnce(t)
	p.script("a", "", "echo two > file; touch build; printf '\\0' > new", "")
	got := p.git(run.Diff, "a")
	diff, err := fs.ReadFile(got.Yield, run.DiffFile)
	must(t, errors.Join(err, got.Yield.Close()))
	if !regexp.MustCompile(`^diff --git a/file (?s:.*)\+two\n(?s:.*)GIT binary patch`).Match(diff) {
		t.Errorf("the diff is\n%s", diff)
	}

	// The person's push lands between docket's fetch and its own push.
	theirs := p.person(amend + "; git push -q origin HEAD:quick; git rev-parse HEAD")
	p.person(`printf '#!/bin/sh\nrm $0; unset GIT_QUARANTINE_PATH; git update-ref refs/heads/docket/run-1 quick' > ../remote.git/hooks/pre-receive
		chmod +x ../remote.git/hooks/pre-receive`)
	push := run.Git{Op: run.Push, Message: "--amend\n---\n# ------------------------ >8 ------------------------\nDocket-Step-Key: b"}
	p.ask(push, "a")
	p.expectRemote("rev-parse docket/run-1^", theirs)
	p.expectRemote("diff --name-only docket/run-1^!", "file\nnew")

	// That push is never recorded, and the person builds on it. Its message hides no trailer.
	theirs = p.share("git pull -q origin docket/run-1; git commit -q --allow-empty -m more")
	p.person("git -C ../remote.git gc -q --prune=now")
	p.restart()
	if got := p.ask(push, "a").Commit; got != theirs {
		t.Errorf("after a crash, the run goes on from %s and not %s", got, theirs)
	}
}

func TestRetryAfterAConflict(t *testing.T) {
	const aside = "docket/run-1-conflict-a"
	for name, settle := range map[string]string{
		"merged":       "git merge -q -X theirs origin/" + aside + "; git push -q origin HEAD:docket/run-1 :" + aside,
		"mended aside": "git merge -q -X theirs origin/" + aside + "; git push -q origin HEAD:" + aside,
		"taken back":   "git revert --no-edit HEAD; git push -q origin HEAD:docket/run-1",
	} {
		t.Run(name, func(t *testing.T) {
			p := pushedOnce(t)
			p.person("echo final > notes; " + asRun("a") + "; git push -q origin HEAD:refs/heads/" + aside)
			theirs := p.share("git reset -q --hard HEAD^; echo mine > notes; git commit -qam mine")
			p.person(settle)
			p.expectRemote("rev-parse docket/run-1", p.ask(run.Git{Op: run.Push, Again: true}, "a").Commit)
			p.expectRemote("show docket/run-1:notes", "final")
			p.expectRemote("merge-base docket/run-1 "+theirs, theirs)
		})
	}
}

func TestBranchFromBeforeTheRun(t *testing.T) {
	p := pushedOnce(t)
	earlier := p.ws.Commit
	p.runID, p.ws.Commit = "run-2", ""
	found := p.ask(run.Git{Op: run.Checkout}, "")
	p.ws.Commit = found.Commit
	if got := p.ask(run.Git{Op: run.Follow, Foreign: found.Foreign}, ""); got.Commit == earlier {
		t.Error("the run follows a branch that it does not continue")
	}
	p.script("a", "", "echo two > file", "")
	push := &run.Git{Op: run.Push, Workspace: p.after("a"), Foreign: found.Foreign}
	expect(t, p.local.Do(t.Context(), run.Effect{Run: p.runID, Git: push}), run.Errored, "set workspace.continue")
	p.expectRemote("rev-parse docket/run-1", earlier)
}
