package perform

import (
	"encoding/json"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"docket/playbooks/run"
)

// pushedOnce returns a project whose run has pushed the file notes, which the person has pulled.
func pushedOnce(t *testing.T) *project {
	p := newProject(t)
	p.script("first", "", "echo draft > notes; touch build", "")
	p.ws.Commit = p.commit(p.git(run.Push, "first"))
	p.person("git pull -q origin docket/run-1")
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

var meddlings = map[string]struct{ script, notes string }{
	"added":   {"echo mine > notes; git commit -qam mine", "mine"},
	"amended": {"echo mine > notes; git commit -qa --amend --no-edit", "mine"},
	"dropped": {"git reset -q --hard HEAD^", "none"},
}

func TestOthersCommitsBeforeAndDuringAStep(t *testing.T) {
	for name, c := range meddlings {
		t.Run(name, func(t *testing.T) {
			p := pushedOnce(t)
			p.script("a", "", "echo two > file", "")
			theirs := p.share(c.script)
			p.ws.Commit = p.commit(p.git(run.Push, "a"))
			p.expectRemote("rev-parse docket/run-1^", theirs)
			p.expectRemote("diff --name-only docket/run-1^!", "file")

			theirs = p.share("git fetch -q; git reset -q --hard origin/docket/run-1; git rm -q old; git commit -qm tidy")
			if p.ws.Commit = p.commit(p.git(run.Follow, "")); p.ws.Commit != theirs {
				t.Errorf("the next step starts from %s, not %s", p.ws.Commit, theirs)
			}
			p.script("b", "", "cat file; cat notes || echo none; git status -s; ls build; test ! -e old", "two\n"+c.notes+"\nbuild")
			expect(t, p.git(run.Changes, "b"), run.Done, `{"paths":[]}`)
		})
	}
}

func TestOthersCommitsAcrossACrash(t *testing.T) {
	p := pushedOnce(t)
	theirs := p.share(meddlings["amended"].script)
	p.person("git -C ../remote.git gc -q --prune=now")
	p.restart()
	p.ws.Commit = p.commit(p.git(run.Follow, ""))
	p.script("a", "", "git rev-parse HEAD; echo two > file", theirs)
	p.commit(p.git(run.Push, "a"))

	// That push was never recorded, and somebody has built on it.
	theirs = p.share("git pull -q origin docket/run-1; git commit -q --allow-empty -m more")
	p.restart()
	expect(t, p.git(run.Push, "a"), run.Done, `{"commit":"`+theirs+`","joined":true}`)
}

func TestPushThatLosesARace(t *testing.T) {
	p := pushedOnce(t)
	theirs := p.person("git commit -q --allow-empty -m quick; git push -q origin HEAD:quick; git rev-parse HEAD")
	p.person(`printf '#!/bin/sh\nrm $0; unset GIT_QUARANTINE_PATH; git update-ref refs/heads/docket/run-1 quick' > ../remote.git/hooks/pre-receive
		chmod +x ../remote.git/hooks/pre-receive`)
	p.script("a", "", "echo two > file", "")
	p.commit(p.git(run.Push, "a"))
	p.expectRemote("rev-parse docket/run-1^", theirs)
}

func TestConflict(t *testing.T) {
	const aside = "docket/run-1-conflict-a"
	for name, settle := range map[string]string{
		"merged":       "git merge -q -X theirs origin/" + aside + "; git push -q origin HEAD:docket/run-1 :" + aside,
		"mended aside": "git merge -q -X theirs origin/" + aside + "; git push -q origin HEAD:" + aside,
		"taken back":   "git revert --no-edit HEAD; git push -q origin HEAD:docket/run-1",
	} {
		t.Run(name, func(t *testing.T) {
			p := pushedOnce(t)
			p.script("a", "", "echo final > notes; echo two > file", "")
			theirs := p.share(meddlings["added"].script)
			for range 2 {
				if got := p.ask(run.Git{Op: run.Push}, "a"); got.Aside != aside || !slices.Equal(got.Paths, []string{"notes"}) {
					t.Errorf("got %+v", got)
				}
				p.restart()
			}
			p.expectRemote("rev-parse docket/run-1", theirs)

			p.person("git fetch -q; " + settle)
			p.expectRemote("rev-parse docket/run-1", p.ask(run.Git{Op: run.Push, Again: true}, "a").Commit)
			p.expectRemote("show docket/run-1:notes docket/run-1:file", "final\ntwo")
			p.expectRemote("merge-base docket/run-1 "+theirs, theirs)
		})
	}
}

func TestBranchFromBeforeTheRun(t *testing.T) {
	p := pushedOnce(t)
	earlier := p.ws.Commit
	p.runID, p.ws.Commit = "run-2", ""
	if got := p.ask(run.Git{Op: run.Checkout, Continue: true}, ""); got.Commit != earlier {
		t.Errorf("continue starts from %+v", got)
	}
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

func TestMessageHidesNoTrailer(t *testing.T) {
	p := newProject(t)
	p.script("a", "", "echo two > file", "")
	push := run.Git{Op: run.Push, Message: "--amend\n---\n# ------------------------ >8 ------------------------\nDocket-Step-Key: b"}
	pushed := p.ask(push, "a").Commit
	p.restart()
	if got := p.ask(push, "a").Commit; got != pushed {
		t.Errorf("after a crash, the commit is %s and not %s", got, pushed)
	}
}

func TestDiff(t *testing.T) {
	p := newProject(t)
	p.script("a", "", "echo two > file; touch build; printf '\\0' > new", "")
	got := p.git(run.Diff, "a")
	diff, err := fs.ReadFile(got.Yield, run.DiffFile)
	must(t, err)
	must(t, got.Yield.Close())
	if text := string(diff); !strings.Contains(text, "-one\n+two\n") || !strings.Contains(text, "GIT binary patch") || strings.Contains(text, "build") {
		t.Errorf("the diff is\n%s", text)
	}
	p.restart()
	expect(t, p.git(run.Diff, "a"), run.Uncertain, "lost")
}
