package worker

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/daemon/internal/admit"
	"docket/daemon/internal/history"
	"docket/daemon/internal/home"
	"docket/internal/retry"
	"docket/internal/times"
	"docket/playbooks"
	"docket/playbooks/run"
	"docket/statebus"
)

const (
	// suspectAfter is how many failures in a row make a ticket suspect. It is set aside
	// if it fails again after a walk, which shows that ClickUp as a whole works.
	suspectAfter = 5
	// maxReported is how many tickets may be set aside before those without an open run
	// go unreported.
	maxReported = 10
	// longestPause is how seldom a ticket that is set aside is tried.
	longestPause = 5 * time.Minute
)

var (
	// ErrGone means that docket has given a ticket up.
	ErrGone = errors.New("the ticket is deleted, or docket cannot work on it")
	// ErrCancelled means that a worker has cancelled its runs, and done nothing else.
	ErrCancelled = errors.New("the ticket's runs were cancelled from the home ticket")
)

// trouble counts the requests for a ticket that have failed since all last went well.
type trouble struct {
	failures int
	since    time.Time
	suspect  time.Time // on ClickUp's clock
	aside    bool
}

// pause returns how long to wait before the next try.
func (t trouble) pause() time.Duration {
	return max(retry.Delay(t.failures), min(time.Since(t.since)/10, longestPause))
}

// failed counts a failure, of a try or of a request that a try keeps repeating.
func (w *Worker) failed(err error) {
	t := &w.trouble
	t.failures++
	switch {
	case t.failures == 1:
		t.since = time.Now()
	case t.failures == suspectAfter:
		t.suspect = w.env.Client.Now()
	case errors.Is(err, clickup.ErrDeleted): // It is about to be given up, with a notice of its own.
	case t.failures > suspectAfter && !t.aside && !w.isHome() && w.env.Inbox.LastWalk().After(t.suspect):
		t.aside = true
		w.setAside(err)
	}
}

func (w *Worker) recovered() {
	if w.trouble.aside {
		w.log.Info("the ticket works again")
		w.env.Inbox.SetAside(w.id, false)
	}
	w.trouble = trouble{}
}

// setAside says on the home ticket that the ticket keeps failing. The same words are
// posted only once, so they leave out whatever differs from one failure to the next.
func (w *Worker) setAside(err error) {
	w.log.Error("the ticket keeps failing, and is set aside", zap.Error(err))
	open := describe(w.env.Home.Entry(w.id))
	if w.env.Inbox.SetAside(w.id, true) > maxReported && open == "" {
		return
	}
	cause := err.Error()
	if errors.Is(err, clickup.ErrNotFound) {
		cause = "it is out of the reach of docket's token, so share it with that user again"
	} else if statebus.Passing(err) {
		cause = "ClickUp fails on this ticket alone, and docket's log has its replies"
	}
	notice := fmt.Sprintf("docket cannot work on %s, and keeps trying: %s.", w.env.Home.Link(w.id), cause)
	if open != "" {
		notice += fmt.Sprintf("\nThat holds up %s. To give up, and free any lock, type %scancel %s here.",
			open, w.env.prefix(), w.id)
	}
	w.env.Home.Notify(notice)
}

// describe names the open runs on a ticket, and is empty if there are none.
func describe(e home.Entry) string {
	var open []string
	for _, l := range e.Runs {
		switch name := fmt.Sprintf("run %d of %s", l.Number, l.Playbook); {
		case l.State.Ended():
		case l.Lock != "":
			open = append(open, name+" (with the lock "+l.Lock+")")
		default:
			open = append(open, name)
		}
	}
	return strings.Join(open, " and ")
}

// fail deals with an error of try. It returns [ErrGone] if the mail is dropped.
func (w *Worker) fail(err error) error {
	w.failed(err)
	w.unsettled = times.Later(w.unsettled, w.history.Unsettled())
	env, lasted := w.env, time.Since(w.trouble.since)
	switch gone := errors.Is(err, clickup.ErrNotFound); {
	case errors.Is(err, history.ErrFuture):
		w.leave(err)
	case gone && lasted <= env.Config.ClickUp.Settle:
		return err // a stale read may not know a new ticket yet
	case errors.Is(err, clickup.ErrDeleted):
		w.giveUp("was deleted")
	case gone && lasted > env.Config.CommandMaxAge:
		w.giveUp("is out of docket's reach")
	default:
		w.log.Warn("could not deal with the ticket; trying again", zap.Error(err))
		return err
	}
	w.todo = Mail{}
	w.recovered()
	return ErrGone
}

// drop stops the ticket's steps and forgets its runs, which keep their locks.
func (w *Worker) drop(cause error) {
	w.effects.stop(cause, slices.Collect(maps.Keys(w.effects.running)))
	w.env.Carried.Drop(w.id)
	for _, r := range w.host.Runs() {
		w.env.Slots.Update(claimant(r, w.id), admit.Standing{Lock: w.history.Lock(r)})
	}
	w.env.Inbox.Follow(w.id, nil)
	w.reset()
}

// leave stops all work on a ticket that a newer docket has written on. The listings
// stay, and with them the locks, for the docket that can go on.
func (w *Worker) leave(why error) {
	w.log.Error("ticket stopped", zap.Error(why))
	w.env.Home.Notify(fmt.Sprintf("docket leaves %s alone, because %s.", w.env.Home.Link(w.id), why))
	w.drop(nil)
	w.env.Home.Update(w.id, func(e *home.Entry) {
		for i := range e.Runs {
			e.Runs[i].Deadline, e.Runs[i].Idle = time.Time{}, false
		}
	})
}

// giveUp ends the runs of a ticket that is gone, and says so on the home ticket.
func (w *Worker) giveUp(what string) {
	open := describe(w.env.Home.Entry(w.id))
	w.endRuns(run.Person{}, "the ticket "+what)
	w.env.Home.Update(w.id, func(e *home.Entry) { e.Runs, e.Cards = nil, nil })
	w.log.Info("the ticket "+what, zap.String("abandoned", open))
	if open != "" {
		w.env.Home.Notify(fmt.Sprintf("The ticket %s %s, so docket has stopped %s.", w.env.Home.Link(w.id), what, open))
	}
}

// cancel ends the runs of a ticket that is set aside. Their listings say so until the
// ticket works again, and their records can.
func (w *Worker) cancel(by run.Person) {
	w.log.Info("the ticket's runs are cancelled from the home ticket", zap.String("by", by.ID))
	w.endRuns(by, "docket cannot work on the ticket")
	w.todo.results, w.todo.Read = nil, true
}

// endRuns stops the ticket's steps, lists its open runs as cancelled, and only then
// frees their locks.
func (w *Worker) endRuns(by run.Person, why string) {
	env := w.env
	w.drop(run.ErrCalledOff)
	for _, l := range env.Home.Entry(w.id).Runs {
		if l.State.Ended() {
			continue
		}
		if env.Chats != nil {
			env.Chats.Show(w.id, playbooks.Cancel(l.Outline(), by, why, env.now()))
		}
		l.State, l.CancelledBy, l.Written = run.Cancelled, by.String(), env.now()
		l.Lock, l.Idle, l.Deadline = "", false, time.Time{}
		env.Home.Update(w.id, func(e *home.Entry) { e.List(l) })
		env.Slots.Update(admit.Claimant{Run: l.ID}, admit.Standing{})
		env.Forget(l.ID)
	}
}
