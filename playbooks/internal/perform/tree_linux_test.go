package perform

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"docket/playbooks/run"
)

// family starts a child, a double-forked one, and one in its own session that
// ignores SIGTERM. It makes the file "ready" once all have written their ids.
const family = `
echo $$ > pids
sleep 600 & echo $! >> pids
(sleep 600 & echo $! >> pids)
(setsid sh -c 'trap "" TERM; echo $$ >> pids; touch deaf; exec sleep 600' &)
until [ -e deaf ]; do sleep 0.01; done
touch ready
`

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for begun := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(begun) > time.Minute {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func exists(path string) func() bool {
	return func() bool { _, err := os.Stat(path); return err == nil }
}

// survivors returns those of the family in dir that are still alive.
func survivors(t *testing.T, dir string) []int {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, "pids"))
	must(t, err)
	pids := strings.Fields(string(data))
	if len(pids) != 4 {
		t.Fatalf("the family is %v", pids)
	}
	var alive []int
	for _, text := range pids {
		if pid, _ := strconv.Atoi(text); syscall.Kill(pid, 0) == nil {
			alive = append(alive, pid)
		}
	}
	return alive
}

func TestTreeDiesWithTheScript(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	expect(t, newLocal(t, Options{}).Do(t.Context(), shell(dir, family+"echo done")), run.Done, "done")
	if alive := survivors(t, dir); alive != nil {
		t.Errorf("%v are alive", alive)
	}
}

func TestTreeDiesOnCancel(t *testing.T) {
	t.Parallel()
	dir, l, results := t.TempDir(), newLocal(t, Options{}), make(chan run.Result, 1)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() { results <- l.Do(ctx, shell(dir, "trap 'echo tidied up; exit' TERM"+family+"wait")) }()
	eventually(t, "the script", exists(filepath.Join(dir, "ready")))
	cancel()

	got := <-results
	expect(t, got, run.Uncertain, "stopped")
	if alive := survivors(t, dir); alive != nil || !strings.Contains(got.Log, "tidied up") {
		t.Errorf("%v are alive, and the log is %q", alive, got.Log)
	}
}

// startDocket starts a stand-in for docket, which runs script in dir once it is
// released. Its binary is deleted before that, as by an upgrade.
func startDocket(t *testing.T, dir, script string) *exec.Cmd {
	t.Helper()
	self, err := os.Open("/proc/self/exe")
	must(t, err)
	defer self.Close()
	// Another process writes the copy, as a file that this one has open cannot be run.
	binary := filepath.Join(dir, "docket")
	install := exec.CommandContext(t.Context(), "sh", "-c", "cat > docket && chmod +x docket")
	install.Dir, install.Stdin = dir, self
	must(t, install.Run())
	cmd := exec.CommandContext(t.Context(), binary, standInFlag, script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "TMPDIR="+dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	release, err := cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	must(t, os.Remove(binary))
	must(t, release.Close())
	eventually(t, "the script", exists(filepath.Join(dir, "ready")))
	return cmd
}

func TestTreeDiesWithDocket(t *testing.T) {
	dir := t.TempDir()
	docket := startDocket(t, dir, family+"wait")
	must(t, docket.Process.Kill())
	_ = docket.Wait()
	eventually(t, "the family to die", func() bool { return survivors(t, dir) == nil })

	left, _ := filepath.Glob(filepath.Join(dir, "docket-steps-*"))
	t.Setenv("TMPDIR", dir)
	newLocal(t, Options{})
	if len(left) != 1 || exists(left[0])() {
		t.Errorf("the next start did not remove %v", left)
	}
}

func TestTreeIsSparedDocketsSignals(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	docket := startDocket(t, dir, "touch ready; until [ -e go ]; do sleep 0.01; done")
	must(t, syscall.Kill(-docket.Process.Pid, syscall.SIGINT))
	must(t, syscall.Kill(-docket.Process.Pid, syscall.SIGTERM))
	must(t, os.WriteFile(filepath.Join(dir, "go"), nil, 0o600))
	must(t, docket.Wait())
}

// This is how ProtectProc=invisible mounts /proc.
func TestTreeDiesWhereProcHidesIt(t *testing.T) {
	if _, err := exec.LookPath("ssh-agent"); err != nil {
		t.Skip("ssh-agent is not installed")
	}
	const hide = "mount --make-rprivate / && mount -t proc -o hidepid=invisible,gid=65534 proc /proc"
	if out, err := exec.CommandContext(t.Context(), "unshare", "-m", "sh", "-c", hide).CombinedOutput(); err != nil {
		t.Skipf("cannot mount a /proc here: %v: %s", err, out)
	}
	self, err := os.Executable()
	must(t, err)
	dir := t.TempDir()
	const script = `eval "$(ssh-agent -s)"; echo $SSH_AGENT_PID > pid
		timeout 30 sh -c 'while test -e /proc/$SSH_AGENT_PID; do sleep 0.01; done'`
	cmd := exec.CommandContext(t.Context(), "unshare", "-m", "sh", "-c", hide+` && exec "$@"`, "sh",
		"setpriv", "--bounding-set=-sys_ptrace", self, standInFlag, script)
	cmd.Dir = dir
	must(t, cmd.Run())
	text, err := os.ReadFile(filepath.Join(dir, "pid"))
	must(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	must(t, err)
	if syscall.Kill(pid, syscall.SIGKILL) == nil {
		t.Error("ssh-agent has outlived its step")
	}
}
