package simtest_test

import (
	"strings"
	"testing"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon/internal/simtest"
)

// breakages are the ways in which ClickUp can keep failing on one ticket, or on the tickets
// that are to be created in one list.
var breakages = map[string]func(id string, r clickupsim.Request) clickupsim.Fault{
	"always 500": func(id string, r clickupsim.Request) clickupsim.Fault {
		return faultIf(isAbout(id, r), clickupsim.ServerError)
	},
	"500 on writes": func(id string, r clickupsim.Request) clickupsim.Fault {
		return faultIf(isAbout(id, r) && r.Write(), clickupsim.ServerError)
	},
	"hangs": func(id string, r clickupsim.Request) clickupsim.Fault {
		return faultIf(isAbout(id, r), clickupsim.Timeout)
	},
}

func isAbout(id string, r clickupsim.Request) bool {
	return r.Task == id || r.Op == clickupsim.OpCreateTask && strings.Contains(r.URL, "/list/"+id+"/")
}

func faultIf(strikes bool, f clickupsim.Fault) clickupsim.Fault {
	if strikes {
		return f
	}
	return ""
}

// breakDown makes ClickUp fail on some tickets or lists, and on nothing else. With none, it heals.
func (o office) breakDown(how string, ids ...string) {
	o.Sim.SetFaults(clickupsim.Faults{Choose: func(r clickupsim.Request) clickupsim.Fault {
		for _, id := range ids {
			if f := breakages[how](id, r); f != "" {
				return f
			}
		}
		return ""
	}})
}

func scheduled(name, where, step string) string {
	return playbook(name, `triggers: [{ type: cron, schedule: "*/2 * * * *", `+where+` }]
		steps: [{ id: work, `+step+` }]`)
}

func (o office) runsOf(name string) (n int) {
	for _, r := range o.Runs("") {
		if r.Run.Playbook.Name == name {
			n++
		}
	}
	return n
}

func TestCronScheduleFailsAlone(t *testing.T) {
	for how := range breakages {
		t.Run(how, func(t *testing.T) {
			simtest.Run(t, simtest.Setup{}, func(w *simtest.World) {
				o, fixed := office{World: w}, w.Ticket("Fixed")
				o.Offer(scheduled("fixed", `ticket: "`+fixed+`"`, "value: 1"))
				o.Offer(scheduled("listed", "list: Bugs", "value: 1"))
				o.Offer(scheduled("healthy", "list: Releases", "value: 1"))
				d := o.Serve()
				o.Await(fixed, "fixed", "succeeded")
				o.Await("", "healthy", "succeeded")
				o.Sleep(30 * time.Second)

				o.breakDown(how, fixed, o.Other)
				o.Ana.Comment(fixed, "!status") // which the next docket has to read
				d.Crash()
				before := o.runsOf("healthy")
				o.Serve()
				o.Sleep(20 * time.Minute)
				o.want("runs of the healthy schedule in 20 minutes", o.runsOf("healthy")-before, 10)
				o.want("notices for the ticket", o.comments(o.Home(), "The schedule of fixed is held up"), 1)
				o.want("notices for the list", o.comments(o.Home(), "The schedule of listed is held up"), 1)

				o.breakDown(how)
				o.Finish() // the checker wants each schedule to fire again, and none twice
			})
		})
	}
}

// The checkpoint lists the last run as open, and it has been cancelled since.
func TestCronReadsItsLastRunAfterARestart(t *testing.T) {
	nightly := playbook("nightly", `triggers: [{ type: cron, schedule: "@hourly", list: Releases }]
		steps: [{ id: ask, approval: { show: "go on?" } }]`)
	simtest.Run(t, simtest.Setup{Playbooks: []string{nightly}}, func(w *simtest.World) {
		o := office{World: w}
		d := o.Serve()
		o.Sleep(time.Hour)
		first := o.Await("", "nightly", "waiting").Ticket()
		o.Sleep(time.Minute)
		d.Crash()
		o.Ana.Comment(first, "!cancel")
		o.Sleep(time.Hour)
		o.breakDown("always 500", first)
		o.Serve()
		o.Sleep(time.Minute)
		o.want("runs while the last may be open", o.runsOf("nightly"), 1)
		o.breakDown("")
		o.Sleep(2 * time.Minute)
		o.want("runs", o.runsOf("nightly"), 2)
	})
}
