package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"docket/internal/retry"
)

// A daemon mostly waits for ClickUp, and then memory is dearer than processor time.
const (
	idleGOGC = 25
	busyGOGC = 100
	busyRate = 16 << 20 // bytes allocated in a second
)

// paceCollector keeps the heap tight for as long as that is cheap, until ctx ends. What
// collecting costs follows the rate of allocation, whatever the size of the heap.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(allocated)
	debug.SetGCPercent(idleGOGC)
	for current := idleGOGC; ; {
		before := allocated[0].Value.Uint64()
		if retry.Sleep(ctx, time.Second) != nil {
			return
		}
		metrics.Read(allocated)
		if wanted := gogcAt(allocated[0].Value.Uint64() - before); wanted != current {
			debug.SetGCPercent(wanted) // This stops the world, so it is done only for a change.
			current = wanted
		}
	}
}

func gogcAt(rate uint64) int {
	if rate > busyRate {
		return busyGOGC
	}
	return idleGOGC
}
