package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon"
	"docket/daemon/config"
	"docket/playbooks/run"
)

const (
	roundTrip = 200 * time.Millisecond
	token     = "pk_docket"
)

var defaults = config.Default().ClickUp

// A subject serves a world until ctx ends.
type subject func(ctx context.Context, w *world, via http.RoundTripper)

// world is a workspace, and what has been measured in it.
type world struct {
	testing.TB
	sim      *clickupsim.Sim
	bot, ana clickupsim.Person
	list     string
	tickets  []string
	rand     *rand.Rand
	stepTime time.Duration     // how long a step takes
	leave    func() run.Result // what it comes to, if not a plain success

	playbooks fstest.MapFS // those that docket serves

	steps   atomic.Int64 // finished
	refused atomic.Int64 // replies of 429
	starts  int
	crash   func() // stops the subject as kill -9 would

	mu       sync.Mutex
	requests map[string]int // by ticket
	writes   map[string]int // likewise
}

// simulate calls f in virtual time, in a workspace with so many old tickets.
func simulate(b *testing.B, o clickupsim.Options, tickets int, f func(*world)) {
	b.Helper()
	test := func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t, o, tickets)
			defer func() { w.crash() }()
			f(w)
		})
	}
	// Virtual time needs a testing.T, which a benchmark can only get like this.
	always := func(_, _ string) (bool, error) { return true, nil }
	if !testing.RunTests(always, []testing.InternalTest{{Name: "simulation", F: test}}) {
		b.FailNow()
	}
	b.ReportMetric(0, "ns/op")
}

func newWorld(t testing.TB, o clickupsim.Options, tickets int) *world {
	o.NoLog = true
	w := &world{TB: t, sim: clickupsim.New(o), rand: rand.New(rand.NewPCG(1, 2)), requests: map[string]int{}, crash: func() {}}
	w.writes, w.playbooks = map[string]int{}, playbookFiles()
	w.bot = w.sim.AddUser(clickupsim.User{Name: "docket", Token: token})
	w.ana = w.sim.AddUser(clickupsim.User{Name: "Ana", Email: "ana@example.com"})
	w.list = w.sim.AddList(clickupsim.List{Name: "Work", Statuses: clickupsim.Statuses("to do", "ready", "done")})
	for i := range tickets {
		long := w.ana.At(w.sim.Now().Add(-24*time.Hour - time.Duration(tickets-i)*time.Second))
		w.tickets = append(w.tickets, long.Create(clickupsim.Task{List: w.list, Name: fmt.Sprint("Ticket ", i)}))
	}
	return w
}

// playbookFiles holds a playbook for each of the words that the benchmarks type. One
// has a moved trigger, as in most installations, so the background scan runs.
func playbookFiles() fstest.MapFS {
	files := fstest.MapFS{}
	add := func(name, triggers, steps string) {
		files[name+".yaml"] = &fstest.MapFile{Data: fmt.Appendf(nil,
			"apiVersion: docket/v1\nkind: Playbook\nname: %s\nversion: 1.0.0\ntriggers: [{type: command, word: %[1]s}%s]\nsteps:\n%s", name, triggers, steps)}
	}
	for _, n := range []int{1, 5, 20} {
		var steps strings.Builder
		for i := range n {
			fmt.Fprintf(&steps, "  - {id: step%d, run: 'true', access: read-only}\n", i)
		}
		add(fmt.Sprint("steps", n), "", steps.String())
	}
	add("rounds10", "", "  - {id: work, repeat: {max: 10, until: round == 10, steps: [{id: a, run: 'true', access: read-only}, {id: b, run: 'true', access: read-only}]}}\n")
	add("review", "", "  - {id: work, repeat: {max: 50, steps: [{id: write, run: 'true'}, {id: review, approval: 'Send draft {{ round }}?'}]}}\n")
	add("thread", "", "  - {id: read, ticket: {comments: {}}}\n")
	add("hand", "", "  - {id: make, run: 'true'}\n  - {id: use, run: 'true', input: {from: [make]}}\n")
	add("watch", "", "  - {id: healthy, wait: {run: health, until: output == 'up', every: 10s}}\n")
	add("gate", ", {type: moved, to: ready}", "  - {id: sign_off, approval: {show: 'go ahead?', timeout: 720h}}\n")
	return files
}

func docket(ctx context.Context, w *world, via http.RoundTripper) {
	cfg := config.Default()
	cfg.Key, cfg.ClickUp.URL, cfg.ClickUp.Token = strings.Repeat("k", 32), clickupsim.URL, token
	cfg.ClickUp.Workspace, cfg.ClickUp.Lists = w.sim.Workspace(), []string{w.list}
	process := &daemon.Process{Host: "here", PID: 1, Alive: func(int) bool { return false }}
	if err := daemon.Run(ctx, daemon.Options{Config: &cfg, Transport: via, Performer: w, Playbooks: w.playbooks, Process: process}); err != nil {
		w.Error(err)
	}
}

// Do takes the place of a step's script.
func (w *world) Do(ctx context.Context, e run.Effect) run.Result {
	select {
	case <-time.After(w.stepTime):
		w.steps.Add(1)
	case <-ctx.Done():
	}
	if w.leave != nil {
		return w.leave()
	}
	return run.Result{Key: e.Key}
}

func (w *world) Probe(ctx context.Context, e run.Effect) run.Result { return w.Do(ctx, e) }

// start starts a subject, and returns at once.
func (w *world) start(s subject) {
	w.starts++
	ctx, cancel := context.WithCancel(w.Context())
	conn := w.sim.Connect(clickupsim.Link{Label: fmt.Sprint("start ", w.starts), Latency: roundTrip / 2, OnCut: cancel})
	done := make(chan struct{})
	go func() {
		defer close(done)
		s(ctx, w, meter{w, conn})
	}()
	w.crash = sync.OnceFunc(func() { conn.Cut(); <-done })
}

// serve starts a subject, and returns when its start is long over.
func (w *world) serve(s subject) {
	w.start(s)
	time.Sleep(15 * time.Minute)
}

// meter counts the requests that go through it.
type meter struct {
	*world
	next http.RoundTripper
}

func (m meter) RoundTrip(r *http.Request) (*http.Response, error) {
	var ticket string
	if parts := strings.Split(r.URL.Path, "/"); len(parts) > 4 && parts[3] == "task" {
		ticket = parts[4]
	} else if len(parts) > 4 && parts[3] == "comment" {
		c, _ := m.sim.Comment(parts[4])
		ticket = c.Task
	}
	m.mu.Lock()
	m.requests[ticket]++
	if r.Method != http.MethodGet {
		m.writes[ticket]++
	}
	m.mu.Unlock()
	reply, err := m.next.RoundTrip(r)
	if err == nil && reply.StatusCode == http.StatusTooManyRequests {
		m.refused.Add(1)
	}
	return reply, err
}

// spentOn returns how many requests have concerned a ticket.
func (w *world) spentOn(ticket string) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.requests[ticket]
}

// pause waits for about d, so that commands fall anywhere within a poll.
func (w *world) pause(d time.Duration) {
	time.Sleep(d + time.Duration(w.rand.Int64N(int64(defaults.Poll))))
}

// until waits for a condition.
func (w *world) until(holds func() bool) {
	w.Helper()
	start := time.Now()
	for !holds() {
		if time.Sleep(time.Second); time.Since(start) > 48*time.Hour {
			w.Fatal("gave up waiting")
		}
	}
}

// said returns the subject's first comment after a date that holds some text.
func (w *world) said(ticket string, after time.Time, text string) (clickupsim.Comment, bool) {
	comments := w.sim.Comments(ticket)
	i := slices.IndexFunc(comments, func(c clickupsim.Comment) bool {
		return c.Author == w.bot.ID && c.Date.After(after) && strings.Contains(c.Text, text)
	})
	if i < 0 {
		return clickupsim.Comment{}, false
	}
	return comments[i], true
}

// await returns the time from a date until the subject knows that it has posted a
// comment with some text.
func (w *world) await(ticket string, since time.Time, text string) time.Duration {
	w.Helper()
	var c clickupsim.Comment
	w.until(func() (ok bool) { c, ok = w.said(ticket, since, text); return ok })
	return c.Date.Sub(since) + roundTrip/2
}

// ask types a command, and returns how long an answer with some text takes.
func (w *world) ask(ticket, command, text string) time.Duration {
	w.Helper()
	now := w.sim.Now()
	w.ana.Comment(ticket, command)
	return w.await(ticket, now, text)
}

// open leaves a run waiting for approval on each ticket.
func (w *world) open(tickets []string) {
	for _, ticket := range tickets {
		w.bulk(ticket, "!gate")
	}
	for _, ticket := range tickets {
		w.await(ticket, time.Time{}, "waiting for approval")
	}
}

// quantile returns the qth quantile in seconds.
func quantile(d []time.Duration, q float64) float64 {
	slices.Sort(d)
	return d[int(q*float64(len(d)-1))].Seconds()
}

// bulk types a command as an automation would, one ticket after the other.
func (w *world) bulk(ticket, command string) {
	w.ana.Comment(ticket, command)
	time.Sleep(time.Millisecond)
}
