package account

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"docket/teams"
)

// How long a list of members is believed, and how long if it lacks somebody.
const (
	trust    = 10 * time.Minute
	distrust = 10 * time.Second
)

type roster struct {
	members []teams.User
	read    time.Time
}

// Me returns the account that docket is signed in with. Once it has succeeded,
// the client knows Graph's clock.
func (a *Account) Me(ctx context.Context) (teams.User, error) {
	a.mu.Lock()
	me := a.me
	a.mu.Unlock()
	if me.ID != "" {
		return me, nil
	}
	me, err := a.Client.Me(ctx)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.me = me
	return me, err
}

// Members returns the people in a conversation, from a list that is no older than age.
// Each Email is the person's address in ClickUp, or empty if nobody vouches for one.
func (a *Account) Members(ctx context.Context, in teams.Conversation, age time.Duration) ([]teams.User, error) {
	a.mu.Lock()
	r := a.rosters[in]
	a.mu.Unlock()
	if time.Since(r.read) < age {
		return r.members, nil
	}
	me, err := a.Me(ctx)
	if err != nil {
		return nil, err
	}
	members, err := a.Client.Members(ctx, in)
	if err != nil {
		return nil, err
	}
	tenant := a.Config.Tenant // which may be a domain's name, and not its id
	if i := slices.IndexFunc(members, func(u teams.User) bool { return u.ID == me.ID }); i >= 0 {
		tenant, members[i].Email = cmp.Or(members[i].Tenant, tenant), cmp.Or(members[i].Email, me.Email)
	}
	for i, u := range members {
		// Another organisation can give its people any address that it likes.
		if u.Tenant != "" && !strings.EqualFold(u.Tenant, tenant) || a.Config.People[strings.ToLower(u.Email)] != "" {
			u.Email = ""
		}
		members[i].Email = cmp.Or(a.configured(u.ID), u.Email)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.rosters[in] = roster{members, time.Now()}
	return members, nil
}

// configured returns the address that teams.people gives a user.
func (a *Account) configured(id string) string {
	for _, mail := range slices.Sorted(maps.Keys(a.Config.People)) {
		if strings.EqualFold(a.Config.People[mail], id) {
			return mail
		}
	}
	return ""
}

// Author returns the author of a message, with an Email as from [Account.Members].
func (a *Account) Author(ctx context.Context, in teams.Conversation, m teams.Message) (teams.User, error) {
	author := teams.User{ID: m.From.ID, Name: m.From.Name, Email: a.configured(m.From.ID)}
	if author.Email != "" {
		return author, nil
	}
	// Somebody who is missing may have joined just before they wrote.
	u, err := a.member(ctx, in, a.Client.Now().Sub(m.Created), func(u teams.User) bool { return u.ID == author.ID })
	author.Email = u.Email
	return author, err
}

// Member returns the member with a mail address, or the zero User.
func (a *Account) Member(ctx context.Context, in teams.Conversation, mail string) (teams.User, error) {
	return a.member(ctx, in, distrust, func(u teams.User) bool { return mail != "" && strings.EqualFold(u.Email, mail) })
}

// MemberByID returns the member with an id, or the zero User.
func (a *Account) MemberByID(ctx context.Context, in teams.Conversation, id string) (teams.User, error) {
	return a.member(ctx, in, distrust, func(u teams.User) bool { return u.ID == id })
}

func (a *Account) member(ctx context.Context, in teams.Conversation, doubt time.Duration,
	is func(teams.User) bool) (teams.User, error) {
	for _, age := range []time.Duration{trust, doubt} {
		members, err := a.Members(ctx, in, age)
		if i := slices.IndexFunc(members, is); i >= 0 {
			return members[i], nil
		} else if err != nil {
			return teams.User{}, err
		}
	}
	return teams.User{}, nil
}

// Mention returns the span that notifies a user.
func Mention(u teams.User) teams.Span { return teams.Span{Text: "@" + u.Name, Mention: u.ID} }
