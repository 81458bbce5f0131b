package outside

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"docket/internal/text"
	"docket/playbooks/host"
	"docket/playbooks/run"
	"docket/statebus"
	"docket/statebus/command"
)

// Wait says how long to follow a run. The zero value is not at all.
type Wait struct {
	For     time.Duration
	Patient bool // go on while the run needs a person
}

// Say posts a comment or a control word, once, and follows what comes of it.
func (c *Client) Say(ctx context.Context, name, words string, wait Wait) (_ Outcome, err error) {
	defer explain(&err, "ticket "+name)
	deadline, limit := time.Now().Add(wait.For), c.opt.Config.ClickUp.CommentLimit
	words = strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\ufeff", "").Replace(words))
	if words == "" {
		return Outcome{}, errors.New("there is nothing to say")
	} else if err := c.checkText(words); err != nil {
		return Outcome{}, fmt.Errorf("the text was not posted: %w", err)
	}
	t, err := c.session(wait.For).find(ctx, name)
	if err != nil {
		return Outcome{}, err
	}
	me, err := get(ctx, t.session, t.api.Me)
	if err != nil {
		return Outcome{}, err
	}
	body, err := statebus.Speech(words, c.opt.Agent, me)
	if err != nil {
		return Outcome{}, fmt.Errorf("the text was not posted: %w", err)
	} else if text.UTF16.Len(body.String()) > limit {
		return Outcome{}, fmt.Errorf("the text is too long for a comment, which has at most %d characters "+
			"(clickup.commentLimit); shorten it, or link to it", limit)
	}
	earlier, err := get(ctx, t.session, func(ctx context.Context) (statebus.Page, error) {
		return t.bus.Read(ctx, t.id, t.api.Now())
	})
	if err != nil {
		return Outcome{}, err
	}
	posted, err := t.post(ctx, body, me.ID, earlier.Entries)
	if err != nil {
		return Outcome{}, err
	}

	f := t.follower()
	f.said = posted
	typed, isCommand := command.ParseText(words, c.opt.Config.CommandPrefixes)
	word, _ := host.LookUp(typed.Word)
	f.isCommand, f.mayAnswer = isCommand, word.Answers || !isCommand || typed.Prefix == ""
	if wait.For == 0 {
		return Outcome{Ticket: t.id, URL: t.task.URL, Comment: posted.ID, State: Posted}, nil
	}
	return f.follow(ctx, deadline, wait.Patient)
}

// Answer answers the question of the run with a number, or with 0 of the only one that asks.
func (c *Client) Answer(ctx context.Context, name string, number int, answer string, wait Wait) (_ Outcome, err error) {
	defer explain(&err, "ticket "+name)
	f, err := c.session(0).readRuns(ctx, name)
	if err != nil {
		return Outcome{}, err
	}
	var asking []int
	for _, s := range f.ledger.Runs() {
		if q := s.Run.Question(); q != nil && q.For == run.ForAnswer {
			asking = append(asking, s.Run.Number)
		}
	}
	switch {
	case len(asking) == 0:
		return Outcome{}, errors.New("no run on this ticket waits for an answer; an approval is none, and takes a person")
	case number == 0 && len(asking) > 1, number > 0 && !slices.Contains(asking, number):
		return Outcome{}, fmt.Errorf("name one of the runs that wait for an answer: %v", asking)
	case len(asking) > 1: // Otherwise the number would be taken for the answer.
		answer = fmt.Sprint(number, " ", answer)
	}
	return c.Say(ctx, name, c.Prefix()+"answer "+answer, wait)
}

// Prefix returns what begins a control word.
func (c *Client) Prefix() string { return c.opt.Config.CommandPrefixes[0] }

// Status returns where a run on a ticket stands: that with a number, or with 0 the latest.
func (c *Client) Status(ctx context.Context, name string, number int, wait Wait) (_ Outcome, err error) {
	defer explain(&err, "ticket "+name)
	deadline := time.Now().Add(wait.For)
	f, err := c.session(wait.For).readRuns(ctx, name)
	if err != nil {
		return Outcome{}, err
	}
	for _, s := range f.ledger.Runs() {
		if number == 0 || s.Run.Number == number {
			f.run = s.Run.ID
		}
	}
	switch {
	case f.run == "" && number > 0:
		return Outcome{}, fmt.Errorf("ticket %s has no run %d", name, number)
	case f.run == "" || wait.For == 0 || f.settled(wait.Patient):
		return f.report(ctx, nil), nil
	}
	return f.follow(ctx, deadline, wait.Patient)
}

// readRuns reads all of a ticket's records.
func (s *session) readRuns(ctx context.Context, name string) (*follower, error) {
	t, err := s.find(ctx, name)
	if err != nil {
		return nil, err
	}
	page, err := get(ctx, s, func(ctx context.Context) (statebus.Page, error) { return t.bus.Read(ctx, t.id, time.Time{}) })
	if err != nil {
		return nil, err
	}
	f := t.follower()
	return f, f.take(ctx, page)
}
