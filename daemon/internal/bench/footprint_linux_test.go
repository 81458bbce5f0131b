package bench

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"docket/clickup/clickupsim"
)

// rest is how long a program has been up when its memory is measured.
const rest = time.Minute

// BenchmarkFootprint measures real programs in real time: how soon each is ready, and
// its resident memory a minute later. Its own memory is the part that no file backs.
func BenchmarkFootprint(b *testing.B) {
	b.Run("docket", func(b *testing.B) {
		w := newWorld(b, clickupsim.Options{RateLimit: 1_000_000}, 10_000)
		server := w.sim.Listen("docket")
		defer server.Close()
		dir := built(b)
		// With so short a poll the scan sees every ticket within the minute, and the
		// start-up time is without the wait for ClickUp's reads.
		config := fmt.Sprintf("key: %s\nlisten: 127.0.0.1:0\nclickup: {token: %s, url: %q, workspace: %q, lists: [%q], poll: 10ms, settle: 0s}\n",
			strings.Repeat("k", 32), token, server.URL, w.sim.Workspace(), w.list)
		if err := os.WriteFile(filepath.Join(dir, "docket.yaml"), []byte(config), 0o600); err != nil {
			b.Fatal(err)
		}
		if err := os.CopyFS(filepath.Join(dir, "playbooks"), playbookFiles()); err != nil {
			b.Fatal(err)
		}
		footprint(b, dir, "serving", filepath.Join(dir, "docket"), "serve")
	})

	b.Run("temporal", func(b *testing.B) {
		temporal, err := exec.LookPath("temporal")
		if err != nil {
			b.Skip("Temporal's command line is not on the PATH")
		}
		free, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			b.Fatal(err)
		}
		_, port, _ := net.SplitHostPort(free.Addr().String())
		_ = free.Close()
		footprint(b, b.TempDir(), "Server:", temporal, "server", "start-dev", "--ip", "127.0.0.1", "--port", port, "--headless")
	})
}

// built returns a new folder with the program docket in it.
func built(b *testing.B) string {
	b.Helper()
	dir := b.TempDir()
	build := exec.Command("go", "build", "-trimpath", "-o", dir, "docket/cmd/docket")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return dir
}

// footprint runs a program in dir, which is ready once it has printed some text.
func footprint(b *testing.B, dir, ready, program string, args ...string) {
	b.Helper()
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		b.Fatal(err)
	}
	defer log.Close()
	ctx, kill := context.WithCancel(b.Context())
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "TEMPORAL_VERSION_CHECK_DISABLED=1"}, log, log
	start := time.Now()
	err = cmd.Start()
	defer func() { kill(); _ = cmd.Wait() }()
	for printed := []byte{}; err == nil && !strings.Contains(string(printed), ready); printed, err = os.ReadFile(log.Name()) {
		if time.Sleep(time.Millisecond); time.Since(start) > time.Minute {
			b.Fatalf("it did not get ready:\n%s", printed)
		}
	}
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(time.Since(start).Seconds(), "start-s")

	time.Sleep(rest)
	var size, resident, fromFiles int
	statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", cmd.Process.Pid))
	if _, scanErr := fmt.Sscan(string(statm), &size, &resident, &fromFiles); err != nil || scanErr != nil || resident == 0 {
		b.Fatalf("it is gone: %v", err)
	}
	b.ReportMetric(float64(resident*os.Getpagesize())/mib, "resident-MiB")
	b.ReportMetric(float64((resident-fromFiles)*os.Getpagesize())/mib, "own-MiB")
	b.ReportMetric(0, "ns/op")
}
