package home

import (
	"maps"
	"slices"
	"sync"
	"time"

	"docket/daemon/internal/admit"
	"docket/daemon/internal/watch"
	"docket/playbooks/run"
	"docket/statebus"
)

// Entry is what the checkpoint holds about one ticket. Most tickets have none.
type Entry struct {
	Look    statebus.Look `json:"look,omitzero"`    // as of the last change to a mark
	Primed  time.Time     `json:"primed,omitzero"`  // date_updated when a new trigger took its mark
	Created time.Time     `json:"created,omitzero"` // set once the ticket's creation is dealt with
	Heard   time.Time     `json:"heard,omitzero"`   // the last comment that triggers have dealt with
	Done    time.Time     `json:"done,omitzero"`    // for a ticket with open runs, the last change that is dealt with
	Owed    time.Time     `json:"owed,omitzero"`    // the ticket's own watermark, while it lags behind
	Runs    []Listing     `json:"runs,omitempty"`
	Cards   []Card        `json:"cards,omitempty"`
}

// Listing is the checkpoint's word that a run has a record of at least this rank. With
// no rank, it is the grant of a lock to a run that may never have been recorded.
type Listing struct {
	statebus.Rank
	ID       string    `json:"id"`
	Number   int       `json:"number"`
	Playbook string    `json:"playbook"`
	Version  string    `json:"version"`
	State    run.State `json:"state"`
	Written  time.Time `json:"written"`
	Keep     time.Time `json:"keep,omitzero"` // an ended run stays listed until then, if that is after Written

	Idle     bool      `json:"idle,omitempty"` // nothing happens until the ticket changes or Deadline comes
	Deadline time.Time `json:"deadline,omitzero"`
	Lock     string    `json:"lock,omitempty"` // the lock that it holds
}

// Listing returns the listing of a run.
func (e Entry) Listing(id string) (Listing, bool) {
	if i := slices.IndexFunc(e.Runs, func(l Listing) bool { return l.ID == id }); i >= 0 {
		return e.Runs[i], true
	}
	return Listing{}, false
}

// Open reports whether the ticket has a run that has not ended.
func (e Entry) Open() bool {
	return slices.ContainsFunc(e.Runs, func(l Listing) bool { return !l.State.Ended() })
}

// List adds or replaces the listing of a run.
func (e *Entry) List(l Listing) {
	e.Runs = append(slices.DeleteFunc(e.Runs, func(o Listing) bool { return o.ID == l.ID }), l)
}

// Unlist removes the listing of a run.
func (e *Entry) Unlist(id string) {
	e.Runs = slices.DeleteFunc(e.Runs, func(l Listing) bool { return l.ID == id })
}

// Mark sets what a trigger has seen of the ticket.
func (e *Entry) Mark(trigger, mark string) {
	if mark == "" {
		delete(e.Look.Marks, trigger)
		return
	}
	if e.Look.Marks == nil {
		e.Look.Marks = map[string]string{}
	}
	e.Look.Marks[trigger] = mark
}

func (e Entry) clone() Entry {
	e.Look.Marks, e.Runs, e.Cards = maps.Clone(e.Look.Marks), slices.Clone(e.Runs), slices.Clone(e.Cards)
	return e
}

func (e Entry) equal(o Entry) bool {
	return e.Look.Compare(o.Look) == 0 && maps.Equal(e.Look.Marks, o.Look.Marks) && slices.Equal(e.Runs, o.Runs) && slices.Equal(e.Cards, o.Cards) &&
		e.Primed.Equal(o.Primed) && e.Created.Equal(o.Created) && e.Heard.Equal(o.Heard) && e.Done.Equal(o.Done) && e.Owed.Equal(o.Owed)
}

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
	Chats    map[string]Cursor    `json:"chats,omitempty"` // by their ids in Teams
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

// stored is the written form of the root or of a shard.
type stored struct {
	rank    statebus.Rank
	comment string        // where it is
	slot    statebus.Slot // set if that comment is of this term
	dirty   bool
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
	if change(&e); !e.equal(c.entries[ticket]) {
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
func (c *Checkpoint) Listed() map[string]Entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	listed := make(map[string]Entry, len(c.listed))
	for ticket := range c.listed {
		listed[ticket] = c.entries[ticket]
	}
	return listed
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
	change(s)
	c.saved.dirty = true
}

func own[V time.Time | Firing | Cursor](m map[string]V) map[string]V {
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

// prune forgets what lies behind the horizon. The horizon must be durable first.
func (c *Checkpoint) prune() {
	for ticket, e := range c.entries {
		horizon := c.horizon(e)
		c.update(ticket, func(e *Entry) {
			for _, t := range []*time.Time{&e.Primed, &e.Created, &e.Heard, &e.Done} {
				if t.Before(horizon) {
					*t = time.Time{}
				}
			}
			e.pruneRuns(horizon)
			if e.Look.Read.Before(horizon) {
				maps.DeleteFunc(e.Look.Marks, func(_, mark string) bool { return watch.Fades(mark) })
				if len(e.Look.Marks) == 0 {
					e.Look = statebus.Look{}
				}
			}
		})
	}
}
