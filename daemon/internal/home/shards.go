package home

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"docket/clickup"
	"docket/statebus"
)

// crowded is how many entries the shards must have on average for their number to
// double. With fewer, a shard is too long for what some ticket holds, which more
// shards would not mend.
const crowded = 16

// saveWithin is how long a save may take. A spent quota holds it back for a minute.
const saveWithin = 2 * time.Minute

// shard is the entries of every ticket whose id hashes to Index. It is complete
// in itself, so one that is newer than the root is as good as the one it names.
type shard struct {
	Index   int              `json:"index"`
	Of      int              `json:"of"`
	Tickets map[string]Entry `json:"tickets,omitempty"`
}

func shardOf(ticket string, of int) int { return int(crc32.ChecksumIEEE([]byte(ticket)) % uint32(of)) }

// loadCheckpoint takes the newest root and shards, and counts the shards that
// are missing or older than the root says.
func loadCheckpoint(all []sheet, overlap time.Duration) (c *Checkpoint, lost int) {
	c = &Checkpoint{overlap: overlap, entries: map[string]Entry{}, listed: map[string]bool{}}
	newest := func(match func(sheet) bool) (best sheet, at stored) {
		for _, s := range all {
			if match(s) && s.Record.Compare(at.rank) > 0 {
				best, at = s, stored{rank: s.Record.Rank, comments: s.comments, dirty: s.PreviousKey}
			}
		}
		return best, at
	}
	var top sheet
	top, c.saved = newest(func(s sheet) bool { return s.Root != nil })
	if top.Root != nil {
		c.root = *top.Root
	}
	if len(c.root.Shards) == 0 {
		c.root.Shards = make([]statebus.Rank, 1)
	}
	c.shards = make([]stored, len(c.root.Shards))
	for i, least := range c.root.Shards {
		s, at := newest(func(s sheet) bool { return s.Shard != nil && s.Shard.Index == i && s.Shard.Of == len(c.shards) })
		c.shards[i] = at
		if at.rank.Compare(least) < 0 {
			lost++
			c.shards[i].dirty, c.root.Reprime = true, true
		}
		if s.Shard != nil {
			for ticket, e := range s.Shard.Tickets {
				c.put(ticket, e)
			}
		}
	}
	return c, lost
}

// uses reports whether a comment holds the current root or one of its shards.
func (c *Checkpoint) uses(comment string) bool {
	has := func(s stored) bool { return slices.Contains(s.comments, comment) }
	return has(c.saved) || slices.ContainsFunc(c.shards, has)
}

// Save writes the shards that changed, and then the root with the watermark, if
// that is later than it was. All that a walk before the watermark found must be
// in the entries by now. A crash in between leaves newer shards under an older
// watermark, and so only more to read again.
func (h *Home) Save(ctx context.Context, watermark time.Time) error {
	return h.inTurn(ctx, func() error {
		h.mu.Lock()
		h.unsaved = cmp.Or(h.unsaved, time.Now())
		h.mu.Unlock()
		err := h.save(clickup.WithClass(ctx, clickup.Write), watermark)
		h.mu.Lock()
		defer h.mu.Unlock()
		h.saveErr = err
		if err == nil {
			h.unsaved = time.Time{}
		}
		return err
	})
}

// Unsaved returns an error if the checkpoint cannot be saved, and that has lasted.
func (h *Home) Unsaved() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.unsaved.IsZero() || time.Since(h.unsaved) < saveWithin {
		return nil
	}
	why := cmp.Or(h.saveErr, errors.New("ClickUp does not take the write"))
	return fmt.Errorf("the checkpoint has not been saved for %s: %w", time.Since(h.unsaved).Round(time.Second), why)
}

func (h *Home) save(ctx context.Context, watermark time.Time) error {
	c := h.Checkpoint

	// The settings are taken before the entries: a trigger may be on record as
	// primed only if its marks are.
	c.mu.Lock()
	top, changed := c.root, c.saved.dirty
	c.saved.dirty = false
	c.mu.Unlock()
	if watermark.After(top.Watermark) {
		changed = changed || watermark.Sub(top.Watermark) >= c.overlap/2
		top.Watermark = watermark.UTC().Truncate(time.Millisecond)
	}

	ranks, err := h.saveShards(ctx)
	if err == nil && (changed || !slices.Equal(ranks, top.Shards)) {
		top.Shards = ranks
		err = h.saveRoot(ctx, top)
	}
	if err != nil {
		c.mu.Lock()
		c.saved.dirty = true
		c.mu.Unlock()
	}
	return err
}

// inTurn calls f when nobody else is writing the checkpoint. Answers wait for their
// turn, so f must wait for nothing but its own writes.
func (h *Home) inTurn(ctx context.Context, f func() error) error {
	select {
	case h.turn <- struct{}{}:
		defer func() { <-h.turn }()
		return f()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (h *Home) saveRoot(ctx context.Context, top root) error {
	c := h.Checkpoint
	text := fmt.Sprintf("Checkpoint: docket has dealt with everything up to %s UTC.", top.Watermark.UTC().Format(time.DateTime))
	if top.Paused {
		text += " It is paused."
	}
	if err := h.store(ctx, &c.saved, text, page{Root: &top}, true); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.root.Watermark, c.root.Shards = top.Watermark, top.Shards
	c.root.Touches = pruneTouches(c.root.Touches, c.horizon(Entry{}))
	for ticket := range c.entries {
		c.update(ticket, func(e *Entry) { e.prune(c.horizon(*e)) })
	}
	c.pruneBookmarks()
	h.discard(h.outgrown...)
	h.outgrown = nil
	return nil
}

// saveShards writes the dirty shards, and doubles their number if one is too full.
func (h *Home) saveShards(ctx context.Context) ([]statebus.Rank, error) {
	c := h.Checkpoint
	dirty, maySplit := c.takeDirty()
	for i, s := range dirty {
		text := fmt.Sprintf("Checkpoint, part %d of %d. Tickets: %d.", s.Index+1, s.Of, len(s.Tickets))
		err := h.store(ctx, &c.shards[s.Index], text, page{Shard: &s}, !maySplit)
		if err == nil {
			continue
		}
		c.mu.Lock()
		for _, s := range dirty[i:] {
			c.shards[s.Index].dirty = true
		}
		split := maySplit && errors.Is(err, statebus.ErrTooLong)
		if split {
			h.reshard(2 * s.Of)
		}
		c.mu.Unlock()
		if split {
			return h.saveShards(ctx)
		}
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	ranks := make([]statebus.Rank, len(c.shards))
	for i, s := range c.shards {
		ranks[i] = s.rank
	}
	return ranks, nil
}

// reshard starts over with n shards. The old ones count, and are kept,
// until a root names the new.
func (h *Home) reshard(n int) {
	c := h.Checkpoint
	for _, s := range c.shards {
		h.outgrown = append(h.outgrown, s.comments...)
	}
	c.shards = slices.Repeat([]stored{{dirty: true}}, n)
}

func (c *Checkpoint) takeDirty() (dirty []shard, maySplit bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := make([]shard, len(c.shards))
	for i := range all {
		if c.shards[i].dirty {
			all[i] = shard{Index: i, Of: len(all), Tickets: map[string]Entry{}}
		}
		c.shards[i].dirty = false
	}
	for ticket, e := range c.entries {
		if s := all[shardOf(ticket, len(all))]; s.Tickets != nil {
			s.Tickets[ticket] = e
		}
	}
	return slices.DeleteFunc(all, func(s shard) bool { return s.Tickets == nil }), len(c.entries) >= crowded*len(all)
}
