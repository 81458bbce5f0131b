// Package metrics tells an operator how one daemon is doing.
//
// A [Monitor] has a registry of its own, so any number of daemons can share a
// process. The daemon reports what happens to it, and what merely is the case,
// such as the open runs, is looked up at each scrape. Labels come from config and
// playbooks only, never from a ticket, so the number of series does not grow with use.
//
// Alive and ready are different questions. /healthz says that the process
// answers, and no more: a restart would not mend ClickUp, and it would kill the
// running steps. /readyz says that a command typed now would be answered.
package metrics

import (
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"docket/clickup"
	"docket/internal/lazy"
	"docket/internal/times"
	"docket/playbooks/run"
)

// Monitor is safe for concurrent use.
type Monitor struct {
	registry *prometheus.Registry
	stale    time.Duration

	requests     *prometheus.CounterVec
	quota, limit *prometheus.GaugeVec // without labels, and absent until ClickUp has said
	latency      prometheus.Histogram
	ended        *prometheus.CounterVec
	steps        *prometheus.HistogramVec
	tokens, cost *prometheus.CounterVec

	mu      sync.Mutex
	phase   Phase
	term    func() Term // nil without the lease
	polled  time.Time   // the last good poll, or else the start
	fresh   bool        // this term has had one
	refused bool        // ClickUp's last word on the token
	aside   int         // tickets
}

// New returns the monitor of a daemon that is starting, and will poll at that interval.
func New(version string, poll time.Duration) *Monitor {
	registry := prometheus.NewRegistry()
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return with.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	m := &Monitor{
		registry: registry, phase: Starting, polled: time.Now(),
		// A spent quota holds the poll back for a minute, and a backlog slows it.
		stale: max(2*time.Minute, 4*poll),

		requests: counter("docket_clickup_requests_total", "Requests to ClickUp's API, by urgency and HTTP status.", "class", "code"),
		quota:    gauge("docket_clickup_quota_remaining", "Requests left in this minute, as ClickUp last said."),
		limit:    gauge("docket_clickup_quota_limit", "Requests that the token may make in a minute."),
		ended:    counter("docket_runs_ended_total", "Runs that have ended.", "playbook", "state"),
		tokens:   counter("docket_model_tokens_total", "Tokens that models and agents have read and written.", "playbook"),
		cost:     counter("docket_model_cost_usd_total", "What models and agents have cost, in US dollars.", "playbook"),
		latency: with.NewHistogram(prometheus.HistogramOpts{
			Name: "docket_command_latency_seconds", Help: "Time from a command's comment to its first answer.",
			Buckets: []float64{1, 2, 3, 5, 10, 15, 30, 60, 120, 300, 900},
		}),
		steps: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "docket_step_duration_seconds", Help: "Time from the start of a step's attempt to its end, waiting included.",
			Buckets: []float64{1, 5, 15, 60, 180, 600, 1800, 3600, 4 * 3600, 24 * 3600},
		}, []string{"playbook", "step", "status"}),
	}
	gauge("docket_build_info", "Always 1.", "version").WithLabelValues(version).Set(1)
	registry.MustRegister(standing{m}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// Requested notes a request to ClickUp.
func (m *Monitor) Requested(x clickup.Exchange) {
	m.requests.WithLabelValues(x.Class.String(), code(x.Status)).Inc()
	if x.Limit > 0 {
		m.limit.WithLabelValues().Set(float64(x.Limit))
		m.quota.WithLabelValues().Set(float64(x.Remaining))
	}
	if x.TokenRefused || x.Status == http.StatusOK {
		m.set(func() { m.refused = x.TokenRefused })
	}
}

// Answered notes that a command of that age has got its first answer.
func (m *Monitor) Answered(age time.Duration) { m.latency.Observe(max(age, 0).Seconds()) }

// Used notes what one effect has used of models.
func (m *Monitor) Used(playbook string, u run.Usage) {
	m.tokens.WithLabelValues(playbook).Add(float64(max(u.Tokens, 0)))
	m.cost.WithLabelValues(playbook).Add(max(u.Cost, 0).USD())
}

// item matches the index of a forEach in a step's path.
var item = lazy.Regexp(`\[\d+\]`)

// Recorded notes what has ended between two records of a run.
func (m *Monitor) Recorded(before, after run.Run) {
	playbook := after.Playbook.Name
	if after.State.Ended() && !after.Ended.Equal(before.Ended) {
		m.ended.WithLabelValues(playbook, string(after.State)).Inc()
	}
	counted := make(map[string]time.Time, len(before.Steps))
	for _, s := range before.WithPrevious() {
		counted[s.Path] = times.Later(counted[s.Path], s.Ended)
	}
	for _, s := range after.WithPrevious() {
		if ran := s.Status == run.StepSucceeded || s.Status == run.StepFailed; ran && s.Taken.Run == 0 &&
			!s.Started.IsZero() && s.Ended.After(counted[s.Path]) {
			counted[s.Path] = s.Ended
			m.steps.WithLabelValues(playbook, item.ReplaceAllString(s.Path, ""), string(s.Status)).Observe(s.Ended.Sub(s.Started).Seconds())
		}
	}
}

// expect starts a playbook's counters at zero. Prometheus sees no increase in a
// series that begins at one, and would miss the first failure.
func (m *Monitor) expect(playbook string) {
	m.Used(playbook, run.Usage{})
	for _, state := range []run.State{run.Succeeded, run.Failed, run.Rejected, run.Cancelled} {
		m.ended.WithLabelValues(playbook, string(state))
	}
}
