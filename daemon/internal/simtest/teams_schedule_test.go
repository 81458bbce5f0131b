package simtest_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon/internal/simtest"
	"docket/daemon/internal/simtest/check"
	"docket/teams/teamssim"
)

// TestTeamsSchedules is [TestSchedules] with people in Teams, and Teams as
// unreliable as ClickUp. It takes the same flags.
func TestTeamsSchedules(t *testing.T) { eachSeed(t, 40, 6, playInTeams) }

// chatter is the part of a schedule that happens in Teams.
type chatter struct {
	*schedule
	teams *simtest.Tenant
	owed  []simtest.Said // the commands that must be answered

	calls   []simtest.Said            // for help, which have no prefix
	replies map[string][]simtest.Said // to those, by their cause
}

func playInTeams(t *testing.T, seed uint64) {
	s := &schedule{Rand: rand.New(rand.NewPCG(seed, 2)), sources: playbooks(t, "ship", "helpdesk"), commands: []string{"!ship api"}}
	setup := simtest.Setup{Playbooks: s.sources, Verbose: *showReads, Sim: clickupsim.Options{Seed: seed, Switches: clickupsim.DrawSwitches(s.Rand)}}
	simtest.Run(t, setup, func(w *simtest.World) {
		s.World = w
		c := &chatter{schedule: s, replies: map[string][]simtest.Said{}, teams: w.UseTeams(teamssim.Options{Seed: seed, Switches: teamssim.DrawSwitches(s.Rand)})}
		w.Config.Groups["releasers"] = append(w.Config.Groups["releasers"], w.Olga.Email) // or docket's own posts would only be refused
		w.Steps.Otherwise(stepsOf(seed))
		s.tickets = []string{w.Ticket("One"), w.Ticket("Two")}
		c.teams.Ana.Say(c.teams.Ops, "!ship api") // from before the first start
		w.Sleep(2 * time.Second)
		s.start(simtest.Options{})
		s.daemons[0].AwaitServing()

		actions := append(c.actions(), operatorActions...)
		for range 15 + s.IntN(25) {
			s.next(actions)
			w.Sleep(s.upTo(pick(s, 0, time.Second, 5*time.Second, 20*time.Second, 45*time.Second)))
		}
		c.teams.SetFaults(teamssim.Faults{})
		c.teams.Forbid(c.teams.Bugs, false)
		w.Finish()
		w.Until("the chats to catch up", func() bool {
			w.Sleep(20 * time.Second)
			return len(c.missing()) == 0 || c.stalled()
		})
		w.Finish()
		for _, fault := range append(c.missing(), c.doubled()...) {
			w.T.Error(fault)
		}
	})
}

func (c *chatter) actions() []action {
	where := func() teamssim.Conversation { return pick(c.schedule, c.teams.Ops, c.teams.Bugs) }
	who := func() simtest.Talker {
		return pick(c.schedule, c.teams.Ana, c.teams.Ana, c.teams.Ben, c.teams.Olga, c.teams.Olga, c.teams.Cem, c.teams.Zoe)
	}
	word := func() string {
		return pick(c.schedule, "!approve", "!approve", "!approve", "!approve", "!reject", "!retry", "!rerun", "!cancel", "!pause", "!resume", "!status")
	}
	return []action{
		{12, func(*schedule) {
			c.owed = append(c.owed, who().Say(where(), fmt.Sprint("!ship api n=", len(c.owed), pick(c.schedule, "", "", " https://app.clickup.com/t/"+pick(c.schedule, c.tickets...)))))
		}},
		{6, func(*schedule) { c.owed = append(c.owed, who().Say(where(), word())) }},
		{14, func(*schedule) {
			in := where()
			if posts := c.teams.Posts(in); len(posts) > 0 {
				said := who().Reply(in, pick(c.schedule, posts[max(len(posts)-3, 0):]...).ID, word())
				if in == c.teams.Ops { // a channel's old thread is heard only while its run is open
					c.owed = append(c.owed, said)
				}
			}
		}},
		{3, func(*schedule) {
			in := where()
			if all := c.teams.Messages(in); len(all) > 0 {
				who().React(in, pick(c.schedule, all...).ID)
			}
		}},
		{3, func(*schedule) { c.Ana.Comment(pick(c.schedule, c.tickets...), pick(c.schedule, "!ship web", word())) }},
		{5, func(*schedule) { c.teams.SetFaults(teamssim.DrawFaults(c.Rand)) }},
		{1, func(*schedule) { c.teams.SetFaults(teamssim.Faults{Outage: true}) }},
		{1, func(*schedule) { c.teams.Forbid(c.teams.Bugs, c.chance(2)) }},
		{3, func(*schedule) {
			c.teams.Once(pick(c.schedule, teamssim.OpPost, teamssim.OpEdit), pick(c.schedule, teamssim.LostReply, teamssim.LateWrite))
		}},
		{4, func(*schedule) { c.crashAtWrite() }},
		{5, func(*schedule) {
			c.calls = append(c.calls, who().Say(where(), fmt.Sprint("hilfe Nummer ", len(c.calls))))
		}},
		{10, func(*schedule) {
			if call := pick(c.schedule, c.calls...); call.ID != "" {
				reply := who().Reply(call.In, call.ID, fmt.Sprint("seit Tag ", c.IntN(1000)))
				c.replies[call.Cause()] = append(c.replies[call.Cause()], reply)
			}
		}},
		{3, func(*schedule) { c.breakTicket(where(), word) }},
	}
}

// breakTicket leaves one ticket, or the list for new ones, as all that fails, until the weather
// changes. People write to it all the same, and a command for a sound ticket must get through.
func (c *chatter) breakTicket(in teamssim.Conversation, word func() string) {
	o := office{World: c.World, teams: c.teams}
	broken := pick(c.schedule, slices.Concat(c.tickets, o.made(), []string{c.List})...)
	how := pick(c.schedule, slices.Sorted(maps.Keys(breakages))...)
	c.Remark("%s: %s", broken, how)
	o.breakDown(how, broken)
	c.teams.SetFaults(teamssim.Faults{})
	sound := c.Ticket("Sound")
	for range 1 + c.IntN(3) {
		text := pick(c.schedule, word(), "!ship api") + " " + o.link(broken)
		if broken == c.List {
			text = "!ship web"
		}
		c.owed = append(c.owed, c.teams.Ana.Say(in, text))
		c.Sleep(c.upTo(time.Minute))
	}
	if c.chance(2) {
		c.crash()
	}
	c.restartIfDown()
	c.Sleep(c.upTo(3 * time.Minute))
	// The faults before this may have left a backlog, and requests that hang for a minute.
	const within = 3 * time.Minute
	c.owed = append(c.owed, c.teams.Ana.SayDue(c.teams.Ops, "!status "+o.link(sound), within))
	c.Sleep(within)
}

// crashAtWrite dooms the daemon that next posts or edits: its request lands, and it never learns.
func (c *chatter) crashAtWrite() {
	doomed, fault := c.running(), pick(c.schedule, teamssim.LostReply, teamssim.LateWrite)
	c.teams.SetFaults(teamssim.Faults{Choose: func(r teamssim.Request) teamssim.Fault {
		for _, d := range doomed {
			if d.Name == r.Conn && (r.Op == teamssim.OpPost || r.Op == teamssim.OpEdit) {
				d.Conn.Cut()
				return fault
			}
		}
		return ""
	}})
}

// stalled reports whether docket has written nothing in Teams for longer than it ever backs off.
func (c *chatter) stalled() bool {
	return !slices.ContainsFunc(c.teams.Requests(), func(r teamssim.Request) bool {
		return (r.Method != http.MethodGet || r.Status != http.StatusOK) && c.teams.Now().Sub(r.At) < 10*time.Minute
	})
}

// declined matches the answers of a chat that has kept a command from its ticket, within its limits.
var declined = regexp.MustCompile(`too late|docket has stopped trying|commands before it are still waiting`)

// missing returns the commands that have no answer in their chat, the triggers that
// have no run or refusal, and the runs whose card is out of date.
func (c *chatter) missing() (faults []string) {
	faults = append(c.uncopied(), c.unwanted()...)
	for _, s := range c.owed {
		answers, r := answersTo(c.teams, s), c.History().Answer(s.Cause())
		if r != nil && r.Run != nil && r.Run.Playbook.Name == "helpdesk" {
			continue // with card: false, a word that acts has its answer on the ticket alone
		}
		if len(answers) == 0 || strings.Contains(answers[0].Text(), "waiting for ClickUp") {
			faults = append(faults, fmt.Sprintf("%s (%s) has no answer", s.ID, s.Text))
			continue
		}
		allowed := slices.Contains([]string{c.Ana.ID, c.Ben.ID, c.Olga.ID}, s.By)
		_, linked, _ := strings.Cut(s.Text, "/t/")
		excused := declined.MatchString(answers[0].Text()) || c.deleted(linked) ||
			strings.Contains(answers[0].Text(), "watches no ticket") && c.wasOutside(linked)
		if strings.HasPrefix(s.Text, "!ship") && allowed && r == nil && !excused {
			faults = append(faults, fmt.Sprintf("%s (%s) never reached a ticket", s.ID, s.Text))
		}
		if r == nil || r.Run == nil || !strings.HasPrefix(s.Text, "!ship") || c.deleted(r.Ticket()) {
			continue
		}
		for _, last := range c.Runs(r.Ticket()) {
			if head, _, _ := strings.Cut(last.Text, "\n"); last.Run.ID == r.Run.ID && !strings.HasPrefix(answers[0].Text(), head) {
				faults = append(faults, fmt.Sprintf("the card %s does not say %s", answers[0].ID, head))
			}
		}
	}
	return faults
}

// uncopied returns the replies in the thread of a run that is still open, of which neither its
// ticket nor their author has heard.
func (c *chatter) uncopied() (faults []string) {
	for call, replies := range c.replies {
		r := c.History().Answer(call)
		if r == nil || r.Run == nil || c.deleted(r.Ticket()) {
			continue
		}
		open := slices.ContainsFunc(c.Runs(r.Ticket()), func(last *check.Record) bool {
			return last.Run.ID == r.Run.ID && !last.Run.Ended()
		})
		for _, s := range replies {
			declines := slices.ContainsFunc(c.teams.Posts(s.In), func(m teamssim.Message) bool {
				return m.ID > s.ID && declined.MatchString(m.Text()) && !strings.HasPrefix(m.Text(), "↩")
			})
			if open && !c.History().Copied(s.Cause()) && !declines {
				faults = append(faults, fmt.Sprintf("%s (%s) was never copied", s.ID, s.Text))
			}
		}
	}
	return faults
}

// wasOutside reports whether a ticket has ever been in a list that docket does not watch.
func (c *chatter) wasOutside(ticket string) bool {
	return slices.ContainsFunc(c.Sim.Changes(), func(change clickupsim.Change) bool {
		return change.Task != nil && change.Task.ID == ticket && change.Task.List == c.Outside
	})
}

func (c *chatter) deleted(ticket string) bool {
	task, ok := c.Sim.Task(ticket)
	return ticket != "" && (!ok || task.Deleted)
}

// answersTo returns the posts that were made in reply to a message. An edit drops a
// quote, so this goes by the requests.
func answersTo(tenant *simtest.Tenant, s simtest.Said) []teamssim.Message {
	var refs []string
	for _, r := range tenant.Requests() {
		if r.Op == teamssim.OpPost && r.In == s.In && r.Status == http.StatusCreated && (strings.Contains(r.Body, `["`+s.ID+`"]`) || strings.Contains(r.Path, "/"+s.ID+"/")) {
			refs = append(refs, firstRef(r.Body))
		}
	}
	return slices.DeleteFunc(tenant.Posts(s.In), func(m teamssim.Message) bool { return len(refs) == 0 || firstRef(m.HTML) != refs[0] })
}

func firstRef(text string) string {
	_, refs, _ := strings.Cut(text, "docket ref ")
	return refs[:10]
}

// doubled returns what docket has said twice, and what it has said to itself or to
// a message from before its first start.
func (c *chatter) doubled() (faults []string) {
	for _, in := range []teamssim.Conversation{c.teams.Ops, c.teams.Bugs} {
		said := map[string]string{}
		for _, m := range c.teams.Posts(in) {
			key := firstRef(m.HTML)
			if text := m.Text(); strings.Contains(text, "shipped as") {
				key, _, _ = strings.Cut(text, "docket ref")
			}
			if said[key] != "" {
				faults = append(faults, fmt.Sprintf("%s repeats %s", m.ID, said[key]))
			}
			if said[key] = m.ID; strings.Contains(m.Text(), "shipped as") && len(answersTo(c.teams, simtest.Said{In: in, ID: m.ID})) > 0 {
				faults = append(faults, "docket answered its own "+m.ID)
			}
			if strings.Contains(m.HTML, "s3cr3t") || strings.Contains(m.HTML, simtest.Token) {
				faults = append(faults, m.ID+" holds a secret")
			}
		}
	}
	if len(answersTo(c.teams, c.teams.Said[0])) > 0 {
		faults = append(faults, "docket answered a message from before its first start")
	}
	return faults
}
