package bench

import (
	"fmt"
	"testing"
	"time"

	"docket/clickup/clickupsim"
)

// BenchmarkRequestsForAThread counts the reads that a step for a ticket's comments needs beyond a
// script's, when seven of them have replies. docket has seen the ticket before.
func BenchmarkRequestsForAThread(b *testing.B) {
	for _, comments := range []int{10, 240} {
		b.Run(fmt.Sprint(comments), func(b *testing.B) {
			simulate(b, clickupsim.Options{}, 100, func(w *world) {
				ticket := w.tickets[0]
				for i := range comments {
					id := w.ana.Comment(ticket, "Any news?")
					if i < 7 {
						w.ana.Reply(id, "Not yet.")
					}
				}
				w.stepTime = time.Millisecond
				w.serve(docket)
				reads := func() int { return w.spentOn(ticket) - w.writtenOn(ticket) }
				cost := func(command string) int {
					before := reads()
					w.ask(ticket, command, "succeeded")
					time.Sleep(time.Minute)
					return reads() - before
				}
				cost("!steps1")
				script := cost("!steps1")
				b.ReportMetric(float64(cost("!thread")-script), "reads")
				b.ReportMetric(float64(len(w.sim.Comments(ticket))), "comments")
			})
		})
	}
}
