package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"docket/clickup/clickupsim"
)

// BenchmarkRequestsForRounds counts the requests of twenty steps: in a row, and as ten rounds of two.
func BenchmarkRequestsForRounds(b *testing.B) {
	for _, word := range []string{"steps20", "rounds10"} {
		b.Run(word, func(b *testing.B) {
			simulate(b, clickupsim.Options{}, 100, func(w *world) {
				w.stepTime = time.Millisecond
				w.serve(docket)
				w.ask(w.tickets[0], "!"+word, "succeeded")
				time.Sleep(time.Minute)
				b.ReportMetric(float64(w.writtenOn(w.tickets[0])), "writes")
				b.ReportMetric(float64(w.spentOn(w.tickets[0])), "req")
			})
		})
	}
}

// BenchmarkRecordOverRounds measures the comment that asks for approval in rounds 2 and 50,
// when each round is sent back with other words.
func BenchmarkRecordOverRounds(b *testing.B) {
	wishes := strings.Fields("shorter warmer plainer name the customer drop jargon add an example fix its title cite sources")
	simulate(b, clickupsim.Options{}, 100, func(w *world) {
		ticket, command := w.tickets[0], "!review"
		w.serve(docket)
		for round := 1; round <= 50; round++ {
			since, question := w.sim.Now(), fmt.Sprintf("Send draft %d?", round)
			w.ask(ticket, command, question)
			time.Sleep(time.Second)
			if c, _ := w.said(ticket, since, question); round == 2 || round == 50 {
				_, record, _ := strings.Cut(c.Text, "docket:v1:")
				b.ReportMetric(float64(len(record)), fmt.Sprint("record-", round))
				b.ReportMetric(float64(len([]rune(c.Text))), fmt.Sprint("comment-", round))
			}
			command = "!revise " + strings.Join(wishes[round%10:][:6], " ")
		}
	})
}
