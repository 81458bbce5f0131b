package chat

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"docket/daemon/internal/home"
	"docket/daemon/internal/watch"
	"docket/internal/retry"
	"docket/playbooks/run"
	"docket/teams"
)

const (
	// longestPause is between two tries in a chat that docket has no access to.
	longestPause = 5 * time.Minute
	// longestAbsence is how far back docket reads after it has been down.
	longestAbsence = 7 * 24 * time.Hour
	// cursorStep is how far a quiet chat's cursor moves before it is worth saving.
	cursorStep = 5 * time.Minute
)

// room is one of the configured chats.
type room struct {
	*Service
	name string
	in   teams.Conversation
	log  *zap.Logger

	wake    chan struct{}
	showing sync.Mutex      // guards owed, and the Owed flag of this room's cards
	owed    map[string]view // by run
	backlog backlog

	// The rest belongs to its goroutine.
	cursor  home.Cursor
	heard   map[string]time.Time   // the messages after the cursor that are dealt with
	tried   map[string]bool        // the messages whose ticket may have been created
	created map[string][]time.Time // when each person had a ticket created, lately
}

func newRoom(s *Service, name string, in teams.Conversation, cursor home.Cursor) *room {
	return &room{
		Service: s, name: name, in: in, log: s.Log.With(zap.String("chat", name)), cursor: cursor,
		wake: make(chan struct{}, 1), owed: map[string]view{}, backlog: backlog{awaited: map[string]time.Time{}},
		heard: map[string]time.Time{}, tried: map[string]bool{}, created: map[string][]time.Time{},
	}
}

// run shows cards as they change and polls when that is due, until ctx ends.
func (r *room) run(ctx context.Context) {
	// Until it has caught up, the checkpoint may be wrong about which runs are open.
	caughtUp, period := r.CaughtUp(), r.Config.Teams.Poll
	var due <-chan time.Time
	for polls := false; ; {
		// A deadline does not wait for the next poll, which may be a day away.
		var overdue <-chan time.Time
		if deadline, ok := r.backlog.first(); ok && caughtUp == nil {
			overdue = time.After(time.Until(deadline.Add(r.voice.Lag())))
		}
		select {
		case <-ctx.Done():
			return
		case <-r.wake:
		case <-caughtUp:
			caughtUp, polls = nil, period > 0
		case <-due:
			polls = true
		case <-overdue:
			polls = true
		}
		r.persist(ctx, r.showOwed)
		if polls {
			polls, due = false, time.After(period)
			r.persist(ctx, r.poll)
		}
	}
}

// persist calls f until it succeeds or ctx ends, ever more slowly.
func (r *room) persist(ctx context.Context, f func(context.Context) error) {
	for failures := 1; ctx.Err() == nil; failures++ {
		err := f(ctx)
		if err == nil {
			return
		}
		r.report(ctx, r.name, err)
		pause := retry.Delay(failures)
		if errors.Is(err, teams.ErrNoAccess) {
			pause = min(pause*time.Duration(failures), longestPause)
		}
		_ = retry.Sleep(ctx, pause) // the loop looks at ctx
	}
}

func (r *room) rouse() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// poll hears what is new, in order. The cursor never passes a message that is not
// dealt with, nor one that Graph may not have listed yet.
func (r *room) poll(ctx context.Context) error {
	if _, err := r.voice.Me(ctx); err != nil {
		return err
	}
	began, now := time.Now(), r.voice.Client.Now()
	if r.cursor.Heard.IsZero() {
		r.cursor.Heard = r.chatOfTicket(r.cursor.Since)
	}
	r.pass(now.Add(-longestAbsence))
	messages, err := r.fetch(ctx, r.cursor.Heard)
	if err != nil {
		return err
	}
	listed := now.Add(-r.voice.Lag())
	for _, m := range messages {
		if _, heard := r.heard[r.causeOf(m)]; heard || m.Created.Before(r.cursor.Heard) {
			continue
		}
		if err := r.hear(ctx, m); err != nil {
			return err
		}
		if r.heard[r.causeOf(m)] = m.Created; m.Created.Before(listed) {
			r.pass(m.Created)
		}
	}
	r.pass(listed)
	for _, ticket := range r.backlog.reach(began.Add(-r.voice.Lag())) {
		r.Wake(ticket)
	}
	return nil
}

// fetch returns what has changed since a time, oldest first. It is the one place
// that knows where messages come from.
func (r *room) fetch(ctx context.Context, since time.Time) ([]teams.Message, error) {
	if r.isBus() {
		return r.syncBus(ctx, since)
	}
	messages, err := r.voice.Client.Messages(ctx, r.in, since)
	if err != nil || !r.in.Threaded() {
		return messages, err
	}
	// A reply need not bring its thread to the top of the channel.
	threads := map[string]bool{}
	for _, c := range r.cards() {
		if c.Thread == "" || threads[c.Thread] || c.run.State.Ended() && c.run.State != run.Failed {
			continue
		}
		replies, err := r.voice.Client.Replies(ctx, r.in, c.Thread, since)
		if err != nil && !errors.Is(err, teams.ErrNoAccess) {
			return nil, err
		}
		threads[c.Thread], messages = true, append(messages, replies...)
	}
	slices.SortStableFunc(messages, func(a, b teams.Message) int { return a.Created.Compare(b.Created) })
	return messages, nil
}

// causeOf returns the id by which records name a message.
func (r *room) causeOf(m teams.Message) string {
	if m.Root != "" {
		return "teams:" + r.in.ID() + "/" + m.Root + "/" + m.ID
	}
	return "teams:" + r.in.ID() + "/" + m.ID
}

// pass moves the cursor forward.
func (r *room) pass(to time.Time) {
	was := r.cursor
	to = watch.Later(was.Heard, to.Truncate(time.Millisecond))
	maps.DeleteFunc(r.heard, func(_ string, at time.Time) bool { return at.Before(to) })
	r.cursor.Heard = to
	r.cursor.Routes = slices.DeleteFunc(slices.Clone(was.Routes), func(route home.Route) bool { return route.At.Before(to) })
	if len(r.cursor.Routes) < len(was.Routes) || !to.Truncate(cursorStep).Equal(was.Heard.Truncate(cursorStep)) {
		r.store()
	}
}

func (r *room) store() { r.Home.Set(func(s *home.Settings) { s.Chats[r.in.ID()] = r.cursor }) }

// routed returns the ticket that a message has been found to be for, or "".
func (r *room) routed(m teams.Message) string {
	for _, route := range r.cursor.Routes {
		if route.Message == m.ID && route.At.Equal(m.Created) {
			return route.Ticket
		}
	}
	return ""
}

// commit saves a message's route. After a crash it goes to the same ticket, whose
// records say whether it has acted, whatever has changed in between.
func (r *room) commit(ctx context.Context, m teams.Message, ticket string) error {
	if r.routed(m) == "" {
		r.cursor.Routes = append(slices.Clip(r.cursor.Routes), home.Route{Message: m.ID, At: m.Created, Ticket: ticket})
		r.store()
	}
	return r.Home.Save(ctx, time.Time{})
}
