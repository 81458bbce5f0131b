package metrics_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon"
	"docket/daemon/internal/simtest"
	"docket/playbooks/run"
)

const ship = `
apiVersion: docket/v1
kind: Playbook
name: ship
version: 1.0.0
triggers: [{ type: command, word: ship }]
steps:
  - { id: sign_off, approval: { by: [releasers] } }
  - id: all
    parallel:
      forEach: "{{ ['api', 'web'] }}"
      steps: [{ id: deploy, run: deploy }]
`

const triage = `
apiVersion: docket/v1
kind: Playbook
name: triage
version: 1.0.0
triggers: [{ type: command, word: triage }]
steps:
  - { id: assess, model: { provider: simulated, name: any }, instructions: Rate it., access: read-only }
`

// probe is a daemon's listener and its only client, in memory.
type probe struct {
	t      *testing.T
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (p *probe) Addr() net.Addr { return &net.UnixAddr{Name: "memory"} }
func (p *probe) Close() error   { p.once.Do(func() { close(p.closed) }); return nil }

func (p *probe) Accept() (net.Conn, error) {
	select {
	case c := <-p.conns:
		return c, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *probe) dial(context.Context, string, string) (net.Conn, error) {
	ours, theirs := net.Pipe()
	select {
	case p.conns <- theirs:
		return ours, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func start(w *simtest.World, o simtest.Options) (*simtest.Daemon, *probe) {
	p, adjust := &probe{t: w.T, conns: make(chan net.Conn), closed: make(chan struct{})}, o.Adjust
	o.Adjust = func(o *daemon.Options) {
		if o.Listener = p; adjust != nil {
			adjust(o)
		}
	}
	return w.Start(o), p
}

func (p *probe) get(path string) (int, string) {
	p.t.Helper()
	client := http.Client{Transport: &http.Transport{DialContext: p.dial, DisableKeepAlives: true}}
	resp, err := client.Get("http://localhost" + path)
	if err != nil {
		p.t.Fatal(err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		p.t.Fatal(err)
	}
	return resp.StatusCode, string(body)
}

// says checks what /readyz says, that docket_ready agrees, and that the daemon
// counts as alive whatever that is.
func (p *probe) says(want string) {
	p.t.Helper()
	status, body := p.get("/readyz")
	if !strings.HasPrefix(body, want) || (status == http.StatusOK) != (want == "ok") || (p.value("docket_ready") == 1) != (want == "ok") {
		p.t.Errorf("/readyz = %d %q, want %q", status, body, want)
	}
	if status, _ := p.get("/healthz"); status != http.StatusOK {
		p.t.Errorf("/healthz = %d", status)
	}
}

func (p *probe) value(series string) float64 {
	p.t.Helper()
	_, all := p.get("/metrics")
	m := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (.+)$`).FindStringSubmatch(all)
	if m == nil {
		p.t.Fatalf("there is no %s in:\n%s", series, all)
	}
	v, _ := strconv.ParseFloat(m[1], 64)
	return v
}

func (p *probe) has(want map[string]float64) {
	p.t.Helper()
	for series, v := range want {
		if got := p.value(series); got != v {
			p.t.Errorf("%s = %v, want %v", series, got, v)
		}
	}
}

func TestNotReadyWhileTheCheckpointCannotBeSaved(t *testing.T) {
	simtest.Run(t, simtest.Setup{Playbooks: []string{ship}}, func(w *simtest.World) {
		d, p := start(w, simtest.Options{})
		d.AwaitServing()
		w.Sim.SetFaults(clickupsim.Faults{Choose: func(r clickupsim.Request) clickupsim.Fault {
			if strings.Contains(r.Body, "Checkpoint") {
				return clickupsim.ServerError
			}
			return ""
		}})
		w.Ana.Comment(w.Ticket("Ship"), "!ship")
		w.Sleep(time.Minute)
		p.says("ok")
		w.Sleep(2 * time.Minute)
		p.says("the checkpoint has not been saved for 2m")
		w.Sim.SetFaults(clickupsim.Faults{})
		w.Sleep(time.Minute)
		p.says("ok")
	})
}

func TestReadyOnlyWhileItAnswersCommands(t *testing.T) {
	simtest.Run(t, simtest.Setup{Playbooks: []string{ship}}, func(w *simtest.World) {
		w.Sim.SetFaults(clickupsim.Faults{Outage: true})
		d, p := start(w, simtest.Options{})
		w.Sleep(5 * time.Second)
		p.says("starting")

		w.Sim.SetFaults(clickupsim.Faults{})
		w.Sleep(15 * time.Second)
		p.says("claiming")
		d.AwaitServing()
		w.Sleep(5 * time.Second)
		p.says("ok")

		_, standby := start(w, simtest.Options{Host: "beta", Standby: true})
		w.Sleep(time.Minute)
		standby.says("claiming")

		w.Steps.On("all[0].deploy", simtest.Act{Takes: 5 * time.Minute})
		ticket := w.Ticket("Ship")
		w.Ana.Comment(ticket, "!ship")
		w.Await(ticket, "ship", "waiting")
		w.Ben.Comment(ticket, "!approve")
		w.AwaitStep("all[0].deploy", 1)
		d.Drain()
		w.Sleep(time.Minute)
		p.says("draining")
		p.has(map[string]float64{`docket_phase{phase="draining"}`: 1, `docket_phase{phase="serving"}`: 0})

		w.Sleep(6 * time.Minute)
		standby.says("ok")
		w.Sim.SetFaults(clickupsim.Faults{Outage: true})
		w.Sleep(10 * time.Minute)
		standby.says("claiming")
		if age := standby.value("docket_poll_age_seconds"); age < 600 {
			w.T.Errorf("after ten minutes of outage, the last poll is %v s old", age)
		}
		w.Sim.SetFaults(clickupsim.Faults{})
		w.Sleep(2 * time.Minute)
		standby.says("ok")
	})
}

type performerFunc func(run.Effect) run.Result

func (f performerFunc) Do(_ context.Context, e run.Effect) run.Result    { return f(e) }
func (f performerFunc) Probe(_ context.Context, e run.Effect) run.Result { return f(e) }

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestADeafDaemonShowsItAndCallsNoModel(t *testing.T) {
	for name, says := range map[string]string{"hung poll": "no poll of ClickUp has succeeded for 3m", "revoked token": "ClickUp does not accept the token"} {
		t.Run(name, func(t *testing.T) {
			simtest.Run(t, simtest.Setup{Playbooks: []string{triage}}, func(w *simtest.World) {
				var hung atomic.Bool
				var calls atomic.Int32
				d, p := start(w, simtest.Options{Adjust: func(o *daemon.Options) {
					o.Performer = performerFunc(func(run.Effect) run.Result {
						calls.Add(1)
						return run.Result{Outcome: run.Errored, Used: run.Usage{Tokens: 120, Cost: run.Dollars(0.25)}}
					})
					next := o.Transport
					o.Transport = transportFunc(func(r *http.Request) (*http.Response, error) {
						if hung.Load() && r.URL.Query().Has("date_updated_gt") {
							<-r.Context().Done()
							return nil, r.Context().Err()
						}
						return next.RoundTrip(r)
					})
				}})
				d.AwaitServing()
				w.Sleep(time.Minute)
				p.says("ok")

				if hung.Store(name == "hung poll"); !hung.Load() {
					w.Sim.Revoke(simtest.Token)
				}
				if w.Sleep(5 * time.Second); !hung.Load() { // a poll in flight has ended
					p.has(map[string]float64{"docket_clickup_token_refused": 1, "docket_ready": 0})
				}
				ticket := w.Ticket("Crash on save")
				w.Ana.Comment(ticket, "!triage")
				w.Sleep(3 * time.Minute)
				p.says(says)
				if age := p.value("docket_poll_age_seconds"); age < 180 || calls.Load() > 0 {
					w.T.Errorf("the last poll is %v s old, and %d models were called", age, calls.Load())
				}

				hung.Store(false)
				w.Sim.AddToken(w.Olga.ID, simtest.Token)
				w.Await(ticket, "triage", "failed")
				w.Sleep(2 * time.Minute) // the request that hangs has timed out
				p.says("ok")
				p.has(map[string]float64{`docket_model_tokens_total{playbook="triage"}`: 120, `docket_model_cost_usd_total{playbook="triage"}`: 0.25})
			})
		})
	}
}

func TestMetricsFollowARunOverARestart(t *testing.T) {
	simtest.Run(t, simtest.Setup{Playbooks: []string{ship}}, func(w *simtest.World) {
		d, ticket := w.Serve(), w.Ticket("Ship")
		w.Ana.Comment(ticket, "!ship")
		w.Await(ticket, "ship", "waiting")
		w.Sleep(time.Second) // for the reply to that record, without which the checkpoint lacks the run
		d.Drain()
		if err := d.Wait(); err != nil {
			w.T.Fatal(err)
		}

		d, p := start(w, simtest.Options{})
		d.AwaitServing()
		p.has(map[string]float64{`docket_runs{playbook="ship",state="waiting"}`: 1, `docket_runs_ended_total{playbook="ship",state="failed"}`: 0})

		w.Steps.On("all[1].deploy", simtest.Act{Takes: 100 * time.Second, Fail: "boom"}, simtest.Act{})
		w.Ben.Comment(ticket, "!approve")
		w.Await(ticket, "ship", "failed")
		w.Ana.Comment(ticket, "!retry")
		w.Await(ticket, "ship", "succeeded")
		w.Ana.Comment(w.Home(), "!pause")
		w.Sleep(time.Minute)
		p.has(map[string]float64{
			`docket_runs{playbook="ship",state="waiting"}`:                                                    0,
			`docket_runs_ended_total{playbook="ship",state="failed"}`:                                         1,
			`docket_runs_ended_total{playbook="ship",state="succeeded"}`:                                      1,
			`docket_step_duration_seconds_count{playbook="ship",status="succeeded",step="all.deploy"}`:        2,
			`docket_step_duration_seconds_bucket{playbook="ship",status="failed",step="all.deploy",le="60"}`:  0,
			`docket_step_duration_seconds_bucket{playbook="ship",status="failed",step="all.deploy",le="180"}`: 1,
			`docket_command_latency_seconds_count`:                                                            3,
			`docket_command_latency_seconds_bucket{le="15"}`:                                                  3,
			`docket_clickup_quota_limit`:                                                                      100,
			`docket_paused`:                                                                                   1,
		})
		if left := p.value("docket_clickup_quota_remaining"); left <= 0 || left >= 100 {
			w.T.Errorf("%v requests are left", left)
		}
		for _, class := range []string{"lease", "write", "poll"} {
			p.value(`docket_clickup_requests_total{class="` + class + `",code="200"}`)
		}
		if _, all := p.get("/metrics"); strings.Contains(all, ticket) {
			w.T.Errorf("a label holds the ticket's id:\n%s", all)
		}
	})
}
