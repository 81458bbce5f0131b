package metrics_test

import (
	"strings"
	"testing"
	"time"

	"docket/daemon/internal/simtest"
	"docket/teams/teamssim"
)

func TestTeams(t *testing.T) {
	simtest.Run(t, simtest.Setup{Playbooks: []string{ship}}, func(w *simtest.World) {
		tenant := w.UseTeams(teamssim.Options{})
		d, p := start(w, simtest.Options{})
		d.AwaitServing()
		heard := func(chat string, want bool) {
			t.Helper()
			if age := p.value(`docket_teams_poll_age_seconds{chat="` + chat + `"}`); (age < 30) != want {
				t.Errorf("%s was last polled %v s ago", chat, age)
			}
		}
		const throttled, expired = `docket_teams_requests_total{code="429"}`, "docket_teams_sign_in_expired"
		w.Sleep(time.Minute)
		heard("ops", true)
		p.has(map[string]float64{throttled: 0, expired: 0, "docket_teams_poll_interval_seconds": 10})

		tenant.Once(teamssim.OpPost, teamssim.Throttled, teamssim.Throttled)
		tenant.Ana.Say(tenant.Ops, "!help")
		tenant.Forbid(tenant.Bugs, true)
		w.Sleep(3 * time.Minute)
		heard("ops", true)
		heard("bugs", false)
		p.has(map[string]float64{throttled: 2, expired: 0})

		tenant.SetFaults(teamssim.Faults{Outage: true})
		w.Sleep(3 * time.Minute)
		heard("ops", false)
		p.has(map[string]float64{expired: 0})
		tenant.SetFaults(teamssim.Faults{})

		tenant.Olga.ExpireSignIns()
		w.Sleep(3 * time.Minute)
		heard("ops", false)
		p.has(map[string]float64{expired: 1})
		p.says("ok")
		tenant.SignIn()
		w.Sleep(2 * time.Minute)
		heard("ops", true)
		p.has(map[string]float64{expired: 0})

		// Without the lease nobody is meant to poll, so no chat is overdue.
		d.Isolate()
		w.Sleep(4 * time.Minute)
		if _, all := p.get("/metrics"); strings.Contains(all, "docket_teams_poll_age_seconds") {
			t.Error("a docket without the lease has the age of a poll")
		}
	})
}
