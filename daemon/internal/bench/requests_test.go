package bench

import (
	"fmt"
	"testing"
	"time"

	"docket/clickup/clickupsim"
)

// editCases are the two things that an edit of a comment may do to date_updated.
var editCases = []struct {
	name     string
	switches clickupsim.Switches
}{{"silent-edits", clickupsim.Switches{}}, {"edits-touch", clickupsim.Switches{EditsTouch: true}}}

// subjects are docket and the baseline, with the prefix of their metrics.
var subjects = []struct {
	prefix string
	serve  subject
}{{"", docket}, {"plain-", plain}}

func BenchmarkIdleRequests(b *testing.B) {
	for _, c := range editCases {
		for _, tickets := range []int{100, 10_000, 100_000} {
			b.Run(fmt.Sprint(c.name, "/", tickets), func(b *testing.B) {
				for _, s := range subjects {
					simulate(b, clickupsim.Options{Switches: c.switches}, tickets, func(w *world) {
						w.serve(s.serve)
						before := w.sim.RequestCount()
						time.Sleep(time.Hour)
						b.ReportMetric(float64(w.sim.RequestCount()-before)/60, s.prefix+"req/min")
					})
				}
				b.ReportMetric(float64(time.Minute/defaults.Poll), "floor-req/min")
			})
		}
	}
}

// BenchmarkRequestsPerRun counts the requests about a ticket for one run on it, with
// steps that end within a poll and steps that outlast the settle time.
func BenchmarkRequestsPerRun(b *testing.B) {
	for _, c := range editCases {
		for _, steps := range []int{1, 5, 20} {
			for _, stepTime := range []time.Duration{time.Second, time.Minute} {
				b.Run(fmt.Sprint(c.name, "/", steps, "x", stepTime), func(b *testing.B) {
					simulate(b, clickupsim.Options{Switches: c.switches}, 100, func(w *world) {
						w.stepTime = stepTime
						w.serve(docket)
						w.ask(w.tickets[0], fmt.Sprint("!steps", steps), "succeeded")
						time.Sleep(time.Hour)
						b.ReportMetric(float64(w.spentOn(w.tickets[0])), "req")
					})
					// The plain poller never stops reading a ticket, so its count ends with the run.
					simulate(b, clickupsim.Options{Switches: c.switches}, 100, func(w *world) {
						w.stepTime = stepTime
						w.serve(plain)
						before := w.spentOn(w.tickets[0])
						w.ask(w.tickets[0], fmt.Sprint("!steps", steps), "succeeded")
						b.ReportMetric(float64(w.spentOn(w.tickets[0])-before), "plain-req")
					})
					b.ReportMetric(float64(steps+2), "floor-req")
				})
			}
		}
	}
}

func BenchmarkCommentOnALongTicket(b *testing.B) {
	for _, text := range []string{"a remark", "!status"} {
		b.Run(text, func(b *testing.B) {
			simulate(b, clickupsim.Options{}, 100, func(w *world) {
				ticket := w.tickets[0]
				w.serve(docket)
				w.ask(ticket, "!steps1", "succeeded")
				for range 1000 {
					w.ana.Comment(ticket, "a remark")
					time.Sleep(10 * time.Second)
				}
				time.Sleep(24 * time.Hour)
				before := w.spentOn(ticket)
				w.ana.Comment(ticket, text)
				time.Sleep(time.Hour)
				b.ReportMetric(float64(w.spentOn(ticket)-before), "req")
			})
			b.ReportMetric(map[string]float64{"a remark": 1, "!status": 2}[text], "floor-req")
		})
	}
}

// BenchmarkThroughput types a five-step command on many tickets at once. The time
// runs until the last has ended. The tail is for late reads, and for folding cards.
func BenchmarkThroughput(b *testing.B) {
	for _, c := range editCases {
		for _, limit := range []int{100, 1000, 10_000} {
			b.Run(fmt.Sprint(c.name, "/", limit), func(b *testing.B) {
				tickets := map[int]int{100: 300, 1000: 1500, 10_000: 10_000}[limit]
				for _, s := range subjects {
					simulate(b, clickupsim.Options{Switches: c.switches, RateLimit: limit}, tickets, func(w *world) {
						w.serve(s.serve)
						took := w.saturate()
						b.ReportMetric(float64(w.steps.Load())/took.Minutes(), s.prefix+"steps/min")
						b.ReportMetric(float64(w.refused.Load()), s.prefix+"429s")
						if s.prefix == "" { // The plain poller never stops reading.
							b.ReportMetric(w.tail().Minutes(), "tail-min")
						}
					})
				}
				b.ReportMetric(float64(limit)*5/7, "most-steps/min")
			})
		}
	}
}

// saturate runs five steps on every ticket, and returns how long it takes until all
// of the tickets say so.
func (w *world) saturate() time.Duration {
	for _, ticket := range w.tickets {
		w.bulk(ticket, "!steps5")
	}
	start := time.Now()
	w.until(func() bool { return w.steps.Load() >= int64(5*len(w.tickets)) })
	for _, ticket := range w.tickets {
		w.until(func() bool { _, ok := w.said(ticket, time.Time{}, "succeeded"); return ok })
	}
	return time.Since(start)
}

// tail returns how long requests go on to concern the tickets.
func (w *world) tail() time.Duration {
	start := time.Now()
	last, spent := start, 0
	for time.Since(last) < 2*time.Minute {
		time.Sleep(time.Second)
		total := 0
		for _, ticket := range w.tickets {
			total += w.spentOn(ticket)
		}
		if total > spent {
			last, spent = time.Now(), total
		}
	}
	return last.Sub(start)
}

// BenchmarkSharedQuota saturates docket while another program spends half of the quota.
func BenchmarkSharedQuota(b *testing.B) {
	for _, sliding := range []bool{false, true} {
		b.Run(map[bool]string{false: "fixed-window", true: "sliding-window"}[sliding], func(b *testing.B) {
			o := clickupsim.Options{Switches: clickupsim.Switches{SlidingWindow: sliding}, Faults: clickupsim.Faults{SharedQuota: 50}}
			simulate(b, o, 100, func(w *world) {
				w.serve(docket)
				took, lost := w.saturate(), 0
				for _, ticket := range w.tickets {
					if _, ok := w.said(ticket, time.Time{}, "succeeded"); !ok {
						lost++
					}
				}
				home := w.sim.Tasks()[len(w.tickets)].ID
				_, held := w.said(home, time.Time{}, "Lease 1,")
				b.ReportMetric(float64(w.steps.Load())/took.Minutes(), "steps/min")
				b.ReportMetric(float64(w.refused.Load()), "429s")
				b.ReportMetric(float64(lost+int(w.steps.Load())-5*len(w.tickets)), "lost-writes")
				b.ReportMetric(map[bool]float64{true: 0, false: 1}[held], "lost-leases")
			})
		})
	}
}
