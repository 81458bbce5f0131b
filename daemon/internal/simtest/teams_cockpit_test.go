package simtest_test

import (
	"cmp"
	"io/fs"
	"strings"
	"testing"
	"time"

	"docket/clickup/clickupsim"
	"docket/playbooks/examples"
)

func cockpit(t *testing.T) string {
	source, err := fs.ReadFile(examples.FS, "cockpit/cockpit.md")
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(source), "Operations", "Releases")
}

func TestCockpit(t *testing.T) {
	inTeams(t, func(o office) {
		ana, ben, olga := o.teams.Ana, o.teams.Ben, o.teams.Olga
		private := o.teams.AddChat("", ana.Person, olga.Person)
		others := o.teams.AddChat("Without Ana", ben.Person, olga.Person)
		closed := o.teams.AddChat("Board", ana.Person, ben.Person, olga.Person)
		hers := o.Ana.Create(clickupsim.Task{List: o.Other, Name: "Fix login", Assignees: []string{o.Ana.ID}})
		o.Ana.Create(clickupsim.Task{List: o.Other, Name: "Bens own", Assignees: []string{o.Ben.ID}})

		ben.Say(o.ops, "@Ana seen the answered thing?")
		ana.Say(o.ops, "yes")
		ben.Say(o.ops, "@Ana is the payroll bug fixed? "+o.link(hers))
		ben.Say(o.ops, "anybody for lunch?")
		ben.Reply(o.teams.Bugs, ana.Say(o.teams.Bugs, "a crash").ID, "which version?")
		ana.Say(o.teams.Bugs, "another thread")
		olga.Say(private, "can you cover on Friday?")
		ben.Say(others, "should we tell Ana?")
		ben.Say(closed, "@Ana hidden")
		o.teams.Forbid(closed, true)

		d := o.Serve()
		waiting := o.Ticket("Ship the API")
		o.Ben.Comment(waiting, "!ship api")
		o.Await(waiting, "ship", "waiting")
		o.Sleep(20 * time.Minute)
		d.Crash() // the next has not read the waiting run
		o.Serve()
		ana.Say(o.ops, "!cockpit") // which answers nothing that was asked there
		digest := o.teams.AwaitPost(private, "Your cockpit").Text()
		for text, want := range map[string]bool{
			"Doable (4)": true, "Fix login": true, "◦ Ben: “@Ana is the payroll bug": true, "which version?": true, "cover on Friday?": true,
			"Ship the API": true, "ship api? → type !approve or !reject": true, "Could not be read: the chat": true,
			"answered thing": false, "lunch": false, "tell Ana": false, "Bens own": false, "Board": false,
		} {
			if strings.Contains(digest, text) != want {
				o.T.Errorf("%q in the digest should be %t:\n%s", text, want, digest)
			}
		}
		ticket := o.made()[0]
		o.Await(ticket, "cockpit", "succeeded") // the checker sees that its records are encrypted
		o.want("comments that show the chat", o.comments(ticket, "payroll"), 0)
		o.want("posts in the group that show the digest", o.posts(o.ops, "payroll"), 0)
	}, cockpit(t))
}

func TestCockpitComesWithoutABrokenTicketOrList(t *testing.T) {
	for how, breakage := range breakages {
		t.Run(how, func(t *testing.T) {
			inTeams(t, func(o office) {
				private := o.teams.AddChat("", o.teams.Ana.Person, o.teams.Olga.Person)
				o.teams.Ana.Say(private, "hello")
				o.Serve()
				broken, sound := o.Ticket("Broken"), o.Ticket("Ship the API")
				for _, ticket := range []string{broken, sound} {
					o.Ben.Comment(ticket, "!ship api")
					o.Await(ticket, "ship", "waiting")
				}
				o.Sim.SetFaults(clickupsim.Faults{Choose: func(r clickupsim.Request) clickupsim.Fault {
					searchesList := strings.Contains(r.URL, "/list/"+o.Other+"/task")
					return cmp.Or(breakage(broken, r), faultIf(searchesList, clickupsim.ServerError))
				}})
				o.Ben.Comment(broken, "!status") // its worker is now busy with that
				o.Sleep(time.Minute)
				o.teams.Ana.Say(o.ops, "!cockpit")
				o.teams.AwaitPost(private, "Ship the API", "Could not be read: the tickets.")
			}, cockpit(t))
		})
	}
}
