package chat

import (
	"context"
	"errors"
	"maps"
	"time"

	"docket/daemon/internal/home"
	"docket/daemon/internal/metrics"
	"docket/internal/retry"
	"docket/internal/sorting"
	"docket/internal/times"
	"docket/teams"
)

const (
	// longestAbsence is how far back docket reads after it has been down.
	longestAbsence = 7 * 24 * time.Hour
	// maxFailures is how often one message, thread or command may fail before the chat goes
	// on without it. With the usual pauses, that takes about a minute.
	maxFailures = 8
)

// listener polls one chat, and routes its commands in order. One goroutine runs it.
type listener struct {
	chat      *conversation
	cursor    *cursor
	threads   func() []string // those of a channel in which a run takes commands
	router    router
	sender    *sender
	deadlines *deadlines
	replies   *replies
	trouble   reporter
	monitor   *metrics.Teams

	left     home.Cursor          // by the last term; its open routes are taken out as they are heard
	heard    map[string]time.Time // the messages after the cursor that are dealt with
	failures map[string]int       // how often in a row a message or a thread has failed
}

// run polls once in every period, and when a deadline calls for it, until ctx ends.
func (l *listener) run(ctx context.Context, period time.Duration) {
	defer l.sender.running.Wait()
	polled, stop := l.monitor.Listen(l.chat.name)
	defer stop()
	for failures := 0; ctx.Err() == nil; {
		next := time.Now().Add(period)
		if err := l.poll(ctx); err != nil {
			failures++
			l.trouble.report(ctx, l.chat.name, err)
			_ = retry.Sleep(ctx, pauseAfter(failures, err)) // the loop looks at ctx
			continue
		}
		failures = 0
		polled()
		l.deadlines.sleep(ctx, next, l.chat.account.Lag())
	}
}

// poll hears the commands that an earlier term left open, and then what is new. The cursor
// never passes a message that has neither answer nor route, nor one that Graph may list late.
func (l *listener) poll(ctx context.Context) error {
	if _, err := l.chat.account.Me(ctx); err != nil {
		return err
	}
	lag, began, now := l.chat.account.Lag(), time.Now(), l.chat.clock.teams()
	if l.left.Heard.IsZero() {
		l.left.Heard = l.chat.clock.chatOfTicket(l.left.Since)
	}
	since := l.cursor.pass(times.Later(l.left.Heard, now.Add(-longestAbsence)))
	messages, err := l.fetch(ctx, since)
	if err != nil {
		return err
	}
	for open := l.left.Open(); len(open) > 0; open = open[1:] {
		m := teams.Message{ID: open[0].Message, Root: open[0].Root, Created: open[0].At}
		if err := l.hear(ctx, m, true); err != nil {
			return err
		}
		l.left.Routes = open[1:]
	}
	for _, m := range messages {
		if _, heard := l.heard[l.chat.causeOf(m)]; heard || m.Created.Before(since) {
			continue
		}
		if err := l.hear(ctx, m, false); err != nil {
			return err
		}
		if m.Created.Before(now.Add(-lag)) {
			l.cursor.pass(m.Created)
		}
	}
	since = l.cursor.pass(now.Add(-lag))
	maps.DeleteFunc(l.heard, func(_ string, at time.Time) bool { return at.Before(since) })
	l.deadlines.reach(began.Add(-lag))
	return nil
}

// fetch returns what has changed since a time, oldest first. It is the one place
// that knows where messages come from.
func (l *listener) fetch(ctx context.Context, since time.Time) ([]teams.Message, error) {
	if l.chat.bus != nil {
		return l.replies.sync(ctx, since, l.chat.refs, l.router.parser.offers(nil))
	}
	client, in := l.chat.account.Client, l.chat.in
	messages, err := client.Messages(ctx, in, since)
	if err != nil || !in.Threaded() {
		return messages, err
	}
	// A reply need not bring its thread to the top of the channel.
	for _, thread := range l.threads() {
		replies, err := client.Replies(ctx, in, thread, since)
		if l.exhausted(thread, err) {
			l.trouble.notify("Teams keeps failing on the thread " + in.Link(teams.Message{ID: thread}) +
				", so docket may miss replies there. Write commands in a new message, with the ticket's link.")
		} else if err != nil && !errors.Is(err, teams.ErrNoAccess) {
			return nil, err
		}
		messages = append(messages, replies...)
	}
	sorting.Sort(messages, func(a, b teams.Message) int { return a.Created.Compare(b.Created) })
	return messages, nil
}

// exhausted counts the failures of one message or thread in a chat that can be read, and
// reports whether to go on without it.
func (l *listener) exhausted(id string, err error) bool {
	if err == nil || wholeChat(err) || errors.Is(err, context.Canceled) {
		delete(l.failures, id)
		return false
	}
	l.failures[id]++
	return l.failures[id] >= maxFailures
}

// hear answers a message or hands it to the sender, if it is a command for this docket.
// Of an inherited one, only what its route says is known so far.
func (l *listener) hear(ctx context.Context, m teams.Message, inherited bool) error {
	c, err := l.router.parser.read(ctx, m, inherited)
	c.ticket = l.cursor.routed(m)
	started := false
	if err == nil && (c.words.Word != "" || inherited) {
		started, err = l.handle(ctx, c)
	}
	if l.exhausted(c.id, err) {
		delete(l.failures, c.id)
		l.trouble.report(ctx, l.chat.name, err)
		if done, err := l.chat.answered(ctx, c); !done && err == nil && (!c.remark || c.ticket != "") {
			_ = l.chat.answer(ctx, c, c.unfinished("Teams keeps failing on it")) // it has had its tries
		}
	} else if err != nil {
		return err
	}
	if inherited && !started {
		l.cursor.route(c, false)
	}
	l.heard[c.id] = m.Created
	return nil
}

func (l *listener) handle(ctx context.Context, c *command) (started bool, _ error) {
	if done, err := l.chat.answered(ctx, c); done || err != nil {
		return false, err
	}
	name, err := l.router.route(ctx, c)
	if err == nil && c.answer.Text == nil {
		err = l.sender.start(ctx, c, name)
		if err == nil {
			return true, nil
		}
	}
	if c.inherited && !c.remark && errors.Is(err, errNotOurs) { // its author may have been told to wait
		err = c.unfinished("it was edited or deleted, or its playbook is gone")
	}
	return false, l.chat.answer(ctx, c, err)
}
