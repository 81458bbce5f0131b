package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"

	"docket/clickup/clickupsim"
)

// process is one docket serve.
type process struct {
	cmd  *exec.Cmd
	disk string
	done chan struct{}
}

func (p *process) log() string {
	data, _ := os.ReadFile(p.disk + ".log")
	return string(data)
}

func (p *process) gone() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// current returns the daemon that $PID names.
func (w *world) current() *process {
	i := slices.IndexFunc(w.daemons, func(p *process) bool { return strconv.Itoa(p.cmd.Process.Pid) == w.ts.Getenv("PID") })
	if i < 0 {
		w.ts.Fatalf("$PID names no daemon")
	}
	return w.daemons[i]
}

func (w *world) start(flags []string) {
	p := &process{disk: filepath.Join(w.work, fmt.Sprint("disk", len(w.daemons))), done: make(chan struct{})}
	w.ts.Check(os.Mkdir(p.disk, 0o755))
	log, err := os.Create(p.disk + ".log")
	w.ts.Check(err)
	defer log.Close()

	p.cmd = exec.Command("docket", append([]string{"serve"}, flags...)...)
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = w.work, log, log
	p.cmd.Env = []string{"HOME=" + p.disk, "TMPDIR=" + p.disk}
	for _, name := range []string{"PATH", "GOCOVERDIR", "GORACE", "CLICKUP_TOKEN", "DOCKET_KEY", "OLD_KEY", "SECRET", "OTHER_SETTING", "NO_SANDBOX"} {
		p.cmd.Env = append(p.cmd.Env, name+"="+w.ts.Getenv(name))
	}
	w.ts.Check(p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // exited reads the status
		close(p.done)
	}()
	w.daemons = append(w.daemons, p)
	w.ts.Setenv("PID", strconv.Itoa(p.cmd.Process.Pid))
}

func (w *world) serve(flags []string) {
	w.start(flags)
	p := w.current()
	w.await("docket to serve", func() (bool, string) { return p.gone() || strings.Contains(p.log(), `"serving"`), "" })
	if p.gone() {
		w.fail("docket exited")
	}
}

func (w *world) refused(args []string) {
	w.start(nil)
	w.exited([]string{"1"})
	said := slices.DeleteFunc(slices.Collect(strings.Lines(w.current().log())), func(line string) bool { return line[0] == '{' })
	if len(said) != 1 || !w.matches(args[0], said[0]) {
		w.fail("besides its log, docket said %q", said)
	}
	w.ts.Logf("%s", said[0])
}

var listening = regexp.MustCompile(`"listening".*"address":"(.+?)"`)

func (w *world) serves(args []string) (bool, string) {
	address := submatch(listening, []byte(w.current().log()))
	if address == "" {
		return false, "docket does not listen"
	}
	resp, err := http.Get("http://" + address + args[0])
	w.ts.Check(err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	w.ts.Check(err)
	saw := fmt.Sprintf("%d %s", resp.StatusCode, body)
	return w.matches(args[1], saw), saw
}

func (w *world) signal(args []string) {
	p := w.current()
	sig := map[string]syscall.Signal{
		"KILL": syscall.SIGKILL, "TERM": syscall.SIGTERM, "INT": syscall.SIGINT, "HUP": syscall.SIGHUP,
		"STOP": syscall.SIGSTOP, "CONT": syscall.SIGCONT,
	}[args[0]]
	if err := p.cmd.Process.Signal(sig); err != nil {
		w.fail("cannot signal docket: %v", err)
	}
	if sig == syscall.SIGKILL {
		<-p.done
	}
}

func (w *world) exited(args []string) {
	p := w.current()
	w.await("docket to exit", func() (bool, string) { return p.gone(), "" })
	if got := p.cmd.ProcessState.ExitCode(); strconv.Itoa(got) != args[0] {
		w.fail("docket exited with %d", got)
	}
}

func (w *world) exits(args []string) {
	status := 0
	err := w.ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		w.ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		w.fail("docket exited with %d", status)
	}
}

// idle waits for the answer to a command that is newer than all else, and then
// for so many polls with nothing written that settle has passed twice.
func (w *world) idle([]string) {
	const polls = 10
	ana := w.person("ana")
	fence := ana.Create(clickupsim.Task{List: "901", Name: "fence"})
	ana.Comment(fence, "!status")
	w.await("an answer to !status", func() (bool, string) { return len(w.own(fence)) > 0, "" })
	w.await("docket to fall idle", func() (bool, string) {
		quiet := 0
		for _, r := range slices.Backward(w.sim.Requests()) {
			if r.Write() || quiet == polls {
				break
			}
			if strings.HasPrefix(r.URL, "/api/v2/team/"+w.sim.Workspace()+"/task") {
				quiet++
			}
		}
		return quiet == polls, fmt.Sprint(quiet, " polls since the last write")
	})
}

// stopAll kills the daemons, and fails the test if one came to grief unnoticed.
func (w *world) stopAll(t testscript.T) {
	for _, p := range w.daemons {
		_ = p.cmd.Process.Kill() // most have exited
		<-p.done
	}
	for _, p := range w.daemons {
		if log := p.log(); strings.Contains(log, "DATA RACE") || strings.Contains(log, "\ngoroutine ") {
			t.Fatal(log)
		}
	}
}
