package metrics

import (
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"docket/playbooks/run"
)

// Phase is what a daemon is at.
type Phase string

// The phases. A daemon that loses the lease is Claiming again.
const (
	Starting Phase = "starting" // it checks its config against ClickUp
	Claiming Phase = "claiming" // it waits for another's lease, or for settle to pass
	Serving  Phase = "serving"
	Draining Phase = "draining"
)

// Term is what the holder of the lease knows.
type Term struct {
	Paused    bool
	Playbooks []string
	Runs      map[Runs]int
	Unsaved   error // why the checkpoint is not being saved
}

// Runs is the runs of one playbook in one state.
type Runs struct {
	Playbook string
	State    run.State
}

// Claim notes that the daemon is waiting for the lease.
func (m *Monitor) Claim() {
	m.set(func() { m.phase, m.term, m.fresh, m.aside = Claiming, nil, false, 0 })
}

// Serve notes that the daemon has the lease. Each scrape calls term.
func (m *Monitor) Serve(term func() Term) {
	for _, playbook := range term().Playbooks {
		m.expect(playbook)
	}
	m.set(func() { m.phase, m.term = Serving, term })
}

// Drain notes that the daemon is about to stop.
func (m *Monitor) Drain() { m.set(func() { m.phase = Draining }) }

// Polled notes a poll that succeeded.
func (m *Monitor) Polled() { m.set(func() { m.polled, m.fresh = time.Now(), true }) }

// SetAside notes how many tickets keep failing, and are only tried now and then.
func (m *Monitor) SetAside(tickets int) { m.set(func() { m.aside = tickets }) }

func (m *Monitor) set(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

// look returns what the holder of the lease knows, if this daemon is that.
func (m *Monitor) look() (t Term, held bool) {
	m.mu.Lock()
	term := m.term
	m.mu.Unlock()
	if term == nil {
		return t, false
	}
	return term(), true
}

// ready returns why a command would get no answer now, or nil.
func (m *Monitor) ready(term Term) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch age := time.Since(m.polled); {
	case m.refused:
		return errors.New("ClickUp does not accept the token")
	case m.phase == Starting:
		return errors.New("starting: checking the config against ClickUp")
	case m.phase == Claiming:
		return errors.New("claiming: waiting for the lease")
	case m.phase == Draining:
		return errors.New("draining: no step starts")
	case !m.fresh:
		return errors.New("no poll of ClickUp has succeeded yet")
	case age > m.stale:
		return fmt.Errorf("no poll of ClickUp has succeeded for %s", age.Round(time.Second))
	}
	return term.Unsaved // locks, schedules and chats all wait for a save
}

// standing collects the metrics that are looked up and not counted.
type standing struct{ *Monitor }

var (
	readyDesc  = prometheus.NewDesc("docket_ready", "1 if /readyz answers 200.", nil, nil)
	phaseDesc  = prometheus.NewDesc("docket_phase", "1 for the phase that docket is in.", []string{"phase"}, nil)
	pollDesc   = prometheus.NewDesc("docket_poll_age_seconds", "Time since the last good poll of ClickUp, or since the start if there was none.", nil, nil)
	tokenDesc  = prometheus.NewDesc("docket_clickup_token_refused", "1 while ClickUp does not accept the token.", nil, nil)
	pausedDesc = prometheus.NewDesc("docket_paused", "1 after !pause on the home ticket.", nil, nil)
	asideDesc  = prometheus.NewDesc("docket_tickets_set_aside", "Tickets that keep failing.", nil, nil)
	runsDesc   = prometheus.NewDesc("docket_runs", "Open runs.", []string{"playbook", "state"}, nil)
)

func (standing) Describe(out chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{readyDesc, phaseDesc, pollDesc, tokenDesc, pausedDesc, asideDesc, runsDesc} {
		out <- d
	}
}

func (s standing) Collect(out chan<- prometheus.Metric) {
	gauge := func(d *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, value, labels...)
	}
	s.mu.Lock()
	phase, polled, refused, aside := s.phase, s.polled, s.refused, s.aside
	s.mu.Unlock()
	term, held := s.look()

	gauge(readyDesc, one(s.ready(term) == nil))
	gauge(pollDesc, time.Since(polled).Seconds())
	gauge(tokenDesc, one(refused))
	for _, p := range []Phase{Starting, Claiming, Serving, Draining} {
		gauge(phaseDesc, one(p == phase), string(p))
	}
	if !held {
		return // so that a sum over a holder and its standby is the holder's
	}
	gauge(asideDesc, float64(aside))
	gauge(pausedDesc, one(term.Paused))
	for _, playbook := range term.Playbooks {
		s.expect(playbook)
		for _, state := range []run.State{run.Queued, run.Running, run.Waiting, run.Paused, run.Escalated} {
			term.Runs[Runs{playbook, state}] += 0
		}
	}
	for runs, n := range term.Runs {
		if !runs.State.Ended() {
			gauge(runsDesc, float64(n), runs.Playbook, string(runs.State))
		}
	}
}

func one(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
