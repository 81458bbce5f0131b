// Package worker reads and writes one real ticket for its host.
//
// Whatever concerns a ticket reaches its [Worker] as [Mail]: a changed row, the
// result of an effect, a schedule's firing. The worker reads the comments that may be
// new, turns them and the rows into the commands and events that package host takes,
// and posts the answers. It alone touches the ticket's records. Effects run beside it,
// so a !cancel is heard during a step.
//
// A worker writes first and acts second. It forgets a piece of mail only when all that
// follows from it is on the ticket, so that a successor would find the same work.
package worker

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/daemon/config"
	"docket/daemon/internal/admit"
	"docket/daemon/internal/carry"
	"docket/daemon/internal/catalog"
	"docket/daemon/internal/chain"
	"docket/daemon/internal/history"
	"docket/daemon/internal/home"
	"docket/daemon/internal/metrics"
	"docket/daemon/internal/people"
	"docket/daemon/internal/scope"
	"docket/daemon/internal/ticketop"
	"docket/daemon/internal/watch"
	"docket/internal/retry"
	"docket/internal/times"
	"docket/playbooks/host"
	"docket/playbooks/host/files"
	"docket/playbooks/run"
)

// Env is what the workers of one term share.
type Env struct {
	Config *config.Config        // as at the start, for the keys that need a restart
	Latest func() *config.Config // for those that are reloaded

	Log      *zap.Logger
	Client   *clickup.Client
	Home     *home.Home
	Catalog  *catalog.Catalog
	Scope    *scope.Scope
	People   *people.Directory
	Redact   func(string) string
	Monitor  *metrics.Monitor
	Slots    *admit.Slots
	DailyCap *admit.DailyCap
	Chains   *chain.Tracker
	Inbox    Inbox

	Local   run.Performer // for all effects but those on tickets and chats
	Tickets *ticketop.Performer
	Chats   Chats        // nil without Teams
	Carried *carry.Steps // outlasts the term
	Pending *files.Pending
	Forget  func(run string) // removes what an ended run has left on machines
	Depose  func(error)      // ends the term

	lag lag
}

// Inbox is how a worker gets mail, and reaches other tickets' workers.
type Inbox interface {
	// Send delivers mail at once, and Enqueue when the ticket's turn to be read has come.
	Send(ticket string, m Mail)
	Enqueue(ticket string, m Mail, changed time.Time)
	// Follow says which tickets' closing a ticket wants mail of, in place of any before.
	Follow(ticket string, others []string)
	// LastWalk returns when the latest walk that was completed began.
	LastWalk() time.Time
	// SetAside says whether a ticket keeps failing, and returns how many do.
	SetAside(ticket string, aside bool) int
	// Cancel has the runs of a ticket cancelled, if that ticket is set aside.
	Cancel(ctx context.Context, ticket string, by run.Person) (aside bool, err error)
}

func (env *Env) now() time.Time { return env.Client.Now().UTC().Truncate(time.Millisecond) }

// prefix returns what docket puts before the control words that it suggests.
func (env *Env) prefix() string { return env.Config.CommandPrefixes[0] }

func (env *Env) maxRunsPerHour() int { return env.Latest().MaxRunsPerHour }

// Worker owns one ticket. One goroutine at a time may use it.
type Worker struct {
	env  *Env
	id   string
	log  *zap.Logger
	todo Mail

	host    *host.Host
	history *history.History
	world   *world
	ticket  *ticket
	effects *effects
	notices notices
	trouble trouble
	chain   run.Chain // what has led to the command or event that the host is handling

	heard       time.Time // the last comment that a predecessor's triggers dealt with
	lastRow     time.Time // the date of the newest row that has come
	unsettled   time.Time // a change that the last read of the comments may not have shown
	rereading   bool      // the ticket is in line to be read again for that
	reads       reads
	unpublished unpublished
}

// New returns the worker of a ticket. Its effects run until ctx ends.
func New(ctx context.Context, env *Env, id string) *Worker {
	w := &Worker{env: env, id: id, log: env.Log.With(zap.String("ticket", id)), heard: env.Home.Entry(id).Heard}
	w.ticket = &ticket{id: id, client: env.Client}
	w.effects = &effects{
		term: ctx, env: env, ticket: w.ticket, log: w.log, store: env.Home.Bus.Archives(id), running: map[string]*effect{},
	}
	w.reset()
	return w
}

// reset forgets all that has been read of the ticket's comments.
func (w *Worker) reset() {
	env := w.env
	w.history = history.New(history.Env{
		Home: env.Home, Catalog: env.Catalog, Monitor: env.Monitor, Now: env.now, Keep: env.Config.CommandMaxAge,
	}, w.id, w.log)
	w.world = &world{
		env: env, ticket: w.ticket, history: w.history, effects: w.effects,
		awaited: map[string]string{}, overtime: map[expiry]time.Time{},
	}
	w.host = host.New(host.Env{
		Journal: w.history, Catalog: env.Catalog, World: w.world, Effects: w.effects, Files: w.effects.hurriedKeeper,
		Ticket: w.id, Prefix: env.prefix(), MaxRunsPerHour: env.maxRunsPerHour, Admit: w.admit,
		Named: env.People.Named,
	})
	w.notices = notices{ledger: w.history.Ledger, log: w.log, maxRuns: env.maxRunsPerHour, now: env.now}
	w.unsettled, w.rereading = time.Time{}, false
}

// admit is the host's [host.Env.Admit].
func (w *Worker) admit(ctx context.Context, r *run.Run) error {
	r.Chain = w.chain
	return w.env.Chains.Admit(ctx, w.id, r)
}

// Work deals with some mail, and with what is left of earlier mail. Class is how urgent
// the reads for it are. After an error other than [ErrGone], it must be called again.
func (w *Worker) Work(ctx context.Context, m Mail, class clickup.Class) error {
	if m.CancelledBy != nil {
		w.cancel(*m.CancelledBy)
		w.todo.Add(m)
		return ErrCancelled
	}
	w.todo.Add(m)
	err := w.try(retry.Observe(ctx, w.failed), class)
	w.todo.Firings, w.todo.ChatCommands, w.todo.Queries = nil, nil, nil // their senders try again
	if err != nil && ctx.Err() == nil {
		return w.fail(err)
	}
	if err == nil {
		w.recovered()
	}
	return err
}

// try deals with todo, and takes each part out of it when that is done. Whatever
// is on one ticket, it cannot take the daemon down.
func (w *Worker) try(ctx context.Context, class clickup.Class) (err error) {
	defer func() {
		if p := recover(); p != nil {
			w.log.Error("panic", zap.ByteString("stack", debug.Stack()))
			err = fmt.Errorf("a bug in docket: %v", p)
		}
	}()
	read := func(ctx context.Context) error { return w.read(ctx, class) }
	for _, stage := range []func(context.Context) error{
		w.takeRows, w.takeSignals, read, w.loadCarried, w.loadOutgrown, w.repair, w.takeUnpublished,
		w.onCreated, w.onComments, w.onChanges, w.onFirings, w.onChatCommands,
		w.tick, w.onComments, w.onQueries, w.foldCards, w.rest,
	} {
		if w.history.Ledger.Future() {
			return history.ErrFuture
		}
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return nil
}

// takeRows brings the worker's view of the ticket up to date.
func (w *Worker) takeRows(ctx context.Context) error {
	for _, row := range w.todo.Rows {
		w.lastRow = times.Later(w.lastRow, row.Updated)
		w.todo.Wake = w.ticket.see(row.Task) || w.todo.Wake
		w.env.Chains.Keep(row.Task)
		if w.isHome() {
			w.env.Home.See(row.Task)
		}
	}
	if !w.todo.Fetch {
		return nil
	}
	if err := w.ticket.fetch(ctx); err != nil {
		return err
	}
	w.todo.Fetch = false
	w.todo.Rows = append(w.todo.Rows, watch.Row{Task: w.ticket.Task, Read: w.env.Client.Now(), Fresh: true})
	return nil
}

// takeSignals hands the results of effects to their runs, and then their activities,
// none of which is worth a second try.
func (w *Worker) takeSignals(ctx context.Context) error {
	activities := w.todo.activities
	w.todo.results, w.todo.activities = host.Gather(w.todo.results), nil
	for _, signals := range []*[]host.Signal{&w.todo.results, &activities} {
		for ; len(*signals) > 0; *signals = (*signals)[1:] {
			if s := (*signals)[0]; !w.history.Doubted(s.Run) {
				if _, err := w.host.Handle(ctx, s); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// loadCarried takes up the runs that have a step to rejoin, whatever the checkpoint lists.
func (w *Worker) loadCarried(ctx context.Context) error {
	if !w.env.Carried.Adrift(w.id) {
		return nil
	}
	return w.load(ctx)
}

func (w *Worker) repair(ctx context.Context) error { return w.history.Repair(ctx, w.host) }

// foldCards folds outranked cards, with what quota is spare.
func (w *Worker) foldCards(ctx context.Context) error {
	w.history.Ledger.FoldCards(ctx)
	return nil
}

// tick lets every open run look at the clock, the ticket and the gate.
func (w *Worker) tick(ctx context.Context) error {
	w.world.closed = w.todo.Closed
	if _, err := w.host.Handle(ctx, host.Tick{Wake: w.todo.Wake}); err != nil {
		return err
	}
	w.env.Carried.Unclaimed(w.id)
	w.world.forgetUnawaited(w.host.Runs())
	w.todo.Wake, w.todo.Closed = false, nil
	return nil
}

// pollsPerFold is how often a ticket with cards to fold looks for spare quota.
const pollsPerFold = 5

// Progress is how far a worker has got with its ticket.
type Progress struct {
	Behind bool          // a comment waits for a run to end, or an event for its playbook
	Done   time.Time     // the last change that needs no more reading, if that is known
	Next   time.Duration // how soon it has something to do without mail, or 0
	Hurry  time.Duration // how soon it must be free to look again for a likely comment, or 0
	Costly bool          // what it has read would take several requests to read again
}

// Progress says where the last call of Work has left the ticket.
func (w *Worker) Progress() Progress {
	p := Progress{Behind: len(w.history.Ledger.Inbox()) > 0 || w.unpublished.waits, Costly: w.history.Ledger.Long()}
	if w.unsettled.IsZero() {
		p.Done = w.lastRow
	}
	next := w.host.NextLook(w.deadline())
	if reread, due := w.secondRead(); due {
		next = times.Earlier(next, reread)
		if w.reads.likely && w.env.Home.Entry(w.id).AtWork() {
			p.Hurry = max(reread.Sub(w.env.Client.Now()), time.Millisecond)
		}
	}
	if w.unpublished.waits {
		next = times.Earlier(next, w.env.Client.Now().Add(w.env.Config.ClickUp.Poll))
	}
	if fold := w.history.Ledger.NextFold(); !fold.IsZero() {
		if now := w.env.Client.Now(); !fold.After(now) { // No quota was spare.
			fold = now.Add(pollsPerFold * w.env.Config.ClickUp.Poll)
		}
		next = times.Earlier(next, fold)
	}
	switch {
	case w.trouble.failures > 0:
		p.Next = w.trouble.pause()
	case !next.IsZero():
		p.Next = max(next.Sub(w.env.Client.Now()), w.env.Config.ClickUp.Poll/10)
	}
	return p
}

// deadline returns the first deadline of the ticket's runs, read or not.
func (w *Worker) deadline() (first time.Time) {
	for _, l := range w.env.Home.Entry(w.id).Runs {
		if !l.Deadline.IsZero() {
			first = times.Earlier(first, l.Deadline)
		}
	}
	return first
}

// Wait returns when the worker's effects have ended, after the context of [New] has.
func (w *Worker) Wait() { w.effects.wg.Wait() }
