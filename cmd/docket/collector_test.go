package main

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"testing/synctest"
	"time"
)

func TestCollectorFollowsAllocation(t *testing.T) {
	t.Setenv("GOGC", "")
	defer debug.SetGCPercent(debug.SetGCPercent(300))
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go paceCollector(ctx)
		for _, second := range []struct{ allocates, want int }{{0, idleGOGC}, {2 * busyRate, busyGOGC}, {0, idleGOGC}} {
			synctest.Wait()
			runtime.KeepAlive(make([]byte, second.allocates))
			time.Sleep(time.Second)
			synctest.Wait()
			gogc := []metrics.Sample{{Name: "/gc/gogc:percent"}}
			metrics.Read(gogc)
			if got := int(gogc[0].Value.Uint64()); got != second.want {
				t.Errorf("after %d bytes in a second, GOGC is %d, want %d", second.allocates, got, second.want)
			}
		}
	})
}
