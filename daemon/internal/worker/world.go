package worker

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"docket/clickup"
	"docket/daemon/internal/admit"
	"docket/daemon/internal/history"
	"docket/playbooks/host"
	"docket/playbooks/run"
)

// maxOvertime is how long an expired wait is kept open for a chat to be heard. It
// has an end, since tickets must work while Teams is down.
const maxOvertime = 5 * time.Minute

// world is a real ticket's [host.World].
type world struct {
	env     *Env
	ticket  *ticket
	history *history.History
	effects *effects

	awaited  map[string]string    // the ids of the open tickets that runs wait for, by name
	closed   []string             // those among them of whose closing there is mail
	overtime map[expiry]time.Time // until when each waits for a chat
}

func claimant(r *host.Run, ticket string) admit.Claimant {
	line := r.Playbook.Name
	if r.Shadow { // It takes no place from the real runs of another version.
		line += " in shadow"
	}
	return admit.Claimant{
		Run: r.ID, Number: r.Number, Ticket: ticket, Started: r.Started,
		Turn: admit.Turn{Playbook: line, Limit: r.Concurrency, Since: r.Event.At},
	}
}

func (w *world) Scene(ctx context.Context, r *host.Run, finished int) (run.Scene, error) {
	env := w.env
	if err := w.ticket.know(ctx, time.Time{}); err != nil {
		return run.Scene{}, err
	}
	cfg := env.Latest()
	s := run.Scene{
		Now: env.now(), Ticket: env.People.Ticket(w.ticket.Task),
		Secrets: cfg.Secrets, Services: cfg.Services, Redact: env.Redact, Shows: env.Home.Bus.Shows,
	}
	s.Knows = func(name string) bool {
		isGroup := len(cfg.Groups[name]) > 0
		visitor := env.Chats != nil && (strings.Contains(name, "@") || strings.HasPrefix(name, "teams:"))
		return isGroup || visitor || env.People.Knows(name)
	}
	if asked := w.ticket.asked; !asked.IsZero() {
		s.Settled = asked.Add(-env.Config.ClickUp.Settle)
	}
	if r != nil {
		c := claimant(r, w.ticket.id)
		c.Priority = s.Ticket.Priority
		s.Gate, s.Purse = env.Slots.Gate(c, finished, r.Held), env.DailyCap.For(c)
		s.UnderWay = env.Carried.UnderWay
		s.Unheard = func(wait run.Wait) bool { return w.unheard(r, wait) }
	}
	return s, nil
}

// Update brings locks, slots, chats and the checkpoint in line with a run's record.
func (w *world) Update(r *host.Run) {
	orphaned := w.env.Carried.Follow(&r.Run) // It comes first, since it may stop a step under a lock.
	keys, detached := w.effects.of(r.ID)
	looks, lookHeld := r.LooksUnderWay()
	w.env.Slots.Update(claimant(r, w.ticket.id), admit.Standing{
		Lock: w.history.Lock(r), Effects: len(keys), Detached: detached,
		Held:  w.history.Recorded(r) && r.Open() && r.Held != "",
		Looks: looks, LookHeld: lookHeld && r.Open(),
		Working: r.Open() && len(slices.Collect(r.InFlight())) > 0,
	})
	w.env.DailyCap.Keep(r.ID, keys)
	w.env.Chains.Recount(w.ticket.id, &r.Run)
	if !orphaned {
		w.env.Pending.Prune(r.Run)
	}
	if !r.Open() && !orphaned {
		w.env.Forget(r.ID)
		maps.DeleteFunc(w.overtime, func(e expiry, _ time.Time) bool { return e.run == r.ID })
	}
	w.history.List(r, w.deadline(r), func() {
		if w.env.Chats != nil {
			w.env.Chats.Show(w.ticket.id, r.Run)
		}
	})
}

func (w *world) Paused() string {
	if w.env.Home.Settings().Paused {
		return "docket is paused, so no step starts. See " + w.env.Home.Task.URL
	}
	return ""
}

func (w *world) Reply(wait run.Wait) (run.Replied, bool) {
	if w.env.Chats == nil {
		return run.Replied{}, false
	}
	return w.env.Chats.Reply(w.ticket.id, wait)
}

// unheard is a run's [run.Scene.Unheard]. Overtime counts from when docket first
// sees the wait expired, so a downtime uses none of it.
func (w *world) unheard(r *host.Run, wait run.Wait) bool {
	if w.env.Chats == nil || !w.env.Chats.Behind(w.ticket.id, r.Run, wait) {
		return false
	}
	key := overtimeOf(r, &wait)
	if w.overtime[key].IsZero() {
		w.overtime[key] = w.env.now().Add(maxOvertime)
	}
	return w.env.now().Before(w.overtime[key])
}

// expiry names a wait that has expired.
type expiry struct {
	run   string
	until int64
}

func overtimeOf(r *host.Run, wait *run.Wait) expiry { return expiry{r.ID, wait.Until.UnixMilli()} }

// deadline is [run.Run.Deadline], but a wait in overtime is due when that ends.
func (w *world) deadline(r *host.Run) time.Time {
	var extended run.Run
	for _, wait := range r.Waits() {
		if end, ok := w.overtime[overtimeOf(r, wait)]; ok {
			wait = &run.Wait{Until: end}
		}
		extended.Steps = append(extended.Steps, run.Step{Wait: wait})
	}
	return extended.Deadline()
}

// Closed reads each ticket once. After that the poll, which sees the whole workspace,
// sends mail when it closes.
func (w *world) Closed(ctx context.Context, tickets []string) (news run.Closed, _ error) {
	for _, name := range tickets {
		if id, known := w.awaited[name]; known {
			if slices.Contains(w.closed, id) {
				news.Tickets = append(news.Tickets, name)
			}
			continue
		}
		task, err := w.lookUp(ctx, name)
		switch {
		case errors.Is(err, clickup.ErrNotFound):
			news.Unseen = append(news.Unseen, name)
		case err != nil:
			return news, err
		case task.Status.Type == clickup.StatusClosed:
			news.Tickets = append(news.Tickets, name)
		default:
			w.awaited[name] = task.ID
			w.follow()
		}
	}
	return news, nil
}

func (w *world) lookUp(ctx context.Context, name string) (clickup.Task, error) {
	id, err := clickup.TaskID(name)
	if err != nil {
		return clickup.Task{}, clickup.ErrNotFound
	}
	return w.env.Client.Task(ctx, id)
}

func (w *world) follow() { w.env.Inbox.Follow(w.ticket.id, slices.Collect(maps.Values(w.awaited))) }

// forgetUnawaited stops following the tickets that have closed, or that none of the
// runs waits for any more. A wait that is taken up again thus reads them anew.
func (w *world) forgetUnawaited(runs []*host.Run) {
	if len(w.awaited) == 0 {
		return
	}
	var names []string
	for _, r := range runs {
		names = append(names, r.Awaited()...)
	}
	maps.DeleteFunc(w.awaited, func(name, id string) bool {
		return slices.Contains(w.closed, id) || !slices.Contains(names, name)
	})
	w.follow()
}
