package chat

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"docket/clickup"
	"docket/daemon/internal/chat/account"
	"docket/daemon/internal/home"
	"docket/playbooks/host"
	"docket/playbooks/run"
	"docket/statebus/card"
)

// board knows the runs that one chat shows, and keeps their cards up to date. A card that Teams
// does not take waits for its next try while the others go on. It is safe for concurrent use.
type board struct {
	chat *conversation
	home interface {
		Entry(ticket string) home.Entry
		Listed() map[string]home.Entry
		Update(ticket string, change func(*home.Entry))
	}
	look    func(ctx context.Context, ticket string) error
	writer  cardWriter
	waiting *queues // the chat's commands that have no answer yet

	changed *sync.Cond       // its lock guards the views, and the Owed flag of this chat's cards
	views   map[string]*view // by run; those that workers have reported in this term
}

// view is the state of a run that its card is to show.
type view struct {
	ticket   string
	run      run.Run
	digest   string
	card     home.Card // in case the checkpoint drops it
	failures int
	pausing  bool                         // after a failure
	closed   map[account.Ref]clickup.Body // what its invitations are to say now
	answered bool                         // a command in this chat has ended the run, and its answer says so
}

// update takes a run's new state. A card that differs is owed from then on, also to the next docket.
func (b *board) update(ticket string, r run.Run) {
	stopped := (r.State == run.Cancelled || r.State == run.Rejected) && b.isStopping(ticket)
	b.changed.L.Lock()
	defer b.changed.L.Unlock()
	b.supersede(ticket, r)
	c, carded := b.home.Entry(ticket).Card(r.ID, b.chat.name) // a run whose records are lost does not say
	switch origin := r.Event.Chat; {
	case carded:
	case origin.Name == b.chat.name:
		c = home.Card{Run: r.ID, Chat: b.chat.name, Origin: origin.Message, Thread: origin.Thread, Hidden: r.NoCard}
	case slices.Contains(r.Announce, b.chat.name):
		c = home.Card{Run: r.ID, Chat: b.chat.name}
	default:
		return
	}
	if b.views[r.ID] == nil {
		b.views[r.ID] = &view{ticket: ticket}
	}
	v := b.views[r.ID]
	// After finally steps, the end is news again.
	v.answered = v.answered || stopped && !v.run.Closing()
	b.show(v, r, c)
}

// show gives a view its next state. The caller holds the lock.
func (b *board) show(v *view, r run.Run, c home.Card) {
	b.writer.noteClosed(v, r, c)
	v.run, v.digest = r, string(account.RefOf(b.writer.draw(r, c).String(), occasion(r)))
	c.Owed = c.Owed || c.Shown != v.digest
	v.card = c
	b.home.Update(v.ticket, func(e *home.Entry) { e.PutCard(c) })
	b.changed.Broadcast()
}

// isStopping reports whether a !cancel or a !reject for a ticket is about to be answered.
func (b *board) isStopping(ticket string) bool {
	return b.waiting.any(func(c *command, queue string) bool {
		return queue == ticket && (c.word.Name == "cancel" || c.word.Name == "reject")
	})
}

// run writes the cards that are owed, oldest run first, until ctx ends. States that have come
// and gone in the meantime are never shown.
func (b *board) run(ctx context.Context, trouble reporter) {
	var next view
	due := func() (found bool) {
		for _, v := range b.views {
			if v.card.Owed && !v.pausing && (!found || v.run.Started.Before(next.run.Started)) {
				next, found = *v, true
			}
		}
		return found
	}
	for waitFor(ctx, b.changed, due) == nil {
		err := b.writer.write(ctx, &next)
		if err != nil {
			trouble.report(ctx, b.chat.name, err)
		}
		announce(b.changed, func() { b.written(next, err) })
	}
}

// written notes how far the card of a view has got. The caller holds the lock.
func (b *board) written(shown view, err error) {
	v, failed := b.views[shown.run.ID], err != nil && !hopeless(err)
	shown.card.Successor = v.card.Successor
	v.card, v.closed = shown.card, maps.Clone(v.closed)
	maps.DeleteFunc(v.closed, func(ref account.Ref, _ clickup.Body) bool {
		_, tried := shown.closed[ref]
		return tried && !failed
	})
	v.card.Owed = failed || v.digest != shown.digest
	b.home.Update(v.ticket, func(e *home.Entry) {
		if _, listed := e.Card(v.card.Run, v.card.Chat); listed {
			e.PutCard(v.card)
		}
	})
	if failed { // the next try would first wait for this one to settle, and hold up the others
		v.failures, v.pausing = v.failures+1, true
		pause := max(pauseAfter(v.failures, err), b.chat.account.Settle)
		time.AfterFunc(pause, func() { announce(b.changed, func() { v.pausing = false }) })
	} else {
		v.failures = 0
	}
	maps.DeleteFunc(b.views, func(id string, v *view) bool {
		_, listed := b.home.Entry(v.ticket).Card(id, b.chat.name)
		return !listed && !v.card.Owed
	})
}

// listedCard is a card in a chat, and where its run stands.
type listedCard struct {
	card   home.Card
	ticket string
	run    run.Run // only an outline until its ticket is read
	unsure bool    // the chat may show it in a state that the checkpoint has missed
}

// cards returns the runs that the chat shows, or may be about to.
func (b *board) cards() (all []listedCard) {
	b.changed.L.Lock()
	defer b.changed.L.Unlock()
	listed := b.home.Listed()
	for _, ticket := range slices.Sorted(maps.Keys(listed)) {
		for _, c := range listed[ticket].Cards {
			listing, ok := listed[ticket].Listing(c.Run)
			if !ok || c.Chat != b.chat.name {
				continue
			}
			l := listedCard{card: c, ticket: ticket, run: listing.Outline()}
			l.unsure = c.Owed || l.visible() && l.live()
			if v := b.views[c.Run]; v != nil {
				l.run, l.unsure = v.run, c.Owed && !l.visible() && occasion(v.run) != ""
			}
			all = append(all, l)
		}
	}
	return all
}

func (b *board) hasRuns(ticket string) bool { return len(b.home.Entry(ticket).Runs) > 0 }

func (l listedCard) visible() bool { return l.card.Origin+l.card.Message != "" }

// live reports whether the run may yet take a command.
func (l listedCard) live() bool { return !l.run.State.Ended() || l.run.State == run.Failed }

// takes reports whether the run takes a control word, as it stands or as the chat shows it.
func (l listedCard) takes(w host.Word) bool {
	asking := run.Run{State: run.Waiting, Steps: []run.Step{{Wait: &run.Wait{For: l.card.For, Revisable: l.card.For == run.ForApproval}}}}
	asked := !l.card.Asked.IsZero() && l.card.Closed.IsZero()
	return l.visible() && (w.Accepts(l.run) || w.Answers && asked && w.Accepts(asking))
}

func (l listedCard) line(urls links) string { return card.Headline(l.run) + " · " + urls.to(l.ticket) }

// threads returns those of a channel in which a run may take a command.
func (b *board) threads() (roots []string) {
	for _, l := range b.cards() {
		if l.card.Thread != "" && l.live() && !slices.Contains(roots, l.card.Thread) {
			roots = append(roots, l.card.Thread)
		}
	}
	return roots
}

// catchUp brings some cards up to date, or gives up on that after a while. The tickets that this
// term has not read are read side by side; the error is of one that could not be.
func (b *board) catchUp(ctx context.Context, limit time.Duration, wanted func(listedCard) bool) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var all errgroup.Group
	for _, l := range b.cards() {
		if !wanted(l) || !l.unsure && !l.card.Owed {
			continue
		}
		all.Go(func() error {
			if l.unsure {
				if err := b.look(ctx, l.ticket); err != nil {
					return err
				}
			}
			_ = waitFor(ctx, b.changed, func() bool { // a card that is still owed counts as not shown
				if b.views[l.run.ID] == nil { // its records are lost
					b.views[l.run.ID] = &view{ticket: l.ticket, run: l.run}
				}
				return !b.views[l.run.ID].card.Owed
			})
			return nil
		})
	}
	return all.Wait()
}

// seen returns the questions of a command's ticket that the chat had shown before the command,
// by when they were asked.
func (b *board) seen(ctx context.Context, c *command) (asked []time.Time, err error) {
	if c.word.Answers {
		err = b.catchUp(ctx, longestWait, func(l listedCard) bool { return l.ticket == c.ticket })
	}
	for _, o := range b.home.Entry(c.ticket).Cards {
		if o.Chat == b.chat.name && !o.Asked.IsZero() && o.Put.Before(c.message.Created) {
			asked = append(asked, o.Asked)
		}
	}
	return asked, err
}
