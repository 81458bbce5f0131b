package simtest_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon/internal/simtest"
)

// operatorActions are what befalls the daemons, ClickUp and the playbook folder.
var operatorActions = []action{
	{4, func(s *schedule) { s.crash() }},
	{4, func(s *schedule) {
		s.crash()
		s.restartIfDown()
	}},
	{1, func(s *schedule) { // a long downtime, in which people go on
		s.crash()
		for range 3 {
			s.next(slices.Concat(peopleActions, meddling, staples[:2]))
			if len(s.running()) == 0 {
				s.Sleep(s.upTo(pick(s, 15*time.Minute, 15*time.Minute, 20*time.Hour)))
			}
		}
	}},
	{2, func(s *schedule) {
		if d := pick(s, s.running()...); d != nil {
			d.Drain()
		}
	}},
	{2, func(s *schedule) {
		if len(s.running()) < 3 {
			s.start(simtest.Options{Host: pick(s, "alpha", "beta", "gamma"), Standby: !s.chance(3)})
		}
	}},
	{1, func(s *schedule) {
		if d := pick(s, s.running()...); d != nil {
			d.Isolate()
			time.AfterFunc(s.upTo(4*time.Minute), d.Reconnect)
		}
	}},
	{3, (*schedule).weather},
	{1, func(s *schedule) {
		s.Remark("ClickUp is down")
		s.setFaults(clickupsim.Faults{Outage: true})
		for range 3 {
			s.next(slices.Concat(peopleActions, staples))
			s.Sleep(s.upTo(pick(s, 20*time.Second, 2*time.Minute)))
		}
		s.weather()
	}},
	{2, (*schedule).gateway},
	{2, func(s *schedule) {
		s.Sim.Once(pick(s, clickupsim.OpPost, clickupsim.OpPost, clickupsim.OpEdit, clickupsim.OpUpdateTask, clickupsim.OpCreateTask),
			pick(s, clickupsim.LostReply, clickupsim.LateWrite, clickupsim.TimeoutApplied, clickupsim.ServerErrorApplied))
	}},
	{2, (*schedule).reload},
	{1, (*schedule).rotate},
	{1, func(s *schedule) {
		s.Config.MaxSteps = pick(s, 2, 4, 32)
		if d := pick(s, s.running()...); d != nil {
			d.Reload(pick(s, nil, nil, errors.New("docket.yaml:1:1: it is broken")))
		}
	}},
}

// rotate stops every daemon, and gives the next ones a new key or another user's token.
func (s *schedule) rotate() {
	for _, d := range s.running() {
		d.Crash()
	}
	if c := &s.Config; s.chance(2) {
		s.Remark("the key is rotated")
		c.PreviousKeys, c.Key = append(slices.Clip(c.PreviousKeys), c.Key), fmt.Sprintf("key-%d-of-more-than-thirty-two-characters", len(c.PreviousKeys))
	} else {
		s.Remark("the token is now Cem's")
		c.ClickUp.Token = "pk_4712_ANOTHERTOKEN"
		c.Secrets = map[string]string{"deploy_token": simtest.Secret, "old_token": simtest.Token} // steps go on printing it
		s.Sim.AddToken(s.Cem.ID, c.ClickUp.Token)
	}
}

// gateway has something else answer in ClickUp's place, mostly across a renewal of the lease.
func (s *schedule) gateway() {
	status := pick(s, 200, 302, 400, 401, 403, 404)
	s.Remark("a gateway answers %d", status)
	s.setFaults(clickupsim.Faults{Gateway: status})
	s.next(slices.Concat(peopleActions, staples))
	s.Sleep(s.upTo(pick(s, 10*time.Second, 100*time.Second)))
	s.weather()
}

// weather draws new faults, under which ClickUp's reads still catch up in time.
func (s *schedule) weather() {
	f := clickupsim.DrawFaults(s.Rand, s.Config.ClickUp.Settle)
	s.Remark("faults: %+v", f)
	s.setFaults(f)
}

func (s *schedule) running() []*simtest.Daemon {
	return slices.DeleteFunc(slices.Clone(s.daemons), func(d *simtest.Daemon) bool { return !d.Running() })
}

func (s *schedule) crash() {
	if d := pick(s, s.running()...); d != nil {
		d.Crash()
	}
}

// start starts a daemon, which may be doomed to crash at one of its requests.
func (s *schedule) start(o simtest.Options) {
	if len(s.daemons) > 0 && s.chance(4) {
		o.CrashAfter = 1 + s.IntN(80)
	}
	// Until a docket has served, the home may be a spare one that it deletes.
	if home := s.Home(); home != "" && s.chance(2) && slices.ContainsFunc(s.daemons, func(d *simtest.Daemon) bool { return d.Logged("info serving") }) {
		s.Config.ClickUp.Home = home
	}
	s.daemons = append(s.daemons, s.Start(o))
}

func (s *schedule) restartIfDown() {
	if len(s.running()) == 0 {
		s.start(simtest.Options{Host: pick(s, "alpha", "alpha", "alpha", "beta")})
	}
}

var (
	anyVersion    = regexp.MustCompile(`\b1\.\d+\.0\b`)
	scriptVersion = regexp.MustCompile(`(run: \w+) 1\.\d+\.0`)
)

// reload changes a playbook's scripts: under a new version, under the same one,
// which only a pre-release may, or so that the file does not load, or fails its own case.
func (s *schedule) reload() {
	s.reloads++
	i, version := s.IntN(len(s.sources)), fmt.Sprintf("1.%d.0", s.reloads)
	switch s.IntN(4) {
	case 0:
		s.Offer(scriptVersion.ReplaceAllString(s.sources[i], "$1 "+version))
	case 1:
		if s.reloads%2 == 0 {
			s.Offer(s.sources[i] + "\nsteps: [")
		} else {
			s.Offer(simtest.WithFailingCase(anyVersion.ReplaceAllString(s.sources[i], "1.999.0")))
		}
		s.Sleep(s.upTo(30 * time.Second))
		fallthrough
	default:
		s.sources[i] = anyVersion.ReplaceAllString(s.sources[i], version)
		s.Offer(s.sources[i])
	}
}

// checkExits sees that no daemon gave up, unless another had the lease, or all that it
// ever heard was a gateway.
func (s *schedule) checkExits() {
	for _, d := range s.daemons {
		if d.Running() {
			continue
		}
		err := d.Wait()
		if err == nil || strings.Contains(err.Error(), "another docket is running") {
			continue
		}
		if d.Logged("the lease") || !strings.Contains(err.Error(), "correct clickup.url") {
			s.T.Errorf("%s gave up: %v", d.Name, err)
		}
	}
}
