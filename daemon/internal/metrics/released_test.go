package metrics_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"
	"time"

	"docket/daemon/internal/metrics"
	"docket/internal/released"
)

// TestReleased holds the metrics, their types and labels, and the routes.
func TestReleased(t *testing.T) {
	var today []string
	scrape, label := everything(), regexp.MustCompile(`(\w+)="`)
	for _, m := range regexp.MustCompile(`# TYPE (docket_\w+) (\w+)\n(.*)`).FindAllStringSubmatch(scrape, -1) {
		name, kind, series := m[1], m[2], m[3]
		today = append(today, kind+" "+name)
		for _, l := range label.FindAllStringSubmatch(series, -1) {
			today = append(today, kind+" "+name+"{"+l[1]+"}")
		}
	}
	// A mux does not list its routes, so it is asked for those that its source names.
	handler, source := metrics.New("test", time.Second).Handler(), shipped(t, "daemon/internal/metrics/http.go")
	for _, m := range regexp.MustCompile(`"([A-Z]+) (/\S*)"`).FindAllStringSubmatch(source, -1) {
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, httptest.NewRequest(m[1], m[2], nil))
		if reply.Code != http.StatusNotFound {
			today = append(today, m[1]+" "+m[2])
		}
	}
	released.Keep(t, today)
}
