package bench

import (
	"testing"
	"time"

	"docket/clickup/clickupsim"
)

// BenchmarkAnHourOfLooks counts what an hour of a wait that looks every ten seconds costs,
// beside an hour of waiting for approval. Writes are those of the whole workspace, so they
// include the lease's.
func BenchmarkAnHourOfLooks(b *testing.B) {
	for _, word := range []string{"gate", "watch"} {
		b.Run(word, func(b *testing.B) {
			simulate(b, clickupsim.Options{}, 100, func(w *world) {
				ticket := w.tickets[0]
				w.serve(docket)
				w.ask(ticket, "!"+word, "waiting")
				time.Sleep(15 * time.Minute)
				looks, spent, own, all := w.steps.Load(), w.spentOn(ticket), w.writtenOn(ticket), w.writtenOn("")
				time.Sleep(time.Hour)
				b.ReportMetric(float64(w.steps.Load()-looks), "looks")
				b.ReportMetric(float64(w.spentOn(ticket)-spent), "ticket-req")
				b.ReportMetric(float64(w.writtenOn(ticket)-own), "ticket-writes")
				b.ReportMetric(float64(w.writtenOn("")-all), "writes")
			})
		})
	}
}

// writtenOn returns how many requests have written on a ticket, or with "", on any.
func (w *world) writtenOn(ticket string) (n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for on, writes := range w.writes {
		if ticket == "" || on == ticket {
			n += writes
		}
	}
	return n
}

// BenchmarkAnHourOfWaiting counts the requests about a ticket in the first hour of waiting for
// approval, before and after a threaded reply on another ticket has shown in the poll.
func BenchmarkAnHourOfWaiting(b *testing.B) {
	simulate(b, clickupsim.Options{}, 100, func(w *world) {
		w.serve(docket)
		for i, metric := range []string{"before-req", "after-req"} {
			ticket := w.tickets[i]
			w.open([]string{ticket})
			spent := w.spentOn(ticket)
			time.Sleep(time.Hour)
			b.ReportMetric(float64(w.spentOn(ticket)-spent), metric)
			question, _ := w.said(ticket, time.Time{}, "waiting for approval")
			w.ana.Reply(question.ID, "!approve")
			w.await(ticket, question.Date, "succeeded")
		}
	})
}
