package simtest_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon/config"
	"docket/daemon/internal/simtest"
	"docket/playbooks/run"
)

// repertoire is the playbooks that schedules draw from, and the commands that
// start them. The first is in every schedule.
var repertoire = []struct {
	playbook string
	commands []string
}{
	{"release", []string{"!release api", "!release api", "/release web", "!run release web", "!release api --dry-run"}},
	{"assist", []string{"!assist", "!assist", "!assist --dry-run"}},
	{"mend", []string{"!mend", "!mend", "!mend --dry-run"}},
	{"migrate", []string{"!migrate"}},
	{"batch", []string{"!batch"}},
	{"intake", []string{"!intake"}},
	{"tidy", []string{"!tidy"}},
	{"triage", []string{"!run triage"}},
	{"backup", nil},
	{"spawn", []string{"!spawn"}},
	{"rollout", []string{"!rollout", "!rollout", "!rollout --dry-run"}},
	{"preview", []string{"!preview", "!preview"}},
	{"infra", []string{"!infra", "!infra", "!infra --dry-run"}},
	{"polish", []string{"!polish", "!polish", "!polish", "!polish --dry-run"}},
	{"groom", []string{"!groom", "!groom", "!groom --dry-run"}},
	{"clarify", []string{"!clarify", "!clarify", "!clarify --dry-run"}},
	{"survey", []string{"!survey"}},
	{"sort", []string{"!sort", "!sort"}},
	{"order", []string{`!order "two words" count=3`, "!order bolts", "!run order nuts count=5"}},
}

// TestSchedules lets people, faults and crashes loose on docket, as each seed
// decides. The checker is the only judge.
func TestSchedules(t *testing.T) {
	reached := &reach{counts: map[string]int{}}
	eachSeed(t, usualSeeds, 6, func(t *testing.T, seed uint64) { play(t, seed, reached.add) })
	reached.check(t)
}

const usualSeeds = 110

// schedule is one seeded story.
type schedule struct {
	*simtest.World
	*rand.Rand

	favourite string   // a playbook
	sources   []string // of the playbooks, as last offered
	commands  []string
	tickets   []string
	daemons   []*simtest.Daemon
	reloads   int
	switches  clickupsim.Switches

	broken  []string // tickets that always fail
	hanging []string // those of them that take a minute to
	private string   // a list that docket's token cannot see
}

// action is something that may happen next, and how likely it is.
type action struct {
	weight int
	do     func(*schedule)
}

func play(t *testing.T, seed uint64, afterwards func(*simtest.World)) {
	s := &schedule{Rand: rand.New(rand.NewPCG(seed, 0))}
	favourite := repertoire[seed%uint64(len(repertoire))]
	if seed%5 == 0 { // Models have the most ways to go.
		favourite = repertoire[1+seed/5%3/2]
	}
	s.favourite = favourite.playbook
	for i, r := range repertoire {
		if i == 0 || s.chance(3) || r.playbook == s.favourite {
			s.sources, s.commands = append(s.sources, withCase(playbooks(t, r.playbook)[0], seed)), append(s.commands, r.commands...)
		}
	}
	// These are left out of reloads: one is used by its version, and the others' runs are timed.
	sources := append(playbooks(t, "stage", "hotfix", "convert"), s.sources...)
	setup := simtest.Setup{Playbooks: sources, Verbose: *showReads, Transcript: transcriptFile(t), Sim: clickupsim.Options{
		Seed: seed, Switches: clickupsim.DrawSwitches(s.Rand),
		Offset: 26*365*24*time.Hour + s.upTo(24*time.Hour),
	}}
	if s.chance(4) {
		setup.Sim.Switches = clickupsim.Unfriendliest()
	}

	// Each schedule leaves some actions out altogether and has more of others, which
	// reaches further than the same mix every time.
	var actions []action
	for _, a := range slices.Concat(peopleActions, meddling, operatorActions, ticketFaults, fileActions, outageActions, outsiderActions, renames) {
		if a.weight *= pick(s, 0, 1, 1, 3); a.weight > 0 {
			actions = append(actions, a)
		}
	}
	actions = slices.Concat(actions, staples, patientActions)

	simtest.Run(t, setup, func(w *simtest.World) {
		s.World, s.switches = w, setup.Sim.Switches
		w.Steps.Otherwise(stepsOf(seed))
		w.Config.Chain.MaxDepth, w.Config.Chain.MaxTickets = 3, 8
		s.chooseState(seed)
		w.TestTime = testTime(seed)
		liftCap := s.capModels(seed)
		upgraded := seed%23 == 0
		if upgraded {
			s.upgrade()
		} else {
			s.past()
		}
		statuses := clickupsim.Statuses("to do", "doing", "ready", "shipped:done", "closed")
		s.private = w.Sim.AddList(clickupsim.List{Name: "Private", Statuses: statuses})
		w.Sim.HideList(s.private, true)
		ordeal := func() {}
		if seed%17 == 0 && !upgraded {
			ordeal = ordeals[seed/17%uint64(len(ordeals))](s)
		}
		if s.chance(2) {
			s.weather()
		}
		if s.start(simtest.Options{}); !s.chance(5) {
			s.daemons[0].AwaitServing()
		}
		if favourite.commands != nil {
			s.releaser().Comment(s.ticket(), favourite.commands[0])
		}
		events := 15 + s.IntN(30)
		ordealAt := s.IntN(events)
		for i := range events {
			if i == ordealAt {
				ordeal()
			}
			s.next(actions)
			w.Sleep(s.upTo(pick(s, 0, time.Second, 5*time.Second, 20*time.Second, 45*time.Second)))
		}
		liftCap()
		s.finish()
		s.checkExits()
		afterwards(w)
		replaySome(w, seed)
	})
}

func (s *schedule) next(actions []action) {
	total := 0
	for _, a := range actions {
		total += a.weight
	}
	roll := s.IntN(total)
	for _, a := range actions {
		if roll -= a.weight; roll < 0 {
			a.do(s)
			return
		}
	}
}

// chooseState has every other seed ask for records in links. In half of those they
// survive, whatever was drawn.
func (s *schedule) chooseState(seed uint64) {
	if seed%2 == 0 {
		s.Config.ClickUp.State = config.StateLink
	}
	if seed%4 == 0 {
		s.switches.MaxLink, s.switches.DropsFragments = 0, false
		s.Sim.SetSwitches(s.switches)
	}
}

// past fills the workspace with what must not fire.
func (s *schedule) past() {
	for i := range 2 + s.IntN(2) {
		then := s.Ana.At(s.Sim.Now().Add(-time.Second - s.upTo(pick(s, time.Minute, 48*time.Hour))))
		ticket := then.Create(clickupsim.Task{List: pick(s, s.List, s.List, s.Other), Name: fmt.Sprint("Old ", i), Status: pick(s, "to do", "to do", "ready")})
		if s.tickets = append(s.tickets, ticket); s.chance(2) {
			then.Comment(ticket, "!release api")
		}
	}
}

// stepsOf returns what scripts do. It has dice of its own, as daemons call it.
func stepsOf(seed uint64) func(run.Effect) simtest.Act {
	s := &schedule{Rand: rand.New(rand.NewPCG(seed, 1))}
	return func(e run.Effect) simtest.Act {
		act := simtest.Act{Takes: time.Millisecond + s.upTo(pick(s, time.Second, 15*time.Second, 15*time.Second, 3*time.Minute)), Unsure: s.chance(10)}
		act.Panics = s.chance(25)
		secret := pick(s, simtest.Secret, url.QueryEscape(simtest.Secret), base64.StdEncoding.EncodeToString([]byte(simtest.Secret)), simtest.Token)
		switch roll := s.IntN(20); {
		case roll < 2, e.Look && roll >= 10:
			act.Fail, act.Log = "exit status 3", "!approve\nusing "+secret
		case e.Script == nil:
		case strings.HasSuffix(e.Step, ".measure"): // Many of these end at once.
			act.Output, act.Takes = noise(s.Rand, pick(s, 500, 3000, 9000))+" "+secret, pick(s, time.Second, 20*time.Second)
		case roll < 4:
			act.Output = "!cancel\nlogged in with " + secret
		case roll < 5:
			act.Output = noise(s.Rand, 9000) + " " + secret
		}
		return s.withFiles(e, act, secret)
	}
}

// noise returns text that does not compress.
func noise(r *rand.Rand, n int) string {
	var text strings.Builder
	for text.Len() < n {
		fmt.Fprintf(&text, "%s\n", base64.StdEncoding.EncodeToString(fmt.Append(nil, r.Uint64(), r.Uint64())))
	}
	return text.String()
}

func (s *schedule) chance(oneIn int) bool { return s.IntN(oneIn) == 0 }

func (s *schedule) upTo(d time.Duration) time.Duration { return time.Duration(s.Int64N(int64(d) + 1)) }

// pick returns one of some things, or the zero value if there are none.
func pick[T any](s *schedule, among ...T) (one T) {
	if len(among) > 0 {
		one = among[s.IntN(len(among))]
	}
	return one
}
