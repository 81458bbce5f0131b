package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"docket/clickup/clickupsim"
)

// BenchmarkScripts runs real scripts under the real daemon, at a quota of 10,000. It measures
// the processor time of docket and all that it starts, beside that of the bare shell.
func BenchmarkScripts(b *testing.B) {
	const runs, steps = 400, 5
	w := newWorld(b, clickupsim.Options{RateLimit: 10_000}, runs+1)
	server := w.sim.Listen("docket")
	defer server.Close()
	dir := built(b)
	config := fmt.Sprintf("key: %s\nclickup: {token: %s, url: %q, workspace: %q, lists: [%q], settle: 0s}\n",
		strings.Repeat("k", 32), token, server.URL, w.sim.Workspace(), w.list)
	ctx, kill := context.WithCancel(b.Context())
	cmd := exec.CommandContext(ctx, filepath.Join(dir, "docket"), "serve")
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + b.TempDir()}
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "docket.yaml"), []byte(config), 0o600),
		os.CopyFS(filepath.Join(dir, "playbooks"), playbookFiles()), cmd.Start()); err != nil {
		b.Fatal(err)
	}
	defer func() { kill(); _ = cmd.Wait() }()
	time.Sleep(5 * time.Second)
	w.ask(w.tickets[runs], "!steps5", "succeeded")

	shell := bareShell(b)
	ownBefore, childrenBefore := processorTime(b, cmd.Process.Pid)
	start, took := w.sim.Now(), time.Duration(0)
	for _, ticket := range w.tickets[:runs] {
		w.bulk(ticket, "!steps5")
	}
	for _, ticket := range w.tickets[:runs] {
		took = max(took, w.await(ticket, start, "succeeded"))
	}
	own, children := processorTime(b, cmd.Process.Pid)
	own, children = (own-ownBefore)/(runs*steps), (children-childrenBefore)/(runs*steps)
	shell = (shell + bareShell(b)) / 2

	b.ReportMetric(runs*steps/took.Minutes(), "steps/min")
	b.ReportMetric(own.Seconds()*1000, "daemon-cpu-ms/step")
	b.ReportMetric(children.Seconds()*1000, "script-cpu-ms/step")
	b.ReportMetric(shell.Seconds()*1000, "sh-cpu-ms")
	b.ReportMetric(float64(own+children)/float64(shell), "times-sh")
	b.ReportMetric(0, "ns/op")
}

// bareShell returns the processor time of one sh -c true, without that of whoever starts it.
func bareShell(b *testing.B) (spent time.Duration) {
	const times = 500
	for range times {
		sh := exec.Command("sh", "-c", "true")
		if err := sh.Run(); err != nil {
			b.Fatal(err)
		}
		spent += sh.ProcessState.UserTime() + sh.ProcessState.SystemTime()
	}
	return spent / times
}

// processorTime returns what a process has used, and what its ended descendants have.
func processorTime(b *testing.B, pid int) (own, children time.Duration) {
	const tick = 10 * time.Millisecond
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		b.Fatal(err)
	}
	var spent [4]time.Duration
	for i, field := range bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])[11:15] {
		ticks, _ := strconv.Atoi(string(field))
		spent[i] = time.Duration(ticks) * tick
	}
	return spent[0] + spent[1], spent[2] + spent[3]
}
