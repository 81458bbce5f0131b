package bench

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"docket/clickup/clickupsim"
)

// loadCases are the answers to what is unknown about ClickUp that matter at the limit.
var loadCases = []struct {
	name     string
	switches clickupsim.Switches
}{
	{"silent-edits", clickupsim.Switches{}},
	{"edits-touch", clickupsim.Switches{EditsTouch: true}},
	{"late-and-sliding", clickupsim.Switches{EditsTouch: true, SlidingWindow: true, CommentLag: 5 * time.Second}},
}

// BenchmarkCancelAtWork cancels 40 runs of 20 steps, one after the other, while so many are at
// work that their records wait for quota. A run that has ended meanwhile must say so.
func BenchmarkCancelAtWork(b *testing.B) {
	for _, c := range loadCases {
		for _, stepTime := range []time.Duration{0, 10 * time.Second} {
			b.Run(fmt.Sprint(c.name, "/", stepTime), func(b *testing.B) {
				simulate(b, clickupsim.Options{Switches: c.switches}, 300, func(w *world) {
					w.stepTime = stepTime
					w.serve(docket)
					for _, ticket := range w.tickets {
						w.bulk(ticket, "!steps20")
					}
					time.Sleep(5 * time.Minute)
					var took []time.Duration
					for range 40 {
						w.pause(20 * time.Second)
						var ticket string
						w.until(func() bool { ticket = w.youngestRun(); return ticket != "" })
						took = append(took, w.ask(ticket, "!cancel", "cancel"))
					}
					reportWorst(b, took)
				})
			})
		}
	}
}

// youngestRun returns the ticket whose run started last of those that have not ended, if any.
func (w *world) youngestRun() (youngest string) {
	var latest time.Time
	for _, ticket := range w.tickets {
		if c := w.sim.Comments(ticket); len(c) == 2 && c[1].Date.After(latest) {
			youngest, latest = ticket, c[1].Date
		}
	}
	return youngest
}

// BenchmarkCommandInABulkEdit tags 2,000 tickets in no order, within 2 s or 100 s, and types a
// command after a quarter, half or three quarters of them. Its ticket is one that docket has
// seen before, one that it has not, or one that the edit has passed a quarter earlier.
func BenchmarkCommandInABulkEdit(b *testing.B) {
	for _, c := range slices.Delete(slices.Clone(loadCases), 1, 2) {
		for _, target := range []string{"seen", "unseen", "edited"} {
			for _, gap := range []time.Duration{time.Millisecond, 50 * time.Millisecond} {
				b.Run(fmt.Sprint(c.name, "/", target, "/", 2000*gap), func(b *testing.B) {
					for _, s := range subjects {
						var took []time.Duration
						for _, after := range []int{500, 1000, 1500} {
							simulate(b, clickupsim.Options{Switches: c.switches}, 2001, func(w *world) {
								w.serve(s.serve)
								took = append(took, w.askInABulkEdit(target, gap, after))
							})
						}
						b.ReportMetric(quantile(took, 1), s.prefix+"worst-s")
					}
					b.ReportMetric(floor.Seconds(), "floor-s")
				})
			}
		}
	}
}

func (w *world) askInABulkEdit(target string, gap time.Duration, after int) time.Duration {
	edited, ticket := slices.Clone(w.tickets[:2000]), w.tickets[2000] // The scan has not come so far.
	rand.New(rand.NewPCG(3, 4)).Shuffle(len(edited), func(i, j int) { edited[i], edited[j] = edited[j], edited[i] })
	switch target {
	case "seen":
		w.ana.Comment(ticket, "a remark")
	case "edited":
		ticket = edited[after-500]
	}
	w.pause(time.Minute)
	edit := func(tickets []string) {
		for _, ticket := range tickets {
			w.ana.Tag(ticket, "bulk")
			time.Sleep(gap)
		}
	}
	edit(edited[:after])
	var rest sync.WaitGroup
	defer rest.Wait()
	rest.Go(func() { time.Sleep(gap); edit(edited[after:]) })
	return w.ask(ticket, "!steps1", "running")
}
