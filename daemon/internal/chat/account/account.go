// Package account posts in Teams under docket's account.
//
// That account may be a person's own, so a message's author proves nothing. Each
// post therefore ends in a visible [Footer], and a message that has one is never
// somebody's own words, whoever wrote it and whatever docket remembers.
//
// Graph has no idempotency key, so the footer also names the post. An [Account] sends
// each post once: if it may exist already, because its cause is older than this process
// or a request went unanswered, it looks for the footer first. So any call may be repeated
// after an error, and none repeats itself: only the caller knows who is kept waiting.
package account

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"docket/daemon/config"
	"docket/internal/retry"
	"docket/teams"
)

const (
	// slack covers the error in comparing two services' clocks.
	slack = 2 * time.Second
	// memory is how long an account knows its posts without looking.
	memory = 24 * time.Hour
)

// Account is safe for concurrent use. All that was posted before it was made must have settled.
type Account struct {
	Client *teams.Client
	Config *config.Teams
	Settle time.Duration // how long a write may take to land and be listed
	Redact func(string) string

	sending singleflight.Group // by ref

	mu       sync.Mutex
	me       teams.User
	rosters  map[teams.Conversation]roster
	knows    time.Time            // it knows all that was posted since
	searched map[thread]time.Time // and in these threads, since earlier
	sent     map[Ref]Sent
	doubts   map[Ref]time.Time // when a post or an edit last went unanswered
}

// thread is one thread of a channel, or with no root a whole conversation.
type thread struct {
	in   teams.Conversation
	root string
}

// New returns the account of a config that has Teams. It sends nothing.
func New(client *teams.Client, cfg *config.Config, redact func(string) string) *Account {
	return &Account{
		Client: client, Config: cfg.Teams, Settle: cfg.ClickUp.Settle, Redact: redact,
		knows: time.Now(), rosters: map[teams.Conversation]roster{},
		searched: map[thread]time.Time{}, sent: map[Ref]Sent{}, doubts: map[Ref]time.Time{},
	}
}

// Lag returns by how much two reads must overlap to miss no message.
func (a *Account) Lag() time.Duration { return 2*a.Settle + slack }

// Post is something to send.
type Post struct {
	In      teams.Conversation
	ReplyTo string // a channel's thread, or in a chat the message to quote
	Body    teams.Body
	Link    string    // where to read on if Body has to be shortened
	Footer  Footer    // its first ref names it
	Since   time.Time // the earliest that it can have been posted, on the local clock
}

// Sent is a post that is in its conversation.
type Sent struct {
	Message teams.Message // without its body
	Footer  Footer
}

// Send posts p, unless that has been done, and says which.
func (a *Account) Send(ctx context.Context, p Post) (_ Sent, fresh bool, _ error) {
	sent, err, _ := a.sending.Do(string(p.Footer.Refs[0]), func() (any, error) {
		sent, found, err := a.Find(ctx, p)
		if err != nil || found {
			return sent, err
		}
		fresh = true
		return a.post(ctx, p)
	})
	return sent.(Sent), fresh, err
}

func (a *Account) post(ctx context.Context, p Post) (Sent, error) {
	m, err := a.Client.Post(ctx, p.In, p.ReplyTo, a.body(p))
	if errors.Is(err, teams.ErrNoAccess) && p.ReplyTo != "" { // what it replies to may be deleted
		m, err = a.Client.Post(ctx, p.In, "", a.body(p))
	}
	if err != nil {
		return Sent{}, a.doubt(ctx, err, p.Footer.Refs...)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.remember(m, p.Footer), nil
}

// doubt notes a write that may land in spite of its error, and returns that error.
func (a *Account) doubt(ctx context.Context, err error, refs ...Ref) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, ref := range refs {
		if teams.Transient(err) || err != nil && ctx.Err() != nil {
			a.doubts[ref] = time.Now()
		}
	}
	return err
}

// Find returns the post that has p's first ref, if there is one.
func (a *Account) Find(ctx context.Context, p Post) (Sent, bool, error) {
	me, err := a.Me(ctx)
	if err != nil {
		return Sent{}, false, err
	}
	ref, at := p.Footer.Refs[0], thread{in: p.In}
	if p.In.Threaded() {
		at.root = p.ReplyTo
	}
	a.mu.Lock()
	sent, found := a.sent[ref]
	doubt, known := a.doubts[ref], cmp.Or(a.searched[at], a.knows.Add(slack))
	a.mu.Unlock()
	if found || doubt.IsZero() && !p.Since.Before(known) {
		return sent, found, nil
	}
	_ = retry.Sleep(ctx, time.Until(doubt.Add(a.Settle))) // the read looks at ctx
	since := p.Since.Add(-time.Minute)
	messages, err := a.read(ctx, at, a.Client.Now().Add(-time.Since(since)))
	if err != nil {
		return Sent{}, false, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, m := range messages {
		if footer, ok := FooterOf(m); ok && m.From.ID == me.ID {
			a.remember(m, footer)
		}
	}
	if a.doubts[ref].Equal(doubt) {
		delete(a.doubts, ref)
	}
	if since.Before(known) {
		a.searched[at] = since
	}
	sent, found = a.sent[ref]
	return sent, found, nil
}

func (a *Account) read(ctx context.Context, at thread, since time.Time) ([]teams.Message, error) {
	if at.root != "" {
		if replies, err := a.Client.Replies(ctx, at.in, at.root, since); !errors.Is(err, teams.ErrNoAccess) {
			return replies, err
		}
	}
	return a.Client.Messages(ctx, at.in, since)
}

// remember notes a post. Of two with one ref, the first counts. The caller holds the mutex.
func (a *Account) remember(m teams.Message, footer Footer) Sent {
	if time.Since(a.knows) > 2*memory {
		a.knows = time.Now().Add(-memory)
		clear(a.searched)
		old := a.Client.Now().Add(-memory - time.Minute)
		maps.DeleteFunc(a.sent, func(_ Ref, s Sent) bool { return s.Message.Created.Before(old) })
		maps.DeleteFunc(a.doubts, func(_ Ref, at time.Time) bool { return at.Before(a.knows) })
	}
	m.Body = nil
	for _, ref := range footer.Refs {
		if _, known := a.sent[ref]; !known {
			a.sent[ref] = Sent{m, footer}
		}
	}
	return Sent{m, footer}
}

// Forget lets a post be sent again, after somebody has deleted it.
func (a *Account) Forget(ref Ref) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.sent, ref)
}

// Edit makes the message with the given id say p. An edit that went unanswered may
// land late and undo this one, so it is first given time to settle.
func (a *Account) Edit(ctx context.Context, root, id string, p Post) error {
	ref := RefOf("edit", p.In.ID(), id)
	a.mu.Lock()
	settled := a.doubts[ref].Add(a.Settle)
	a.mu.Unlock()
	_ = retry.Sleep(ctx, time.Until(settled)) // the edit looks at ctx
	return a.doubt(ctx, a.Client.Edit(ctx, p.In, root, id, a.body(p)), ref)
}

// Put makes the post that has p's first ref say p, and sends it if there is none.
func (a *Account) Put(ctx context.Context, p Post) error {
	sent, fresh, err := a.Send(ctx, p)
	if err != nil || fresh {
		return err
	}
	return a.Edit(ctx, sent.Message.Root, sent.Message.ID, p)
}

// body returns what is sent for p: no secret, no more than fits, and the footer.
func (a *Account) body(p Post) teams.Body {
	body := slices.Clone(p.Body)
	for i, line := range body {
		body[i].Spans = slices.Clone(line.Spans)
		for j, s := range line.Spans {
			body[i].Spans[j].Text, body[i].Spans[j].Link = a.Redact(s.Text), a.Redact(s.Link)
		}
	}
	notice := teams.Text("This is shortened, since it is too long for Teams.")
	if p.Link != "" {
		notice[0].Spans = append(notice[0].Spans, teams.Span{Text: " See "}, teams.Span{Text: p.Link, Link: p.Link})
	}
	return body.Fit(notice, teams.Body{p.Footer.line()})
}
