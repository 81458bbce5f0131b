package compare

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"docket/clickup"
	"docket/cmd/docket/internal/spend"
	"docket/internal/retry"
	"docket/playbooks/host"
	"docket/playbooks/host/memory"
	"docket/playbooks/run"
	"docket/statebus/command"
)

// firstMinute is about how long after its ticket was made a created trigger starts a run.
const firstMinute = time.Minute

// runOnClosed makes a shadow run, here, for each of the last closed tickets.
func (c *comparison) runOnClosed(ctx context.Context) error {
	lists, err := c.lists()
	if err != nil {
		return err
	}
	tasks, err := c.closedTickets(ctx, lists)
	if err != nil || len(tasks) == 0 {
		return err
	}
	announcement, err := c.Guard.Announce(len(tasks), c.Playbook, c.config.Services)
	if err != nil {
		return err
	}
	c.Say(announcement)
	c.planned = len(tasks)
	if c.Playbook.Remote() {
		c.Say("The playbook's runner is ignored, so its read-only steps run on this machine, with your rights.")
	}
	for i, t := range tasks {
		c.Progress("Comparing", i, len(tasks))
		err := c.runOn(ctx, t)
		if refusal, ok := errors.AsType[run.Refusal](err); ok {
			c.leftOut[strings.TrimSuffix(string(refusal), ".")]++
		} else if err != nil {
			return err
		}
	}
	return nil
}

// runOn adds the sample for a ticket. If no trigger starts a run there, the error is a [run.Refusal].
func (c *comparison) runOn(ctx context.Context, t clickup.Task) error {
	s := c.newSample(t)
	var err error = run.Refusal("no trigger of the playbook is for its list")
	for _, s.given = range c.starts(s) {
		s.until = finished(t)
		if s.given.Event.Type == run.OnCreated && t.Created.Add(firstMinute).Before(s.until) {
			s.until = t.Created.Add(firstMinute)
		}
		var r run.Run
		if r, err = c.play(ctx, &s); err == nil {
			s.take(r)
			return c.keep(ctx, s)
		} else if _, refused := errors.AsType[run.Refusal](err); !refused {
			break
		}
	}
	return err
}

// play takes a run on the ticket in memory to its end, one effect at a time.
func (c *comparison) play(ctx context.Context, s *sample) (run.Run, error) {
	if s.given.Event.Type == run.OnCommented {
		if err := c.firstComment(ctx, s); err != nil {
			return run.Run{}, err
		}
	}
	h := c.Playbook.InShadow().StandIn(s.given, memory.Options{
		Parse: func(comment string) (run.Command, bool) { return command.ParseText(comment, c.config.CommandPrefixes) },
		Now:   s.task.Created, Groups: c.config.Groups, Secrets: c.config.Secrets, Services: c.config.Services,
		Redact: c.redact, MaxFileBytes: c.config.MaxFileBytes,
	})
	err := h.Start(ctx)
	defer c.Local.Forget(h.Run().ID)
	performers := host.Performers{
		Local: c.Guard.Around(c.Local), Tickets: c.reader.Until(s.until, s.task, h.Own()), Chats: h, Files: h.Files(),
	}
	var due []run.Effect
	for err == nil && !h.Run().State.Ended() {
		switch due = append(due, h.Take()...); {
		case len(due) > 0:
			result := performers.Perform(retry.Foreground(ctx), due[0])
			if ctx.Err() != nil {
				return run.Run{}, ctx.Err()
			} else if c.Guard.Reached() {
				return run.Run{}, spend.ErrReached
			}
			err, due = h.Signal(ctx, result), due[1:]
		case h.Deadline().After(h.Now()): // It pauses between two attempts.
			err = h.Pass(ctx, h.Deadline())
		default:
			err = fmt.Errorf("the run on ticket %s has stopped while %s", s.task.ID, h.Run().State)
		}
	}
	return h.Run(), err
}

// firstComment makes the first comment on a ticket the event that starts its run.
func (c *comparison) firstComment(ctx context.Context, s *sample) error {
	comments, err := c.comments(ctx, *s)
	if err != nil {
		return err
	} else if len(comments) == 0 {
		return run.Refusal("it has no comment that would start a run")
	}
	first := comments[0]
	s.given.Event = memory.Event{Type: run.OnCommented, At: first.At, By: first.By, Text: first.Text}
	s.until = time.Time(first.At).Add(time.Millisecond)
	return nil
}

// comments returns those that a run on the sample's ticket may read.
func (c *comparison) comments(ctx context.Context, s sample) (all []memory.Comment, _ error) {
	read := run.Effect{Ticket: &run.TicketOp{Comments: new(run.Thread)}}
	result := c.reader.Until(s.until, s.task, s.ticket).Do(retry.Foreground(ctx), read)
	var comments []run.Comment
	if json.Unmarshal(result.Output, &comments) != nil {
		return nil, fmt.Errorf("cannot read the comments of ticket %s: %s", s.task.ID, result.Error)
	}
	for _, m := range comments {
		all = append(all, memory.Comment{Text: c.redact(m.Text), By: nameOf(m.By), At: memory.Time(m.At)})
	}
	return all, nil
}

// keep adds a sample, with the comments that its test case will need.
func (c *comparison) keep(ctx context.Context, s sample) (err error) {
	if c.Cases && c.Playbook.CaseNeeds().Comments && s.given.Event.Type != run.OnCommented {
		s.given.Ticket.Comments, err = c.comments(ctx, s)
	}
	c.samples = append(c.samples, s)
	return err
}
