package home

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/internal/retry"
	"docket/statebus"
)

const (
	pollsPerSave  = 10
	pollsPerAudit = 600

	// noticeWithin is how long one notice may hold up the others.
	noticeWithin = 5 * time.Minute
)

// Notify posts trouble that belongs to no run, soon, and only if the very same
// text has not been posted before.
func (h *Home) Notify(text string) {
	sum := sha256.Sum256([]byte(text))
	topic := hex.EncodeToString(sum[:8])
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.raised[topic] {
		h.raised[topic] = true
		h.notices = append(h.notices, statebus.Draft{Text: clickup.Text("⚠ " + text), Record: statebus.Record{Topic: topic}})
	}
}

// scrap is a comment to delete.
type scrap struct {
	comment string
	due     time.Time // by then every read shows its successor
}

// discard marks comments for deletion. Only one whose successor is durable may be.
func (h *Home) discard(comments ...string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, id := range comments {
		if id != "" {
			h.litter = append(h.litter, scrap{id, time.Now().Add(h.opt.Settle)})
		}
	}
}

// Keep writes the checkpoint and notices, and keeps the ticket tidy, until ctx ends.
// None of these chores waits for another. Recorded returns the latest time that can
// serve as the watermark.
func (h *Home) Keep(ctx context.Context, recorded func() time.Time) {
	var chores sync.WaitGroup
	defer chores.Wait()
	repeat := func(polls int, chore func() error) {
		for {
			if err := chore(); err != nil && ctx.Err() == nil {
				h.opt.Log.Error("could not write to the home ticket", zap.String("ticket", h.Task.ID), zap.Error(err))
			}
			pause := time.Duration(polls) * h.opt.Poll
			if h.opt.Client.Busy() {
				pause *= 4 // an older checkpoint only means more to read after a crash
			}
			if retry.Sleep(ctx, pause) != nil {
				return
			}
		}
	}
	chores.Go(func() { repeat(pollsPerSave, func() error { return h.Save(ctx, recorded()) }) })
	chores.Go(func() { repeat(pollsPerSave, func() error { return h.PostNotices(ctx) }) })
	chores.Go(func() { repeat(pollsPerSave, func() error { return h.restoreTag(ctx) }) })
	chores.Go(func() { repeat(pollsPerSave, func() error { h.tidy(ctx); return nil }) })
	if retry.Sleep(ctx, pollsPerAudit*h.opt.Poll) == nil {
		repeat(pollsPerAudit, func() error { return h.audit(ctx) })
	}
}

// PostNotices posts the notices that are due. One that fails goes to the back of the line.
func (h *Home) PostNotices(ctx context.Context) error {
	h.mu.Lock()
	due := h.notices
	h.notices = nil
	h.mu.Unlock()
	for i, notice := range due {
		ctx, cancel := context.WithTimeout(clickup.WithClass(ctx, clickup.Write), noticeWithin)
		_, err := h.Bus.Say(ctx, h.Task.ID, statebus.Slot{}, notice)
		cancel()
		if err != nil {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.notices = slices.Concat(due[i+1:], h.notices, due[i:i+1])
			return err
		}
	}
	return nil
}

// tidy deletes outranked comments, so that the home stays quick to read: a few, and
// more while quota is spare. One that stays does no harm, and the next term tries again.
func (h *Home) tidy(ctx context.Context) {
	for n := 0; ctx.Err() == nil && (n < 8 || h.opt.Client.Spare()); n++ {
		h.mu.Lock()
		if len(h.litter) == 0 || h.litter[0].due.After(time.Now()) {
			h.mu.Unlock()
			return
		}
		comment := h.litter[0].comment
		h.litter = h.litter[1:]
		h.mu.Unlock()
		if err := h.opt.Client.DeleteComment(clickup.WithClass(ctx, clickup.Scan), comment); err != nil {
			h.opt.Log.Debug("could not delete an old comment", zap.String("comment", comment), zap.Error(err))
		}
	}
}

// audit writes again what somebody has deleted or spoilt, while we still know it. Saves
// go on meanwhile, so it judges only the comments that were there when it began.
func (h *Home) audit(ctx context.Context) error {
	h.checkTag.Store(true) // The poll may not show a change of tags.
	missing := map[string]bool{}
	if err := h.eachStored(ctx, func(_ *stored, comment string) { missing[comment] = true }); err != nil {
		return err
	}
	for _, p := range h.publications() {
		missing[p.comment] = true
	}
	if err := retry.Sleep(ctx, h.opt.Settle); err != nil {
		return err
	}
	page, err := h.opt.read(clickup.WithClass(ctx, clickup.Sweep), h.Task.ID, time.Time{})
	if err != nil {
		return err
	}
	for _, s := range sheets(page.Entries) {
		delete(missing, s.ID)
	}
	err = h.eachStored(ctx, func(at *stored, comment string) { at.dirty = at.dirty || missing[comment] })
	for _, p := range h.publications() {
		if missing[p.comment] {
			err = errors.Join(err, h.announce(ctx, p.Published))
		}
	}
	return err
}

// eachStored calls f for each comment of the root and of the shards, between two saves.
func (h *Home) eachStored(ctx context.Context, f func(at *stored, comment string)) error {
	c := h.Checkpoint
	return h.inTurn(ctx, func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, comment := range c.saved.comments {
			f(&c.saved, comment)
		}
		for i, s := range c.shards {
			for _, comment := range s.comments {
				f(&c.shards[i], comment)
			}
		}
		return nil
	})
}
