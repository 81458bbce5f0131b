package simtest_test

import (
	"flag"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
)

var (
	schedules   = flag.Int("schedules", 0, "how many seeded schedules to run, in place of the usual number")
	firstSeed   = flag.Uint64("seed", 1, "the seed of the first schedule")
	showReads   = flag.Bool("reads", false, "show every read in the transcript of a failed schedule")
	transcripts = flag.String("transcripts", "", "a `folder` for the transcripts of failed schedules")
)

// eachSeed plays the seeds that the flags ask for, or else so many, and with -short so many.
// With -schedules it prints each failing seed at once, a count now and then, and one at the end.
func eachSeed(t *testing.T, usual, short int, play func(*testing.T, uint64)) {
	n, test, say := *schedules, t.Name(), func(line string) { fmt.Println(line) }
	if n == 0 {
		n, say = usual, func(string) {}
		if testing.Short() {
			n = short
		}
	}
	var played, failed atomic.Int64
	var players errgroup.Group // Parallel subtests would each hold a stack from the start.
	players.SetLimit(runtime.GOMAXPROCS(0))
	for i := range uint64(n) {
		seed := *firstSeed + i
		players.Go(func() error {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Cleanup(func() {
					if t.Failed() {
						failed.Add(1)
						say(fmt.Sprintf("%s: seed %d failed", test, seed))
						t.Logf(tryAgain, seed, test)
					}
					if done := played.Add(1); done%1000 == 0 {
						say(fmt.Sprintf("%s: %d played so far, %d failed", test, done, failed.Load()))
					}
				})
				play(t, seed)
			})
			return nil
		})
	}
	_ = players.Wait() // None has an error.
	say(fmt.Sprintf("%s: %d seeds from %d played, %d failed", test, played.Load(), *firstSeed, failed.Load()))
}

const tryAgain = `Seed %d failed. Goroutines that wake at the same instant run in any order, so it may take some tries to fail again:
	go test ./daemon/internal/simtest -run %[2]s -seed %[1]d -schedules 1 -count 20 -failfast`

// transcriptFile returns where the transcript of a schedule goes, or "" for the test's log.
func transcriptFile(t *testing.T) string {
	if *transcripts == "" {
		return ""
	}
	return filepath.Join(*transcripts, strings.ReplaceAll(t.Name(), "/", "-")+".txt")
}
