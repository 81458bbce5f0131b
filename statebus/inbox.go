package statebus

import (
	"context"
	"errors"
	"hash/maphash"
	"maps"
	"slices"
	"time"

	"docket/clickup"
	"docket/internal/sorting"
	"docket/playbooks/run"
)

// threadAge is how long the replies to a comment are believed while their count
// stays the same, which it also does when one is deleted and another written.
const threadAge = 10 * time.Minute

// pausePerComment spaces the reads of a whole history, to 12 requests an hour.
const pausePerComment = 12 * time.Second

// Message is something said on a ticket that docket may have to act on.
type Message struct {
	clickup.Comment
	Reply    bool      // it is in a thread
	Under    string    // the id of the run whose card that thread is under, if any
	Edited   bool      // it has been heard before, with other words
	Agent    string    // the agent that said it under its author's account, if one did
	Playbook string    // the playbook that said it, if no person did
	Chain    run.Chain // and the runs that have led to that
}

// cause is how far a message, or an event, has been dealt with.
type cause struct {
	words    uint64 // the hash of what it said when it was heard
	heard    bool
	answered bool
}

var wordSeed = maphash.MakeSeed()

func wordsOf(m Message) uint64 { return maphash.String(wordSeed, fingerprint(m.Body.String())) }

func (l *Ledger) noteAnswered(id string) {
	c := l.causes[id]
	c.answered = true
	put(&l.causes, id, c)
}

type thread struct {
	replies int
	read    time.Time
}

// order returns the command that a playbook posted. It is known by the key of
// its step, so that two copies of the comment are one command.
func order(e Entry) Message {
	c := clickup.Comment{ID: e.Record.Effect, Date: e.Date, Body: clickup.Text(e.Record.Order.Text)}
	return Message{Comment: c, Playbook: e.Record.Order.Playbook, Chain: e.Record.Chain}
}

func (l *Ledger) receive(m Message) {
	if m.Playbook == "" {
		m.Agent, m.Body, _ = agentOf(m.Body)
	}
	c := l.causes[m.ID]
	m.Edited = c.heard
	if !c.heard || c.words != wordsOf(m) {
		put(&l.inbox, m.ID, m)
	}
}

// readThreads reads the replies to each comment that seems to have new ones.
func (l *Ledger) readThreads(ctx context.Context, page Page) error {
	for _, e := range page.Entries {
		known := l.threads[e.ID]
		doubtful := e.Record != nil && page.Began.Sub(known.read) > threadAge
		if e.Replies == 0 || e.Replies == known.replies && !doubtful {
			continue
		}
		replies, err := l.bus.opt.Client.Replies(ctx, e.ID)
		if errors.Is(err, clickup.ErrNotFound) {
			continue // the comment has just been deleted
		}
		if err != nil {
			return err
		}
		put(&l.threads, e.ID, thread{len(replies), page.Began})
		for _, c := range replies {
			if _, pasted := findSentinel(c.Body); !pasted && !IsState(c.Body) && !c.Date.Before(l.bus.term.Installed) {
				m := Message{Comment: c, Reply: true}
				if e.Record != nil && e.Record.Run != nil {
					m.Under = e.Record.Run.ID
				}
				l.receive(m)
			}
		}
	}
	return nil
}

// Inbox returns the messages that have not been heard, oldest first.
func (l *Ledger) Inbox() []Message {
	return sorting.Sorted(maps.Values(l.inbox), func(a, b Message) int { return a.Compare(b.Comment) })
}

// Hear takes a message from the inbox. It comes back only if it is edited.
func (l *Ledger) Hear(m Message) {
	delete(l.inbox, m.ID)
	if len(l.inbox) == 0 {
		l.inbox = nil // A map never shrinks.
	}
	put(&l.causes, m.ID, cause{words: wordsOf(m), heard: true, answered: l.Answered(m.ID)})
	if m.Reply && l.Answered(m.ID) && !slices.Contains(l.replies, m.ID) {
		l.replies = append(l.replies[max(0, len(l.replies)+1-maxReplies):], m.ID)
	}
}
