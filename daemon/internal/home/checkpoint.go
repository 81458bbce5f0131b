package home

import (
	"maps"
	"slices"
	"sync"
	"time"

	"docket/daemon/internal/admit"
	"docket/daemon/internal/watch"
	"docket/statebus"
)

// root is the part of the checkpoint that belongs to no ticket.
type root struct {
	Installed time.Time       `json:"installed"`
	Accounts  []string        `json:"accounts"`
	Watermark time.Time       `json:"watermark"`
	Shards    []statebus.Rank `json:"shards"` // the least rank of each; zero for one never written
	Settings
}

// Settings is what the checkpoint holds about the daemon as a whole.
type Settings struct {
	Triggers map[string]time.Time `json:"triggers,omitempty"` // since when each fires
	Lists    map[string]time.Time `json:"lists,omitempty"`    // since when each is watched
	Reprime  bool                 `json:"reprime,omitempty"`  // marks were lost, and must be taken anew
	Grants   bool                 `json:"grants,omitempty"`   // every run that holds a lock is listed
	Paused   bool                 `json:"paused,omitempty"`
	Switched time.Time            `json:"switched,omitzero"` // the date of the last !pause or !resume
	Cron     map[string]Firing    `json:"cron,omitempty"`
	Spend    admit.Spend          `json:"spend,omitzero"`
	Chats    map[string]Cursor    `json:"chats,omitempty"`   // by their ids in Teams
	Touches  []Touch              `json:"touches,omitempty"` // replaced, never changed

	Withdrawn []string `json:"withdrawn,omitempty"` // the published playbooks that are not on offer

	Layouts map[string]watch.Layout `json:"layouts,omitempty"` // by their lists' ids
}

// Firing is the latest firing of a cron trigger.
type Firing struct {
	At     time.Time `json:"at"`
	Ticket string    `json:"ticket,omitempty"` // saved before the run starts
	Open   bool      `json:"open,omitempty"`   // its run may not be recorded yet
	Tried  bool      `json:"tried,omitempty"`  // its ticket may have been created
	Queued bool      `json:"queued,omitempty"` // it waits for the run on Ticket to end
}

// Checkpoint is what docket knows without reading tickets. It changes in memory
// and is written now and then, so a crash takes it back some seconds; nothing
// enters it before the records that follow from it are on their tickets.
type Checkpoint struct {
	overlap time.Duration

	mu      sync.Mutex
	root    root
	saved   stored
	shards  []stored
	entries map[string]Entry // values are replaced, never changed
	listed  map[string]bool  // the tickets with listings
}

// Entry returns the entry of a ticket, which the caller must not change.
func (c *Checkpoint) Entry(ticket string) Entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[ticket]
}

// Update changes the entry of a ticket.
func (c *Checkpoint) Update(ticket string, change func(*Entry)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.update(ticket, change)
}

func (c *Checkpoint) update(ticket string, change func(*Entry)) {
	e := c.entries[ticket].clone()
	change(&e)
	e.capRuns()
	if !e.equal(c.entries[ticket]) {
		c.put(ticket, e)
		c.shards[shardOf(ticket, len(c.shards))].dirty = true
	}
}

func (c *Checkpoint) put(ticket string, e Entry) {
	if c.entries[ticket] = e; e.equal(Entry{}) {
		delete(c.entries, ticket)
	}
	if c.listed[ticket] = true; len(e.Runs) == 0 && e.Owed.IsZero() {
		delete(c.listed, ticket)
	}
}

// UpdateAll changes every entry there is.
func (c *Checkpoint) UpdateAll(change func(*Entry)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for ticket := range c.entries {
		c.update(ticket, change)
	}
}

// Listed returns the entries of the tickets that have runs or lag behind.
func (c *Checkpoint) Listed() map[string]Entry { return maps.Collect(c.EachListed) }

// EachListed yields them without a copy. The checkpoint cannot be used meanwhile.
func (c *Checkpoint) EachListed(yield func(string, Entry) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for ticket := range c.listed {
		if !yield(ticket, c.entries[ticket]) {
			return
		}
	}
}

// Marked returns the tickets that have marks, in no fixed order.
func (c *Checkpoint) Marked() (tickets []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for ticket, e := range c.entries {
		if len(e.Look.Marks) > 0 {
			tickets = append(tickets, ticket)
		}
	}
	return tickets
}

// Unmark forgets the marks of a ticket.
func (c *Checkpoint) Unmark(ticket string) {
	c.Update(ticket, func(e *Entry) { e.Look.Marks = nil })
}

// Watermark returns the start of the last walk whose findings are all recorded.
func (c *Checkpoint) Watermark() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.root.Watermark
}

// Horizon returns the date before which everything on a ticket has been dealt
// with, however late ClickUp's index listed it.
func (c *Checkpoint) Horizon(e Entry) time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.horizon(e)
}

func (c *Checkpoint) horizon(e Entry) time.Time {
	if !e.Owed.IsZero() && e.Owed.Before(c.root.Watermark) {
		return e.Owed.Add(-c.overlap)
	}
	return c.root.Watermark.Add(-c.overlap)
}

// Overlap returns how late ClickUp's index may list a change.
func (c *Checkpoint) Overlap() time.Duration { return c.overlap }

// Settings returns the settings, whose maps the caller must not change.
func (c *Checkpoint) Settings() Settings {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.root.Settings
}

// Set changes the settings. The maps that change gets are its own, and not nil.
func (c *Checkpoint) Set(change func(*Settings)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := &c.root.Settings
	s.Triggers, s.Lists, s.Cron, s.Chats = own(s.Triggers), own(s.Lists), own(s.Cron), own(s.Chats)
	s.Layouts = own(s.Layouts)
	change(s)
	c.saved.dirty = true
}

func own[V any](m map[string]V) map[string]V {
	out := make(map[string]V, len(m))
	maps.Copy(out, m)
	return out
}

func (c *Checkpoint) install(at time.Time) {
	c.root.Installed, c.root.Watermark, c.root.Grants, c.saved.dirty = at, at, true, true
}

func (c *Checkpoint) addAccount(id string) {
	if !slices.Contains(c.root.Accounts, id) {
		c.root.Accounts, c.saved.dirty = append(c.root.Accounts, id), true
	}
}

func (c *Checkpoint) term(epoch int) statebus.Term {
	return statebus.Term{Epoch: epoch, Installed: c.root.Installed, Accounts: c.root.Accounts}
}
