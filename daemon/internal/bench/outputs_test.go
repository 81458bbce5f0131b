package bench

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"docket/clickup/clickupsim"
	"docket/playbooks/run"
)

const outputSize = 4096

// printers make the output of a step from a source of chance.
var printers = []struct {
	name  string
	print func(*rand.Rand) []byte
}{
	{"nothing", func(*rand.Rand) []byte { return nil }},
	{"same", func(*rand.Rand) []byte { return []byte(strings.Repeat("x", outputSize)) }},
	{"log", func(r *rand.Rand) (log []byte) {
		for len(log) < outputSize {
			log = fmt.Appendf(log, "ok   example.com/shop/service%d   %d tests   0.%03ds\n", r.IntN(50), r.IntN(90), r.IntN(1000))
		}
		return log[:outputSize]
	}},
	{"noise", func(r *rand.Rand) []byte {
		noise := make([]byte, outputSize*3/4)
		for i := range noise {
			noise[i] = byte(r.Uint32())
		}
		return base64.StdEncoding.AppendEncode(nil, noise)
	}},
}

// BenchmarkOutputs measures runs of 200 steps that each print 4 KB, beside the same runs
// without output. The processor time includes the simulator's.
func BenchmarkOutputs(b *testing.B) {
	const step = "{id: print%d, run: 'true', access: read-only}, "
	var items, row, four string
	for i := range 200 {
		items, row = items+fmt.Sprint(i, ","), row+fmt.Sprintf(step, i)
		if i == 3 {
			four = row
		}
	}
	each := "{id: each, parallel: {forEach: [" + items + "], %s steps: [" + fmt.Sprintf(step, 0) + "]}}"
	for _, shape := range []struct{ name, steps string }{
		{"forEach", fmt.Sprintf(each, "")},
		{"forEach-in-turn", fmt.Sprintf(each, "max: 1,")},
		{"row", row},
		{"rounds", "{id: work, repeat: {max: 50, until: round == 50, steps: [" + four + "]}}"},
	} {
		for _, printer := range printers {
			b.Run(shape.name+"/"+printer.name, func(b *testing.B) {
				simulate(b, clickupsim.Options{RateLimit: 1000}, 1, func(w *world) {
					var seed atomic.Uint64
					w.stepTime = time.Millisecond
					w.leave = func() run.Result {
						return run.Result{Output: printer.print(rand.New(rand.NewPCG(seed.Add(1), 0)))}
					}
					w.playbooks = fstest.MapFS{"print.yaml": {Data: []byte("{apiVersion: docket/v1, kind: Playbook, " +
						"name: print, version: 1.0.0, steps: [" + shape.steps + "]}")}}
					w.serve(docket)
					start := cpu()
					w.ask(w.tickets[0], "!run print", "run 1 · succeeded")
					b.ReportMetric(float64((cpu() - start).Milliseconds()), "cpu-ms")
					if w.steps.Load() != 200 {
						w.Errorf("%d steps ran, want 200", w.steps.Load())
					}
					task, _ := w.sim.Task(w.tickets[0])
					stored := 0
					for _, a := range task.Attachments {
						stored += len(a.Data)
					}
					b.ReportMetric(float64(len(task.Attachments)), "attachments")
					b.ReportMetric(float64(stored)/mib, "stored-MiB")
					b.ReportMetric(float64(w.writtenOn(w.tickets[0])), "writes")
				})
			})
		}
	}
}
