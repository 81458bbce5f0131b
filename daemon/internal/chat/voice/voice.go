// Package voice speaks in Teams as docket's account.
//
// That account may be a person's own, so a message's author proves nothing. Each
// post therefore ends in a visible [Mark], and a message that has one is never
// somebody's own words, whoever wrote it and whatever docket remembers.
//
// Graph has no idempotency key, so the mark also names the post. A [Voice] says
// each thing once: if the post may exist already, because its cause is older than
// the voice or a request went unanswered, it looks for the mark first.
package voice

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"docket/daemon/config"
	"docket/internal/retry"
	"docket/teams"
)

const (
	// slack covers the error in comparing two services' clocks.
	slack = 2 * time.Second
	// memory is how long a voice knows its posts without looking.
	memory = 24 * time.Hour
)

// Options say where a voice speaks.
type Options struct {
	Client *teams.Client
	Config *config.Teams
	Settle time.Duration // how long a write may take to land and be listed
	Redact func(string) string
}

// Voice is safe for concurrent use, but one ref is for one goroutine at a time.
// All that was posted before it was made must have settled.
type Voice struct {
	Options

	mu      sync.Mutex
	me      teams.User
	rosters map[teams.Conversation]roster
	knows   time.Time           // it knows all that was posted since
	looked  map[place]time.Time // and in these places, since earlier
	said    map[Ref]Said
	doubts  map[Ref]time.Time // when a post last went unanswered
}

// place is a conversation, or one thread of a channel.
type place struct {
	in     teams.Conversation
	thread string
}

// New returns a voice. It sends nothing.
func New(o Options) *Voice {
	return &Voice{
		Options: o, knows: time.Now(), rosters: map[teams.Conversation]roster{},
		looked: map[place]time.Time{}, said: map[Ref]Said{}, doubts: map[Ref]time.Time{},
	}
}

// Lag returns by how much two reads must overlap to miss no message.
func (v *Voice) Lag() time.Duration { return 2*v.Settle + slack }

// Post is something to say.
type Post struct {
	In      teams.Conversation
	ReplyTo string // a channel's thread, or in a chat the message to quote
	Body    teams.Body
	Link    string // where to read on if Body has to be shortened
	Mark    Mark   // its first ref names it

	// Since is the earliest that it can have been posted, on the local clock.
	Since time.Time
}

// Said is a post that is in its conversation.
type Said struct {
	teams.Message // without its body
	Mark          Mark
}

// Say posts p, unless that has been done, and says which. It waits out an outage.
// After a crash or an error the post may be there, and Say will then find it.
func (v *Voice) Say(ctx context.Context, p Post) (said Said, fresh bool, err error) {
	found := false
	err = retry.Background.Do(ctx, teams.Transient, func() error {
		said, found, err = v.Find(ctx, p)
		if err == nil && !found {
			said, err = v.post(ctx, p)
		}
		return err
	})
	return said, !found, err
}

func (v *Voice) post(ctx context.Context, p Post) (Said, error) {
	m, err := v.Client.Post(ctx, p.In, p.ReplyTo, v.body(p))
	if errors.Is(err, teams.ErrNoAccess) && p.ReplyTo != "" { // what it replies to may be deleted
		m, err = v.Client.Post(ctx, p.In, "", v.body(p))
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if teams.Transient(err) || err != nil && ctx.Err() != nil {
		for _, ref := range p.Mark.Refs {
			v.doubts[ref] = time.Now()
		}
	}
	if err != nil {
		return Said{}, err
	}
	return v.note(m, p.Mark), nil
}

// Find returns the post that has p's first ref, if there is one.
func (v *Voice) Find(ctx context.Context, p Post) (Said, bool, error) {
	me, err := v.Me(ctx)
	if err != nil {
		return Said{}, false, err
	}
	ref, at := p.Mark.Refs[0], place{in: p.In}
	if p.In.Threaded() {
		at.thread = p.ReplyTo
	}
	v.mu.Lock()
	said, found := v.said[ref]
	doubt, known := v.doubts[ref], cmp.Or(v.looked[at], v.knows.Add(slack))
	v.mu.Unlock()
	if found || doubt.IsZero() && !p.Since.Before(known) {
		return said, found, nil
	}
	if err := retry.Sleep(ctx, time.Until(doubt.Add(v.Settle))); err != nil {
		return Said{}, false, err
	}
	since := p.Since.Add(-time.Minute)
	messages, err := v.read(ctx, at, v.Client.Now().Add(-time.Since(since)))
	if err != nil {
		return Said{}, false, err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, m := range messages {
		if mark, ok := MarkOf(m); ok && m.From.ID == me.ID {
			v.note(m, mark)
		}
	}
	if delete(v.doubts, ref); since.Before(known) {
		v.looked[at] = since
	}
	said, found = v.said[ref]
	return said, found, nil
}

func (v *Voice) read(ctx context.Context, at place, since time.Time) ([]teams.Message, error) {
	if at.thread != "" {
		if replies, err := v.Client.Replies(ctx, at.in, at.thread, since); !errors.Is(err, teams.ErrNoAccess) {
			return replies, err
		}
	}
	return v.Client.Messages(ctx, at.in, since)
}

// note remembers a post. Of two with one ref, the first counts. The caller holds the mutex.
func (v *Voice) note(m teams.Message, mark Mark) Said {
	if time.Since(v.knows) > 2*memory {
		v.knows = time.Now().Add(-memory)
		clear(v.looked)
		maps.DeleteFunc(v.said, func(_ Ref, s Said) bool { return v.Client.Now().Sub(s.Created) > memory+time.Minute })
	}
	m.Body = nil
	for _, ref := range mark.Refs {
		if _, known := v.said[ref]; !known {
			v.said[ref] = Said{m, mark}
		}
	}
	return Said{m, mark}
}

// Forget lets a post be said again, after somebody has deleted it.
func (v *Voice) Forget(ref Ref) {
	v.mu.Lock()
	defer v.mu.Unlock()
	delete(v.said, ref)
}

// Edit makes the message with the given id say p. An edit that goes unanswered may
// land late and undo the next, so it is given time to settle and is made again.
func (v *Voice) Edit(ctx context.Context, root, id string, p Post) error {
	return retry.Background.Do(ctx, teams.Transient, func() error {
		err := v.Client.Edit(ctx, p.In, root, id, v.body(p))
		if teams.Transient(err) {
			_ = retry.Sleep(ctx, v.Settle) // the loop looks at ctx
		}
		return err
	})
}

// Put makes the post that has p's first ref say p, and posts it if there is none.
func (v *Voice) Put(ctx context.Context, p Post) error {
	said, fresh, err := v.Say(ctx, p)
	if err != nil || fresh {
		return err
	}
	return v.Edit(ctx, said.Root, said.ID, p)
}

// body returns what is sent for p: no secret, no more than fits, and the mark.
func (v *Voice) body(p Post) teams.Body {
	body := slices.Clone(p.Body)
	for i, line := range body {
		body[i].Spans = slices.Clone(line.Spans)
		for j, s := range line.Spans {
			body[i].Spans[j].Text, body[i].Spans[j].Link = v.Redact(s.Text), v.Redact(s.Link)
		}
	}
	notice := teams.Text("This is shortened, since it is too long for Teams.")
	if p.Link != "" {
		notice[0].Spans = append(notice[0].Spans, teams.Span{Text: " See "}, teams.Span{Text: p.Link, Link: p.Link})
	}
	return body.Fit(notice, teams.Body{p.Mark.line()})
}
