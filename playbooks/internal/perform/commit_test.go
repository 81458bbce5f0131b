package perform

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"docket/playbooks/run"
)

// publish has the person commit what a script leaves in their index, and starts the run there.
func (p *project) publish(script string) {
	p.Helper()
	p.ws.Commit = p.person(script + "; git commit -qm more; git push -q origin trunk; git rev-parse HEAD")
}

// pushes checks which paths a script's commit changes, as "M file A other".
func (p *project) pushes(key, script, want string) {
	p.Helper()
	before := p.ws.Commit
	p.script(key, "", script, "")
	p.git(run.Changes, key)
	p.ws.Commit = p.commit(p.git(run.Push, key))
	got := p.person("git -C ../remote.git diff --name-status --no-renames " + before + " " + p.ws.Commit)
	if strings.Join(strings.Fields(got), " ") != want {
		p.Errorf("%s: the commit has %q, want %q", script, got, want)
	}
}

func TestStepsKnowTheRemotesBranches(t *testing.T) {
	p := newProject(t)
	p.person("git push -q origin trunk:master")
	p.script("a", "", "git symbolic-ref --short refs/remotes/origin/HEAD; echo two > file", "origin/trunk")
	p.ws.Commit = p.commit(p.git(run.Push, "a"))
	p.script("b", "", "git diff --name-only origin/HEAD...origin/docket/run-1", "file")

	p.person("git -C ../remote.git symbolic-ref HEAD refs/heads/gone")
	p.restart()
	p.script("c", "", "! git rev-parse -q --verify origin/HEAD", "")
}

func TestCommitter(t *testing.T) {
	const who, commit = "log -1 --format=%an/%ae/%cn/%ce", "git commit -q --allow-empty -m mine; git "
	p := newProject(t)
	p.script("a", "", "echo two > file; "+commit+"log -1 --format=%ce", "docket@localhost")
	p.commit(p.git(run.Push, "a"))

	// The commit that was never recorded is still known as the run's own.
	bot := run.Committer{Name: "Zoë #1 [bot]", Email: "bot@example.com"}
	p.local = newLocal(p, Options{Services: run.Services{Committer: bot}})
	want := bot.Name + "/" + bot.Email + "/" + bot.Name + "/" + bot.Email
	p.script("b", "", "echo three > file; "+commit+who, want)
	pushed := p.git(run.Push, "b")
	p.expectRemote(who+" docket/run-1", want)
	expect(t, p.git(run.Push, "b"), run.Done, string(pushed.Output))

	p.script("c", "", "cd; git init -q; git config --global user.name Own; "+commit+"log -1 --format=%an", "Own")

	// The committer may be a person, whose amended commit is not docket's to replace.
	p.person(`git pull -q origin docket/run-1
		GIT_COMMITTER_EMAIL=bot@example.com GIT_COMMITTER_DATE='@2000000000 +0000' git commit -q --amend --no-edit
		git push -qf origin HEAD:docket/run-1`)
	p.script("d", "", "echo four > file", "")
	expect(t, p.git(run.Push, "d"), run.Done, `{"paths":["file"],"aside":"docket/run-1-conflict-d"}`)
}

func TestCommitHoldsOnlyWhatTheStepChanged(t *testing.T) {
	p := newProject(t)
	p.publish(`exec 2> /dev/null; printf 'a\r\nb\n' | tee mixed.txt mixed.bat later.md > auto.ini; echo '$Id: old $' > id.c; echo a > wide.rc
		ln -s nowhere link; mkdir dir; echo a > dir/in; echo a > tool; chmod +x tool; git add .
		printf '*.txt text\n*.bat eol=crlf\n*.ini text=auto\n*.c ident\n*.rc working-tree-encoding=UTF-16\n' > .gitattributes
		git update-index --add .gitattributes`)
	p.pushes("a", "touch -c *.*", "")
	p.pushes("b", "touch -c *.*; echo two > file; echo '*.md text' >> .gitattributes", "M .gitattributes M file")
	p.pushes("c", `printf 'c\r\n' > mixed.txt; cp -p old ~; echo new > old; touch -r ~/old old`, "M mixed.txt M old")
	p.expectRemote("cat-file -s docket/run-1:mixed.txt", "2")
	p.pushes("d", "chmod -x tool; ln -sfn file link; mv dir moved; ln -s moved dir; rm old; mkdir old; touch old/in",
		"A dir D dir/in M link A moved/in D old A old/in M tool")
}

func TestCommitFollowsTheStepsWordOnIgnoredFiles(t *testing.T) {
	p := newProject(t)
	p.pushes("a", "mkdir build; touch build/in build/out; git add -f build/in; git commit -qm built", "A build/in")
	p.pushes("b", "echo more > build/in; echo /old >> .gitignore; git rm -q --cached old", "M .gitignore M build/in D old")
	p.pushes("c", "echo spoilt > .git/index; echo two > file", "M file")
}

func TestFilesThatNeedAFilter(t *testing.T) {
	p := newProject(t)
	p.publish(fmt.Sprintf(`printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize 4\n' > a.bin
		printf '*.bin filter=lfs -text\n*.key filter=git-crypt\n' > .gitattributes; git add .`, sha256.Sum256([]byte("big\n"))))
	for script, want := range map[string]string{
		"echo other > a.bin": "a.bin to Git LFS",
		"echo big > b.bin":   "b.bin to Git LFS",
		"echo hush > a.key":  "a.key to git-crypt",
	} {
		p.script(script, "", script, "")
		expect(t, p.git(run.Push, script), run.Errored, want)
	}
	p.expectRemote("branch --list 'docket/*'", "")
	// The last command does what "git lfs pull" would.
	p.pushes("a", "cp a.bin copy.bin; touch empty.bin; echo big > a.bin", "A copy.bin A empty.bin")
}
