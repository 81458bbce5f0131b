package chat

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"docket/daemon/internal/chat/account"
	"docket/daemon/internal/chat/bus"
	"docket/daemon/internal/home"
	"docket/playbooks/run"
	"docket/teams"
)

// replies gives runs the replies of agents. Those stay in the chat, so a run gets its own
// however often either side has restarted. It is safe for concurrent use.
type replies struct {
	bus  *bus.Bus // nil if there is none
	home interface {
		Entry(ticket string) home.Entry
		Notify(string)
	}
	wake func(ticket string)

	mu      sync.Mutex
	waiters map[string]waiter // by the message whose reply they wait for
}

// waiter is a run that waits for an agent's reply.
type waiter struct{ ticket, agent string }

// find returns the reply that a wait is for. If there is none yet, the ticket is woken when there is.
func (r *replies) find(ticket string, w run.Wait) (run.Replied, bool) {
	if r.bus == nil {
		return run.Replied{}, false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	m, ok := r.bus.Reply(w.Message, w.Agent)
	if !ok {
		r.waiters[w.Message] = waiter{ticket, w.Agent}
	}
	return run.Replied{To: w.Message, From: m.From, Text: m.Text, URL: m.URL, Failure: m.Failed}, ok
}

// sync is the poll of the bus's chat. It also wakes the runs whose reply has come, and keeps
// this docket registered with what it offers.
func (r *replies) sync(ctx context.Context, since time.Time, own refs, offers []string) ([]teams.Message, error) {
	messages, err := r.bus.Sync(ctx, since)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	for id, w := range r.waiters {
		if _, replied := r.bus.Reply(id, w.agent); replied {
			r.wake(w.ticket)
		} else if r.home.Entry(w.ticket).Open() {
			continue
		}
		delete(r.waiters, id)
	}
	r.mu.Unlock()

	me := bus.Agent{Name: r.bus.Config.Name, Host: r.bus.Config.Host, Offers: offers}
	err = r.bus.Register(ctx, own.of("agent", me.Name), me)
	if errors.Is(err, bus.ErrRival) {
		r.home.Notify(fmt.Sprintf("Another agent has registered on the bus as %s in the last three days. "+
			"If it still runs, both take every task: change teams.bus.name in one.", me.Name))
		err = nil
	}
	return messages, err
}

// admitTask holds an agent's task against this docket's limits, whatever its own are.
func admitTask(b *bus.Bus, m bus.Message) error {
	switch excess := b.Excess(m.From, m.At); {
	case m.Hop > b.Config.MaxHops:
		return run.Refusef("Not started: %s.", b.TooFar())
	case excess == 1:
		return run.Refusef("Not started: %s. Its further tasks get no reply for now.", b.TooMany(m.From))
	case excess > 1:
		return errNotOurs
	}
	return nil
}

// replyToTask returns a post as a reply to the agent whose task started a run.
func replyToTask(b *bus.Bus, own refs, r run.Run, p account.Post) account.Post {
	origin := r.Event.Chat
	p.Footer.Refs = append(p.Footer.Refs, own.of("reply", origin.Message))
	return b.Wrap(bus.Message{
		From: b.Config.Name, To: strings.TrimPrefix(r.Event.By.ID, "agent:"), Hop: origin.Hop, Re: origin.Message,
		Failed: r.State.Ended() && r.State != run.Succeeded || r.Failure != nil ||
			r.Closing() && r.Ending.State != run.Succeeded,
	}, p)
}
