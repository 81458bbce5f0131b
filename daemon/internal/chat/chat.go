// Package chat is where people meet docket in Microsoft Teams. Teams is for talking
// and never for state: whatever is said there becomes a command on a ticket, and
// all that the chat shows is drawn from that ticket's records.
//
// Each configured chat has its own parts, so that trouble in one slows no other:
//
//	listener → router → sender → ticket's worker → answer
//	ticket's worker → a run's new state → board → card, edited in place
//
// A command acts once because its route, the ticket that it is for, is in the
// checkpoint before the worker hears of it, and the worker's record names the
// message. It is answered once because package account knows its own posts. So after
// a crash a listener simply hears the last few minutes again.
//
// No ticket holds up a chat. A command that takes long keeps an open route while the
// cursor moves on, and only later commands for the same ticket wait behind it.
//
// Nothing waits for Teams but a chat step and, briefly, a deadline that an answer in
// a chat may have met. While it is down, cards are owed, and the checkpoint says so.
package chat

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/daemon/config"
	"docket/daemon/internal/catalog"
	"docket/daemon/internal/chain"
	"docket/daemon/internal/chat/account"
	"docket/daemon/internal/chat/bus"
	"docket/daemon/internal/home"
	"docket/daemon/internal/metrics"
	"docket/daemon/internal/people"
	"docket/daemon/internal/scope"
	"docket/daemon/internal/worker"
	"docket/internal/retry"
	"docket/playbooks/run"
	"docket/statebus/card"
)

// Terms is what Microsoft says about polling.
const Terms = "Microsoft's terms allow polling Teams for changes once a day, " +
	"and name throttling or suspension as consequences of more"

// Workers are the workers of all tickets.
type Workers interface {
	Tell(ctx context.Context, ticket string, m *worker.ChatCommand) error
	Look(ctx context.Context, ticket string) error
	Wake(ticket string)
}

// Options are what [New] shares out among the parts. None of them keeps the whole.
type Options struct {
	Config *config.Config        // as at the start, for the keys that need a restart
	Latest func() *config.Config // for those that are reloaded

	Log     *zap.Logger
	Monitor *metrics.Teams
	Account *account.Account
	ClickUp *clickup.Client
	Home    *home.Home
	Catalog *catalog.Catalog
	Scope   *scope.Scope
	People  *people.Directory
	Workers Workers
	Creator run.Performer // creates tickets
	Chains  *chain.Tracker
}

// Service is Teams during one term, as workers see it.
type Service struct {
	account   *account.Account
	trouble   reporter
	boards    []*board
	listeners []*listener // none without teams.poll
	replies   *replies
	steps     performer
}

// New returns the service for workers that have not started. It sends nothing, and
// enters in the checkpoint since when each chat is listened to.
func New(o Options) *Service {
	cfg, chats := o.Config.Teams, map[string]*conversation{}
	// People talk in a chat, so a bare word is a command only where its trigger says so.
	prefixes := slices.DeleteFunc(slices.Clone(o.Config.CommandPrefixes), func(p string) bool { return p == "" })
	if len(prefixes) == 0 {
		prefixes = []string{"!"}
	}
	style := card.Style{Prefix: prefixes[0], Zone: o.Config.Timezone, Mention: o.People.Named, Limit: cardLimit}
	refs, urls := refs(o.Home.Task.ID), links{o.Home.Task.URL, o.Home.Link}
	clock := clocks{o.ClickUp.Now, o.Account.Client.Now}
	var agents *bus.Bus
	if cfg.Bus.Chat != "" {
		agents = bus.New(o.Account)
	}
	s := &Service{
		account: o.Account, trouble: reporter{o.Log, cfg, o.Home.Notify},
		replies: &replies{bus: agents, home: o.Home, wake: o.Workers.Wake, waiters: map[string]waiter{}},
	}
	s.steps = performer{
		poster: &poster{
			account: o.Account, bus: agents, chats: chats, refs: refs, links: urls, clock: clock, named: o.People.Named,
			announce: o.Chains.Sending,
		},
		reader: reader{o.Account, chats, urls, prefixes, o.People.Named}, trouble: s.trouble,
	}
	cursors := map[string]home.Cursor{}
	for name, in := range cfg.Chats {
		chat := &conversation{name: name, in: in, account: o.Account, refs: refs, links: urls, clock: clock}
		if name == cfg.Bus.Chat {
			chat.bus = agents
		}
		b := &board{
			chat: chat, home: o.Home, look: o.Workers.Look, changed: sync.NewCond(new(sync.Mutex)),
			writer: cardWriter{chat, style, o.Home, o.Home.Horizon(home.Entry{})}, views: map[string]*view{},
			waiting: &queues{changed: sync.NewCond(new(sync.Mutex))},
		}
		chats[name], s.boards = chat, append(s.boards, b)
		if cfg.Poll == 0 {
			continue
		}
		at, known := o.Home.Settings().Chats[in.ID()]
		if !known {
			at.Since = o.Home.Claimed.UTC()
		}
		cursors[in.ID()] = at
		s.listeners = append(s.listeners, s.newListener(o, b, at, prefixes))
	}
	o.Home.Set(func(to *home.Settings) { to.Chats = cursors })
	return s
}

func (s *Service) newListener(o Options, b *board, at home.Cursor, prefixes []string) *listener {
	chat, cur := b.chat, &cursor{id: b.chat.in.ID(), home: o.Home, at: at}
	p := parser{chat, o.Catalog.Current, o.Home.Settings, o.Chains.OfMessage, o.Latest, prefixes, time.Now()}
	find := &finder{
		chat: chat, home: o.Home, clickup: o.ClickUp, scope: o.Scope, creator: o.Creator, cfg: o.Latest,
		named: o.People.Named, created: map[string][]time.Time{},
	}
	return &listener{
		chat: chat, cursor: cur, threads: b.threads, replies: s.replies, trouble: s.trouble, monitor: o.Monitor,
		router: router{chat, p, b, b.waiting, o.People, o.Config},
		sender: &sender{
			chat: chat, cursor: cur, queues: b.waiting, finder: find, people: o.People, workers: o.Workers,
			cards: b.cards, seen: b.seen, trouble: s.trouble, maxAge: o.Config.CommandMaxAge,
		},
		deadlines: &deadlines{wake: o.Workers.Wake, added: make(chan struct{}, 1), awaited: map[string]time.Time{}},
		left:      at, heard: map[string]time.Time{}, failures: map[string]int{},
	}
}

// Run listens and shows until ctx ends.
func (s *Service) Run(ctx context.Context) {
	if cfg := s.account.Config; cfg.Poll > 0 {
		s.trouble.log.Warn("polling Teams. "+Terms,
			zap.Duration("poll", cfg.Poll), zap.Strings("chats", slices.Sorted(maps.Keys(cfg.Chats))))
	}
	var wg sync.WaitGroup
	defer wg.Wait()
	for _, b := range s.boards {
		// A worker that fails goes on trying by itself.
		wg.Go(func() { _ = b.catchUp(ctx, patience, func(l listedCard) bool { return l.card.Owed }) })
		wg.Go(func() { b.run(ctx, s.trouble) })
	}
	for _, l := range s.listeners {
		wg.Go(func() { l.run(ctx, s.account.Config.Poll) })
	}
	// A sign-in that is not used expires, and one that has is best known early.
	for pause := time.Duration(0); retry.Sleep(ctx, pause) == nil; {
		pause = 24 * time.Hour
		if _, err := s.account.Client.Me(ctx); err != nil {
			s.trouble.report(ctx, "", err)
			pause = time.Hour
		}
	}
}

// Show implements [worker.Chats].
func (s *Service) Show(ticket string, r run.Run) {
	for _, b := range s.boards {
		b.update(ticket, r)
	}
}

// Reply implements [worker.Chats].
func (s *Service) Reply(ticket string, w run.Wait) (run.Replied, bool) {
	return s.replies.find(ticket, w)
}

// Behind implements [worker.Chats].
func (s *Service) Behind(ticket string, r run.Run, w run.Wait) (behind bool) {
	for _, l := range s.listeners {
		shows := r.Event.Chat.Name == l.chat.name || slices.Contains(r.Announce, l.chat.name)
		if w.Asks() && shows || w.For == run.ForReply && l.chat.bus != nil {
			unheard := l.deadlines.await(ticket, l.chat.clock.localOfTicket(w.Until))
			queued := l.sender.queues.any(func(_ *command, queue string) bool { return queue == ticket })
			behind = behind || unheard || queued
		}
	}
	return behind
}

// Performer implements [worker.Chats].
func (s *Service) Performer(ticket string, r run.Run) run.Performer {
	p := s.steps
	p.ticket, p.run = ticket, r
	return p
}

// waitFor waits until a condition holds, under the lock of changed, or ctx ends.
func waitFor(ctx context.Context, changed *sync.Cond, holds func() bool) error {
	defer context.AfterFunc(ctx, func() { announce(changed, func() {}) })()
	changed.L.Lock()
	defer changed.L.Unlock()
	for ctx.Err() == nil && !holds() {
		changed.Wait()
	}
	return ctx.Err()
}

// announce makes a change under the lock of changed, and wakes those who wait for one.
func announce(changed *sync.Cond, change func()) {
	changed.L.Lock()
	defer changed.L.Unlock()
	change()
	changed.Broadcast()
}
