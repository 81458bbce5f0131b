package bench

import (
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"docket/clickup/clickupsim"
	"docket/daemon"
	"docket/daemon/config"
	"docket/playbooks"
	"docket/playbooks/run"
	"docket/statebus/command"
)

// BenchmarkReplay replays 1,000 runs of five steps, ten on each ticket. The processor time
// includes reading the tickets, and the simulator's.
func BenchmarkReplay(b *testing.B) {
	const tickets, each = 100, 10
	simulate(b, clickupsim.Options{RateLimit: 10_000}, tickets, func(w *world) {
		w.serve(docket)
		for round := range int64(each) {
			for _, ticket := range w.tickets {
				w.ana.Comment(ticket, "!steps5")
			}
			w.until(func() bool { return w.steps.Load() == (round+1)*tickets*5 })
			time.Sleep(10 * time.Second)
		}
		w.crash()

		cfg := config.Default()
		cfg.Key, cfg.ClickUp.URL, cfg.ClickUp.Token = strings.Repeat("k", 32), clickupsim.URL, token
		cfg.ClickUp.Workspace, cfg.ClickUp.Lists = w.sim.Workspace(), []string{w.list}
		via := w.sim.Connect(clickupsim.Link{Latency: roundTrip})
		reader, err := daemon.NewReader(w.Context(), daemon.Options{Config: &cfg, Log: zap.NewNop(), Transport: via})
		p, faults := playbooks.Parse(w.playbooks, "steps5.yaml", "", nil)
		if err != nil || p == nil {
			w.Fatal(err, faults)
		}
		var o playbooks.ReplayOptions
		o.Parse = func(text string) (run.Command, bool) { return command.ParseText(text, []string{"!"}) }

		replayed, early, late, start := 0, 0.0, 0.0, cpu()
		_, err = reader.EachPastRun(w.Context(), daemon.RunQuery{}, func(past daemon.PastRun) error {
			result, err := p.Replay(w.Context(), past.PastRun, p, o)
			if len(result.Differences) > 0 || result.Doubt != "" {
				w.Errorf("a run does not replay: %+v", result)
			}
			switch replayed++; replayed {
			case 100:
				early = heap()
			case 900:
				late = heap()
			}
			return err
		})
		if err != nil || replayed != tickets*each {
			w.Errorf("replayed %d runs, with the error %v", replayed, err)
		}
		b.ReportMetric(float64((cpu() - start).Milliseconds()), "cpu-ms")
		b.ReportMetric(early, "heap-at-100")
		b.ReportMetric(late, "heap-at-900")
	})
}
