package bus

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"docket/daemon/internal/chat/account"
	"docket/internal/lazy"
	"docket/teams"
)

var greeting = lazy.Regexp(`^[\s\p{Zs}]*@(\pL[\pL\pN_-]*)[:,]?(?:[\s\p{Zs}]+|$)`)

// Addressee returns the name in a message that begins "@name" in plain text, and the rest.
func Addressee(b teams.Body) (name string, rest teams.Body, ok bool) {
	if len(b) == 0 || len(b[0].Spans) == 0 || b[0].Kind != teams.Plain {
		return "", nil, false
	}
	first := b[0].Spans[0]
	m := greeting.FindStringSubmatch(first.Text)
	if m == nil || first.Mention != "" || first.Code || first.Strike {
		return "", nil, false
	}
	rest = slices.Clone(b)
	rest[0].Spans = slices.Clone(b[0].Spans)
	rest[0].Spans[0].Text = first.Text[len(m[0]):]
	return strings.ToLower(m[1]), rest, true
}

// takeSpoken keeps what a person has said to an agent, as it now stands.
func (b *Bus) takeSpoken(ctx context.Context, post teams.Message) error {
	to, rest, addressed := Addressee(post.Body)
	if !addressed || post.From.ID == "" || post.Deleted || post.Forwarded {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.messages[post.ID].Person != "" {
			delete(b.messages, post.ID)
		}
		return nil
	}
	author, err := b.account.Author(ctx, b.In, post)
	if err != nil {
		return err
	}
	if to == "all" {
		to = ""
	}
	// No agent's name has an @ or a colon, so nobody can pass for one.
	from := cmp.Or(author.Email, "teams:"+author.ID)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.messages[post.ID] = Message{
		ID: post.ID, URL: b.In.Link(post), At: post.Created, From: from, Person: cmp.Or(author.Name, from), To: to,
		Text: strings.TrimSpace(account.TicketText(rest).Words()), Hop: 1, Body: rest,
	}
	return nil
}
