package worker

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"docket/clickup"
	"docket/daemon/internal/home"
	"docket/playbooks/host"
	"docket/playbooks/run"
)

// operators is the group that may command the daemon. Without it, every member may.
const operators = "operators"

func (w *Worker) isHome() bool { return w.id == w.env.Home.Task.ID }

// homeWords are the commands on the home ticket, which concern the whole daemon.
var homeWords = []struct {
	name, args, help string
	anybody          bool // it is not for operators alone
	do               func(*Env, context.Context, host.Command) (clickup.Body, error)
}{
	{name: "status", help: "Lists the open runs on all tickets", anybody: true, do: (*Env).overview},
	{name: "pause", help: "Lets running steps finish, and starts no more", do: (*Env).flip},
	{name: "resume", help: "Lets all runs go on", do: (*Env).flip},
	{name: "cancel", args: " <ticket>", help: "Ends the runs on a ticket that docket cannot work on", do: (*Env).cancel},
}

// onHome deals with a command on the home ticket.
func (env *Env) onHome(ctx context.Context, c host.Command) (clickup.Body, error) {
	if !c.By.In(nil) {
		return nil, run.Refusef("Only members of the workspace may command docket here.")
	}
	_, restricted := env.Latest().Groups[operators]
	help := host.Answer{{Text: "This is docket's home ticket, where no playbook runs. Here you can type:"}}
	for _, word := range homeWords {
		switch {
		case word.name != c.Word:
			help = append(help, host.Line{Item: true, Code: c.Prefix + word.name + word.args, Text: word.help})
		case restricted && !word.anybody && !c.By.In([]string{operators}):
			return nil, run.Refusef("Only the group %s may %s docket.", operators, c.Word)
		default:
			return word.do(env, ctx, c)
		}
	}
	return render(help, env.Home.Bus.Limit()), nil
}

// flip sets the pause switch. It is saved before it is answered, and a command that
// is heard again after a crash cannot undo a later one.
func (env *Env) flip(ctx context.Context, c host.Command) (clickup.Body, error) {
	env.Home.Set(func(s *home.Settings) {
		if !c.At.Before(s.Switched) {
			s.Paused, s.Switched = c.Word == "pause", c.At.UTC()
		}
	})
	paused := env.Home.Settings().Paused
	if paused {
		env.Slots.Pause(true)
	}
	if err := env.Home.Save(ctx, time.Time{}); err != nil {
		return nil, err
	}
	if paused {
		return clickup.Text("docket is paused. Running steps finish, and no other starts until somebody types " +
			c.Prefix + "resume on the home ticket. Commands are still answered."), nil
	}
	env.Slots.Pause(false)
	return clickup.Text("docket is running, and all runs go on."), nil
}

// cancel ends the runs of a ticket that is set aside, where no command can be read. That
// is saved before it is answered.
func (env *Env) cancel(ctx context.Context, c host.Command) (clickup.Body, error) {
	if len(c.Args) != 1 {
		return nil, run.Refusef("Name the ticket, as in %s 86abc123. To cancel a run that docket can work on, "+
			"type %[1]s on its own ticket.", c.Typed())
	}
	id, err := clickup.TaskID(c.Args[0].Value)
	if err != nil {
		return nil, run.Refusal(err.Error())
	}
	open := describe(env.Home.Entry(id))
	done := func(l home.Listing) bool { return l.Unwritten() && !l.Written.Before(c.At) }
	if open == "" && slices.ContainsFunc(env.Home.Entry(id).Runs, done) { // this command has acted before a crash
		return clickup.Text(fmt.Sprintf("On %s, docket has cancelled all runs. Any lock is free again.", env.Home.Link(id))),
			env.Home.Save(ctx, time.Time{})
	}
	if open == "" {
		return nil, run.Refusef("There is nothing to cancel: docket knows of no open run on %s.", env.Home.Link(id))
	}
	switch aside, err := env.Inbox.Cancel(ctx, id, c.By); {
	case err != nil:
		return nil, err
	case !aside:
		return nil, run.Refusef("docket has not set %s aside, so type %s there. If it cannot work on that ticket, "+
			"it finds out within minutes, and you can then type this again.", env.Home.Link(id), c.Typed())
	}
	return clickup.Text(fmt.Sprintf("On %s, docket has cancelled %s. Any lock is free again.", env.Home.Link(id), open)),
		env.Home.Save(ctx, time.Time{})
}

func (env *Env) overview(context.Context, host.Command) (clickup.Body, error) {
	var runs clickup.Body
	listed := env.Home.Listed()
	for _, ticket := range slices.Sorted(maps.Keys(listed)) {
		for _, l := range listed[ticket].Runs {
			if !l.State.Ended() {
				runs = append(runs, clickup.Line{Kind: clickup.Bullet, Spans: []clickup.Span{
					{Text: fmt.Sprintf("%s %s · run %d · %s · ", l.Playbook, l.Version, l.Number, l.State)},
					{Text: env.Home.Link(ticket), Link: env.Home.Link(ticket)},
				}})
			}
		}
	}
	state := "running"
	if env.Home.Settings().Paused {
		state = "paused"
	}
	var names []string
	for _, book := range env.Catalog.Current().Playbooks {
		names = append(names, book.Ref().Name+" "+book.Ref().Version)
	}
	summary := fmt.Sprintf("docket is %s.\nPlaybooks: %s.\nOpen runs: %d.",
		state, cmp.Or(strings.Join(names, ", "), "none"), len(runs))
	return append(clickup.Text(summary), runs...), nil
}
