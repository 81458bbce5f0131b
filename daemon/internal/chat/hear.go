package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/daemon/internal/catalog"
	"docket/daemon/internal/chat/bus"
	"docket/daemon/internal/chat/voice"
	"docket/daemon/internal/worker"
	"docket/internal/retry"
	"docket/internal/text"
	"docket/playbooks/run"
	"docket/statebus"
	"docket/statebus/command"
	"docket/teams"
)

// promptly is how long a person waits for an answer before they are told to wait.
const promptly = 4 * time.Second

// errNotOurs is for a command that may be meant for another bot or docket.
var errNotOurs = errors.New("not for this docket")

// order is a command in a chat.
type order struct {
	worker.Remark
	message teams.Message
	body    teams.Body  // what it says
	agent   bus.Message // set if an agent said it
	named   bool        // it begins with this docket's name on the bus
}

func (o *order) typed() string { return o.Command.Prefix + text.Head(o.Command.Word, 40) }

func refuse(format string, args ...any) error { return run.Refusal(fmt.Sprintf(format, args...)) }

// hear acts on a message and answers it, if it is a command for this docket.
func (r *room) hear(ctx context.Context, m teams.Message) error {
	o, ok := r.orderIn(m)
	if !ok {
		return nil
	}
	if done, err := r.answered(ctx, o); done || err != nil {
		return err
	}
	if err := r.showOwed(ctx); err != nil { // routes and approvals go by what the chat shows
		return err
	}
	if err := r.identify(ctx, o); err != nil {
		return err
	}
	ticket, err := r.obey(ctx, o)
	refusal, refused := errors.AsType[run.Refusal](err)
	switch text, noted := errors.AsType[note](err); {
	case errors.Is(err, errNotOurs):
		return nil
	case noted:
		o.Answer.Text = clickup.Text(string(text))
	case refused:
		o.Answer = worker.Answer{Text: clickup.Text(string(refusal)), Refused: true}
	case err != nil:
		return err
	case o.Answer.Text == nil: // it has started a run, whose card is the answer
		return r.showOwed(ctx)
	}
	return r.answer(ctx, o, ticket)
}

// orderIn returns the command in a message. Only a person's own words can hold one,
// or on the bus an agent's task for this docket.
func (r *room) orderIn(m teams.Message) (*order, bool) {
	o := &order{message: m, body: m.Body}
	if _, posted := voice.MarkOf(m); posted {
		if !r.isBus() {
			return nil, false
		}
		o.agent, _ = r.bus.Message(m.ID)
		if o.body, o.named = o.agent.Body, true; o.agent.To != r.bus.Name || o.agent.Re != "" {
			return nil, false
		}
	} else if name, rest, ok := addressee(m.Body); ok && r.isBus() {
		if o.body, o.named = rest, true; name != r.bus.Name {
			return nil, false
		}
	}
	// A predecessor may have heard an edited message as it was, and then nothing is owed.
	if m.From.ID == "" || m.Deleted || m.Forwarded || m.Edited && r.predates(m) {
		return nil, false
	}
	o.ID, o.At = r.causeOf(m), r.ticketOfChat(m.Created)
	o.Origin = run.Origin{Name: r.name, Message: m.ID, Thread: r.threadOf(m), URL: r.in.Link(m), Hop: o.agent.Hop}
	return o, r.parse(o, o.body)
}

// parse reads the command. What is said to an agent by name is the argument of the
// trigger that has its name, unless it is a command itself.
func (r *room) parse(o *order, body teams.Body) (ok bool) {
	if o.Command, ok = command.Parse(ticketText(body), r.prefixes()); !ok && o.named {
		o.Command, ok = command.Parse(ticketText(prepend("!"+r.bus.Name+" ", body)), []string{"!"})
		o.Command.Prefix, o.Command.Line = r.prefixes()[0], "@"+strings.TrimPrefix(o.Command.Line, "!")
	}
	o.Triggers = slices.DeleteFunc(r.triggers(), func(t catalog.Trigger) bool {
		return t.Trigger.Word != o.Command.Word || o.At.Add(time.Second).Before(r.Home.Settings().Triggers[t.Key])
	})
	return ok
}

// prefixes returns those of the config but the empty one: people talk in a chat.
func (s *Service) prefixes() []string {
	if typed := slices.DeleteFunc(slices.Clone(s.Config.CommandPrefixes), func(p string) bool { return p == "" }); len(typed) > 0 {
		return typed
	}
	return []string{"!"}
}

// triggers returns the chat triggers that listen here.
func (r *room) triggers() []catalog.Trigger {
	return slices.DeleteFunc(slices.Clone(r.Catalog.Current().Triggers), func(t catalog.Trigger) bool {
		return t.Trigger.Type != run.OnChat || len(t.Trigger.In) > 0 && !slices.Contains(t.Trigger.In, r.name)
	})
}

// predates reports whether a message is from before this term.
func (r *room) predates(m teams.Message) bool {
	return r.localOfChat(m.Created).Before(r.began)
}

func (r *room) threadOf(m teams.Message) string {
	if r.in.Threaded() && m.Root == "" {
		return m.ID
	}
	return m.Root
}

// identify finds out who has given an order, as far as Teams knows.
func (r *room) identify(ctx context.Context, o *order) error {
	if o.agent.From != "" {
		o.By = r.People.Agent(o.agent.From)
		return nil
	}
	author, err := r.voice.Author(ctx, r.in, o.message)
	o.By = run.Person{ID: "teams:" + author.ID, Name: author.Name, Email: author.Email, Role: run.Unknown}
	return err
}

// recognise finds out who that is in ClickUp. It waits out an outage.
func (r *room) recognise(ctx context.Context, o *order) (err error) {
	if visitor := o.By; visitor.Role == run.Unknown {
		o.By, err = retry.Get(ctx, retry.Background, statebus.LogPassing(r.log), func() (run.Person, error) {
			return r.People.Visitor(ctx, visitor, o.At)
		})
	}
	return err
}

// obey carries an order out, and returns the ticket that it went to, if any. The
// order then has its answer, unless the error is one.
func (r *room) obey(ctx context.Context, o *order) (ticket string, err error) {
	to, err := r.route(ctx, o)
	if err != nil {
		return "", err
	}
	ack := r.reply(o, teams.Text("⏳ docket has your "+o.typed()+", and is waiting for ClickUp."))
	ack.Mark.Refs = append(ack.Mark.Refs, r.ref("waiting", o.ID))
	slow, done := time.After(promptly), make(chan struct{})
	if o.agent.From != "" {
		slow = nil
	}
	go func() {
		defer close(done)
		if err = r.recognise(ctx, o); err == nil {
			ticket, err = r.ticket(ctx, o, to)
		}
		if err == nil {
			err = r.deliver(ctx, o, ticket)
		}
	}()
	select {
	case <-done:
	case <-slow:
		_, _, _ = r.voice.Say(ctx, ack) // the answer will meet the same trouble
		<-done
	}
	return ticket, err
}

// deliver hands an order to its ticket's worker, and returns once that has recorded it.
func (r *room) deliver(ctx context.Context, o *order, ticket string) error {
	if err := r.commit(ctx, o.message, ticket); err != nil {
		return err
	}
	for _, c := range r.Home.Entry(ticket).Cards {
		if c.Chat == r.name && !c.Asked.IsZero() && c.Put.Before(o.message.Created) {
			o.Seen = append(o.Seen, c.Asked)
		}
	}
	began := time.Now()
	for failures := 1; ; failures++ {
		switch err := r.Tell(ctx, ticket, &o.Remark); {
		case err == nil || ctx.Err() != nil:
			return err
		case errors.Is(err, worker.ErrGone), !statebus.Passing(err) && time.Since(began) > r.voice.Lag():
			return refuse("docket could not finish with %s: %s. See on the ticket whether it has acted.", o.typed(), err)
		}
		_ = retry.Sleep(ctx, retry.Delay(failures)) // Tell looks at ctx
	}
}

// reply returns the one post that answers an order.
func (r *room) reply(o *order, body teams.Body) voice.Post {
	return r.replyTo(o.Origin, r.localOfChat(o.message.Created), body)
}

func (r *room) replyTo(origin run.Origin, since time.Time, body teams.Body) voice.Post {
	p := voice.Post{In: r.in, ReplyTo: origin.Message, Body: body, Since: since, Mark: voice.Named(r.ref("answer", r.in.ID(), origin.Thread, origin.Message))}
	if r.in.Threaded() {
		p.ReplyTo = origin.Thread
	}
	return p
}

// answered reports whether an order has its answer from before a crash or an error.
// One that was turned down must not be weighed again when things have changed.
func (r *room) answered(ctx context.Context, o *order) (bool, error) {
	said, found, err := r.voice.Find(ctx, r.reply(o, nil))
	return found && !slices.Contains(said.Mark.Refs, r.ref("waiting", o.ID)), err
}

func (r *room) answer(ctx context.Context, o *order, ticket string) error {
	line, _, _ := strings.Cut(o.Command.Line, "\n")
	body := teams.Body{{Spans: []teams.Span{{Text: "↩ " + o.By.String() + ": "}, {Text: text.Head(r.Redact(line), 80), Code: true}}}}
	p := r.reply(o, append(body, chatText(o.Answer.Text, nil)...))
	if ticket != "" {
		p.Link = r.Home.Link(ticket)
		p.Body = append(p.Body, ticketLine(p.Link))
	}
	if o.agent.From != "" {
		p.Body = p.Body[1:]
		p = r.bus.Wrap(bus.Message{From: r.bus.Name, To: o.agent.From, Hop: o.agent.Hop, Re: o.agent.ID, Failed: o.Answer.Refused}, p)
	}
	return r.unlessHopeless(r.voice.Put(ctx, p))
}

// unlessHopeless drops an error that concerns one post alone and will not pass, so
// that the post does not hold up its room.
func (r *room) unlessHopeless(err error) error {
	if _, refused := errors.AsType[*teams.Error](err); refused && !teams.Transient(err) && !errors.Is(err, teams.ErrSignIn) && !errors.Is(err, teams.ErrNoAccess) {
		r.log.Error("Teams turned a post down", zap.Error(err))
		return nil
	}
	return err
}
