package simtest_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"docket/daemon/internal/simtest"
	"docket/daemon/internal/simtest/check"
	"docket/teams/teamssim"
)

// invitation matches a post of a run that says how to reply, and names its ticket.
var invitation = regexp.MustCompile(`(?s)^\S+ (\S+) \S+ · run (\d+) · (\w+).*Reply !(\w+).*Ticket: \S+/t/(\w+)`)

// unwanted returns the posts that invite a reply which their run no longer wants. A chat may
// have two that it does: the card, and the last call.
func (c *chatter) unwanted() (faults []string) {
	for _, in := range []teamssim.Conversation{c.teams.Ops, c.teams.Bugs} {
		inviting := map[string]int{}
		for _, post := range c.teams.Posts(in) {
			m := invitation.FindStringSubmatch(post.Text())
			if m == nil || c.deleted(m[5]) {
				continue
			}
			playbook, state, word, runs := m[1], m[3], m[4], c.Runs(m[5])
			number, _ := strconv.Atoi(m[2])
			i := slices.IndexFunc(runs, func(r *check.Record) bool { return r.Run.Number == number })
			if i < 0 {
				continue
			}
			last := runs[i]
			superseded := last.Run.State == "failed" && slices.ContainsFunc(runs, func(r *check.Record) bool {
				return r.Run.Playbook.Name == playbook && r.Run.Number > number &&
					r.Change.At.Sub(last.Change.At) < c.Config.CommandMaxAge
			})
			wanted := last.Run.State == state
			if word == "approve" { // A paused run still takes it.
				wanted = slices.ContainsFunc(last.Run.Steps, func(s check.Step) bool { return s.Wait != nil && s.Wait.For == "approval" })
			}
			inviting[last.Run.ID]++
			if !wanted || superseded || inviting[last.Run.ID] > 2 {
				faults = append(faults, fmt.Sprintf("%s still invites !%s for %s, which is %s", post.ID, word, last.Run, last.Run.State))
			}
		}
	}
	return faults
}

// closes waits until no post invites a word, and wants one to say a text in its place.
func (o office) closes(in teamssim.Conversation, word, says string) {
	o.T.Helper()
	o.Until("no post to invite "+word, func() bool { return o.posts(in, "Reply "+word) == 0 })
	if o.posts(in, says) == 0 {
		o.T.Errorf("no post says %q:\n%s", says, o.teams.Transcript())
	}
}

func TestTeamsClosesQuestions(t *testing.T) {
	sign := playbook("sign", `triggers: [{ type: chat, word: sign, list: Releases }]
		steps: [{ id: work, run: work }, { id: sure, approval: { show: "Sure?", remind: 7m, timeout: 10m } }]
		finally: [{ id: tidy, run: tidy }]`)
	for name, c := range map[string]struct {
		do   func(o office, d *simtest.Daemon, ticket string)
		says string
	}{
		"approved":  {func(o office, _ *simtest.Daemon, t string) { o.Ben.Comment(t, "!approve") }, "“Sure?” · approved by Ben"},
		"rejected":  {func(o office, _ *simtest.Daemon, t string) { o.Ben.Comment(t, "!reject") }, "“Sure?” · rejected by Ben"},
		"withdrawn": {func(o office, _ *simtest.Daemon, t string) { o.Ben.Comment(t, "!cancel") }, "“Sure?” · cancelled by Ben"},
		"timed out": {func(o office, _ *simtest.Daemon, _ string) { o.Sleep(10 * time.Minute) }, "“Sure?” · not answered"},
		"answered after a crash": {func(o office, d *simtest.Daemon, t string) {
			d.Crash()
			o.Ben.Comment(t, "!approve")
			o.Serve()
		}, "“Sure?” · approved by Ben"},
		"answered before a crash": {func(o office, d *simtest.Daemon, t string) {
			o.teams.SetFaults(teamssim.Faults{Outage: true})
			o.Ben.Comment(t, "!approve")
			o.Await(t, "sign", "succeeded")
			d.Crash()
			o.teams.SetFaults(teamssim.Faults{})
			o.Serve()
		}, "This needs no reply any more"},
	} {
		t.Run(name, func(t *testing.T) {
			inTeams(t, func(o office) {
				d := o.Serve()
				o.teams.Ana.Say(o.teams.Bugs, "!sign")
				o.Until("a card and a call", func() bool { return o.posts(o.teams.Bugs, "Reply !approve") == 2 })
				c.do(o, d, o.Latest("", "sign").Ticket())
				o.closes(o.teams.Bugs, "!approve", c.says)
				o.Sleep(3 * time.Minute)
				o.want("posts: the card, the question, the end and any reminder",
					len(o.teams.Posts(o.teams.Bugs)), 3+o.posts(o.teams.Bugs, "asked again below"))
			}, sign)
		})
	}
}

func TestTeamsRetiresASupersededCard(t *testing.T) {
	inTeams(t, func(o office) {
		d := o.Serve()
		o.Steps.On("build", simtest.Act{Fail: "exit status 3"}, simtest.Act{})
		o.teams.Ana.Say(o.ops, "!ship api")
		o.Until("a card and a call", func() bool { return o.posts(o.ops, "Reply !retry") == 2 })
		d.Crash()
		o.Ana.Comment(o.Latest("", "ship").Ticket(), "!ship web")
		o.Serve()
		o.closes(o.ops, "!retry", "Run 2 has taken its place")
		o.want("posts of run 1", o.posts(o.ops, "run 1 · failed"), 2)
	})
}

// An edit drops the quote by which a reply to a question without a card finds its run.
func TestTeamsHearsRepliesToAClosedQuestion(t *testing.T) {
	help := playbook("help", `triggers: [{ type: chat, word: hilfe, bare: true, card: false, list: Releases }]
		steps: [{ id: sure, approval: Sicher? }, { id: soak, wait: 1h }]`)
	inTeams(t, func(o office) {
		o.Serve()
		o.teams.Ana.Say(o.ops, "hilfe")
		question := o.teams.AwaitPost(o.ops, "Reply !approve")
		o.teams.Ana.Reply(o.ops, question.ID, "!approve")
		o.closes(o.ops, "!approve", "Sicher? (approved by Ana)")
		remark := o.teams.Ana.Reply(o.ops, question.ID, "noch etwas")
		o.Until("a copy of the reply", func() bool { return o.History().Copied(remark.Cause()) })
		if text := o.teams.Transcript(); strings.Contains(text, "Ticket:") {
			t.Errorf("a chat without a card has a link:\n%s", text)
		}
	}, help)
}
