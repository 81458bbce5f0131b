package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"docket/clickup/clickupsim"
)

// BenchmarkMemoryForFiles measures how far a step raises the real daemon's resident memory,
// at its highest, above what it is after a run that leaves nothing.
func BenchmarkMemoryForFiles(b *testing.B) {
	dir := built(b)
	for _, c := range []struct{ name, script, ends string }{
		{"leaves-25MiB", `head -c 26214400 /dev/urandom >"$DOCKET_OUT/noise"`, "succeeded"},
		{"prints-1GB", `head -c 750000000 /dev/urandom | base64 >&2; exit 1`, "failed"},
		{"prints-1GB-in-one-line", `head -c 1000000000 /dev/zero | tr "\0" x`, "failed"},
	} {
		b.Run(c.name, func(b *testing.B) {
			w := newWorld(b, clickupsim.Options{RateLimit: 1_000_000}, 2)
			server := w.sim.Listen("docket")
			defer server.Close()
			playbook := func(name, script string) error {
				return os.WriteFile(filepath.Join(dir, "playbooks", name+".yaml"), fmt.Appendf(nil,
					"{apiVersion: docket/v1, kind: Playbook, name: %s, version: 1.0.0, steps: "+
						"[{id: make, run: %q}, {id: use, input: {from: [make]}, run: 'cat \"$DOCKET_IN\"/make/* | wc -c'}]}", name, script), 0o600)
			}
			config := fmt.Sprintf("key: %s\nclickup: {token: %s, url: %q, workspace: %q, lists: [%q], poll: 100ms, settle: 0s}\n",
				strings.Repeat("k", 32), token, server.URL, w.sim.Workspace(), w.list)
			err := errors.Join(os.MkdirAll(filepath.Join(dir, "playbooks"), 0o700), playbook("small", "true"), playbook("large", c.script),
				os.WriteFile(filepath.Join(dir, "docket.yaml"), []byte(config), 0o600))
			ctx, kill := context.WithCancel(b.Context())
			cmd := exec.CommandContext(ctx, filepath.Join(dir, "docket"), "serve")
			cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + b.TempDir()}
			if err := errors.Join(err, cmd.Start()); err != nil {
				b.Fatal(err)
			}
			defer func() { kill(); _ = cmd.Wait() }()
			time.Sleep(5 * time.Second)

			w.ask(w.tickets[0], "!run small", "succeeded")
			before := statusMiB(b, cmd.Process.Pid, "VmRSS")
			took := w.ask(w.tickets[1], "!run large", c.ends)
			b.ReportMetric(statusMiB(b, cmd.Process.Pid, "VmHWM")-before, "rise-MiB")
			b.ReportMetric(took.Seconds(), "s")
			b.ReportMetric(0, "ns/op")
		})
	}
}

func statusMiB(b *testing.B, pid int, key string) float64 {
	b.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), key+":")
	var kib float64
	if _, scanErr := fmt.Sscan(rest, &kib); err != nil || scanErr != nil {
		b.Fatal(errors.Join(err, scanErr))
	}
	return kib / 1024
}
