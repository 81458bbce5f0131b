package chat

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"

	"docket/daemon/internal/chat/account"
	"docket/daemon/internal/worker"
	"docket/internal/retry"
	"docket/playbooks/run"
	"docket/statebus"
)

const (
	// promptly is how long a person waits for an answer before they are told to wait.
	promptly = 4 * time.Second
	// patience is how long a chat waits for a ticket before it goes on with other commands.
	patience = 10 * time.Second
	// longestWait is how long docket waits for anything else that holds up a command.
	longestWait = time.Minute
)

// sender takes a chat's commands to their tickets' workers, each on a goroutine of its own.
type sender struct {
	chat    *conversation
	cursor  *cursor
	queues  *queues
	finder  *finder
	people  directory
	workers Workers
	cards   func() []listedCard
	seen    func(context.Context, *command) ([]time.Time, error) // the questions that it can answer
	trouble reporter
	maxAge  time.Duration

	running sync.WaitGroup
}

// start sees a command through to its answer, for the ticket that the router has named. It
// returns when that is done or is taking long. A crash leaves the route open for the next term.
func (s *sender) start(ctx context.Context, c *command, name string) error {
	ticket := idOf(name)
	if c.ticket == "" && s.finder.knows(ticket) {
		c.ticket = ticket
	}
	queue := ticket
	if c.follows != "" {
		queue = "thread " + c.follows
	} else if name == "" {
		queue = "list " + c.triggers[0].Trigger.List
	}
	turn, ahead := s.queues.join(ctx, c, queue)
	if turn == nil {
		return cmp.Or(ctx.Err(), run.Refusef("docket has not taken this %s, because %d commands before it "+
			"are still waiting for ClickUp. Write it again once they are answered.", c.typed(), ahead))
	}
	s.cursor.route(c, true)
	limit := s.maxAge
	if s.cursor.crowded() {
		limit = longestWait
	}
	waiting, stop := context.WithTimeout(ctx, patience)
	defer stop()
	s.running.Go(func() {
		defer stop()
		outcome := s.await(ctx, turn, ticket, max(limit-s.chat.clock.clickup().Sub(c.at), longestWait))
		answering, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		s.trouble.persist(answering, s.chat.name, func() error { return s.chat.answer(answering, c, outcome) })
		if ctx.Err() == nil {
			s.cursor.route(c, false)
			s.queues.move(turn, "")
		}
		if c.ticket != "" {
			s.workers.Wake(c.ticket) // a deadline may have been kept open for the command
		}
	})
	if ahead == 0 && !c.inherited { // or the chat has had its patience with this queue
		<-waiting.Done()
	}
	return nil
}

// await tries to deliver a command for up to a limit, and meanwhile tells its author to wait.
// Unless ctx has ended, its error is a refusal or errNotOurs.
func (s *sender) await(ctx context.Context, turn *queued, ticket string, limit time.Duration) error {
	c := turn.command
	var acknowledging sync.WaitGroup
	defer acknowledging.Wait()
	trying, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	acknowledging.Go(func() {
		if c.agent.From == "" && !c.silent() && retry.Sleep(trying, promptly) == nil {
			s.trouble.persist(trying, s.chat.name, func() error { return s.chat.acknowledge(ctx, c, ticket) })
		}
	})
	var err error
	for failures, lasting := 1, 0; trying.Err() == nil && lasting < maxFailures; failures++ {
		err = s.deliver(trying, turn, ticket)
		if _, refused := errors.AsType[run.Refusal](err); err == nil || refused || errors.Is(err, errNotOurs) {
			return err
		}
		if errors.Is(err, worker.ErrGone) {
			break
		}
		if !statebus.Passing(err) && !errors.Is(err, context.DeadlineExceeded) {
			lasting++
		}
		if retry.Sleep(trying, retry.Delay(failures)) == nil {
			s.trouble.log.Warn("a command is held up; trying again", zap.String("message", c.id), zap.Error(err))
		}
	}
	if trying.Err() != nil {
		return cmp.Or(ctx.Err(), c.unfinished("ClickUp has kept failing, and docket has stopped trying"))
	}
	return c.unfinished(err.Error())
}

// deliver hands a command to its ticket's worker, and returns once that has recorded it.
func (s *sender) deliver(ctx context.Context, turn *queued, ticket string) error {
	c := turn.command
	err := s.queues.awaitTurn(ctx, turn)
	if err == nil {
		err = c.recognise(ctx, s.people)
	}
	if err == nil && c.ticket == "" && c.remark {
		err = s.follow(ctx, c)
	} else if err == nil && c.ticket == "" {
		c.ticket, err = s.finder.find(ctx, c, ticket)
	}
	if err == nil && c.told == nil {
		s.queues.move(turn, c.ticket)
		if err = s.cursor.commit(ctx, c); err == nil {
			c.told = &worker.ChatCommand{Command: c.forHost(), Chain: c.chain, Words: account.TicketText(c.body)}
		}
	}
	if err == nil {
		c.told.Command.Seen, err = s.seen(ctx, c)
	}
	if err == nil {
		err = s.workers.Tell(ctx, c.ticket, c.told)
	}
	if err == nil {
		c.answer = c.told.Answer
	}
	return err
}
