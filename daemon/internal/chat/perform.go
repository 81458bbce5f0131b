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
	"time"

	"docket/daemon/internal/chat/bus"
	"docket/daemon/internal/chat/voice"
	"docket/internal/retry"
	"docket/playbooks/run"
	"docket/playbooks/strict"
	"docket/teams"
)

// performer performs the chat steps of one run.
type performer struct {
	*Service
	link string // the ticket's
	run  run.Run
}

// Performer implements [worker.Chats].
func (s *Service) Performer(ticket string, r run.Run) run.Performer {
	return performer{s, s.Home.Link(ticket), r}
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
	where := cmp.Or(e.Chat.To, p.run.Event.Chat.Name)
	var err error
	if e.Chat.Read != nil {
		where = strings.Join(e.Chat.Read, ", ")
		res.Output, err = encode(p.read(limited, e.Chat))
	} else {
		res.Output, err = encode(p.post(limited, e))
	}
	switch {
	case err == nil:
	case ctx.Err() != nil:
		res.Outcome, res.Error = run.Uncertain, "stopped before it ended"
	case limited.Err() != nil:
		res.Outcome, res.Error, res.Log = run.Errored, "Teams did not answer within "+strict.FormatDuration(e.Timeout), err.Error()
	default:
		res.Outcome, res.Error = run.Errored, err.Error()
		p.report(ctx, where, err)
	}
	return res
}

func encode[T run.Reading | run.Posted](output T, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return json.Marshal(output)
}

func (p performer) post(ctx context.Context, e run.Effect) (run.Posted, error) {
	return retry.Get(ctx, retry.Background, teams.Transient, func() (run.Posted, error) {
		posted, err := p.postOnce(ctx, e)
		if errors.Is(err, teams.ErrNoAccess) {
			err = fmt.Errorf("docket cannot post to %s: %w", cmp.Or(e.Chat.To, p.run.Event.Chat.Name), teams.ErrNoAccess)
		}
		return posted, err
	})
}

func (p performer) postOnce(ctx context.Context, e run.Effect) (run.Posted, error) {
	op, origin := e.Chat, p.run.Event.Chat
	post, err := p.address(ctx, op.To)
	if err != nil {
		return run.Posted{}, err
	}
	post.Link, post.Since, post.Mark = p.link, p.localOfTicket(e.Started), voice.Named(p.ref("step", e.Run, e.Key))
	if post.Body, err = p.body(ctx, post.In, op); err != nil {
		return run.Posted{}, err
	}
	if agent, ok := strings.CutPrefix(op.To, "@"); ok {
		if agent == "all" {
			agent = ""
		}
		m, err := p.bus.Send(ctx, bus.Message{From: p.bus.Name, To: agent, Hop: origin.Hop + 1}, post)
		return run.Posted{ID: m.ID, URL: m.URL}, err
	}
	if op.To == "" && origin.Hop > 0 && p.bus != nil {
		post = p.replyPost(p.run, post)
	}
	said, _, err := p.voice.Say(ctx, post)
	return run.Posted{ID: said.ID, URL: post.In.Link(said.Message)}, err
}

// address returns an empty post to what a step's "to" names.
func (p performer) address(ctx context.Context, to string) (voice.Post, error) {
	origin := p.run.Event.Chat
	switch r := p.rooms[cmp.Or(to, origin.Name)]; {
	case r != nil && to == "":
		return r.replyTo(origin, time.Time{}, nil), nil
	case r != nil:
		return voice.Post{In: r.in}, nil
	case to == "" && origin.Name == "":
		return voice.Post{}, errors.New(`this run was not started in a chat, so it has no thread; name a chat with to, or add when: event.type == "chat"`)
	case strings.HasPrefix(to, "@") && p.bus != nil:
		return voice.Post{In: p.bus.In}, nil
	case strings.Index(to, "@") > 0:
		in, err := p.privateChat(ctx, to)
		return voice.Post{In: in}, err
	}
	return voice.Post{}, p.noSuchChat(cmp.Or(to, origin.Name))
}

func (s *Service) noSuchChat(name string) error {
	return fmt.Errorf("there is no chat %q under teams.chats in docket.yaml%s", name, strict.Suggest(name, slices.Sorted(maps.Keys(s.rooms))))
}

// body returns a step's text, after a line that calls the people to mention.
// Whoever is not in the chat is only named.
func (p performer) body(ctx context.Context, in teams.Conversation, op *run.ChatOp) (teams.Body, error) {
	body := teams.Text(op.Text)
	if !op.Plain {
		body = markdown(op.Text)
	}
	var people []run.Person
	for _, name := range op.Mention {
		named := p.People.Named([]string{name})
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
		u, err := p.voice.Member(ctx, in, person.Email)
		if err != nil {
			return nil, err
		}
		span := teams.Span{Text: person.String()}
		if u.ID != "" {
			span = voice.Mention(u)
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
func (s *Service) privateChat(ctx context.Context, mail string) (teams.Conversation, error) {
	me, err := s.voice.Me(ctx)
	if err != nil {
		return teams.Conversation{}, err
	}
	s.mu.Lock()
	known, ok := s.private[mail]
	s.mu.Unlock()
	chats := []teams.Chat{{Conversation: known}}
	if !ok {
		if chats, err = s.voice.Client.Chats(ctx, time.Time{}); err != nil {
			return known, err
		}
	}
	slices.SortStableFunc(chats, func(a, b teams.Chat) int { return cmp.Compare(rank(b.Direct), rank(a.Direct)) })
	for _, chat := range chats {
		// Not from the cache: somebody may have been invited a minute ago.
		members, err := s.voice.MembersNow(ctx, chat.Conversation)
		if err != nil && !errors.Is(err, teams.ErrNoAccess) {
			return known, err
		}
		is := func(u teams.User) bool { return strings.EqualFold(u.Email, mail) }
		if slices.ContainsFunc(members, is) && !slices.ContainsFunc(members, func(u teams.User) bool { return !is(u) && u.ID != me.ID }) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.private[mail] = chat.Conversation
			return chat.Conversation, nil
		}
	}
	if ok {
		s.mu.Lock()
		delete(s.private, mail)
		s.mu.Unlock()
		return s.privateChat(ctx, mail)
	}
	return known, fmt.Errorf("docket has no private chat with %s; they can open one by writing anything to %s in Teams", mail, me.Name)
}

func rank(b bool) int {
	if b {
		return 1
	}
	return 0
}
