// Package history is the records of one ticket's runs, as the ticket's host and the
// checkpoint need them.
//
// A [History] is the host's journal: it writes records, and lists each run in the
// checkpoint once its record is on the ticket. It also takes over from earlier
// dockets. It adopts each run from its newest record, as far as the checkpoint and
// the records around it let that be trusted, and finds the records that somebody has
// deleted or edited since. An older record is never a place to go on from.
package history

import (
	"context"
	"time"

	"go.uber.org/zap"

	"docket/daemon/internal/catalog"
	"docket/daemon/internal/home"
	"docket/daemon/internal/metrics"
	"docket/playbooks/host"
	"docket/playbooks/run"
	"docket/statebus"
)

// Env is what the histories of one term share.
type Env struct {
	Home    *home.Home
	Catalog *catalog.Catalog
	Monitor *metrics.Monitor
	Now     func() time.Time
	Keep    time.Duration // how long a command can still be heard
}

// History is the records on one ticket. One goroutine owns it.
type History struct {
	Ledger *statebus.Ledger
	// Cause is what the host is handling, for the record that answers it.
	Cause *Cause

	env     Env
	ticket  string
	log     *zap.Logger
	runs    map[string]*tracked // by id; nil until the ticket has been read
	suspect time.Time
	lost    time.Time

	skippedTo time.Time // comments until then may have been left out of the last read
}

// Cause is what a record says of the input that it answers.
type Cause struct {
	statebus.Occasion
	InThread bool // it is a threaded reply
}

// tracked is what the records say of a run, besides its state.
type tracked struct {
	run     *host.Run
	rank    statebus.Rank // zero until it has a record
	written time.Time

	partial   bool   // its attachments and its playbook have not been fetched
	weighed   bool   // it has ended, and Shed has seen to its values
	doubt     string // why it must be handed to a person, until that is written
	unwritten bool   // it was cancelled from the home ticket, and no record says so yet
	rewrites  int
	inThread  bool // a threaded reply has started or steered it

	grant   string    // a lock that it may hold, by a record whose fate is unknown
	granted time.Time // when that record was last tried
}

// New returns the history of a ticket, with nothing read yet.
func New(env Env, ticket string, log *zap.Logger) *History {
	return &History{Ledger: env.Home.Ledger(ticket), env: env, ticket: ticket, log: log}
}

// Fields names a run in a line of the log.
func Fields(r *host.Run) []zap.Field {
	return []zap.Field{zap.String("playbook", r.Playbook.Name), zap.Int("run", r.Number)}
}

func (h *History) of(r *host.Run) *tracked {
	if h.runs[r.ID] == nil {
		h.runs[r.ID] = &tracked{}
	}
	h.runs[r.ID].run = r
	return h.runs[r.ID]
}

// Save implements [host.Journal]. A lock's grant is saved on the home ticket before
// the record that takes it, so that a successor knows every holder from there alone.
func (h *History) Save(ctx context.Context, r *host.Run, next run.Run, answers bool) (run.Run, error) {
	t := h.of(r)
	var cause Cause
	if answers {
		cause = *h.Cause
	}
	if !t.recorded() {
		cause.Said = nil // its card says who started it
	}
	// An answer counts only for a question that came before it, so no later run could take it.
	if word, steers := host.LookUp(cause.Word); cause.InThread && (!t.recorded() || steers && !word.Answers) {
		t.inThread = true
	}
	if next.Locked && !r.Locked {
		t.grant = next.Lock
		defer func() { t.granted = h.env.Now() }()
		if err := h.saveGrant(ctx, t, next); err != nil {
			return next, err
		}
	}
	// After a crash, places are granted once the changed tickets are read. Neither an edit nor
	// a word in a thread or a chat need change this one.
	cause.Was, cause.Post = &r.Run, next.Concurrency > 0 && (cause.InThread || cause.Said != nil)
	saved, err := h.Ledger.Save(ctx, next, cause.Occasion)
	if err != nil {
		return saved, err
	}
	t.rank, _ = h.Ledger.Rank(r.ID)
	t.written, t.grant, t.doubt, t.unwritten, t.weighed = h.env.Now(), "", "", false, false
	h.env.Monitor.Recorded(r.Run, saved)
	if saved.State != r.State || t.rank.Seq == 1 {
		h.log.Info("run "+string(saved.State), Fields(r)...)
	}
	return saved, nil
}

func (t *tracked) recorded() bool { return t.rank != statebus.Rank{} }

// Altered implements [host.Journal].
func (h *History) Altered(r *host.Run, question run.Wait) bool {
	return h.Ledger.Altered(r.ID, question.Asked)
}

// Suspect returns the date of the newest record that did not verify when the ticket
// was first read, or zero. Whatever came before it may have been dealt with.
func (h *History) Suspect() time.Time { return h.suspect }

// Lost returns when the newest record was written that the checkpoint lists and the ticket
// lacks, or zero. It may have answered any command before it.
func (h *History) Lost() time.Time { return h.lost }

// Doubted reports whether a run is to hear no signal: until [History.Repair] has been called,
// or because it has ended and is not all in memory.
func (h *History) Doubted(id string) bool {
	t := h.runs[id]
	return t != nil && (t.doubt != "" || t.partial)
}

// Recorded reports whether a run has a record.
func (h *History) Recorded(r *host.Run) bool { return h.of(r).recorded() }

// Lock returns the lock that a run holds by its record, or may hold by one that is
// on its way.
func (h *History) Lock(r *host.Run) string {
	if r.Locked && r.Open() {
		return r.Lock
	}
	return h.of(r).grant
}
