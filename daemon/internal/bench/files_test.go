package bench

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"docket/clickup/clickupsim"
	"docket/playbooks/run"
)

type yield struct{ fstest.MapFS }

func (yield) Close() error { return nil }

// BenchmarkRequestsForFiles counts the requests of a run of two steps. The first leaves files
// or fails with a log, and the second reads those files.
func BenchmarkRequestsForFiles(b *testing.B) {
	leaving := func(n int) run.Result {
		files := fstest.MapFS{}
		for i := range n {
			files[fmt.Sprintf("report-%d.xml", i)] = &fstest.MapFile{Data: fmt.Append(nil, i)}
		}
		return run.Result{Yield: yield{files}}
	}
	printing := func(outcome run.Outcome, lines int) run.Result {
		return run.Result{Outcome: outcome, Log: strings.Repeat("compiling a package\n", lines)}
	}
	for _, c := range []struct {
		name  string
		first run.Result
	}{
		{"nothing", run.Result{}}, {"long-log", printing(run.Done, 2000)},
		{"1-file", leaving(1)}, {"50-files", leaving(50)}, {"500-files", leaving(500)},
		{"fails-short-log", printing(run.Errored, 100)}, {"fails-long-log", printing(run.Errored, 2000)},
	} {
		b.Run(c.name, func(b *testing.B) {
			simulate(b, clickupsim.Options{}, 100, func(w *world) {
				w.stepTime = time.Millisecond // so that no poll falls within the run
				w.leave = func() (r run.Result) {
					r, c.first = c.first, r
					return r
				}
				w.serve(docket)
				w.ask(w.tickets[0], "!hand", map[bool]string{true: "failed", false: "succeeded"}[c.first.Outcome == run.Errored])
				time.Sleep(time.Minute)
				b.ReportMetric(float64(w.writtenOn(w.tickets[0])), "writes")
				b.ReportMetric(float64(w.spentOn(w.tickets[0])), "req")
			})
		})
	}
}
