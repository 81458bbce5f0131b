package ticketop

import (
	"context"
	"errors"
	"slices"

	"docket/clickup"
	"docket/playbooks/run"
	"docket/statebus"
)

// leastRead is how many comments are read even if fewer are asked for. ClickUp lists a
// reply only under its comment, so a new one can hang on a comment that is not wanted itself.
const leastRead = 100

// thread returns the wanted comments on o.task.
func (o *operation) thread(ctx context.Context, want run.Thread) ([]run.Comment, error) {
	all, err := o.spoken(clickup.WithClass(ctx, clickup.Read), want)
	if err != nil {
		return nil, err
	}
	return want.Select(slices.DeleteFunc(all, func(c run.Comment) bool { return o.tooNew(c.At) }))
}

// spoken returns people's comments and replies, at least as far back as they are wanted. It
// makes one request for each 25 comments, and then one for each that has replies.
func (o *operation) spoken(ctx context.Context, want run.Thread) ([]run.Comment, error) {
	top, err := o.topComments(ctx, want)
	if err != nil {
		return nil, err
	}
	var all []run.Comment
	for _, c := range slices.Backward(top) {
		all = o.appendSpoken(all, c, "")
		if c.Replies == 0 {
			continue
		}
		replies, err := persist(ctx, func() ([]clickup.Comment, error) { return o.Client.Replies(ctx, c.ID) })
		if err != nil && !errors.Is(err, clickup.ErrNotFound) { // It may have been deleted since.
			return nil, err
		}
		for _, reply := range replies {
			all = o.appendSpoken(all, reply, c.ID)
		}
	}
	return all, nil
}

// topComments reads the comments that are no replies, newest first, until it has enough.
func (o *operation) topComments(ctx context.Context, want run.Thread) (top []clickup.Comment, _ error) {
	var spoken []run.Comment
	seen := map[string]bool{}
	for cursor := (clickup.Cursor{}); ; cursor = top[len(top)-1].Cursor() {
		var more bool
		page, err := persist(ctx, func() (page []clickup.Comment, err error) {
			page, more, err = o.Client.Comments(ctx, o.task.ID, cursor)
			return page, err
		})
		if err != nil {
			return nil, err
		}
		page = slices.DeleteFunc(page, func(c clickup.Comment) bool { return seen[c.ID] })
		if more && len(page) == 0 {
			return nil, errors.New("ClickUp keeps returning the same page of comments")
		}
		for _, c := range page {
			seen[c.ID], top = true, append(top, c)
			if !o.tooNew(c.Date) {
				spoken = o.appendSpoken(spoken, c, "")
			}
		}
		enough := want.Last > 0 && len(spoken) >= want.Last || len(top) > 0 && top[len(top)-1].Date.Before(want.Since)
		switch {
		case len(top) > run.MaxComments && !enough:
			return nil, run.ErrLongThread
		case !more || enough && len(top) >= leastRead:
			return top, nil
		}
	}
}

// appendSpoken appends a comment unless it is an agent's state, or docket's own and no copy from a chat.
// A record that does not verify is docket's only if docket's account wrote it; anybody else has just quoted one.
func (o *operation) appendSpoken(all []run.Comment, c clickup.Comment, replyTo string) []run.Comment {
	e := o.Decode(o.task.ID, c)
	asked := o.effect.Ticket.Comments // A download reads comments too.
	if said, text, ok := e.Copied(asked != nil && asked.Confidential); ok {
		// After a lost reply a message may stand there twice, and is one comment all the same.
		all = slices.DeleteFunc(all, func(other run.Comment) bool { return other.ID == said.ID })
		return append(all, run.Comment{ID: said.ID, By: said.By, At: said.At, Text: text, Files: []string{}})
	}
	if e.Record != nil || statebus.IsState(c.Body) || !e.Spoken() && c.Author.ID == o.Account {
		return all
	}
	return append(all, run.Comment{
		ID: c.ID, By: o.Person(c.Author), At: c.Date, Text: c.Body.Markdown(), ReplyTo: replyTo,
		Files: append([]string{}, c.Files...),
	})
}
