// Package home keeps docket's own ticket: the lease, the checkpoint and the
// published playbooks.
//
// [Claim] takes the lease, waits until ClickUp's reads have caught up with the
// last holder's writes, and only then reads the rest. The [Home] that it returns
// is good for one term. When the lease is outranked or lapses, everything that
// was learnt in that term is dropped, and the next starts from the ticket again.
package home

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/internal/retry"
	"docket/statebus"
)

// Options say where the home is and who wants it.
type Options struct {
	Client *clickup.Client
	Bus    *statebus.Bus
	Log    *zap.Logger

	Ticket  string   // the home's id, if the config has it
	Lists   []string // where to look for it otherwise; a new one goes into the first
	Account string   // the token's user
	Process Process
	Claims  *Claims
	Standby bool   // wait for a live holder to go
	Taken   func() // if set, is called whenever [Claim] finds the lease in another docket's hands

	Poll, Settle, Overlap, Lease time.Duration
}

// Home is the home ticket during one term. It is safe for concurrent use.
type Home struct {
	*Checkpoint
	Task    clickup.Task
	Bus     *statebus.Bus // in this term
	Claimed time.Time     // when this term's lease was claimed
	Holder  *Process      // after [Read], the docket that has the lease, if any
	Crashed bool          // the last term may have recorded runs that the checkpoint lacks

	opt   Options
	lease *holding

	comments atomic.Pointer[statebus.Page] // as the claim has read them, until a ledger takes them

	turn     chan struct{} // holds a token while the checkpoint is being written, and guards:
	seq      int           // of the last root or shard
	outgrown []string      // shards that the stored root may still name

	checkTag  atomic.Bool // the ticket may have lost its tag
	retagged  time.Time   // when that was last put back,
	retagging bool        // and whether the try may have failed

	mu        sync.Mutex
	unsaved   time.Time // when a save first began that no success has followed
	saveErr   error     // why the last one failed
	published []publication
	raised    map[string]bool // the topics of all notices, posted or due
	notices   []statebus.Draft
	litter    []scrap // comments of ours that nothing needs any more
}

// page is the home part of a record. Exactly one field is set.
type page struct {
	Lease     *lease     `json:"lease,omitempty"`
	Root      *root      `json:"root,omitempty"`
	Shard     *shard     `json:"shard,omitempty"`
	Piece     *piece     `json:"piece,omitempty"`
	Published *Published `json:"published,omitempty"`
}

// sheet is a page and the comment that it is in.
type sheet struct {
	page
	statebus.Entry
	comments []string // that one's id, or those of all its pieces
}

func (p page) json() []byte {
	data, err := json.Marshal(p)
	if err != nil {
		panic(err) // a page holds only strings, numbers and times that ClickUp gave
	}
	return data
}

func (p page) draft(text string, seq int) statebus.Draft {
	return statebus.Draft{Text: clickup.Text(text), Record: statebus.Record{Rank: statebus.Rank{Seq: seq}, Home: p.json()}}
}

// sheets returns the pages among some comments.
func sheets(entries []statebus.Entry) []sheet {
	var all []sheet
	for _, e := range entries {
		s := sheet{Entry: e, comments: []string{e.ID}}
		if e.Record != nil && e.Record.Home != nil && json.Unmarshal(e.Record.Home, &s.page) == nil {
			all = append(all, s)
		}
	}
	return all
}

// again says whether a walk repeats a request that failed, after the pause for that.
func (o Options) again(ctx context.Context) func(error) bool {
	return retry.Background.Again(ctx, statebus.LogPassing(o.Log))
}

// Ticket returns the home ticket that the config names.
func Ticket(ctx context.Context, o Options) (clickup.Task, error) { return o.task(ctx, o.Ticket) }

// task returns the home ticket itself, likewise.
func (o Options) task(ctx context.Context, ticket string) (clickup.Task, error) {
	return insist(ctx, o, ticket, func() (clickup.Task, error) { return o.Client.Task(ctx, ticket) })
}

// insist makes a read of the home until it is answered. A stale read may not know a
// new ticket yet, so the home is missing only if it still is after the settle time.
func insist[T statebus.Page | clickup.Task](ctx context.Context, o Options, ticket string, read func() (T, error)) (T, error) {
	v, err := retry.Get(ctx, retry.Background, statebus.LogPassing(o.Log), read)
	if errors.Is(err, clickup.ErrNotFound) {
		if err = retry.Sleep(ctx, o.Settle); err == nil {
			v, err = retry.Get(ctx, retry.Background, statebus.LogPassing(o.Log), read)
		}
	}
	if errors.Is(err, clickup.ErrNotFound) {
		err = missing(ticket)
	}
	return v, err
}

// missing is the error for a home ticket that is gone. It is that ticket's id.
type missing string

func (m missing) Error() string {
	return "the home ticket " + string(m) + " is deleted or out of this token's reach: " +
		"restore it from ClickUp's trash, or start afresh with `docket init --reset-home`"
}

// verify checks that the home's records, if it has any, are ours to read.
func verify(task clickup.Task, entries []statebus.Entry) error {
	all := joined(sheets(entries))
	installed := slices.ContainsFunc(all, func(s sheet) bool { return s.Root != nil })
	for _, e := range entries {
		ours := e.Author.ID == task.Creator.ID || slices.ContainsFunc(all, func(s sheet) bool { return s.Author.ID == e.Author.ID })
		switch {
		case errors.Is(e.Err, statebus.ErrVersion) && ours:
			return fmt.Errorf("the home ticket %s was written by a newer docket: upgrade this one", task.ID)
		case errors.Is(e.Err, statebus.ErrKey) && !installed:
			return fmt.Errorf("the key does not match the home ticket %s: set key to the one it was written with, or list that one in previousKeys, or start afresh with `docket init --reset-home`", task.ID)
		}
	}
	if !installed && (slices.ContainsFunc(all, func(s sheet) bool { return s.Lease == nil }) ||
		slices.ContainsFunc(entries, func(e statebus.Entry) bool { return e.Err != nil })) {
		return fmt.Errorf("the checkpoint on the home ticket %s is deleted or edited, so docket cannot tell what it has already done: start afresh with `docket init --reset-home`", task.ID)
	}
	return nil
}

// Claim finds or creates the home, takes its lease and reads it. That takes at
// least the settle time. A crash on the way leaves a claim that runs out.
func Claim(ctx context.Context, o Options) (*Home, error) {
	ctx = clickup.WithClass(ctx, clickup.Lease)
	task, created, err := findOrCreate(ctx, o)
	if err != nil {
		return nil, err
	}
	for {
		held, page, err := acquire(ctx, o, task)
		if errors.Is(err, missing(task.ID)) && o.Ticket == "" { // It may have been the spare home of a race.
			if other, found, _ := find(ctx, o); found && other.ID != task.ID {
				task, created = other, false
				continue
			}
		}
		if err != nil {
			return nil, err
		}
		// The attachments are needed as they are now, and a query lists none.
		if task, err = o.task(ctx, task.ID); err != nil {
			held.release(ctx)
			return nil, err
		}
		h := load(o, task, page.Entries, held.epoch)
		h.comments.Store(&page)
		h.lease, h.Claimed = held, held.Claimed
		h.Crashed = !h.root.Installed.IsZero() && !slices.ContainsFunc(leases(page.Entries), func(l lease) bool {
			return l.epoch == held.epoch-1 && l.Until.IsZero() && h.root.Watermark.After(l.Claimed)
		})
		if h.root.Installed.IsZero() {
			other, found, err := rival(ctx, o, task)
			if err != nil {
				held.release(ctx)
				return nil, err
			}
			if found && held.Valid() { // Or else another docket may have made this one its home.
				giveUp(ctx, o, task, other, created)
				held.release(ctx)
				task, created = other, false
				continue
			}
			h.install(held.Claimed)
		}
		if !held.Valid() { // ClickUp has taken so long, and nothing has renewed it yet.
			continue
		}
		h.See(task)
		h.addAccount(o.Account)
		h.Bus = o.Bus.In(h.term(held.epoch))
		return h, nil
	}
}

// ErrNone means that the config names no home, and the lists hold none.
var ErrNone = errors.New("docket has no home ticket in these lists yet: `docket serve` creates it")

// Read reads the home without its lease, for looking only.
func Read(ctx context.Context, o Options) (*Home, error) {
	task, found, err := find(ctx, o)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, ErrNone
	}
	page, err := o.read(ctx, task.ID, time.Time{})
	if err == nil {
		err = verify(task, page.Entries)
	}
	if err != nil {
		return nil, err
	}
	h := load(o, task, page.Entries, 0)
	h.Bus = o.Bus.In(h.term(0))
	if l, live := o.holder(leases(page.Entries), ""); live {
		h.Holder = &Process{Host: l.Host, PID: l.PID}
	}
	return h, nil
}

func load(o Options, task clickup.Task, entries []statebus.Entry, epoch int) *Home {
	h := &Home{Task: task, opt: o, turn: make(chan struct{}, 1), raised: map[string]bool{}}
	all := sheets(entries)
	var lost int
	h.Checkpoint, lost = loadCheckpoint(joined(all), o.Overlap)
	for _, e := range entries {
		if e.Record != nil {
			h.raised[e.Record.Topic] = true
		}
	}
	for _, s := range all {
		switch {
		case s.Published != nil:
			h.published = append(h.published, publication{Published: *s.Published, comment: s.ID, previousKey: s.PreviousKey})
		case !h.uses(s.ID) && (s.Lease == nil || s.Record.Epoch < epoch):
			h.litter = append(h.litter, scrap{comment: s.ID})
		}
	}
	if lost > 0 {
		h.Notify(fmt.Sprintf("%d of the %d parts of the checkpoint were deleted or edited. "+
			"Those are docket's own comments on this ticket. Changes of status made while docket was down may be missed, "+
			"and runs that were waiting on the tickets in those parts are not resumed. Type !status on a ticket to see where it stands. (Found at %s UTC.)",
			lost, len(h.shards), o.Client.Now().UTC().Format(time.DateTime)))
	}
	if len(h.shards) > max(1, len(h.entries)) {
		h.reshard(1) // every start has to read them all
	}
	return h
}
