// Package chat is where people meet docket in Microsoft Teams. Teams is for talking
// and never for state: whatever is said there becomes a command on a ticket, and
// all that the chat shows is drawn from that ticket's records.
//
// Each configured chat is a room with a goroutine of its own, so that trouble in
// one slows no other. A room does two things in turn:
//
//	poll → command → route → save the route → ticket worker → answer
//	ticket worker → a run's new state → card, edited in place
//
// A command acts once because its route, the ticket that it is for, is in the
// checkpoint before the worker hears of it, and the worker's record names the
// message. It is answered once because package voice knows its own posts. So after
// a crash a room simply hears the last few minutes again.
//
// Nothing waits for Teams but a chat step and, briefly, a deadline that an answer in
// a chat may have met. While it is down, cards are owed, and the checkpoint says so.
package chat

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"docket/daemon/internal/chat/bus"
	"docket/daemon/internal/chat/voice"
	"docket/daemon/internal/home"
	"docket/daemon/internal/worker"
	"docket/internal/retry"
	"docket/teams"
)

// Terms is what Microsoft says about polling.
const Terms = "Microsoft's terms allow polling Teams for changes once a day, and name throttling or suspension as consequences of more"

// Service is Teams during one term. It is the pool's [worker.Chats].
type Service struct {
	*worker.Pool
	voice *voice.Voice
	bus   *bus.Bus // nil if there is none
	rooms map[string]*room

	began   time.Time // when the term did, on the local clock
	horizon time.Time // what the checkpoint did not know then happened after this

	mu      sync.Mutex
	waiters map[string]waiter // by the bus message whose reply they wait for
	private map[string]teams.Conversation
}

// New returns the service for a pool that has not started. It sends nothing, and
// enters in the checkpoint since when each chat is listened to.
func New(pool *worker.Pool, client *teams.Client) *Service {
	cfg := pool.Config.Teams
	s := &Service{
		Pool: pool, rooms: map[string]*room{}, began: time.Now(), horizon: pool.Home.Horizon(home.Entry{}),
		voice:   voice.New(voice.Options{Client: client, Config: cfg, Settle: pool.Config.ClickUp.Settle, Redact: pool.Redact}),
		waiters: map[string]waiter{}, private: map[string]teams.Conversation{},
	}
	if cfg.Bus.Chat != "" {
		s.bus = bus.New(s.voice)
	}
	was, cursors := pool.Home.Settings().Chats, map[string]home.Cursor{}
	for name, in := range cfg.Chats {
		cursor, known := was[in.ID()]
		if !known {
			cursor.Since = pool.Home.Claimed.UTC()
		}
		if s.rooms[name] = newRoom(s, name, in, cursor); cfg.Poll > 0 {
			cursors[in.ID()] = cursor
		}
	}
	pool.Home.Set(func(to *home.Settings) { to.Chats = cursors })
	return s
}

// Run listens and shows until ctx ends.
func (s *Service) Run(ctx context.Context) {
	if cfg := s.Config.Teams; cfg.Poll > 0 {
		s.Log.Warn("polling Teams. "+Terms, zap.Duration("poll", cfg.Poll), zap.Strings("chats", slices.Sorted(maps.Keys(cfg.Chats))))
	}
	for ticket, e := range s.Home.Listed() {
		if slices.ContainsFunc(e.Cards, func(c home.Card) bool { return c.Owed }) {
			_ = s.Look(ctx, ticket) // its worker goes on trying
		}
	}
	var wg sync.WaitGroup
	defer wg.Wait()
	for _, r := range s.rooms {
		wg.Go(func() { r.run(ctx) })
	}
	// A sign-in that is not used expires, and one that has is best known early.
	for pause := time.Duration(0); retry.Sleep(ctx, pause) == nil; {
		_, err := s.voice.Client.Me(ctx)
		if pause = 24 * time.Hour; err != nil {
			s.report(ctx, "", err)
			pause = time.Hour
		}
	}
}

// report logs an error, and says on the home ticket, once, what only a person can
// put right. The chat is a room's name, what else a step addresses, or empty.
func (s *Service) report(ctx context.Context, chat string, err error) {
	if ctx.Err() != nil {
		return
	}
	log := s.Log
	if chat != "" {
		log = log.With(zap.String("chat", chat))
	}
	log.Warn("a request to Teams failed", zap.Error(err))
	switch {
	case errors.Is(err, teams.ErrSignIn):
		// The date tells this expiry from the next.
		since := ""
		if file, err := os.Stat(s.Config.Teams.TokenFile); err == nil {
			since = " (last renewed " + file.ModTime().UTC().Format(time.DateTime) + " UTC)"
		}
		why := err.Error()
		if _, refused := errors.AsType[*teams.Error](err); refused {
			why = "Microsoft does not accept the sign-in; run docket login teams"
		}
		s.Home.Notify(fmt.Sprintf("docket cannot use Teams%s: %s. Tickets work as before, and docket needs no restart afterwards.", since, why))
	case errors.Is(err, teams.ErrNoAccess) && s.rooms[chat] != nil:
		s.Home.Notify(fmt.Sprintf("docket cannot use the Teams chat %s: %s. It keeps trying. Check teams.chats.%[1]s, and that the app has its permissions.", chat, teams.ErrNoAccess))
	}
}

// ref names a post of this docket, and of no other under the same account.
func (s *Service) ref(cause ...string) voice.Ref {
	return voice.RefOf(append([]string{s.Home.Task.ID}, cause...)...)
}

// ClickUp, Graph and this machine each have a clock. A date passes from one to
// another by its age.

func (s *Service) localOfTicket(t time.Time) time.Time { return time.Now().Add(t.Sub(s.Client.Now())) }

func (s *Service) localOfChat(t time.Time) time.Time {
	return time.Now().Add(t.Sub(s.voice.Client.Now()))
}

func (s *Service) chatOfTicket(t time.Time) time.Time {
	return s.voice.Client.Now().Add(t.Sub(s.Client.Now())).Truncate(time.Millisecond)
}

func (s *Service) ticketOfChat(t time.Time) time.Time {
	return s.Client.Now().Add(min(t.Sub(s.voice.Client.Now()), 0)).UTC().Truncate(time.Millisecond)
}
