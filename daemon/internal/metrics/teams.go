package metrics

import (
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"docket/teams"
)

// Teams is the metrics of a daemon that has Teams. None of them bears on /readyz, since
// tickets work without it. It is safe for concurrent use.
type Teams struct {
	requests  *prometheus.CounterVec
	signedOut prometheus.Gauge

	mu     sync.Mutex
	polled map[string]time.Time // by chat; empty without the lease
}

// Teams adds the metrics of Teams. It is to be called at most once, with teams.poll.
func (m *Monitor) Teams(poll time.Duration) *Teams {
	with := promauto.With(m.registry)
	t := &Teams{
		requests: with.NewCounterVec(prometheus.CounterOpts{
			Name: "docket_teams_requests_total", Help: "Requests to Microsoft Graph, by HTTP status.",
		}, []string{"code"}),
		signedOut: with.NewGauge(prometheus.GaugeOpts{
			Name: "docket_teams_sign_in_expired", Help: "1 while the Teams sign-in needs a person.",
		}),
		polled: map[string]time.Time{},
	}
	with.NewGauge(prometheus.GaugeOpts{
		Name: "docket_teams_poll_interval_seconds", Help: "teams.poll, or 0 if docket only posts.",
	}).Set(poll.Seconds())
	t.requests.WithLabelValues(code(http.StatusTooManyRequests)) // Or the first burst would be no increase.
	m.registry.MustRegister(pollAges{t})
	return t
}

// code returns the label of an HTTP status.
func code(status int) string {
	if status == 0 {
		return "none"
	}
	return strconv.Itoa(status)
}

// Requested notes a try at a request to Graph.
func (t *Teams) Requested(x teams.Exchange) {
	if x.Sent {
		t.requests.WithLabelValues(code(x.Status)).Inc()
	}
	if x.SignedOut || x.Accepted() {
		t.signedOut.Set(one(x.SignedOut))
	}
}

// Listen notes that a chat is polled from now on, until stop is called. Polled is for each
// poll that succeeds.
func (t *Teams) Listen(chat string) (polled, stop func()) {
	polled = func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.polled[chat] = time.Now()
	}
	polled()
	return polled, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.polled, chat)
	}
}

type pollAges struct{ *Teams }

var teamsPollDesc = prometheus.NewDesc("docket_teams_poll_age_seconds",
	"Time since the last good poll of a chat, or since docket began to listen if there was none.", []string{"chat"}, nil)

func (pollAges) Describe(out chan<- *prometheus.Desc) { out <- teamsPollDesc }

func (p pollAges) Collect(out chan<- prometheus.Metric) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for chat, at := range p.polled {
		out <- prometheus.MustNewConstMetric(teamsPollDesc, prometheus.GaugeValue, time.Since(at).Seconds(), chat)
	}
}
