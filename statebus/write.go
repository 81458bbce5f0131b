package statebus

import (
	"context"
	"errors"
	"net/http"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/internal/retry"
	"docket/internal/text"
)

// minLimit is the size below which a refusal is not blamed on a comment's size.
const minLimit = 3000

// ErrTooLong means that a draft does not fit into a comment. The limit may have
// just been lowered, so a caller that can write less should try again.
var ErrTooLong = errors.New("it does not fit into a comment")

// Draft is a comment to write.
type Draft struct {
	Text   clickup.Body
	Record Record // Write sets its Epoch, if zero, and its At and Shown
}

// Slot is a comment that this process created and may edit. The zero value is
// no comment. Slots are never stored: a successor cannot know what edits of its
// predecessor are still on their way, so it starts a comment of its own.
type Slot struct {
	Comment string
	Date    time.Time
}

// Limit returns how many characters a comment may have.
func (b *Bus) Limit() int { return int(b.limit.Load()) }

// Write makes d durable on a ticket, by editing the comment in slot or, if there
// is none, by posting one, and returns where it now is. It waits out outages.
//
// After an error or a crash the record may or may not be there, and may arrive
// later. Even on success it may be there twice.
func (b *Bus) Write(ctx context.Context, ticket string, slot Slot, d Draft) (Slot, error) {
	if d.Record.Epoch == 0 {
		d.Record.Epoch = b.term.Epoch
	}
	d.Record.At = b.opt.Client.Now().UTC().Truncate(time.Millisecond)
	body, err := b.encode(ticket, d.Text, d.Record)
	if err != nil {
		return slot, err
	}
	if length(body) > b.Limit() {
		return slot, ErrTooLong
	}
	if slot.Comment != "" {
		err := b.edit(ctx, ticket, slot, body)
		if err == nil {
			return slot, nil
		}
		// Whatever went wrong, the edit may yet land, and would then undo any
		// later one. Left alone, the comment can only ever hold an older record.
		b.opt.Log.Info("edit failed; posting a new comment", zap.String("ticket", ticket), zap.Error(err))
	}
	err = b.send(ticket, body, func(body clickup.Body) (_ string, err error) {
		slot, err = b.post(ctx, ticket, body, d.Record)
		return slot.Comment, err
	})
	if err == nil {
		b.echoes.note(ticket, slot, slot.Date)
	} else if refusedAsSent(err) && b.shrink(length(body)) {
		err = ErrTooLong
	}
	return slot, err
}

// edit makes one try at replacing a comment.
func (b *Bus) edit(ctx context.Context, ticket string, slot Slot, body clickup.Body) error {
	err := b.send(ticket, body, func(body clickup.Body) (string, error) {
		return slot.Comment, b.opt.Client.Edit(ctx, slot.Comment, body)
	})
	if err == nil {
		b.echoes.note(ticket, slot, b.opt.Client.Now())
	}
	return err
}

// post posts body, which holds rec. Before it repeats a post, it looks for it.
func (b *Bus) post(ctx context.Context, ticket string, body clickup.Body, rec Record) (Slot, error) {
	log := b.opt.Log.WithLazy(zap.String("ticket", ticket))
	for again := retry.Background.Again(ctx, LogPassing(log)); ; {
		c, err := b.opt.Client.Post(ctx, ticket, body)
		if err == nil {
			return Slot{c.ID, c.Date}, nil
		}
		// A second copy of a record is harmless, and a run should not wait. A
		// step's own comment is an effect, and worth waiting until it would show.
		if !again(err) || rec.Effect != "" && retry.Sleep(ctx, b.opt.Settle) != nil {
			return Slot{}, errors.Join(err, ctx.Err())
		}
		page, err := retry.Get(ctx, retry.Background, LogPassing(b.opt.Log), func() (Page, error) {
			return b.Read(ctx, ticket, rec.At)
		})
		// A stale read may not know a new ticket. If it is gone, the post will say so.
		if err != nil && !errors.Is(err, clickup.ErrNotFound) {
			return Slot{}, err
		}
		for _, e := range page.Entries {
			if e.Record != nil && sameSentinel(e.Body, body) {
				return Slot{e.ID, e.Date}, nil
			}
		}
	}
}

// refusedAsSent reports whether ClickUp turned down the request's content.
func refusedAsSent(err error) bool {
	e, ok := errors.AsType[*clickup.Error](err)
	return ok && !clickup.Transient(err) && (e.Status == http.StatusBadRequest || e.Status == http.StatusRequestEntityTooLarge)
}

// shrink lowers the limit after a comment of the given length was refused or
// cut off, since ClickUp does not publish its own. It reports whether it could.
func (b *Bus) shrink(length int) bool {
	if length <= minLimit {
		return false
	}
	if limit := max(length*3/4, minLimit); limit < b.Limit() {
		b.limit.Store(int64(limit))
		b.opt.Log.Warn("ClickUp did not take a comment whole; writing shorter ones. Lower clickup.commentLimit to start that way",
			zap.Int("refused", length), zap.Int("limit", limit))
	}
	return true
}

// Say posts text with a record that holds no run, shortened if it is too long.
func (b *Bus) Say(ctx context.Context, ticket string, slot Slot, d Draft) (Slot, error) {
	for {
		written, err := b.Write(ctx, ticket, slot, d)
		if !errors.Is(err, ErrTooLong) || length(d.Text) < 100 {
			return written, err
		}
		slot = written
		d.Text = shorten(b.redact(d.Text), min(length(d.Text), b.Limit())*9/10)
	}
}

// shorten cuts body to about n characters, and says that it did.
func shorten(body clickup.Body, n int) clickup.Body {
	const notice = "[cut: too long for a comment]"
	n -= len(notice) + 1
	var kept clickup.Body
	for _, line := range body {
		size := length(clickup.Body{line}) + 1
		if size > n {
			line.Spans = []clickup.Span{{Text: text.UTF16.Start(line.String(), n-1)}}
			kept = append(kept, line)
			break
		}
		kept, n = append(kept, line), n-size
	}
	return append(kept, clickup.Text(notice)...)
}
