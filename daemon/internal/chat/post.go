package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"docket/daemon/internal/chat/account"
	"docket/daemon/internal/chat/bus"
	"docket/daemon/internal/people"
	"docket/internal/retry"
	"docket/internal/sorting"
	"docket/playbooks/run"
	"docket/playbooks/strict"
	"docket/teams"
)

// performer performs the chat steps of one run.
type performer struct {
	poster  *poster
	reader  reader
	trouble reporter
	ticket  string
	run     run.Run
}

// Probe implements [run.Performer]. A post looks for itself before it is made, so
// doing it again is the probe.
func (performer) Probe(_ context.Context, e run.Effect) run.Result {
	return run.Result{Key: e.Key, Outcome: run.NotDone}
}

// Do implements [run.Performer].
func (p performer) Do(ctx context.Context, e run.Effect) run.Result {
	limited, cancel := context.WithTimeout(ctx, cmp.Or(e.Timeout, time.Hour))
	defer cancel()
	res := run.Result{Key: e.Key}
	where := cmp.Or(e.Chat.To, p.run.Origin().Name)
	var err error
	if e.Chat.Read != nil {
		where = strings.Join(e.Chat.Read, ", ")
		res.Output, err = encode(p.reader.read(limited, e.Chat))
	} else {
		res.Output, err = encode(retry.Get(limited, retry.Background, teams.Transient, func() (run.Posted, error) {
			return p.poster.post(limited, p.ticket, p.run, e)
		}))
		if errors.Is(err, teams.ErrNoAccess) {
			err = fmt.Errorf("docket cannot post to %s: %w", where, teams.ErrNoAccess)
		}
	}
	switch {
	case err == nil:
	case ctx.Err() != nil:
		res.Outcome, res.Error = run.Uncertain, "stopped before it ended"
	case limited.Err() != nil:
		res.Outcome, res.Log = run.Errored, err.Error()
		res.Error = "Teams did not answer within " + strict.FormatDuration(e.Timeout)
	default:
		res.Outcome, res.Error = run.Errored, err.Error()
		p.trouble.report(ctx, where, err)
	}
	return res
}

func encode[T run.Reading | run.Posted](output T, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return json.Marshal(output)
}

// poster makes the posts of chat steps. It is safe for concurrent use.
type poster struct {
	account  *account.Account
	bus      *bus.Bus // nil if there is none
	chats    map[string]*conversation
	refs     refs
	links    links
	clock    clocks
	named    func(names []string) []run.Person
	announce func(ctx context.Context, e run.Effect, ref string) error // before a task for this docket itself
	private  sync.Map                                                  // by mail address, the private chat that a person had when last asked
}

func (p *poster) post(ctx context.Context, ticket string, r run.Run, e run.Effect) (run.Posted, error) {
	op, origin := e.Chat, r.Origin()
	post, err := p.address(ctx, op.To, origin)
	if err != nil {
		return run.Posted{}, err
	}
	post.Link, post.Since = p.links.to(ticket), p.clock.localOfTicket(e.Started)
	post.Footer = account.Named(p.refs.of("step", e.Run, e.Key))
	if post.Body, err = p.body(ctx, post.In, op); err != nil {
		return run.Posted{}, err
	}
	if agent, ok := strings.CutPrefix(op.To, "@"); ok {
		if agent == "all" {
			agent = ""
		}
		if agent == p.bus.Config.Name {
			if err := p.announce(ctx, e, string(post.Footer.Refs[0])); err != nil {
				return run.Posted{}, err
			}
		}
		m, err := p.bus.Send(ctx, bus.Message{From: p.bus.Config.Name, To: agent, Hop: e.Chain.Hop + 1}, post)
		return run.Posted{ID: m.ID, URL: m.URL}, err
	}
	if op.To == "" && origin.Hop > 0 && p.bus != nil {
		post = replyToTask(p.bus, p.refs, r, post)
	}
	sent, _, err := p.account.Send(ctx, post)
	return run.Posted{ID: sent.Message.ID, URL: post.In.Link(sent.Message)}, err
}

// address returns an empty post to what a step's "to" names.
func (p *poster) address(ctx context.Context, to string, origin run.Origin) (account.Post, error) {
	switch chat := p.chats[cmp.Or(to, origin.Name)]; {
	case chat != nil && to == "":
		return chat.replyTo(origin, time.Time{}), nil
	case chat != nil:
		return account.Post{In: chat.in}, nil
	case to == "" && origin.Name == "":
		return account.Post{}, errors.New("this run was not started in a chat, so it has no thread; " +
			`name a chat with to, or add when: event.type == "chat"`)
	case strings.HasPrefix(to, "@") && p.bus != nil:
		return account.Post{In: p.bus.In}, nil
	case strings.Index(to, "@") > 0:
		in, err := p.privateChat(ctx, to)
		return account.Post{In: in}, err
	}
	return account.Post{}, noSuchChat(cmp.Or(to, origin.Name), p.chats)
}

func noSuchChat(name string, chats map[string]*conversation) error {
	return fmt.Errorf("there is no chat %q under teams.chats in docket.yaml%s",
		name, strict.Suggest(name, slices.Sorted(maps.Keys(chats))))
}

// body returns a step's text, after a line that calls the people to mention.
// Whoever is not in the chat is only named.
func (p *poster) body(ctx context.Context, in teams.Conversation, op *run.ChatOp) (teams.Body, error) {
	body := teams.Text(op.Text)
	if len(op.Mentions) > 0 {
		var err error
		var known []run.Person
		for _, m := range op.Mentions {
			known = append(known, m.Who)
		}
		text := people.Markdown(op.Text, op.Mentions, withVisitors(p.named, known))
		if body, err = calling(ctx, p.account, in, text, p.named); err != nil {
			return nil, err
		}
	} else if !op.Plain {
		body = markdown(op.Text)
	}
	var people []run.Person
	for _, name := range op.Mention {
		named := p.named([]string{name})
		if len(named) == 0 {
			named = []run.Person{{Email: name}}
		}
		people = append(people, named...)
	}
	var call teams.Line
	for i, person := range people {
		if slices.ContainsFunc(people[:i], func(o run.Person) bool { return o.Email == person.Email }) {
			continue
		}
		u, err := p.account.Member(ctx, in, person.Email)
		if err != nil {
			return nil, err
		}
		span := teams.Span{Text: person.String()}
		if u.ID != "" {
			span = account.Mention(u)
		}
		call.Spans = append(call.Spans, teams.Span{Text: ", "}, span)
	}
	switch {
	case len(call.Spans) == 0:
		return body, nil
	case strings.HasPrefix(op.To, "@"): // an agent reads the first line
		return append(body, teams.Line{Spans: call.Spans[1:]}), nil
	}
	return append(teams.Body{{Spans: call.Spans[1:]}}, body...), nil
}

// privateChat returns the chat that only docket's account and one person are in.
// If the account is that person's own, it is one with nobody else.
func (p *poster) privateChat(ctx context.Context, mail string) (none teams.Conversation, _ error) {
	me, err := p.account.Me(ctx)
	if err != nil {
		return none, err
	}
	if known, ok := p.private.Load(mail); ok {
		if private, err := p.isPrivate(ctx, known.(teams.Conversation), me, mail); private || err != nil {
			return known.(teams.Conversation), err
		}
	}
	chats, err := p.account.Client.Chats(ctx, time.Time{})
	sorting.Sort(chats, func(a, b teams.Chat) int { return rank(b.Direct) - rank(a.Direct) })
	for i := 0; err == nil && i < len(chats); i++ {
		var private bool
		if private, err = p.isPrivate(ctx, chats[i].Conversation, me, mail); private {
			p.private.Store(mail, chats[i].Conversation)
			return chats[i].Conversation, nil
		}
	}
	return none, cmp.Or(err, fmt.Errorf("docket has no private chat with %s; "+
		"they can open one by writing anything to %s in Teams", mail, me.Name))
}

// isPrivate reads a chat's members anew, since somebody may have been invited a minute ago.
func (p *poster) isPrivate(ctx context.Context, in teams.Conversation, me teams.User, mail string) (bool, error) {
	members, err := p.account.Members(ctx, in, 0)
	if errors.Is(err, teams.ErrNoAccess) {
		return false, nil
	}
	is := func(u teams.User) bool { return strings.EqualFold(u.Email, mail) }
	stranger := func(u teams.User) bool { return !is(u) && u.ID != me.ID }
	return slices.ContainsFunc(members, is) && !slices.ContainsFunc(members, stranger), err
}

func rank(b bool) int {
	if b {
		return 1
	}
	return 0
}
