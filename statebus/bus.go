// Package statebus keeps docket's state in the comments of tickets.
//
// Every comment that docket writes is text for people and then a sentinel: a
// signed [Record]. A record names the commands that it answers and usually
// holds a snapshot of one run. A run's state is its record of the highest
// [Rank], wherever that stands, so duplicates and late arrivals do no harm.
//
// A [Bus] reads and writes single records, and knows what ClickUp does not
// promise: a write whose reply is lost may still land, at any time. So it looks
// for a post before repeating it, and never again edits a comment after an edit
// whose outcome is unknown.
//
// A [Ledger] is the sum of one ticket: its runs, the commands that still need
// an answer, and the records that somebody has edited or deleted. It also
// decides when a run posts, which notifies people, and when it edits, and it
// folds the cards that later ones have outranked.
//
// A sentinel is a line of text, or the target of a short link. Readers take both.
package statebus

import (
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/statebus/card"
	"docket/statebus/internal/seal"
)

// Options configure a [Bus].
type Options struct {
	Client       *clickup.Client
	Log          *zap.Logger
	Key          string
	PreviousKeys []string
	CommentLimit int           // characters
	Settle       time.Duration // how long reads may lag behind writes
	Style        card.Style
	Redact       func(string) string
}

// Term is what the home ticket says about the docket that holds the lease.
type Term struct {
	Epoch     int       // the lease's number; 0 for a reader
	Installed time.Time // older comments do not count
	Accounts  []string  // the users whose tokens docket has had
}

// Bus reads and writes records. It is safe for concurrent use.
type Bus struct {
	opt    Options
	term   Term
	keys   *seal.Keys
	limit  *atomic.Int64 // CommentLimit, or less once ClickUp has refused that
	echoes *echoes
	links  *links // of the term
}

// New returns a bus outside any term, as is needed to read the home ticket.
func New(o Options) *Bus {
	b := &Bus{opt: o, keys: seal.NewKeys(o.Key, o.PreviousKeys...), limit: new(atomic.Int64), echoes: &echoes{last: map[string]echo{}}}
	b.links = &links{}
	b.limit.Store(int64(o.CommentLimit))
	return b
}

// In returns a bus that reads and writes in the given term.
func (b *Bus) In(t Term) *Bus {
	in := *b
	in.term, in.links = t, &links{}
	return &in
}

// Term returns the term that the bus is in.
func (b *Bus) Term() Term { return b.term }
