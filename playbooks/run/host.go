package run

import (
	"context"
	"time"
)

// A Journal stores runs.
type Journal interface {
	// Save returns once r is durable. It returns r as a later host would read
	// it, with the date of each new question filled in.
	Save(ctx context.Context, r Run) (Run, error)
}

// A Gate decides what may start. Its methods never block. They return "" to
// grant, and otherwise the reason for the card; the host then sends a [Wake]
// when it is worth asking again.
type Gate interface {
	// Lock asks for the named lock, which the run keeps until it ends.
	Lock(name string) (held string)
	// Start asks to start the effect with the given key.
	Start(key string) (held string)
}

// A LookGate is a [Gate] with a rule of its own for the looks of a run that waits.
type LookGate interface {
	StartLook(key string) (held string)
}

// Scene is all that the machine knows of the world besides the run.
type Scene struct {
	Now      time.Time
	Ticket   Ticket
	Settled  time.Time // if set, Ticket is sure to show all that was changed before then
	Secrets  map[string]string
	Gate     Gate  // nil grants everything
	Purse    Purse // nil has no limit
	Services Services
	Redact   func(string) string // hides secrets; nil hides nothing

	// Shows reports whether the card of a run has room for its question. Nil has room for any.
	Shows func(Run) bool

	// Knows reports whether a group, mail address or user id can stand for anybody. Nil
	// takes it that all do.
	Knows func(name string) bool

	// Named returns the people whom groups, mail addresses and user ids stand for. It may be nil.
	Named func(names []string) []Person

	// Behind says why the run may not begin yet, or is empty. The host sends a [Wake] when it may.
	Behind string

	// Unheard reports whether an answer or a reply that came in time may have yet to
	// reach the host. The wait then outlasts its deadline, and the host sends another
	// [Wake]. Nil is for a host that hears at once.
	Unheard func(Wait) bool

	// UnderWay reports whether a host that takes a run over has an effect of it running, or
	// has its result. A [Resume] then issues it with Rejoin set. Nil has none.
	UnderWay func(key string) bool
}
