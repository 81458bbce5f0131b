package bench

import (
	"context"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"docket/clickup/clickupsim"
	"docket/playbooks/run"
)

// chatter leaves so many remarks on a ticket, with a pause after each.
func (w *world) chatter(ticket string, remarks int, pause time.Duration) {
	for range remarks {
		w.ana.Comment(ticket, "a remark")
		time.Sleep(pause)
	}
}

// fail has a run of hand fail on a ticket.
func (w *world) fail(ticket string) {
	w.leave = func() run.Result { return run.Result{Outcome: run.Errored, Log: "no such file\n"} }
	w.ask(ticket, "!hand", "failed")
	w.leave = nil
}

// pasts are what has happened on a ticket before a restart. Each question is then the first
// command after a restart of its own, and the text of its answer.
var pasts = []struct {
	name      string
	live      func(w *world, ticket string)
	questions [][2]string
}{
	{"3000-comments", func(w *world, ticket string) {
		w.chatter(ticket, 3000, 10*time.Second)
	}, [][2]string{{"!steps1", "run 1"}, {"!status", "succeeded"}}},
	{"3000-comments-at-once", func(w *world, ticket string) {
		w.chatter(ticket, 3000, time.Millisecond)
	}, [][2]string{{"!steps1", "run 1"}}},
	{"600-comments-across-restarts", func(w *world, ticket string) {
		for range 120 { // No docket sees more than a page of them.
			w.chatter(ticket, 5, 3*time.Minute)
			w.crash()
			w.start(docket)
		}
	}, [][2]string{{"!steps1", "run 1"}}},
	{"ended-runs-far-down", func(w *world, ticket string) {
		w.ask(ticket, "!steps1", "succeeded")
		w.fail(ticket)
		w.chatter(ticket, 3000, 30*time.Second)
	}, [][2]string{{"!status", "run 2"}, {"!log", "no such file"}, {"!retry", "run 2"}, {"!steps1", "run 3"}}},
	{"open-run-far-down", func(w *world, ticket string) {
		w.ask(ticket, "!gate", "waiting for approval")
		w.chatter(ticket, 3000, 10*time.Second)
	}, [][2]string{{"!status", "waits for"}, {"!approve", "approved by"}}},
	{"1000-runs", func(w *world, ticket string) {
		w.fail(ticket)
		for range 999 {
			time.Sleep(190 * time.Second) // as many as maxRunsPerHour allows
			w.ana.Comment(ticket, "!steps1")
		}
	}, [][2]string{{"!status", "run 1000"}, {"!steps1", "run 1001"}, {"!log 500", "500"}, {"!rerun", "run 1002"}}},
}

// BenchmarkFirstCommand counts the requests about a long ticket from a restart until the
// first command there has its answer. The floor is a read and a post.
func BenchmarkFirstCommand(b *testing.B) {
	for _, past := range pasts {
		b.Run(past.name, func(b *testing.B) {
			simulate(b, clickupsim.Options{}, 1, func(w *world) {
				ticket := w.tickets[0]
				w.serve(docket)
				past.live(w, ticket)
				for _, q := range past.questions {
					time.Sleep(5 * time.Minute)
					b.ReportMetric(w.afterRestart(docket, ticket, q[0], q[1]), q[0][1:4]+"-req")
				}
			})
			simulate(b, clickupsim.Options{}, 1, func(w *world) {
				w.chatter(w.tickets[0], 3000, time.Millisecond) // It reads one page, whatever is below.
				b.ReportMetric(w.afterRestart(plain, w.tickets[0], "!steps1", "running"), "plain-req")
			})
			b.ReportMetric(2, "floor-req")
		})
	}
}

// afterRestart returns the requests about a ticket from a restart until a command's answer.
func (w *world) afterRestart(s subject, ticket, command, answer string) float64 {
	w.crash()
	before := w.spentOn(ticket)
	w.start(s)
	w.ask(ticket, command, answer)
	return float64(w.spentOn(ticket) - before)
}

// BenchmarkStart counts the requests of a start on a home ticket with 1,000 published
// versions, up to the first poll. The floor is to read the home once. The plain poller keeps
// no versions, and polls at once.
func BenchmarkStart(b *testing.B) {
	const versions, perRequest = 1000, 25
	simulate(b, clickupsim.Options{}, 1, func(w *world) {
		for i := range versions - len(w.playbooks) {
			w.playbooks[fmt.Sprint("old", i, ".yaml")] = &fstest.MapFile{Data: fmt.Appendf(nil,
				"{apiVersion: docket/v1, kind: Playbook, name: old%d, version: 1.0.0, steps: [{id: a, run: 'true'}]}", i)}
		}
		w.serve(docket)
		w.ask(w.tickets[0], "!status", "No playbook has run")
		w.playbooks = playbookFiles()
		for _, start := range []string{"first", "next"} { // The first has the last checkpoint far down.
			time.Sleep(5 * time.Minute)
			w.crash()
			counter := &untilPoll{}
			w.start(func(ctx context.Context, w *world, via http.RoundTripper) {
				counter.next = via
				docket(ctx, w, counter)
			})
			w.ask(w.tickets[0], "!status", "No playbook has run")
			b.ReportMetric(float64(counter.requests.Load()), start+"-req")
		}
	})
	b.ReportMetric(versions/perRequest, "floor-req")
}

// untilPoll counts the requests before the first that asks for changes.
type untilPoll struct {
	next     http.RoundTripper
	polled   atomic.Bool
	requests atomic.Int64
}

func (u *untilPoll) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Query().Has("date_updated_gt") {
		u.polled.Store(true)
	} else if !u.polled.Load() && r.Method != http.MethodDelete { // Tidying begins with the poll.
		u.requests.Add(1)
	}
	return u.next.RoundTrip(r)
}

// BenchmarkFinishedRuns measures the heap after runs that each print much, on one ticket and
// on as many as there are runs. The floor is the heap without a run.
func BenchmarkFinishedRuns(b *testing.B) {
	noise := func(size int) func(*rand.Rand) []byte {
		return func(r *rand.Rand) []byte {
			data := make([]byte, size*3/4)
			_, _ = rand.NewChaCha8([32]byte{byte(r.Uint32()), byte(r.Uint32()), byte(r.Uint32())}).Read(data) // It never fails.
			return base64.StdEncoding.AppendEncode(nil, data)
		}
	}
	repeated := func(r *rand.Rand) []byte { return fmt.Appendf(nil, "%0200000d", r.Uint32()) }
	for _, c := range []struct {
		name          string
		runs, tickets int
		print         func(*rand.Rand) []byte
	}{
		{"floor", 0, 1, nil},
		{"10x900KB", 10, 1, noise(900_000)},
		{"100x900KB", 100, 1, noise(900_000)},
		{"100x200KB-within-the-record", 100, 1, repeated},
		{"2000-tickets-x-100KB", 2000, 2000, noise(100_000)},
	} {
		b.Run(c.name, func(b *testing.B) {
			for _, s := range subjects {
				simulate(b, clickupsim.Options{RateLimit: 1000}, c.tickets, func(w *world) {
					w.leave = func() run.Result {
						w.mu.Lock()
						defer w.mu.Unlock()
						return run.Result{Output: c.print(w.rand)}
					}
					w.serve(s.serve)
					for i := range c.runs {
						w.ana.Comment(w.tickets[i%c.tickets], "!steps1")
						time.Sleep(max(190*time.Second/time.Duration(c.tickets), time.Second))
					}
					w.until(func() bool { return w.steps.Load() == int64(c.runs) })
					time.Sleep(time.Minute)
					b.ReportMetric(w.held(), s.prefix+"heap-MiB")
				})
			}
		})
	}
}
