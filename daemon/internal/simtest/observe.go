package simtest

import (
	"slices"
	"testing/synctest"
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon/internal/simtest/check"
)

// patience is how long a test waits for something that should happen.
const patience = 30 * time.Minute

// Sleep lets time pass, and returns when the daemons have nothing more to do at
// that instant.
func (w *World) Sleep(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// Until lets time pass until a condition holds, and ends the test if it does not.
func (w *World) Until(what string, holds func() bool) {
	w.T.Helper()
	for deadline := time.Now().Add(patience); !holds(); w.Sleep(time.Second) {
		if time.Now().After(deadline) {
			w.T.Fatalf("waited %s for %s", patience, what)
		}
	}
}

// Await waits until the latest run of a playbook on a ticket is in a state, and
// returns its newest record.
func (w *World) Await(ticket, playbook, state string) *check.Record {
	w.T.Helper()
	w.Until(playbook+" to be "+state+" on "+ticket, func() bool {
		r := w.Latest(ticket, playbook)
		return r != nil && r.Run.State == state
	})
	return w.Latest(ticket, playbook)
}

// AwaitStep waits until a step is running, for the nth time in this world.
func (w *World) AwaitStep(step string, nth int) {
	w.T.Helper()
	w.Until("the step "+step+" to begin", func() bool { return w.Began(step) >= nth })
}

// AwaitAnswer waits until a command is answered, and returns the first record that
// does so.
func (w *World) AwaitAnswer(command string) *check.Record {
	w.T.Helper()
	w.Until("an answer to comment "+command, func() bool { return w.History().Answer(command) != nil })
	return w.History().Answer(command)
}

// Runs returns the newest record of each run on a ticket.
func (w *World) Runs(ticket string) []*check.Record { return w.History().Runs(ticket) }

// Latest returns the newest record of a playbook's latest run on a ticket, or nil.
func (w *World) Latest(ticket, playbook string) *check.Record {
	for _, r := range slices.Backward(w.Runs(ticket)) {
		if r.Run.Playbook.Name == playbook {
			return r
		}
	}
	return nil
}

// Home returns the id of the home ticket.
func (w *World) Home() string { return w.History().Home() }

// Began counts how often a step was started, in all runs. Its checks count, and
// its probes do not.
func (w *World) Began(step string) int {
	return w.calls(func(c *check.Call) bool { return c.Step == step && !c.Probe })
}

// Happened counts how often a step has changed the world, in all runs.
func (w *World) Happened(step string) int {
	return w.calls(func(c *check.Call) bool { return c.Step == step && c.Happened.Happened() })
}

// Probed counts the probes of a step, in all runs.
func (w *World) Probed(step string) int {
	return w.calls(func(c *check.Call) bool { return c.Step == step && c.Probe })
}

func (w *World) calls(match func(*check.Call) bool) (n int) {
	for _, c := range w.History().Calls {
		if match(c) {
			n++
		}
	}
	return n
}

// Finish ends all faults, sees to it that a daemon serves, and waits until nothing
// is owed: every command has an answer, every drag a run or a reason, and every
// run has ended or waits for a person. It fails the test if that does not happen.
func (w *World) Finish() {
	w.T.Helper()
	w.FinishWithout(nil, clickupsim.Faults{})
}

// FinishWithout is Finish while some faults go on, which keep some tickets out of reach.
func (w *World) FinishWithout(tickets []string, lasting clickupsim.Faults) {
	w.T.Helper()
	w.Remark("faults stop, but on the tickets %v", tickets)
	w.Sim.SetFaults(lasting)
	for _, d := range w.daemons {
		d.Reconnect()
	}
	var owed []check.Violation
	// A backlog of runs may take longer, but not for ever: a schedule never stops making them.
	start, runs := time.Now(), len(w.Runs(""))
	wait := max(patience, w.slowestThread())
	for calm, lastRun := 0, start; calm < 2 && time.Since(lastRun) < wait && time.Since(start) < 6*patience; {
		if n := len(w.Runs("")); n > runs {
			runs, lastRun = n, time.Now()
		}
		if !slices.ContainsFunc(w.daemons, func(d *Daemon) bool { return d.Running() && !d.draining }) {
			w.Start(Options{Standby: true})
		}
		w.Sleep(30 * time.Second)
		owed = w.History().Progress(w.Sim.Requests(), w.Sim.Now(), tickets...)
		serving := slices.ContainsFunc(w.daemons, (*Daemon).Serving)
		if calm++; len(owed) > 0 || !serving {
			calm = 0
		}
		if !serving && time.Since(start) < patience {
			lastRun = time.Now() // The time for a thread is counted anew at a restart.
		}
	}
	if !slices.ContainsFunc(w.daemons, (*Daemon).Serving) {
		w.T.Errorf("no daemon serves, %s after the last fault", patience)
	}
	w.report(owed)
}

// slowestThread returns how long a reply far down the longest ticket may go unheard. The
// stated limit is 12 s for each comment, and then the ticket waits for its sweep.
func (w *World) slowestThread() time.Duration {
	comments := 0
	for _, r := range w.Runs("") {
		comments = max(comments, len(w.Sim.Comments(r.Ticket())))
	}
	return time.Duration(comments)*12*time.Second + 5*time.Minute
}
