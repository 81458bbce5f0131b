package perform

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"docket/playbooks/internal/perform/proc"
	"docket/playbooks/internal/perform/sandbox"
	"docket/playbooks/internal/perform/scratch"
	"docket/playbooks/run"
)

// site is an installation whose hidden files lie in the playbooks' folder and above it.
type site struct {
	*Local
	dir string
}

func newSite(t *testing.T, level sandbox.Level) site {
	dir := t.TempDir()
	for name, data := range map[string]string{
		"docket.yaml": "hush", "real.env": "hush", "playbooks/token": "hush", "vault/key": "hush", "notes": "notes",
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(data), 0o644))
	}
	must(t, os.Symlink("real.env", filepath.Join(dir, ".env")))
	l := newLocal(t, Options{Hide: []string{dir + "/docket.yaml", dir + "/.env", dir + "/playbooks/token", dir + "/vault", dir + "/absent", os.DevNull}})
	l.level.Store(&level)
	return site{l, dir}
}

func (s site) run(t *testing.T, readOnly bool, script string) run.Result {
	e := shell(filepath.Join(s.dir, "playbooks"), script)
	e.Script.ReadOnly = readOnly
	return s.Do(t.Context(), e)
}

// atEachLevel runs a test at every level that works here, also without Landlock.
func atEachLevel(t *testing.T, test func(*testing.T, site)) {
	space, err := scratch.New()
	must(t, err)
	defer func() { must(t, space.Close()) }()

	tried := map[sandbox.Level]bool{}
	for _, best := range sandbox.Levels() {
		for _, level := range []sandbox.Level{best, {Mounts: best.Mounts, Users: best.Users}} {
			policy, err := trialPolicy(space, level)
			must(t, err)
			if !tried[level] && level != (sandbox.Level{}) && proc.Run(t.Context(), proc.Program{Sandbox: policy}, proc.Streams{}) == nil {
				tried[level] = true
				name := fmt.Sprintf("mounts=%v,users=%v,landlock=%d", level.Mounts, level.Users, level.Landlock)
				t.Run(name, func(t *testing.T) { test(t, newSite(t, level)) })
			}
		}
	}
	if len(tried) == 0 {
		t.Skip("this machine has neither Landlock nor user namespaces")
	}
}

func TestSandboxHides(t *testing.T) {
	atEachLevel(t, func(t *testing.T, s site) {
		for _, readOnly := range []bool{true, false} {
			expect(t, s.run(t, readOnly, "cat ../notes"), run.Done, "notes")
			for _, script := range []string{
				"cat ../docket.yaml", "cat ../.env", "cat ../real.env", "cat token", "cat ../vault/key",
				`ln -s "$PWD/token" "$TMPDIR/l" && cat "$TMPDIR/l"`,
				`ln token "$TMPDIR/l" && cat "$TMPDIR/l"`,
				"umount token; cat token",
				fmt.Sprintf("cat /proc/%d/root%s/docket.yaml", os.Getpid(), s.dir),
				fmt.Sprintf("cat /proc/%d/environ", os.Getpid()),
				fmt.Sprintf("exec < /proc/%d/mem", os.Getpid()),
				"exec < /proc/$PPID/mem",
			} {
				if got := s.run(t, readOnly, script); got.Outcome != run.Errored || !strings.HasPrefix(got.Error, "exit status") {
					t.Errorf("read-only %v: %s: outcome %d, %s", readOnly, script, got.Outcome, got.Error)
				}
			}
		}
	})
}

func TestSandboxReadOnly(t *testing.T) {
	atEachLevel(t, func(t *testing.T, s site) {
		for _, script := range []string{
			"echo > new", "echo >> ../notes", "rm -f ../notes", "mv ../notes ../moved", "mkdir ../new", "ln -s a b", "mkfifo pipe",
			`ln ../notes "$TMPDIR/l" && echo >> "$TMPDIR/l"`,
		} {
			expect(t, s.run(t, true, script), run.Errored, "exit status")
		}
		if s.level.Load().Mounts {
			expect(t, s.run(t, true, "chmod 0 ../notes"), run.Errored, "exit status")
		}
		expect(t, s.run(t, true, `set -e; cat ../notes > "$TMPDIR/a"; mv "$TMPDIR/a" ~; echo > /dev/null; cat ~/a > /dev/stdout`), run.Done, "notes")
	})
}

func TestSandboxLetsAStepWrite(t *testing.T) {
	atEachLevel(t, func(t *testing.T, s site) {
		expect(t, s.run(t, false, "set -e; echo new > ../new; echo ' added' >> ../notes; cat ../notes; id -u"), run.Done, fmt.Sprint("notes added\n", os.Geteuid()))
		expect(t, s.run(t, false, "cat ../new"), run.Done, "new")
		other := t.TempDir()
		expect(t, s.run(t, false, "set -e; cd "+other+"; mkdir a b; echo here > a/f; ln a/f b/f; cat b/f"), run.Done, "here")
		if s.level.Load().Mounts {
			expect(t, s.run(t, false, "set -e; echo at once > ../newer; cat ../newer"), run.Done, "at once")
			expect(t, s.run(t, false, "echo > ../docket.yaml || rm ../docket.yaml"), run.Errored, "exit status")

			theirs, err := s.scratch.Run("another")
			must(t, err)
			expect(t, s.run(t, false, "ls "+theirs), run.Errored, "exit status")
		}
	})
}

// The kernel treats root and other users differently at every turn, so root
// also runs these tests as nobody.
func TestSandboxAsAnotherUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Log("the other tests already run without root")
		return
	}
	cmd := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=^TestSandbox|^TestScratch|^TestTreeDiesWithDocket")
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	out, err := cmd.CombinedOutput()
	if err != nil && cmd.Process == nil {
		t.Skipf("cannot become another user here: %v", err)
	} else if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestSandboxAbsent(t *testing.T) {
	expect(t, newSite(t, sandbox.Level{}).run(t, true, "echo ran > new; cat new"), run.Done, "ran")
}

func TestSandboxHasSharedMemory(t *testing.T) {
	atEachLevel(t, func(t *testing.T, s site) {
		name := fmt.Sprint("/dev/shm/docket-test-", os.Getpid())
		defer os.Remove(name)
		expect(t, s.run(t, true, "set -e; echo shared > "+name+"; cat "+name), run.Done, "shared")
		if s.level.Load().Mounts && exists(name)() {
			t.Error("the step wrote to the machine's /dev/shm")
		}

		must(t, os.WriteFile(name, []byte("hush"), 0o600))
		s.hide = append(s.hide, name)
		expect(t, s.run(t, true, "cat "+name), run.Errored, "exit status")
	})
}

func TestSandboxHasTerminals(t *testing.T) {
	atEachLevel(t, func(t *testing.T, s site) {
		expect(t, s.run(t, true, "exec 3<> /dev/ptmx"), run.Done, "")
	})
}
