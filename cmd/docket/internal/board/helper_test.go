package board

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	_ "docket/daemon" // the binary holds it, so a change there must outdate cached results
)

// patience bounds every wait. It is only ever used up by a test that fails.
const patience = 2 * time.Minute

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "docket-bin-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "docket")
	m.Run()
}

var build = sync.OnceValue(func() error {
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", binary, "docket/cmd/docket").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
})

// visit is one docket demo --board, started as docs/try.md says.
type visit struct {
	*testing.T
	url string // with no final slash
	tmp string // its only folder
	cmd *exec.Cmd
}

func start(t *testing.T, flags ...string) *visit {
	t.Parallel()
	if err := build(); err != nil {
		t.Fatal(err)
	}
	v := &visit{T: t, tmp: t.TempDir(), cmd: exec.Command(binary, append([]string{"demo", "--board"}, flags...)...)}
	v.cmd.Dir, v.cmd.Env, v.cmd.Stderr = v.tmp, []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + v.tmp}, t.Output()
	out, err := v.cmd.StdoutPipe()
	if err = errors.Join(err, v.cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(v.stop)
	if deadline, ok := t.Deadline(); ok { // past which no clean-up runs
		time.AfterFunc(time.Until(deadline)-time.Second, func() { _ = v.cmd.Process.Signal(os.Interrupt) })
	}
	first, _ := bufio.NewReader(out).ReadString('\n')
	if v.url = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(first); v.url == "" {
		t.Fatalf("the board says %q, and not where it is", first)
	}
	v.serving(0)
	return v
}

// stop presses Ctrl-C, after which the board must leave nothing behind.
func (v *visit) stop() {
	if v.cmd.ProcessState != nil {
		return
	}
	if err := errors.Join(v.cmd.Process.Signal(os.Interrupt), v.cmd.Wait()); err != nil {
		v.Errorf("stopping the board: %v", err)
	}
	if left, _ := os.ReadDir(v.tmp); len(left) > 0 {
		v.Errorf("the board left %v behind", left)
	}
}

func (v *visit) send(method, path, body string, headers ...string) (int, string) {
	v.Helper()
	req, err := http.NewRequestWithContext(v.Context(), method, v.url+path, strings.NewReader(body))
	if err != nil {
		v.Fatal(err)
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if req.Header.Set(name, value); name == "Host" {
			req.Host = value
		}
	}
	reply, err := http.DefaultClient.Do(req)
	if err != nil {
		v.Fatal(err)
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body) // a short one fails the caller's check
	return reply.StatusCode, string(text)
}

// do acts, by default as Ana, and returns the id of what that created.
func (v *visit) do(action string, r request) string {
	v.Helper()
	r.As = cmp.Or(r.As, "Ana")
	body, _ := json.Marshal(r)
	status, text := v.send(http.MethodPost, "/api/"+action, string(body))
	if status >= http.StatusBadRequest {
		v.Fatalf("%s: %s", action, text)
	}
	return text
}

func (v *visit) state() (s state) {
	v.Helper()
	_, text := v.send(http.MethodGet, "/api/state", "")
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		v.Fatal(err)
	}
	return s
}

func (v *visit) await(what string, holds func(state) bool) state {
	v.Helper()
	for begun := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		s := v.state()
		if holds(s) {
			return s
		}
		if time.Since(begun) > patience {
			v.Fatalf("gave up waiting for %s:\n%s", what, s.story())
		}
	}
}

// serving waits for a daemon other than the process old.
func (v *visit) serving(old int) state {
	v.Helper()
	return v.await("a daemon", func(s state) bool { return s.Daemon.Phase == serving && s.Daemon.PID != old })
}

// hear waits until some ticket, chat or the log says text.
func (v *visit) hear(text string) state {
	v.Helper()
	return v.await(text, func(s state) bool { return strings.Contains(s.story(), text) })
}

func (s state) ticket(title string) ticketView {
	return s.Tickets[slices.IndexFunc(s.Tickets, func(t ticketView) bool { return t.Title == title })]
}

func (s state) story() string {
	var story bytes.Buffer
	tell := func(where string, posts []post) {
		for _, p := range posts {
			fmt.Fprintf(&story, "--- %s in %s:\n", p.Author, where)
			for _, l := range p.Lines {
				fmt.Fprintln(&story, l)
			}
		}
	}
	for _, t := range s.Tickets {
		tell(t.Title, t.Comments)
	}
	for _, c := range s.Chats {
		tell(c.Name, c.Messages)
	}
	for _, l := range s.Daemon.Log {
		fmt.Fprintln(&story, l.Text+l.Fields)
	}
	return story.String()
}

// folder returns a folder with one playbook, and a function that saves it anew.
func folder(t *testing.T, body string) (string, func(body string)) {
	dir := t.TempDir()
	save := func(body string) {
		hidden := filepath.Join(dir, ".saving")
		if !strings.HasPrefix(body, "version:") {
			body = "version: 0.1.0-dev\n" + body
		}
		err := os.WriteFile(hidden, []byte("apiVersion: docket/v1\nkind: Playbook\nname: mine\n"+body), 0o600)
		if err = errors.Join(err, os.Rename(hidden, filepath.Join(dir, "mine.yaml"))); err != nil {
			t.Fatal(err)
		}
	}
	save(body)
	return dir, save
}
