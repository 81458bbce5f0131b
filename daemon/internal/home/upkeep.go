package home

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/internal/retry"
	"docket/statebus"
)

const (
	pollsPerSave  = 10
	savesPerAudit = 60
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

// Keep writes the checkpoint and notices, and keeps the ticket tidy, until ctx
// ends. Recorded returns the latest time that can serve as the watermark.
func (h *Home) Keep(ctx context.Context, recorded func() time.Time) {
	for round := 1; ; round++ {
		err := errors.Join(h.Save(ctx, recorded()), h.postNotices(ctx))
		h.tidy(ctx)
		if round%savesPerAudit == 0 {
			err = errors.Join(err, h.audit(ctx))
		}
		if err != nil && ctx.Err() == nil {
			h.opt.Log.Error("could not write to the home ticket", zap.String("ticket", h.Task.ID), zap.Error(err))
		}
		pause := pollsPerSave * h.opt.Poll
		if h.opt.Client.Busy() {
			pause *= 4 // an older checkpoint only means more to read after a crash
		}
		if retry.Sleep(ctx, pause) != nil {
			return
		}
	}
}

func (h *Home) postNotices(ctx context.Context) error {
	for {
		h.mu.Lock()
		due := h.notices
		h.mu.Unlock()
		if len(due) == 0 {
			return nil
		}
		if _, err := h.Bus.Say(clickup.WithClass(ctx, clickup.Write), h.Task.ID, statebus.Slot{}, due[0]); err != nil {
			return err
		}
		h.mu.Lock()
		h.notices = h.notices[1:]
		h.mu.Unlock()
	}
}

// tidy deletes a few outranked comments, so that the home stays quick to read.
// One that stays does no harm, and the next term tries again.
func (h *Home) tidy(ctx context.Context) {
	h.mu.Lock()
	n := 0
	for n < min(len(h.litter), 8) && !h.litter[n].due.After(time.Now()) {
		n++
	}
	some := h.litter[:n]
	h.litter = h.litter[n:]
	h.mu.Unlock()
	for _, s := range some {
		if err := h.opt.Client.DeleteComment(clickup.WithClass(ctx, clickup.Sweep), s.comment); err != nil {
			h.opt.Log.Debug("could not delete an old comment", zap.String("comment", s.comment), zap.Error(err))
		}
	}
}

// audit writes again what somebody has deleted or spoilt, while we still know it.
func (h *Home) audit(ctx context.Context) error {
	if err := h.takeTurn(ctx); err != nil {
		return err
	}
	defer h.endTurn()
	h.mu.Lock()
	published := slices.Clone(h.published)
	h.mu.Unlock()
	if err := retry.Sleep(ctx, h.opt.Settle); err != nil {
		return err
	}
	page, err := h.opt.read(clickup.WithClass(ctx, clickup.Sweep), h.Task.ID, time.Time{})
	if err != nil {
		return err
	}
	good := map[string]bool{"": true}
	for _, s := range sheets(page.Entries) {
		good[s.ID] = true
	}
	c := h.Checkpoint
	c.mu.Lock()
	c.saved.dirty = c.saved.dirty || !good[c.saved.comment]
	for i, s := range c.shards {
		c.shards[i].dirty = s.dirty || !good[s.comment]
	}
	c.mu.Unlock()
	for _, p := range published {
		if !good[p.comment] {
			err = errors.Join(err, h.announce(ctx, p.Published))
		}
	}
	return err
}
